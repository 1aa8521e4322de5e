"""The curves from which a study's row of numbers is taken, whether a fitted heart or one view gave them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from myotag.core.arrays import Floats, Mask
from myotag.core.labelled import Labelled
from myotag.core.options import Level
from myotag.measures.course import Course, Phases, peak_of, return_rate
from myotag.measures.spline import Spline
from myotag.measures.strain import GLOBAL, MAX_LOST_SHARE
from myotag.measures.summaries import SUMMARIES

SEPTUM, LATERAL_WALL = "septum", "lateral wall"
# For each group of segments: the levels that it lies in, and how its segments' names end.
REGIONS = {
    **{str(level): ((level,), "") for level in Level},
    SEPTUM: ((Level.BASAL, Level.MID), "septal"),
    LATERAL_WALL: ((Level.BASAL, Level.MID), "lateral"),
}
# Whether each of these peaks at its highest value, or its lowest.
_SIGNS = {"ecc": -1, "ell": -1, "err": 1}


@dataclass(frozen=True, eq=False)
class Readings:
    """One wall through the beat.

    Attributes
    ----------
    curves, peaks
        Of the mid-wall, by measure, frame and segment; and by summary, measure and segment. The first segment
        is the global one.
    usable, areas
        By frame and segment, and by segment.
    ecc_around
        Shape (frames, evenly around the wall, levels).
    thickness_mm, thickening
        On the reference frame; and in each frame, as a share of that.
    twist_deg, shear_angle_deg
        In each frame. A single view has none of these, nor of the rest.
    """

    phases: Phases
    curves: Labelled
    peaks: Labelled
    usable: Mask
    areas: Floats
    ecc_around: Floats
    thickness_mm: float
    thickening: Floats
    twist_deg: Floats | None = None
    shear_angle_deg: Floats | None = None
    filled_ml: float = np.nan
    emptied_ml: float = np.nan
    wall_ml: float = np.nan
    twist_distance_mm: float = np.nan

    @cached_property
    def followed(self) -> Mask:
        """The frames in which the wall as a whole can be used."""
        return self.usable[:, 0] | (np.arange(len(self.usable)) == self.phases.end_frame)

    @cached_property
    def peak_twist_deg(self) -> float:
        """The largest of either sign."""
        return self.peak(self.twist_deg)

    def summary(self, summary: str, measure: str, region: str = GLOBAL) -> float:
        """One of `SUMMARIES` of the whole wall's mean curve, or that of one of `REGIONS`."""
        table = self.peaks if region == GLOBAL else self._regions
        return float(table.at(summary=summary, measure=measure, segment=region))

    def by_segment(self, summary: str, measure: str) -> Floats:
        """Of the segments that were followed, but for the apex. It is NaN if too many were lost."""
        values = self.peaks.at(summary=summary, measure=measure).values[1:17]
        known = np.isfinite(values)
        return values[known] if np.mean(~known) <= MAX_LOST_SHARE else np.full(len(values), np.nan)

    def peak(self, curve: Floats | None, sign: int = 0) -> float:
        """The highest value of a curve for a `sign` of 1, the lowest for -1, and else the further."""
        return np.nan if curve is None else peak_of(curve, self.followed, self.phases.times, sign)

    def untwist_rate(self) -> float:
        """Untwisting starts before the wall relaxes, so it is sought from the peak of twist."""
        if self.twist_deg is None:
            return np.nan
        spline = Spline.of(self.phases.times, self.twist_deg, self.followed)
        turn = np.copysign(1, self.peak_twist_deg)
        start = min(spline.peak(turn)[1].item(), self.phases.end)
        return float(return_rate(self.phases.steadied(spline), turn, start, self.phases.diastasis).item())

    @cached_property
    def _regions(self) -> Labelled:
        names = self.curves.labels("segment")
        members = np.array([[lies_in(region, name) for name in names] for region in REGIONS])
        weights = members * self.areas
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
        usable = self.usable[:, :1] & (
            ~self.usable @ members.T.astype(int) <= MAX_LOST_SHARE * members.sum(1)
        )
        usable &= usable[self.phases.end_frame] & members.any(axis=1)
        measures = tuple(name for name in _SIGNS if name in self.curves.labels("measure"))
        curves = self.curves.along("measure", measures).ordered("measure", "frame", "segment") @ weights.T
        signs = np.array([_SIGNS[name] for name in measures])
        peaks = Course(curves[..., None], usable, self.phases).summaries(signs)
        return Labelled(peaks[..., 0], {"summary": SUMMARIES, "measure": measures, "segment": tuple(REGIONS)})


def lies_in(region: str, segment: str) -> bool:
    """Whether a segment, by its name, is in one of `REGIONS`."""
    levels, ending = REGIONS[region]
    return segment.startswith(levels) and segment.endswith(ending)


def uniformity(ecc: Floats) -> Floats:
    """CURE of strain with the last axes (frames, around, levels)."""
    mean, first = np.moveaxis(np.abs(np.fft.rfft(ecc, axis=-2)[..., :2, :]) ** 2, -2, 0).sum(axis=(-2, -1))
    return np.sqrt(mean / (mean + 2 * first + 1e-30))
