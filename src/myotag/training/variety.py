"""The random phantoms that the bundled short-axis models learn from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from myotag.core.study import Plane
from myotag.core.wall import Wall
from myotag.simulation import Subject, draw_heartbeat, draw_subject
from myotag.simulation.cine import CineSlice
from myotag.simulation.cine_stack import subject_of_slice

APEX_LEVEL = 0.74
# Ranges of levels: the atria, a base that opens as it descends, and the tip and beyond.
RINGLESS_LEVELS = ((-0.25, -0.03), (0.0, 0.12), (0.98, 1.15))
RING_LEVELS = (0.22, 0.86)


def draw_cut(
    rng: np.random.Generator, cines: Sequence[CineSlice], *, without_ring: float, smooth_walled: bool = False
) -> tuple[Subject, Plane]:
    """Real or drawn anatomy. The share `without_ring` shows atria, an open base, the tip or a long axis.

    A `smooth_walled` ventricle is trabeculated only at its apex.
    """
    seed = int(rng.integers(2**62))
    if rng.random() < without_ring:
        subject, kind = draw_subject(seed), rng.choice(4, p=[0.27, 0.23, 0.35, 0.15])
        if kind == len(RINGLESS_LEVELS):
            return subject, subject.long_axis(rng.uniform(0, 180))
        return subject, subject.short_axis(rng.uniform(*RINGLESS_LEVELS[kind]))
    if cines and rng.random() < 0.42:
        # Most Sunnybrook hearts are dilated and thin-walled, so they are shrunk and thickened.
        cine, scale = cines[int(rng.integers(len(cines)))], rng.uniform(0.72, 1.08)
        cine = replace(
            cine,
            spacing_mm=(cine.spacing_mm[0] * scale, cine.spacing_mm[1] * scale),
            contours=Wall(cine.contours.endocardium * scale, cine.contours.epicardium * scale),
        )
        clear_mm = 3.0 * (smooth_walled and cine.level < APEX_LEVEL)
        thicken_mm = max(0, rng.uniform(-1.5, 5))
        return subject_of_slice(cine, draw_heartbeat(rng), rng, thicken_mm=thicken_mm, clear_mm=clear_mm)
    level = float(np.interp(rng.random() ** 0.8, (0, 1), RING_LEVELS))
    subject = draw_subject(seed, trabeculae=0.3 if smooth_walled and level < APEX_LEVEL else 1.0)
    return subject, subject.short_axis(level)
