"""Curves between their frames: every peak, time and rate is read from these."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import solveh_banded

from myotag.core.arrays import Floats, Mask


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
        first = min(frame - (time < self.times[frame]), len(self.times) - 2)
        if first < 0:
            return self.values[:, frame]
        gap = self.times[first + 1] - self.times[first]
        share, slope = (time - self.times[first]) / gap, self.slopes[:, first]
        square, cube = _terms(slope, self.slopes[:, first + 1], self.secants[:, first])
        # From the nearer frame, as `changes` need not add up to the values.
        rise = share * (slope + share * (square + share * cube)) - (frame - first) * self.secants[:, first]
        return self.values[:, frame] + np.where(self._links[:, first + 1], gap * rise, 0)

    def resampled(self, times: Floats) -> Floats:
        """Shape (segments, times, curves). Across gaps it is straight, and beyond the frames level."""
        places = np.interp(times, self.times, np.arange(len(self.times)))
        first = np.minimum(places.astype(np.intp), len(self.times) - 2)
        shares, slopes, secants = (places - first)[:, None], self.slopes[:, first], self.secants[:, first]
        square, cube = _terms(slopes, self.slopes[:, first + 1], secants)
        rates = np.where(self._links[:, first + 1], slopes + shares * (square + shares * cube), secants)
        return self.values[:, first] + np.diff(self.times)[first, None] * shares * rates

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
        """The highest value where `signs` is 1, and the lowest where it is -1; and its time."""
        slopes, gaps = signs * self.slopes, np.diff(self.times)[:, None]
        first, (square, cube) = slopes[:, :-1], _terms(slopes[:, :-1], slopes[:, 1:], signs * self.secants)
        # The root of the slope at which it falls. Where there is none, any other point does no harm.
        root = np.sqrt(np.maximum(square**2 - 3 * cube * first, 0))
        shares = _share(first, root - square)
        heights = signs * self.values
        inside = heights[:, :-1] + gaps * shares * (first + shares * (square + shares * cube))
        height, time = self._highest(heights, inside, shares, self.usable, start, stop)
        return _signed(signs, height), time

    def fastest(self, signs: Floats | float, start: float, stop: float) -> tuple[Floats, Floats]:
        """The steepest slope in the direction of `signs` between two times, and its time."""
        slopes = signs * self.slopes
        first, (square, cube) = slopes[:, :-1], _terms(slopes[:, :-1], slopes[:, 1:], signs * self.secants)
        shares = _share(square, -3 * cube)
        inside = first + shares * (2 * square + 3 * cube * shares)
        slope, time = self._highest(slopes, inside, shares, self.in_run, start, stop)
        return _signed(signs, slope), time

    def goes_on(self, times: Floats) -> Mask:
        """Whether a whole frame's interval of the same run follows each of these times."""
        frames = np.minimum(np.searchsorted(self.times, times), len(self.times) - 1)
        return np.take_along_axis(self._links, frames[:, None] + 1, axis=1)[:, 0]

    def _highest(
        self, on_frames: Floats, inside: Floats, shares: Floats, frames: Mask, start: float, stop: float
    ) -> tuple[Floats, Floats]:
        """Of the values on these frames and at a share of each interval. NaN where there is none."""
        between = self.times[:-1, None] + shares * np.diff(self.times)[:, None]
        times = np.concatenate([np.broadcast_to(self.times[:, None], on_frames.shape), between], axis=1)
        allowed = np.concatenate([frames, self._links[:, 1:-1]], axis=1) & (times >= start) & (times <= stop)
        heights = np.where(allowed, np.concatenate([on_frames, inside], axis=1), -np.inf)
        best = (np.arange(len(heights))[:, None], heights.argmax(axis=1), np.arange(heights.shape[2]))
        known = np.isfinite(heights[best])
        return np.where(known, heights[best], np.nan), np.where(known, times[best], np.nan)


def _signed(signs: Floats | float, values: Floats) -> Floats:
    return (signs * values[:, None])[:, 0]


def _terms(first: Floats, last: Floats, secant: Floats) -> tuple[Floats, Floats]:
    """With these end slopes, an interval rises by its length times first s + square s² + cube s³."""
    cube = first + last - 2 * secant
    return secant - first - cube, cube


def _share(numerator: Floats, denominator: Floats) -> Floats:
    """Their ratio, held within the interval."""
    return np.minimum(np.maximum(numerator / np.where(denominator, denominator, 1), 0), 1)
