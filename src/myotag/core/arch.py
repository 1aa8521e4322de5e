"""Coordinates in an open wall: the length along its middle, and the depth at right angles to that."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.polygons import headings, nearest_on, resample
from myotag.core.ring import MIN_HALF_THICKNESS_MM, around

NODES = 257
# Half waves kept from hinge to hinge. The middle needs 14 to keep within 0.3 mm of a pointed apex.
MIDDLE_WAVES, THICKNESS_WAVES = 14, 10
# Inside a bend the lines across the wall converge. Their spacing is taken to keep this share.
LEAST_SPACING = 0.2

_NODES = np.linspace(0, 2 * np.pi, NODES)
_SINES = np.sin(np.outer(_NODES / 2, np.arange(1, MIDDLE_WAVES + 1)))
_COSINES = np.cos(np.outer(_NODES / 2, np.arange(THICKNESS_WAVES + 1)))


@dataclass(frozen=True, eq=False)
class Arch:
    """A smoothed U: evenly spaced points of its middle, from hinge to hinge, and half its thickness at each.

    `along` runs from 0 to 2 pi between the hinges, and straight on beyond them. `scale` is that of `Wall`.
    """

    middle: Floats
    half_mm: Floats
    scale: float = 1.0
    closed: ClassVar[bool] = False

    @classmethod
    def between(cls, endocardium: Floats, epicardium: Floats, scale: float) -> Self:
        """The arch that follows two borders."""
        inner, outer = resample(endocardium, NODES), resample(epicardium, NODES)
        middle: Floats = (inner + outer) / 2
        # Equal shares of the borders' lengths need not face each other, but nearest points do.
        for _ in range(2):
            inner[1:-1], outer[1:-1] = (nearest_on(line, middle[1:-1]) for line in (endocardium, epicardium))
            middle = (inner + outer) / 2
        chord = np.linspace(middle[0], middle[-1], NODES)
        waves = _SINES.T @ (resample(middle, NODES) - chord) * (2 / (NODES - 1))
        middle = resample(chord + _SINES @ waves, NODES)
        inner, outer = (nearest_on(line, middle) for line in (endocardium, epicardium))
        thickness = np.vecdot(outer - inner, headings(_outward_angles(middle)))
        half = _COSINES @ np.linalg.lstsq(_COSINES, thickness / 2)[0]
        return cls(middle, np.maximum(half, MIN_HALF_THICKNESS_MM * scale), scale)

    @cached_property
    def length_mm(self) -> float:
        """Of the middle."""
        return float(np.linalg.norm(np.diff(self.middle, axis=0), axis=1).sum())

    def scaled(self, factor: float) -> Self:
        """This arch in an image whose pixels are `factor` times as large."""
        return type(self)(factor * self.middle, factor * self.half_mm, factor * self.scale)

    def points(self, along: Floats, depths: Floats, margin_mm: float = 0.0) -> Floats:
        """Shape (along, depths, 2). Depth runs from -1 inside to 1 outside, over the wall and a margin."""
        outwards = (self._at(self.half_mm, along) + margin_mm)[:, None] * depths
        return self._middle_at(along)[:, None] + outwards[..., None] * self.normals(along)[:, None]

    def normals(self, along: Floats) -> Floats:
        """Unit vectors in which depth grows, shape (along, 2)."""
        return headings(self._at(self._angles, along))

    def tangents(self, along: Floats) -> Floats:
        """Unit vectors along the middle of the wall, towards the second hinge, shape (along, 2)."""
        return headings(self._at(self._angles, along) + np.pi / 2)

    def locate(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Each point's `along`, its distance outwards from the middle, and the half thickness there."""
        coarse = self.middle[::4]
        nearest = (np.vecdot(coarse, coarse) - 2 * points @ coarse.T).argmin(axis=1)
        along: Floats = self._nodes[::4][nearest]
        for _ in range(4):
            offsets = points - self._middle_at(along)
            spacing = self._mm_per_radian(along, np.vecdot(offsets, self.normals(along)))
            along = along + np.vecdot(offsets, self.tangents(along)) / spacing
        outwards = np.vecdot(points - self._middle_at(along), self.normals(along))
        return along, outwards, self._at(self.half_mm, along)

    def slopes(self, along: Floats, outwards: Floats) -> Floats:
        """The gradients of what `locate` gives, at the places that it gave, shape (n, 3, 2)."""
        advance = self.tangents(along) / self._mm_per_radian(along, outwards)[:, None]
        growth = self._slope_at(self.half_mm, along)[:, None]
        return np.stack([advance, self.normals(along), growth * advance], axis=1)

    def stations(self, count: int) -> Floats:
        """Even values of `along`, with both hinges among them."""
        return np.linspace(0, 2 * np.pi, count)

    def interpolate(self, profile: Floats, along: Floats) -> Floats:
        """Values at `stations`, along the last axis, anywhere. They stay level beyond the hinges."""
        return around(profile, np.clip(along, 0, 2 * np.pi) * (1 - 1 / profile.shape[-1]))

    def distance_mm(self, points: Floats) -> Floats:
        """How far outside the wall each point lies, beside it or beyond a hinge; negative within it."""
        along, outwards, half = self.locate(points)
        beyond = (np.abs(along - np.pi) - np.pi) * (self.length_mm / (2 * np.pi))
        return np.maximum(np.abs(outwards) - half, beyond)

    @cached_property
    def _nodes(self) -> Floats:
        return self.stations(len(self.middle))

    @cached_property
    def _angles(self) -> Floats:
        return _outward_angles(self.middle)

    def _at(self, values: Floats, along: Floats) -> Floats:
        return np.interp(along, self._nodes, values)

    def _slope_at(self, values: Floats, along: Floats) -> Floats:
        return np.interp(along, self._nodes, np.gradient(values, self._nodes[1]), left=0, right=0)

    def _middle_at(self, along: Floats) -> Floats:
        beyond = (along - np.clip(along, 0, 2 * np.pi)) * (self.length_mm / (2 * np.pi))
        within = np.stack([self._at(coordinate, along) for coordinate in self.middle.T], axis=-1)
        return within + beyond[:, None] * self.tangents(along)

    def _mm_per_radian(self, along: Floats, outwards: Floats) -> Floats:
        in_the_middle = self.length_mm / (2 * np.pi)
        turning = self._slope_at(self._angles, along)
        return np.maximum(in_the_middle + outwards * turning, LEAST_SPACING * in_the_middle)


def _outward_angles(middle: Floats) -> Floats:
    x, y = np.gradient(middle, axis=0).T
    return np.unwrap(np.arctan2(-x, y))
