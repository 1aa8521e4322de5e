"""From curves to peaks and peak rates, and the reasons to doubt them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from myotag.core.arrays import Floats, Mask
from myotag.core.reasons import Reason
from myotag.measures.spline import Spline

SUMMARIES = (
    "end_systolic",
    "peak",
    "time_to_peak_ms",
    "systolic_rate",
    "early_diastolic_rate",
    "late_diastolic_rate",
    "post_systolic_index",
)
# Early filling is over, and the atrium has yet to contract, this share of systole's length after its end.
EARLY_DIASTOLE = 0.9
# The atrium's beat was seen if the wall then lengthens at this share of its systolic rate or more, which
# noise does not reach; after a pause and before a slowing, to these shares of that speed.
MIN_ATRIAL_SHARE, ATRIAL_PAUSE, ATRIAL_SLOWING = 0.15, 0.5, 0.8
# A wall whose mid-line shortens less than this has no systole to find.
MIN_SHORTENING = 0.02
# The wall counts as contracted while its shortening is over this share of that at end-systole.
CONTRACTED_SHARE = 0.7
# A segment may be lost after end-systole if, at its last rate, it could shorten by no more than this. It is
# about the error of a segment's strain.
MAX_MISSED_SHORTENING = 0.015
# No look at a page can vouch for what these reasons doubt.
LOST_TAGS = frozenset({"tags-lost", "segments-lost", "tags-lost-before-relaxing"})


@dataclass(frozen=True, eq=False)
class Phases:
    """When a wall's systole ends, and whether its frames show the atrium's beat.

    Attributes
    ----------
    times
        Of the frames: trigger times in ms if `timed`, and else their numbers.
    end_frame, end
        The frame with the most shortening, and the time of the most beside it. Any other frame, as a person
        may choose, is taken as it is.
    """

    times: Floats
    timed: bool
    end_frame: int
    end: float
    atrial: bool = False

    @classmethod
    def of(cls, shortening: Floats, usable: Mask, times_ms: Floats, end_frame: int) -> Self:
        """From the whole wall's strain, by frame. Times are NaN where they are unknown."""
        times, timed = _clock(times_ms), bool(np.isfinite(times_ms[0]))
        spline = Spline.of(times, shortening, usable)
        end = times[end_frame]
        if usable[end_frame] and shortening[end_frame] == shortening[usable].min():
            end = spline.peak(-1, *times[np.clip([end_frame - 1, end_frame + 1], 0, len(times) - 1)])[
                1
            ].item()
        phases = cls(times, timed, end_frame, end)
        return cls(times, timed, end_frame, phases.end, timed and phases._shows_atrial_beat(spline))

    @property
    def diastasis(self) -> float:
        """The time that parts early from late diastole."""
        return (1 + EARLY_DIASTOLE) * self.end

    def spline(self, curves: Floats, usable: Mask, changes: Floats | None = None) -> Spline:
        """Through curves of shape (measures, frames, segments, layers); `usable` is by frame and segment."""

        def by_segment(values: Floats) -> Floats:
            return values.transpose(2, 1, 0, 3).reshape(*values.shape[2:0:-1], len(values) * values.shape[3])

        return Spline.through(
            self.times, by_segment(curves), usable.T, None if changes is None else by_segment(changes)
        )

    def _shows_atrial_beat(self, spline: Spline) -> bool:
        speed, time = (part.item() for part in spline.fastest(1, self.diastasis, np.inf))
        if not speed > -MIN_ATRIAL_SHARE * spline.fastest(-1, -np.inf, self.end)[0].item():
            return False
        filling = spline.fastest(1, self.end, self.diastasis)[1].item()
        pause, after = (spline.fastest(-1, *span)[0].item() for span in ((filling, time), (time, np.inf)))
        return bool(pause < ATRIAL_PAUSE * speed and after < ATRIAL_SLOWING * speed)


def summarise(
    curves: Floats, usable: Mask, signs: Floats, phases: Phases, changes: Floats | None = None
) -> Floats:
    """Shape (SUMMARIES, measures, segments, layers), all read between the frames.

    `curves` has shape (measures, frames, segments, layers), and `usable` is by frame and segment. `signs`
    has one for each measure: 1 if it peaks at its highest value, -1 at its lowest, and 0 at whichever is
    further from nothing. `changes` stand for the curves' differences from frame to frame.
    """
    spline, layers = phases.spline(curves, usable, changes), curves.shape[3]
    ways = np.repeat(signs, layers) * np.ones((curves.shape[2], 1))
    if (either := ways[0] == 0).any():
        ways[:, either] = spline.only(either).further()
    ways = ways[:, None]
    peak, peak_time = spline.peak(ways)
    at_end = np.where(usable[phases.end_frame, :, None], spline.at(phases.end, phases.end_frame), np.nan)
    # Bulging at end-systole is no shortening, so the index stays between 0 and 1.
    before = np.clip(at_end / np.where(peak, peak, np.nan), 0, 1)
    unknown = np.full_like(peak, np.nan)
    systolic = early = late = unknown
    if phases.timed:
        systolic = 1000 * spline.fastest(ways, -np.inf, phases.end)[0]
        early = return_rate(spline, ways, phases.end, phases.diastasis)
        if phases.atrial:
            late = return_rate(spline, ways, phases.diastasis, np.inf)
    summaries = [at_end, peak, peak_time if phases.timed else unknown, systolic, early, late]
    summaries.append((1 - before) * (peak_time > phases.end))
    return np.reshape(summaries, (len(SUMMARIES), len(peak), -1, layers)).swapaxes(1, 2)


