"""Curves between their frames: every peak, time and rate is read from these."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import solveh_banded

from myotag.core.arrays import Floats, Mask

# Smoothing penalises this derivative. A high one cuts off sharply, and so leaves slower waves their height.
SMOOTHED_ORDER = 4


@dataclass(frozen=True, eq=False)
class Spline:
    """Natural cubic splines, one through each run of a curve's usable frames. Nothing crosses a gap.

    Attributes
    ----------
    values, slopes
        Shape (segments, frames, curves). The curves of a segment share its usable frames.
    secants
        The mean slope from each frame to the next.
    usable
        Shape (segments, frames, 1).
    """

    times: Floats
    values: Floats
    slopes: Floats
    secants: Floats
    usable: Mask

    @classmethod
    def through(cls, times: Floats, values: Floats, usable: Mask, changes: Floats | None = None) -> Self:
        """`usable` is by segment and frame. `changes` stand for the differences between frames' values."""
        gaps = np.diff(times)
        secants = (np.diff(values, axis=1) if changes is None else changes) / gaps[:, None]
        weights = np.zeros((len(values), len(times) + 1))
        weights[:, 1:-1] = (usable[:, 1:] & usable[:, :-1]) / gaps
        pulls = np.zeros((*weights.shape, values.shape[2]))
        pulls[:, 1:-1] = 3 * weights[:, 1:-1, None] * secants
        # All runs are one tridiagonal system, in which a weight of 0 parts them.
        diagonal = 2 * (weights[:, 1:] + weights[:, :-1])
        bands = np.stack([weights[:, :-1].ravel(), np.where(diagonal, diagonal, 1).ravel()])
        totals = (pulls[:, 1:] + pulls[:, :-1]).reshape(usable.size, -1)
        slopes = solveh_banded(bands, totals, check_finite=False) if usable.size > 1 else totals
        return cls(times, values, slopes.reshape(values.shape), secants, usable[..., None])

    @classmethod
    def of(cls, times: Floats, curve: Floats, usable: Mask) -> Self:
        """Of one curve."""
        return cls.through(times, curve[None, :, None], usable[None])

    @cached_property
    def _links(self) -> Mask:
        """Before each frame and after the last, whether the spline goes on."""
        links = np.zeros((len(self.usable), len(self.times) + 1, 1), bool)
        links[:, 1:-1] = self.usable[:, 1:] & self.usable[:, :-1]
        return links

    @property
    def in_run(self) -> Mask:
        """For each frame, whether it is joined to another, and so has a slope."""
        return self._links[:, 1:] | self._links[:, :-1]

    def at(self, time: float, frame: int) -> Floats:
        """Shape (segments, curves), at a time beside `frame`; on that frame, where a run ends there."""
        if time == self.times[frame]:
            return self.values[:, frame]
        before = frame - int(time < self.times[frame])
        share = (time - self.times[before]) / self._gaps[before]
        first, square, cube = (term[:, 0] for term in self._cubics(1, slice(before, before + 2)))
        # From the nearer frame, as `changes` need not add up to the values.
        rise = share * (first + share * (square + share * cube)) - (frame - before) * self.secants[:, before]
        return self.values[:, frame] + np.where(self._links[:, before + 1], self._gaps[before] * rise, 0)

    def resampled(self, times: Floats) -> Floats:
        """Shape (segments, times, curves). Across gaps it is straight, and beyond the frames level."""
        places = np.interp(times, self.times, np.arange(len(self.times)))
        before = np.minimum(places.astype(np.intp), len(self.times) - 2)
        first, square, cube = (term[:, before] for term in self._cubics(1, slice(0, len(self.times))))
        shares = (places - before)[:, None]
        curved = first + shares * (square + shares * cube)
        slopes = np.where(self._links[:, before + 1], curved, self.secants[:, before])
        return self.values[:, before] + self._gaps[before] * shares * slopes

    def smoothed(self, period: float) -> Self:
        """Without ripples of under this period, by Whittaker's smoother. Values start at 0."""
        count, times = len(self.times), self.times
        if count <= SMOOTHED_ORDER:
            return self
        derivative, whole = np.eye(count), self.usable[..., 0]
        for order in range(1, SMOOTHED_ORDER + 1):
            spans = (times[order:] - times[:-order])[:, None] / order
            derivative = (derivative[1:] - derivative[:-1]) * (period / (2 * np.pi) / spans)
            whole = whole[:, 1:] & whole[:, :-1]
        rises = np.zeros_like(self.values)
        np.cumsum(self.secants * (times[1:] - times[:-1])[:, None], axis=1, out=rises[:, 1:])
        smoother = np.linalg.inv(np.eye(count) + (derivative.T * whole[:, None]) @ derivative)
        return self.through(times, smoother @ rises, self.usable[..., 0])

    def only(self, curves: Mask) -> Self:
        """Just these of its curves."""
        values, slopes, secants = (part[..., curves] for part in (self.values, self.slopes, self.secants))
        return type(self)(self.times, values, slopes, secants, self.usable)

    def further(self) -> Floats:
        """1 for each curve that goes further above nothing than below it, and else -1."""
        return np.where(self.peak(1)[0] + self.peak(-1)[0] < 0, -1.0, 1.0)

    def peak(
        self, signs: Floats | float, start: float = -np.inf, stop: float = np.inf
    ) -> tuple[Floats, Floats]:
        """The highest value where `signs` is 1, and the lowest where it is -1; and its time.

        These, and `signs` if it is an array, have shape (segments, curves).
        """
        ways, frames = _along_frames(signs), self._reach(start, stop)
        heights, (first, square, cube) = ways * self.values[:, frames], self._cubics(ways, frames)
        # The root of the slope at which it falls. Where there is none, any other point does no harm.
        shares = _share(first, np.sqrt(np.maximum(square**2 - 3 * cube * first, 0)) - square)
        rises = (
            self._gaps[frames.start : frames.stop - 1] * shares * (first + shares * (square + shares * cube))
        )
        height, time = self._highest(
            heights, heights[:, :-1] + rises, shares, self.usable, frames, start, stop
        )
        return signs * height, time

    def fastest(self, signs: Floats | float, start: float, stop: float) -> tuple[Floats, Floats]:
        """The steepest slope in the direction of `signs` between two times, and its time."""
        ways, frames = _along_frames(signs), self._reach(start, stop)
        first, square, cube = self._cubics(ways, frames)
        shares = _share(square, -3 * cube)
        inside = first + shares * (2 * square + 3 * cube * shares)
        slopes = ways * self.slopes[:, frames]
        slope, time = self._highest(slopes, inside, shares, self.in_run, frames, start, stop)
        return signs * slope, time

    def goes_on(self, times: Floats) -> Mask:
        """Whether a whole frame's interval of the same run follows each of these times."""
        frames = np.minimum(np.searchsorted(self.times, times), len(self.times) - 1)
        return np.take_along_axis(self._links, frames[:, None] + 1, axis=1)[:, 0]

    @cached_property
    def _gaps(self) -> Floats:
        return (self.times[1:] - self.times[:-1])[:, None]

    def _reach(self, start: float, stop: float) -> slice:
        """The frames whose intervals reach between two times."""
        first, last = np.searchsorted(self.times, (start, stop)).tolist()
        return slice(max(first - 1, 0), min(max(first, last) + 1, len(self.times)))

    def _cubics(self, ways: Floats | float, frames: slice) -> tuple[Floats, Floats, Floats]:
        """Up to a share s of it, an interval rises by its length times first s + square s² + cube s³."""
        slopes, secants = (
            ways * self.slopes[:, frames],
            ways * self.secants[:, frames.start : frames.stop - 1],
        )
        first = slopes[:, :-1]
        cube = first + slopes[:, 1:] - 2 * secants
        return first, secants - first - cube, cube

    def _highest(
        self, on_frames: Floats, inside: Floats, shares: Floats, known: Mask, frames: slice, *span: float
    ) -> tuple[Floats, Floats]:
        """Of the values on the `known` frames and at a share of each interval. NaN where there is none."""
        own, count = self.times[frames, None], on_frames.shape[1]
        heights = np.concatenate([on_frames, inside], axis=1)
        times = np.empty_like(heights)
        times[:, :count], times[:, count:] = own, own[:-1] + shares * (own[1:] - own[:-1])
        allowed = np.concatenate([known[:, frames], self._links[:, frames][:, 1:]], axis=1)
        heights = np.where(allowed & (times >= span[0]) & (times <= span[1]), heights, -np.inf)
        best = (np.arange(len(heights))[:, None], heights.argmax(axis=1), np.arange(heights.shape[2]))
        unknown = np.where(np.isfinite(heights[best]), 0, np.nan)
        return heights[best] + unknown, times[best] + unknown


def _along_frames(signs: Floats | float) -> Floats | float:
    return signs[:, None] if isinstance(signs, np.ndarray) else signs


def _share(numerator: Floats, denominator: Floats) -> Floats:
    """Their ratio, held within the interval."""
    return np.minimum(np.maximum(numerator / np.where(denominator, denominator, 1), 0), 1)
