"""From curves to their peaks, times and rates, for slices, segments and the heart alike."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from myotag.core.arrays import Floats, Mask
from myotag.measures.spline import Spline

# Early filling is over, and the atrium has yet to contract, this share of systole's length after its end.
EARLY_DIASTOLE = 0.9
# A wall may reach its peak early and hold it, as a basal slice's does. Early filling then lasts until this
# multiple of the time at which it lets go, which is when its shortening falls to the second share of its
# peak. In a normal beat both rules give about the same time.
AFTER_LETTING_GO, HELD_SHARE = 1.5, 0.85
# Rates leave out ripples whose period is under this share of systole. On phantoms the worst early-diastolic
# rate is 17% off without that, and 9% with it; at 0.45 the filling wave itself is blunted.
RIPPLE_SHARE = 0.38
# The atrium's beat was seen if the wall then lengthens at this share of its systolic rate or more, which
# noise does not reach; after a pause and before a slowing, to these shares of that speed.
MIN_ATRIAL_SHARE, ATRIAL_PAUSE, ATRIAL_SLOWING = 0.2, 0.5, 0.8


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
    diastasis
        The time that parts early from late diastole.
    """

    times: Floats
    timed: bool
    end_frame: int
    end: float
    diastasis: float
    atrial: bool = False

    @classmethod
    def of(cls, shortening: Floats, usable: Mask, times_ms: Floats, end_frame: int) -> Self:
        """From the whole wall's strain, by frame. Times are NaN where they are unknown."""
        times = _clock(times_ms)
        spline, end = Spline.of(times, shortening, usable), times[end_frame]
        if usable[end_frame] and shortening[end_frame] == shortening[usable].min():
            end = spline.peak(-1, times[max(end_frame - 1, 0)], times[: end_frame + 2][-1])[1].item()
        diastasis = max((1 + EARLY_DIASTOLE) * end, AFTER_LETTING_GO * _letting_go(spline, end_frame))
        phases = cls(times, times is times_ms, end_frame, end, diastasis)
        return replace(phases, atrial=phases.timed and phases._shows_atrial_beat(spline))

    def steadied(self, spline: Spline) -> Spline:
        """The curves from which rates are read."""
        return spline.smoothed(RIPPLE_SHARE * self.diastasis / (1 + EARLY_DIASTOLE))

    def _shows_atrial_beat(self, spline: Spline) -> bool:
        late = self.times > self.diastasis
        if np.count_nonzero(late & spline.usable.ravel()) < 3:
            return False
        rates = np.where(spline.in_run, self.steadied(spline).slopes, np.nan).ravel()
        fastest = int(np.argmax(np.where(late & np.isfinite(rates), rates, -np.inf)))
        before = rates[:fastest][self.times[:fastest] > (self.end + self.diastasis) / 2]
        return bool(
            rates[fastest] > -MIN_ATRIAL_SHARE * np.fmin.reduce(rates)
            and (before < ATRIAL_PAUSE * rates[fastest]).any()
            and (rates[fastest:] < ATRIAL_SLOWING * rates[fastest]).any()
        )


@dataclass(frozen=True, eq=False)
class Course:
    """Curves through the beat, read between their frames.

    Attributes
    ----------
    curves, usable
        Shape (measures, frames, segments, layers); and by frame and segment.
    changes
        What stands for the curves' differences from frame to frame.
    """

    curves: Floats
    usable: Mask
    phases: Phases
    changes: Floats | None = None

    def summaries(self, signs: Floats) -> Floats:
        """Shape (SUMMARIES, measures, segments, layers).

        `signs` has one for each measure: 1 if it peaks at its highest value, -1 at its lowest, and 0 at
        whichever is further from nothing.
        """
        spline, phases, (measures, _, segments, layers) = self._spline, self.phases, self.curves.shape
        ways = np.repeat(signs, layers) * np.ones((segments, 1))
        if (either := ways[0] == 0).any():
            ways[:, either] = spline.only(either).further()
        peak, peak_time = spline.peak(ways)
        at_end = spline.at(phases.end, phases.end_frame)
        at_end = np.where(self.usable[phases.end_frame, :, None], at_end, np.nan)
        # Bulging at end-systole is no shortening, so the index stays between 0 and 1.
        after = (1 - np.clip(at_end / np.where(peak, peak, np.nan), 0, 1)) * (peak_time > phases.end)
        time_to_peak = systolic = early = late = np.full_like(peak, np.nan)
        if phases.timed:
            time_to_peak, systolic = peak_time, 1000 * self._steady.fastest(ways, -np.inf, phases.end)[0]
            early = return_rate(self._steady, ways, phases.end, phases.diastasis)
            if phases.atrial:
                late = return_rate(self._steady, ways, phases.diastasis, np.inf)
        summaries = np.stack([at_end, peak, time_to_peak, systolic, early, late, after])
        return summaries.reshape(-1, segments, measures, layers).swapaxes(1, 2)

    def rates(self) -> Floats:
        """A second, with the shape of the curves. Beside frames that are not usable, central differences."""
        if not self.phases.timed:
            return np.full_like(self.curves, np.nan)
        secants, (measures, frames, segments, _) = self._spline.secants, self.curves.shape
        beside = np.concatenate([secants[:, :1], secants, secants[:, -1:]], axis=1)
        slopes = np.where(self._steady.in_run, self._steady.slopes, (beside[:, 1:] + beside[:, :-1]) / 2)
        return 1000 * slopes.reshape(segments, frames, measures, -1).transpose(2, 1, 0, 3)

    @cached_property
    def _spline(self) -> Spline:
        changes = None if self.changes is None else _by_segment(self.changes)
        return Spline.through(self.phases.times, _by_segment(self.curves), self.usable.T, changes)

    @cached_property
    def _steady(self) -> Spline:
        return self.phases.steadied(self._spline)


def peak_of(curve: Floats, usable: Mask, times_ms: Floats, sign: int = 0) -> float:
    """The peak of one curve; see `Course.summaries`. Times may be NaN."""
    spline = Spline.of(_clock(times_ms), np.where(usable, curve, 0), usable)
    return float(spline.peak(sign or spline.further())[0].item())


def return_rate(spline: Spline, signs: Floats | float, start_ms: float, stop_ms: float) -> Floats:
    """The fastest change a second against `signs`. One that is still rising where frames end is unknown."""
    rate, time = spline.fastest(-signs, start_ms, stop_ms)
    return np.where(spline.goes_on(time), 1000 * rate, np.nan)


def _letting_go(spline: Spline, end_frame: int) -> float:
    """When a curve of shortening first comes back to `HELD_SHARE` of its peak; 0 if that is not seen."""
    strain, usable = spline.values.ravel(), spline.usable.ravel()
    level = HELD_SHARE * strain[end_frame]
    frame = end_frame + int(np.argmax((strain[end_frame:] > level) | ~usable[end_frame:]))
    if frame == end_frame or not usable[frame]:
        return 0.0
    return float(np.interp(level, strain[frame - 1 : frame + 1], spline.times[frame - 1 : frame + 1]))


def _clock(times_ms: Floats) -> Floats:
    return times_ms if np.isfinite(times_ms[0]) else np.arange(len(times_ms), dtype=np.float64)


def _by_segment(values: Floats) -> Floats:
    measures, frames, segments, layers = values.shape
    return values.transpose(2, 1, 0, 3).reshape(segments, frames, measures * layers)
