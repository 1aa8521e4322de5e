"""Cavity volumes, ejection fraction and mass, by summing discs over a stack that covers the ventricle."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.polygons import area
from myotag.core.reasons import Reason
from myotag.core.study import Study
from myotag.core.wall import Wall

MUSCLE_G_PER_ML = 1.05
MIN_SLICES = 5
# The usual protocol is 8 mm slices with 2 mm gaps; some leave 4.
MAX_STEP_MM = 12.5
# A basal slice counts while at least this much of its blood is ringed by wall (the SCMR convention).
MIN_CLOSED_SHARE = 0.5
# The tip's epicardium encloses less than this share of the widest slice's.
MAX_TIP_AREA = 0.6


@dataclass(frozen=True, eq=False)
class Volumes:
    """`cavity_ml` has a value for each frame of the middle slice. End-diastole is the reference frame.

    `smallest_ml` is the fitted heart's, between its frames. Sums of discs are those of the frames themselves.
    """

    cavity_ml: Floats
    end_diastolic_frame: int
    end_systolic_frame: int
    mass_g: float
    smallest_ml: float | None = None

    @property
    def end_diastolic_ml(self) -> float:
        """Cavity volume in the reference frame."""
        return float(self.cavity_ml[self.end_diastolic_frame])

    @property
    def end_systolic_ml(self) -> float:
        """The smallest cavity volume, unless end-systole was given."""
        return self.smallest_ml or float(self.cavity_ml[self.end_systolic_frame])

    @property
    def ejection_fraction(self) -> float:
        """As a fraction."""
        return 1 - self.end_systolic_ml / self.end_diastolic_ml


def measure_volumes(
    study: Study,
    contours: Sequence[Sequence[Wall] | None],
    closed_shares: Sequence[Floats | None],
    reference_frames: Sequence[int],
) -> Volumes | Reason:
    """The volumes, or why this stack gives none.

    Each argument has an entry for each slice. `closed_shares` is how much of each frame's ring has wall.
    """
    present = {index: frames for index, frames in enumerate(contours) if frames}
    positions = study.positions_mm
    if len(present) < MIN_SLICES:
        return Reason(
            "few-slices", f"Volumes need at least {MIN_SLICES} contiguous slices through the ventricle."
        )
    if positions is None:
        return Reason(
            "no-slice-distance",
            "Volumes need the distance between slices. Give it as the third number of `spacing`.",
        )
    first, last = min(present), max(present)
    shares = {index: share for index in present if (share := closed_shares[index]) is not None}
    if len(shares) < len(present):
        return Reason(
            "no-closed-shares", "Volumes need a model that can tell an open basal ring, such as the default."
        )
    steps = np.abs(np.diff(positions[max(first - 1, 0) : last + 2]))
    if (
        len(present) <= last - first
        or steps.max() > MAX_STEP_MM * max(present[first][0].scale, 1)
        or steps.min() < 0.5 * steps.max()
    ):
        return Reason(
            "gaps",
            "Volumes need contiguous slices, but this stack has gaps or repeats. Choose with `series`.",
        )
    areas = {
        index: np.array([[area(each.endocardium), area(each.epicardium)] for each in frames])
        for index, frames in present.items()
    }
    base, tip = sorted((first, last), key=lambda index: -areas[index][0, 1])
    ends = (0, len(contours) - 1)
    if tip in ends or areas[tip][0, 1] > MAX_TIP_AREA * max(each[0, 1] for each in areas.values()):
        return Reason("no-tip", "Volumes need slices beyond the ventricle's tip.")
    if base in ends and shares[base].mean() > 0.9:
        return Reason("no-base", "Volumes need slices up to the mitral valve.")

    if len({len(share) for share in shares.values()}) == 1:
        # The valve passes through the end of the stack alone: between closed rings there is ventricle.
        table = np.array([*shares.values()])
        between = np.minimum(np.maximum.accumulate(table), np.maximum.accumulate(table[::-1])[::-1])
        shares = dict(zip(shares, between, strict=True))
    middle = (first + last) // 2
    wanted, reference = study.slices[middle].times_ms, reference_frames[middle]
    depths_mm = np.abs(np.gradient(positions))
    cavity, muscle = np.zeros((2, len(areas[middle])))
    for index, (inner, outer) in ((index, each.T) for index, each in areas.items()):
        counted = (shares[index] >= MIN_CLOSED_SHARE) * depths_mm[index] / 1000
        discs = [counted * inner, counted * (outer - inner) * shares[index]]
        known = study.slices[index].times_ms
        if len(inner) != len(cavity):
            if wanted is None or known is None:
                return Reason(
                    "no-times", "Volumes need frame times when slices differ in their number of frames."
                )
            discs = [np.interp(wanted, known, each) for each in discs]
        cavity, muscle = cavity + discs[0], muscle + discs[1]
    smallest = reference + int(np.argmin(cavity[reference:]))
    if smallest in (reference, len(cavity) - 1):
        return Reason("no-systole", "Volumes need frames from end-diastole to beyond end-systole.")
    return Volumes(cavity, reference, smallest, MUSCLE_G_PER_ML * float(muscle[reference]))