def rates_of(curves: Floats, trusted: Mask, phases: Phases, changes: Floats) -> Floats:
    """The slopes a second of the curves that `summarise` reads, in each frame, trusted or not."""
    if not phases.timed:
        return np.full_like(curves, np.nan)
    spline = phases.spline(curves, trusted, changes)
    slopes = spline.slopes
    if not (in_run := spline.in_run).all():
        slopes = np.where(in_run, slopes, phases.spline(curves, np.ones_like(trusted), changes).slopes)
    return 1000 * slopes.reshape(*slopes.shape[:2], len(curves), -1).transpose(2, 1, 0, 3)


def peak_of(curve: Floats, usable: Mask, times_ms: Floats, sign: int = 0) -> float:
    """The peak of one curve between its usable frames; see `summarise`. Times may be NaN."""
    spline = Spline.of(_clock(times_ms), np.where(usable, curve, 0), usable)
    return float(spline.peak(sign or spline.further().item())[0].item())


def _clock(times_ms: Floats) -> Floats:
    return times_ms if np.isfinite(times_ms[0]) else np.arange(len(times_ms), dtype=np.float64)


def return_rate(spline: Spline, signs: Floats | float, start_ms: float, stop_ms: float) -> Floats:
    """The fastest change a second against `signs`. One that is still rising where frames end is unknown."""
    rate, time = spline.fastest(-signs, start_ms, stop_ms)
    return np.where(spline.goes_on(time), 1000 * rate, np.nan)


def systole_reasons(
    trusted: Mask, curves: Floats, names: tuple[str, ...], reference: int, end: int
) -> tuple[Reason, ...]:
    """`trusted` and the `curves` of shortening are by frame and segment, with the global one first."""
    whole, sound, shortening, segmental = trusted[:, 0], trusted[:, 1:], curves[:, 0], curves[:, 1:]
    if not whole[reference + 1 :].any():
        return (
            Reason(
                "tags-lost", "The tags could not be followed in the wall, so there is no strain to trust."
            ),
        )
    reasons = []
    # One blurred frame early in systole does no harm. Two may hide a slip, and any near the end the peak.
    relaxed = np.flatnonzero(shortening[end:] > CONTRACTED_SHARE * shortening[end])
    systole = slice(reference, end + (relaxed[0] if len(relaxed) else 1))
    gaps, contracted = ~sound[systole], shortening[systole] <= CONTRACTED_SHARE * shortening[end]
    gaps &= ~_past_peak(segmental[: systole.stop], sound[: systole.stop], end)[systole]
    harmed = gaps[contracted].any(axis=0) | (gaps[1:] & gaps[:-1]).any(axis=0)
    if lost := [names[index] for index in np.flatnonzero(harmed)]:
        reasons.append(
            Reason("segments-lost", f"Tags faded or were lost during systole in: {', '.join(lost)}.")
        )
    if shortening[end] > -MIN_SHORTENING:
        sentence = "The wall hardly shortens. Check that the contours lie on the left ventricle."
        reasons.append(Reason("hardly-shortens", sentence))
    elif end == len(whole) - 1:
        sentence = "The wall is still shortening in the last frame, so peaks may be too small."
        reasons.append(Reason("still-shortening", sentence))
    elif not whole[end + 1]:
        sentence = (
            f"Tags faded or were lost after frame {end}, before the wall relaxed, so peaks may be too small."
        )
        reasons.append(Reason("tags-lost-before-relaxing", sentence))
    return tuple(reasons)


def _past_peak(curves: Floats, sound: Mask, end: int) -> Mask:
    """By frame and segment: whether it had been seen to pass its peak, or to level off, after frame `end`.

    Such a segment may blur as it relaxes. The frames are those in which the wall is still contracted.
    """
    frames = np.arange(len(curves))[:, None]
    seen = sound & (frames > end)
    turned = np.maximum.accumulate(seen & (curves > np.minimum.accumulate(curves)))
    still_to_come = -np.diff(curves, axis=0, prepend=0) * (len(curves) - 1 - frames)
    level = seen & np.roll(sound, 1, axis=0) & (still_to_come < MAX_MISSED_SHORTENING)
    last_sound = np.maximum.accumulate(np.where(sound, frames, 0))
    return turned | np.take_along_axis(level, last_sound, axis=0)
