"""The random phantoms that the bundled short-axis models learn from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from myotag.core.study import Plane
from myotag.core.wall import Wall
from myotag.simulation import Build, Protocol, Subject, Tagging, View, draw_heartbeat, draw_subject
from myotag.simulation.canvas import log_uniform
from myotag.simulation.cine import CineSlice
from myotag.simulation.cine_stack import subject_of_slice
from myotag.simulation.heart import Heart
from myotag.simulation.random_scans import draw_settings

APEX_LEVEL = 0.74
# Ranges of levels: the atria, a base that opens as it descends, and the tip and beyond.
RINGLESS_LEVELS = ((-0.25, -0.03), (0.0, 0.12), (0.98, 1.15))
RING_LEVELS = (0.22, 0.86)
# Share of scans with wide complementary lines, whose product is a grid over blood that turns dark.
WIDE_LINES_SHARE = 0.07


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
        thicken_mm = max(0, rng.uniform(-2, 5))
        return subject_of_slice(cine, draw_heartbeat(rng), rng, thicken_mm=thicken_mm, clear_mm=clear_mm)
    level = float(np.interp(rng.random() ** 0.8, (0, 1), RING_LEVELS))
    subject = draw_subject(seed, trabeculae=0.3 if smooth_walled and level < APEX_LEVEL else 1.0)
    return subject, subject.short_axis(level)


def draw_scanning(
    rng: np.random.Generator,
    cycle_ms: float,
    field_mm: float,
    off_center_mm: float,
    tagging: Tagging | None = None,
) -> tuple[Protocol, View]:
    """Settings over wider ranges than the benchmarks draw, and mostly with fewer frames, which saves time."""
    wide = rng.random() < WIDE_LINES_SHARE and tagging is None
    protocol, view = draw_settings(
        rng, cycle_ms, field_mm, off_center_mm, Tagging.CSPAMM_MAGNITUDE if wide else tagging
    )
    frames = int(rng.integers(10, 22) if rng.random() < 0.9 else rng.integers(22, 38))
    protocol = replace(
        protocol,
        frames=frames,
        frame_ms=protocol.frame_ms * protocol.frames / frames,
        blood=protocol.blood * log_uniform(rng, 0.88, 1.2),
        snr=protocol.snr * log_uniform(rng, 0.65, 1.2),
    )
    if wide:
        share = rng.uniform(0.55, 0.9)
        protocol = replace(
            protocol,
            tag_spacing_mm=rng.uniform(11, 17),
            fading_ms=log_uniform(rng, 700, 4000),
            washout_ms=log_uniform(rng, 30, 160),
            resolution=(share, share),
            frames_before_tags=0,
        )
    return protocol, view


def draw_clinical(rng: np.random.Generator, field_mm: float) -> tuple[Subject, Plane, Protocol, View]:
    """A lean heart under close, rounded tags at a low resolution, as most clinical scans are.

    From sharp images of hearts in fat alone, a network learns that a soft edge is fat, and leaves it out.
    """
    level = rng.uniform(*RING_LEVELS) if rng.random() < 0.7 else rng.uniform(0.68, 0.88)
    subject = draw_subject(
        int(rng.integers(2**62)),
        build=list(Build)[rng.choice(len(Build), p=[0.4, 0.1, 0.25, 0.25])],
        trabeculae=1.6 if level > APEX_LEVEL - 0.06 else 0.3,
    )
    heart = subject.heart
    assert isinstance(heart, Heart)
    lean = heart.traits._replace(
        fat_mm=rng.uniform(-4, 0), apical_fat_mm=rng.uniform(0, 2), pericardium_mm=rng.uniform(0, 0.6)
    )
    subject = replace(subject, heart=replace(heart, traits=lean))
    protocol, view = draw_scanning(rng, subject.beat.cycle_ms, field_mm, 0, Tagging.GRID)
    spacing_mm, pixel_mm = rng.uniform(5.0, 7.5), rng.uniform(1.2, 1.5)
    least = max(2.3 * pixel_mm / spacing_mm, 0.5)
    protocol = replace(
        protocol,
        tag_spacing_mm=spacing_mm,
        tag_order=log_uniform(rng, 1.4, 3.5),
        resolution=(rng.uniform(least, 0.9), rng.uniform(least, 0.9)),
        thickness_mm=rng.uniform(7, 11),
        dark_blood=0.0,
    )
    side = 4 * int(np.ceil(field_mm / pixel_mm / 4))
    view = replace(view, shape=(side, side), spacing_mm=(pixel_mm, pixel_mm))
    return subject, subject.short_axis(level, tilt_deg=(rng.normal(0, 6), rng.normal(0, 6))), protocol, view
