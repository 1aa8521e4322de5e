"""The random phantoms that the bundled models learn from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from myotag.core.wall import Wall
from myotag.simulation import (
    Beat,
    Protocol,
    Tagging,
    View,
    cine_anatomy,
    draw_anatomy,
    draw_beat,
    draw_protocol,
)
from myotag.simulation.anatomy import Anatomy
from myotag.simulation.canvas import log_uniform
from myotag.simulation.cine import CineSlice

APEX_LEVEL = 0.74
TAGGING_SHARES = {
    Tagging.GRID: 0.83,
    Tagging.LINES: 0.07,
    Tagging.LINE_PAIR: 0.03,
    Tagging.CSPAMM: 0.02,
    Tagging.CSPAMM_MAGNITUDE: 0.03,
    Tagging.NONE: 0.02,
}


def draw_subject(
    rng: np.random.Generator, cines: Sequence[CineSlice], *, without_ring: float, smooth_walled: bool = False
) -> Anatomy:
    """Real or drawn anatomy. The share `without_ring` shows atria, an open base, the tip or a long axis.

    A `smooth_walled` ventricle is trabeculated only at its apex.
    """
    subject = int(rng.integers(2**62))
    if rng.random() < without_ring:
        kind = rng.choice(4, p=[0.27, 0.23, 0.35, 0.15])
        level = rng.uniform(*[(-0.2, 0), (0, 0.08), (0.97, 1.15), (0.15, 0.5)][kind])
        return draw_anatomy(subject, level, long_axis=kind == 3)
    if cines and rng.random() < 0.42:
        # Most Sunnybrook hearts are dilated and thin-walled, so they are shrunk and thickened.
        cine, scale = cines[int(rng.integers(len(cines)))], rng.uniform(0.72, 1.08)
        cine = replace(
            cine,
            spacing_mm=(cine.spacing_mm[0] * scale, cine.spacing_mm[1] * scale),
            contours=Wall(cine.contours.endocardium * scale, cine.contours.epicardium * scale),
        )
        clear_mm = 3.0 * (smooth_walled and cine.level < APEX_LEVEL)
        return cine_anatomy(cine, rng, thicken_mm=max(0, rng.uniform(-1.5, 5)), clear_mm=clear_mm)
    level = 0.08 + 0.83 * rng.random() ** 0.7
    trabeculae = (0.3 if level < APEX_LEVEL else 1.5) if smooth_walled else 1.0
    return draw_anatomy(subject, level, trabeculae=trabeculae)


def draw_scan(
    rng: np.random.Generator, anatomy: Anatomy, *, field_mm: float, off_center_mm: float
) -> tuple[Beat, Protocol, View]:
    """A random beat, protocol and square view of about `field_mm`."""
    beat = draw_beat(rng, float(np.clip(anatomy.level, 0, 1)))
    protocol = draw_protocol(rng, beat.cycle_ms, anatomy.level)
    tagging = list(TAGGING_SHARES)[rng.choice(len(TAGGING_SHARES), p=list(TAGGING_SHARES.values()))]
    protocol = replace(protocol, tagging=tagging, frames_before_tags=int(rng.random() < 0.25))
    if tagging == Tagging.NONE:
        protocol = replace(protocol, blood=rng.uniform(1.5, 4), fat=protocol.fat * 2)
    # The acquired resolution must carry the tags.
    coarsest = protocol.tag_spacing_mm * min(protocol.resolution) / 2.7
    pixel = min(log_uniform(rng, 1.2, 2.0), max(coarsest, 1.2))
    spacing = (pixel, pixel if rng.random() < 0.85 else float(np.clip(pixel * rng.uniform(0.75, 1), 1.2, 2)))
    columns, rows = (4 * int(np.ceil(field_mm / size / 4)) for size in spacing)
    x, y = rng.uniform(-off_center_mm, off_center_mm, 2)
    return beat, protocol, View((rows, columns), spacing, (x, y), rng.uniform(0, 360), rng.random() < 0.5)
