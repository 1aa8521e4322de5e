"""Twist and torsion between the ends of a stack."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from myotag.core.arrays import Floats, Mask
from myotag.core.options import Level
from myotag.measures.course import Course, Phases
from myotag.measures.segments import SegmentLayout
from myotag.measures.spline import Spline
from myotag.measures.strain import SliceStrain


@dataclass(frozen=True, eq=False)
class Twist:
    """Apical minus basal rotation, on the basal slice's frames. What is unknown is NaN.

    `peak_deg` is the largest of either sign, and like `end_systolic_deg` it is read between the frames.
    """

    basal_slice: int
    apical_slice: int
    distance_mm: float
    times_ms: Floats
    twist_deg: Floats
    trusted: Mask
    end_systolic_frame: int
    peak_deg: float
    end_systolic_deg: float

    @property
    def peak_torsion_deg_per_cm(self) -> float:
        """Peak twist over the distance between the slices."""
        return self.peak_deg / (self.distance_mm / 10)

    @property
    def torsion_deg_per_cm(self) -> Floats:
        """Twist in each frame over the distance between the slices."""
        return self.twist_deg / (self.distance_mm / 10)


def measure_twist(
    strains: Sequence[SliceStrain | None], layouts: Sequence[SegmentLayout | None]
) -> Twist | None:
    """Twist between the outermost slices that were tracked through systole.

    None unless there are two, with a known order and view, whose frames can be matched. Where levels are
    known they must be basal and apical: half the twist would pass for a weak one.
    """
    usable = {
        layout.order: (index, strain, layout)
        for index, (strain, layout) in enumerate(zip(strains, layouts, strict=True))
        if strain is not None
        and strain.peak_ecc is not None
        and strain.trusted_frames()[: strain.end_systolic_frame + 2][-1]
        if layout is not None and layout.order is not None and layout.seen_from_apex is not None
    }
    if len(usable) < 2:
        return None
    (basal, base, top), (apical, apex, bottom) = usable[min(usable)], usable[max(usable)]
    if top.level not in (None, Level.BASAL) or bottom.level not in (None, Level.APICAL):
        return None
    if np.isfinite(base.times_ms[0] + apex.times_ms[0]):
        wanted, known = base.times_ms, apex.times_ms
    elif len(base.times_ms) == len(apex.times_ms):
        wanted = known = np.arange(len(base.times_ms), dtype=np.float64)
    else:
        return None
    rotation = Spline.of(known, apex.curve("rotation_deg"), apex.trusted_frames()).resampled(wanted)
    twist = rotation[0, :, 0] - base.curve("rotation_deg")
    trusted = base.trusted_frames() & (np.interp(wanted, known, apex.trusted_frames(), right=0) == 1)
    distance = np.nan if top.depth_mm is None or bottom.depth_mm is None else bottom.depth_mm - top.depth_mm
    return twist_between(basal, apical, distance or np.nan, twist, trusted, base.phases)


def twist_between(
    basal: int, apical: int, distance_mm: float, twist_deg: Floats, trusted: Mask, phases: Phases
) -> Twist:
    """A curve of twist, with its peak and its value at end-systole."""
    course = Course(twist_deg[None, :, None, None], trusted[:, None], phases)
    at_end, peak = course.summaries(np.zeros(1))[:2].flat
    times_ms = phases.times if phases.timed else np.full(len(trusted), np.nan)
    return Twist(
        basal, apical, distance_mm, times_ms, twist_deg, trusted, phases.end_frame, float(peak), float(at_end)
    )
