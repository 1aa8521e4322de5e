"""One time axis for views that were taken in different beats."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from myotag.core.arrays import Floats
from myotag.heart.inputs import View

# Standard deviations of the logarithm of a breath-hold's pace, with and without trigger times.
PACE_ERROR, UNTIMED_PACE_ERROR = 0.04, 0.1
# Of one view's shortening about the others' course, in shares of its peak, allowing for errors that frames
# share.
COURSE_ERROR = 0.12
# The number of frames that this holds for.
COURSE_FRAMES = 20

_LOG_PACES = np.linspace(-0.3, 0.3, 41)


@dataclass(frozen=True, eq=False)
class Clock:
    """The heart's frames, which are those of one view, and each view's pace.

    `times` are in ms if `timed`, and else in frames.
    """

    view: int
    times: Floats
    timed: bool
    reference_frame: int
    paces: Floats

    def own_times(self, times_ms: Floats | None, count: int) -> Floats:
        """A cine's times, in the clock's unit. Without any, it is taken to last as long as the others."""
        if self.timed and times_ms is not None and np.all(np.diff(times_ms) > 0):
            return np.asarray(times_ms, np.float64)
        return np.interp(
            np.arange(count) * (len(self.times) - 1) / max(count - 1, 1),
            np.arange(len(self.times)),
            self.times,
        )

    def frames_in(self, own_times: Floats, pace: float | Floats) -> Floats:
        """Where each of the heart's frames falls among those of a cine, in fractions of them."""
        start = self.times[self.reference_frame]
        wanted = start + np.multiply.outer(1 / pace, self.times - start)
        step = np.ptp(own_times) / (len(own_times) - 1) if len(own_times) > 1 else 1.0
        beyond = (wanted - np.clip(wanted, own_times[0], own_times[-1])) / step
        return np.interp(wanted, own_times, np.arange(len(own_times))) + beyond


def interpolation(frames: Floats, count: int) -> tuple[Floats, Floats]:
    """Cubic weights on `count` frames, shape (frames, count); and how well each is covered, 0 to 1."""
    held = np.clip(frames, 0, count - 1)
    gaps = np.abs(held[:, None] - np.arange(-1, count + 1))
    near, far = (1.5 * gaps - 2.5) * gaps**2 + 1, ((2.5 - 0.5 * gaps) * gaps - 4) * gaps + 2
    padded = np.where(gaps < 1, near, np.where(gaps < 2, far, 0))
    weights = padded[:, 1:-1].copy()
    # Beyond either end a curve is taken to go straight on.
    for outer, last, before in ((0, 0, min(1, count - 1)), (-1, -1, -min(2, count))):
        weights[:, last] += 2 * padded[:, outer]
        weights[:, before] -= padded[:, outer]
    return weights, np.clip(1.25 - np.abs(frames - held), 0, 1)


def set_clock(views: Sequence[View]) -> Clock:
    """Take the frames of a typical view, and find the paces at which all shorten and relax together."""
    outlined = [index for index, view in enumerate(views) if view.walls and view.weight]
    candidates = [index for index in outlined if views[index].motion] or outlined
    timed = [
        index
        for index in candidates
        if (times := views[index].cine.times_ms) is not None and np.all(np.diff(times) > 0)
    ]
    own = {index: np.asarray(views[index].cine.times_ms, np.float64) for index in timed} or {
        index: np.arange(len(views[index].walls), dtype=np.float64) for index in candidates
    }
    starts, ends = np.array([times[[views[index].reference_frame, -1]] for index, times in own.items()]).T
    # Strain counts from the earliest frame that a third of the views have, and lasts as long as half of those
    # do.
    step = np.median(ends - starts) / np.median([len(times) for times in own.values()])
    fit = np.abs(starts - np.quantile(starts, 1 / 3, method="lower")) <= step / 2
    fit &= ends >= np.quantile(ends[fit], 0.5, method="higher") - step / 2
    typical = list(own)[int(np.where(fit, np.abs(starts - np.median(starts[fit])), np.inf).argmin())]
    clock = Clock(typical, own[typical], bool(timed), views[typical].reference_frame, np.ones(len(views)))
    tracked = [index for index in candidates if views[index].motion and views[index].has_own_breath_hold]
    if len(tracked) > 1:
        clock.paces[tracked] = _paces(clock, [views[index] for index in tracked])
    return clock


def _paces(clock: Clock, views: Sequence[View]) -> Floats:
    """Posterior means, from each view's course against the mean course of all."""
    courses, weights = np.stack([_courses(clock, view) for view in views], axis=1)
    errors = np.array(
        [
            PACE_ERROR if clock.timed and view.cine.times_ms is not None else UNTIMED_PACE_ERROR
            for view in views
        ]
    )
    prior = -((_LOG_PACES / errors[:, None]) ** 2) / 2
    chances = softmax(prior, axis=1)
    for _ in range(3):
        mean = np.einsum("vp,vpf->f", chances, weights * courses) / (
            np.einsum("vp,vpf->f", chances, weights) + 1e-9
        )
        sizes = (weights * courses) @ mean / (weights @ mean**2 + 1e-12)
        misses = (courses - sizes[..., None] * mean) / (COURSE_ERROR * np.abs(mean).max() + 1e-9)
        costs = np.vecdot(weights, 2 * np.log1p(misses**2 / 4)) / (weights.sum(axis=2) + 1e-9)
        chances = softmax(prior - COURSE_FRAMES * costs * weights.mean(axis=(1, 2))[:, None], axis=1)
    log_paces, say = chances @ _LOG_PACES, weights.mean(axis=(1, 2)) + 1e-9
    return np.exp(log_paces - np.average(log_paces, weights=say))


def _courses(clock: Clock, view: View) -> Floats:
    """The shortening of a view's mid-line on the heart's frames, and its weight, shape (2, paces, frames)."""
    assert view.motion is not None
    say = view.weight * view.motion.quality.min(axis=1).mean(axis=1) ** 2
    frames = clock.frames_in(clock.own_times(view.cine.times_ms, len(say)), np.exp(_LOG_PACES))
    own = np.arange(len(say))
    shortening = np.interp(frames, own, view.shortening)
    return np.stack([shortening, np.interp(frames, own, say, left=0, right=0)])
