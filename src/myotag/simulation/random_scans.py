"""Random subjects under random protocols, for training and for measuring."""

from dataclasses import replace

import numpy as np

from myotag.simulation.canvas import log_uniform
from myotag.simulation.exam import Exam, scan_subject
from myotag.simulation.protocol import Protocol, Tagging, View, draw_protocol
from myotag.simulation.scan import Scan, scan_plane
from myotag.simulation.subject import TURNS_DEG, draw_subject

TAGGING_SHARES = {
    Tagging.GRID: 0.83,
    Tagging.LINES: 0.07,
    Tagging.LINE_PAIR: 0.03,
    Tagging.CSPAMM: 0.02,
    Tagging.CSPAMM_MAGNITUDE: 0.03,
    Tagging.NONE: 0.02,
}


def random_scan(
    seed: int,
    name: str = "long-axis",
    *,
    field_mm: float = 180.0,
    off_center_mm: float = 8.0,
    frames: int | None = None,
    tagging: Tagging | None = None,
    level: float | None = None,
    miss_apex_mm: float | None = None,
) -> Scan:
    """A random subject, protocol and view, turned and mirrored at random. What is not given is drawn.

    Parameters
    ----------
    name
        ``2ch``, ``3ch``, ``4ch``, ``long-axis`` for any turn about the axis, or ``short-axis``.
    field_mm, off_center_mm
        The side of the image, and how far the ventricle may lie from its middle along x and y.
    frames
        How many frames span the beat.
    level
        Of a short-axis slice, from 0 at the valve to 1 at the tip.
    miss_apex_mm
        How far a long-axis plane passes from the apex. One in eight misses it by 6 to 18 mm.
    """
    subject, rng = draw_subject(seed), np.random.default_rng([seed, 4])
    drawn_level, tilt = rng.uniform(0.2, 0.8), rng.normal(0, 4, 2)
    miss = rng.uniform(6, 18) * rng.choice([-1, 1]) if rng.random() < 1 / 8 else rng.normal(0, 1.8)
    turn = rng.uniform(0, 180) if name in ("long-axis", "short-axis") else rng.normal(TURNS_DEG[name], 7)
    miss_valve = float(np.clip(rng.normal(0, 2), -4, 4))
    if name == "short-axis":
        plane = subject.short_axis(drawn_level if level is None else level, tilt_deg=(tilt[0], tilt[1]))
    else:
        miss = miss if miss_apex_mm is None else miss_apex_mm
        plane = subject.long_axis(turn, miss_apex_mm=miss, miss_valve_mm=miss_valve)
    protocol, view = draw_settings(rng, subject.beat.cycle_ms, field_mm, off_center_mm, tagging, frames)
    return scan_plane(subject, plane, protocol, view, rng)


def random_exam(
    seed: int, *, slices: int = 3, long_axis: int = 3, field_mm: float = 170.0, frames: int | None = None
) -> Exam:
    """A random subject under a random protocol with grid tags, with the usual faults of breath-holding."""
    subject, rng = draw_subject(seed), np.random.default_rng([seed, 7])
    protocol, view = draw_settings(rng, subject.beat.cycle_ms, field_mm, 8.0, Tagging.GRID, frames)
    return scan_subject(
        subject,
        seed,
        slices=slices,
        long_axis=long_axis,
        protocol=protocol,
        view=view,
        breathing_mm=rng.uniform(1, 3),
        rate_spread=rng.uniform(0.01, 0.05),
        planning_deg=2.0,
    )


def draw_settings(
    rng: np.random.Generator,
    cycle_ms: float,
    field_mm: float,
    off_center_mm: float,
    tagging: Tagging | None = None,
    frames: int | None = None,
) -> tuple[Protocol, View]:
    """A random protocol, and a square view of about `field_mm`."""
    protocol = draw_protocol(rng, cycle_ms)
    drawn = list(TAGGING_SHARES)[rng.choice(len(TAGGING_SHARES), p=list(TAGGING_SHARES.values()))]
    protocol = replace(
        protocol,
        tagging=tagging or drawn,
        frames_before_tags=int(rng.random() < 0.25),
        dark_blood=rng.uniform(0.5, 0.95) * (rng.random() < 0.08),
    )
    if frames:
        frame_ms = protocol.frame_ms * protocol.frames / frames
        protocol = replace(protocol, frames=frames, frame_ms=frame_ms, frames_before_tags=0)
    if protocol.tagging == Tagging.NONE:
        protocol = replace(protocol, blood=rng.uniform(1.5, 4), fat=protocol.fat * 2)
    # The acquired resolution must carry the tags.
    coarsest = protocol.tag_spacing_mm * min(protocol.resolution) / 2.7
    pixel = min(log_uniform(rng, 1.2, 2.0), max(coarsest, 1.2))
    spacing = (pixel, pixel if rng.random() < 0.85 else float(np.clip(pixel * rng.uniform(0.75, 1), 1.2, 2)))
    columns, rows = (4 * int(np.ceil(field_mm / size / 4)) for size in spacing)
    x, y = rng.uniform(-off_center_mm, off_center_mm, 2)
    return protocol, View((rows, columns), spacing, (x, y), rng.uniform(0, 360), rng.random() < 0.5)
