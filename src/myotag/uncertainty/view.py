"""How far a view's strain along the wall may be off, from what its contours and tracks show of themselves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from myotag.core.arrays import Floats, Mask
from myotag.core.labelled import Labelled
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.measures.strain import DEPTHS, MID, Layout, SliceStrain
from myotag.motion import WallMotion
from myotag.uncertainty.summaries import summary_errors
from myotag.uncertainty.weights import Terms, deviation

ALONG = np.linspace(0, 2 * np.pi, 49)
# What whole real cines show without being late: the share of its length that the wall seems to have lost
# since tagging, where `bend_shows_lateness` and elsewhere; the strain to which it relaxes; and the share of
# systole that is over.
USUAL_HEAD_START, USUAL_UNSURE_HEAD_START, USUAL_OVERSHOOT, USUAL_DELAY = 0.01, 0.018, 0.035, 0.17
# A strain that is too faint to say how it was sampled.
FAINT = 0.02
# The standard deviation of strain among a healthy slice's segments.
USUAL_SPREAD = 0.02
CAUSES = {
    "borders": "the wall's borders are unsure, so check the contours",
    "faint tags": "the tags are faint in part of the wall",
    "noise": "the tags are faint against the noise",
    "slips": "the tracks may have slipped by a tag, so check the grid",
    "unevenness": "the tags are lost in part of the wall",
    "cut short": "the tags or the frames end before the wall relaxes",
    "sampling": "the frames are far apart",
    "late start": "the wall had begun to shorten by the reference frame",
    "beyond the image": "part of the wall lies outside the image",
}
OTHER_CAUSE = "the tracks are unsteady"


@dataclass(frozen=True, eq=False)
class ViewErrors:
    """The sources of error in one view.

    Attributes
    ----------
    border_mm
        The standard deviation of the mid-wall's place, in an adult's mm.
    """

    cine: Slice
    wall: Wall
    motion: WallMotion
    layout: Layout
    strain: SliceStrain
    border_mm: float

    @property
    def errors(self) -> Labelled:
        """Half-widths of 95% intervals, with the axes of the strain's `summaries`."""
        strain = self.strain
        return summary_errors(strain.summaries, strain.curves, strain.usable, strain.phases, self.deviations)

    @property
    def deviations(self) -> Floats:
        """By segment, the standard deviation of the peak of the mid-wall's strain along the wall."""
        return np.r_[deviation("view", self.terms)[0], deviation("segment", self.terms)[1:]]

    @property
    def main_cause(self) -> str:
        """In words, what widens the whole view's interval most."""
        largest = max(self.terms, key=lambda name: deviation("view", {name: self.terms[name]})[0])
        return CAUSES.get(largest, OTHER_CAUSE)

    @cached_property
    def terms(self) -> Terms:
        """Each has a value for each segment, with the global one first."""
        strain, end, curves = self.strain, self._end, self._curves
        systole = slice(strain.reference_frame, end + 1)
        peak = np.abs(curves[systole]).max(axis=0)
        steepest = np.abs(np.diff(curves[systole], axis=0)).max(axis=0, initial=0)
        doubt = 1 - strain.confidence.values[(strain.reference_frame + end) // 2 : end + 2, 1:].mean(axis=0)
        # The whole view lacks its lost segments, which may have differed from the others as those do.
        spread = np.full(len(peak), np.hypot(curves[end, 1:][self._kept].std(), USUAL_SPREAD))
        spread[0] *= np.mean(~self._kept)
        return {
            "least": np.ones(len(peak)),
            "size": peak,
            "borders": self.border_mm * self.slope_per_mm,
            **self._tracking,
            "faint tags": self._with_whole(doubt),
            "unevenness": spread,
            "roughness": self._roughness,
            "sampling": steepest**2 / np.maximum(peak, FAINT),
            "cut short": steepest * self._ends_at_peak,
            "late start": np.full(len(peak), self._lateness(peak[0])),
            "beyond the image": np.full(len(peak), self.share_unseen),
        }

    @cached_property
    def slope_per_mm(self) -> Floats:
        """By segment: how the strain changes if the wall is drawn an adult's mm further out."""
        by_layer = self.strain.curves.values[0, self._end]
        span_mm = np.ptp(DEPTHS) * self.wall.chart.half_mm.mean() / self.wall.scale
        slopes = np.abs(by_layer[:, len(DEPTHS) - 1] - by_layer[:, 0]) / span_mm
        # A segment's own slope is noisy, and may vanish by chance.
        return np.sqrt((slopes**2 + slopes[0] ** 2) / 2)

    @cached_property
    def _curves(self) -> Floats:
        return self.strain.curves.values[0, ..., MID]

    @cached_property
    def _end(self) -> int:
        return peak_frame(self.strain)

    @cached_property
    def _kept(self) -> Mask:
        """The segments that the whole view's peak is the mean of."""
        kept = self.strain.usable[self._end, 1:]
        return kept if kept.any() else ~kept

    def _with_whole(self, by_segment: Floats) -> Floats:
        return np.concatenate([[by_segment[self._kept].mean()], by_segment])

    @property
    def _tracking(self) -> Terms:
        """The tracker's own doubts at the peak. A motion of release 0.1 has none."""
        motion, end = self.motion, self._end
        if motion.noise_mm is None or motion.slip_chance is None:
            return {}
        segments = self.layout.segment_of(motion.chart.stations(motion.noise_mm.shape[-1]))
        inside = segments == np.arange(len(self.layout.names))[:, None]
        shares = inside / np.maximum(inside.sum(axis=1, keepdims=True), 1)
        per_mm = 2 * np.pi / self.wall.chart.length_mm
        return {
            "noise": per_mm * np.sqrt(self._with_whole(shares @ np.mean(motion.noise_mm[end] ** 2, axis=0))),
            "slips": np.sqrt(self._with_whole(shares @ motion.slip_chance[end])),
        }

    @property
    def _roughness(self) -> Floats:
        """How much the segments jitter against each other from frame to frame."""
        segments = self._curves[self.strain.reference_frame : self._end + 3, 1:]
        jitter = np.diff(segments - segments.mean(axis=1, keepdims=True), 2, axis=0)
        squares = np.sum(jitter**2, axis=0) / max(len(jitter), 1)
        return np.sqrt(self._with_whole((squares + squares[self._kept].mean()) / 2))

    @property
    def _ends_at_peak(self) -> Mask:
        """By segment: whether the tags or the frames ran out before it was seen to relax."""
        usable = self.strain.usable
        peaks = np.where(usable, self._curves, np.inf).argmin(axis=0)
        return ~np.vstack([usable[1:], np.zeros_like(usable[0])])[peaks, np.arange(len(peaks))]

    def _lateness(self, peak: float) -> float:
        """The most that any sign says of the strain that came before the reference frame."""
        strain, usual = (
            self.strain,
            USUAL_HEAD_START if bend_shows_lateness(self.wall, self.motion) else USUAL_UNSURE_HEAD_START,
        )
        overshoot = self._curves[strain.usable[:, 0], 0].max(initial=0)
        delay = strain.times_ms[strain.reference_frame] / (strain.times_ms[self._end] or np.nan)
        signs = [head_start(self.wall, self.motion) - usual, overshoot - USUAL_OVERSHOOT]
        return float(np.nanmax([0, *signs, peak * (delay - USUAL_DELAY)]))

    @property
    def share_unseen(self) -> float:
        """Of the mid-wall, the share that lies outside the image."""
        return self.cine.share_outside(self.wall.at(ALONG, np.zeros(1))[:, 0])


def peak_frame(strain: SliceStrain) -> int:
    """The trusted frame with the most shortening, whichever a person chose as end-systole."""
    shortening = np.where(strain.trusted_frames(), strain.curve(strain.measures[0]), np.inf)
    return strain.reference_frame + int(shortening[strain.reference_frame :].argmin())


def bend_shows_lateness(wall: Wall, motion: WallMotion) -> bool:
    """A U's free ends make its `head_start` unsure, and a cine with frames before the tags lacks none."""
    return wall.closed and motion.reference_frame == 0


def head_start(wall: Wall, motion: WallMotion) -> float:
    """The share of its length that the mid-wall lost between tagging and the reference frame."""
    middle = wall.at(ALONG, np.zeros(1))[:, 0]
    lines = np.stack([middle, motion.as_tagged().positions(middle)[0]])
    now, tagged = np.linalg.norm(np.diff(lines, axis=1), axis=-1).sum(axis=1)
    return float(1 - now / tagged)
