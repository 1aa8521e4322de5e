"""The borders of all views, as points in local coordinates on the heart's frames."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from myotag.core.arrays import Floats, Indices
from myotag.heart.basis import Basis
from myotag.heart.clock import Clock, interpolation
from myotag.heart.inputs import View

RING_POINTS, ARCH_POINTS = 16, 20
# The standard deviation of a point in an adult's mm, allowing for the errors that its neighbours share.
ERROR_MM = 1.0
# A border that crosses a slice at a slant is smeared over this share of the slice's thickness.
SMEAR, USUAL_THICKNESS_MM = 0.25, 8.0
# This far along an edge, a polygon lies as far inside its corners as it does on average.
_MEAN_EDGE = 0.5 - np.sqrt(1 / 12)


@dataclass(frozen=True, eq=False)
class Contours:
    """Points on borders, before their views are shifted. `points` and `weights` may start with frames.

    Attributes
    ----------
    borders, views
        0 for the endocardium and 1 for the epicardium; the index of the view.
    normals
        Of the view's plane, times its thickness.
    """

    points: Floats
    weights: Floats
    borders: Indices
    views: Indices
    normals: Floats

    def pooled(self, frames: Sequence[int]) -> Self:
        """The points of these frames, one frame after the other."""
        repeated = self.chosen(np.tile(np.arange(len(self.views)), len(frames)), frames=slice(0))
        return replace(
            repeated, points=self.points[frames].reshape(-1, 3), weights=self.weights[frames].ravel()
        )

    def chosen(self, points: Indices | slice, frames: slice = slice(None)) -> Self:
        """Some of the points of each frame."""
        others = self.borders[points], self.views[points], self.normals[points]
        return type(self)(self.points[frames, points], self.weights[frames, points], *others)

    def precisions(self, normals: Floats) -> Floats:
        """One over the variance of each point's distance from its border, whose unit normals these are."""
        return 1 / (ERROR_MM**2 + (SMEAR * np.einsum("ni,ni->n", self.normals, normals)) ** 2)


def contours_of(views: Sequence[View], basis: Basis, clock: Clock) -> Contours:
    """Of every view that has walls and weight."""
    parts = [
        _of_view(view, index, basis, clock) for index, view in enumerate(views) if view.walls and view.weight
    ]
    points, weights, *others = zip(*parts, strict=True)
    return Contours(
        np.concatenate(points, axis=1), np.concatenate(weights, axis=1), *map(np.concatenate, others)
    )


def _of_view(view: View, index: int, basis: Basis, clock: Clock) -> tuple[np.ndarray, ...]:
    assert view.plane is not None
    closed = not view.is_long_axis
    count = RING_POINTS if closed else ARCH_POINTS
    inner = _sampled([wall.endocardium for wall in view.walls], count, closed)
    outer = _sampled([wall.epicardium for wall in view.walls], count, closed)
    frames = clock.frames_in(clock.own_times(view.cine.times_ms, len(view.walls)), clock.paces[index])
    blend, covered = interpolation(frames, len(view.walls))
    shares = 1.0 if view.closed_shares is None else np.clip(blend @ view.closed_shares, 0, 1)
    thickness_mm = view.cine.thickness_mm / basis.scale if view.cine.thickness_mm else USUAL_THICKNESS_MM
    ones = np.ones(2 * count)
    return (
        basis.to_local(view.to_patient(np.tensordot(blend, np.concatenate([inner, outer], axis=1), 1))),
        np.outer(view.weight * covered * shares**4, ones),
        np.repeat([0, 1], count),
        np.full(2 * count, index),
        np.outer(ones, thickness_mm * basis.axes @ view.plane.normal),
    )


def _sampled(borders: Sequence[Floats], count: int, closed: bool) -> Floats:
    """Points on the edges of each frame's polygon that are about the same from frame to frame."""
    sizes = np.array([len(border) for border in borders])[:, None]
    corners, firsts = np.concatenate(borders), np.cumsum(sizes, axis=0) - sizes
    edges = ((np.arange(count) + 0.5) * (sizes - (not closed)) / count).astype(np.intp)
    if closed:
        # Each starts at the corner that lies in the direction of x.
        padded = firsts + np.minimum(np.arange(sizes.max()), sizes - 1)
        x, y = np.moveaxis(corners[padded] - (np.add.reduceat(corners, firsts[:, 0]) / sizes)[:, None], -1, 0)
        edges += np.abs(np.arctan2(y, x)).argmin(axis=1, keepdims=True)
    before, after = (corners[firsts + (edges + step) % sizes] for step in (0, 1))
    return before + _MEAN_EDGE * (after - before)
