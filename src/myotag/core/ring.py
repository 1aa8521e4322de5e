"""Coordinates in a closed wall: the angle about its centre, and the depth along that spoke."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.polygons import centroid, headings, radii_along, spokes

SPOKES = 128
# Finer detail of a contour is noise, or anatomy that the motion does not follow.
OUTLINE_HARMONICS = 5
MIN_HALF_THICKNESS_MM = 2.0
# Images are read 1 mm beyond the wall, which must stay clear of the centre.
MIN_CAVITY_MM = 1.5
# In radians: far less than lies between spokes, and far more than rounding.
_HAIR = 1e-7


def around(profile: Floats, angles: Floats) -> Floats:
    """Interpolate values at even angles from 0, along the last axis, at any angles."""
    count = profile.shape[-1]
    position = angles * (count / (2 * np.pi))
    lower = np.floor(position).astype(np.intp)
    fraction = position - lower
    return profile[..., lower % count] * (1 - fraction) + profile[..., (lower + 1) % count] * fraction


@dataclass(frozen=True, eq=False)
class Ring:
    """A smoothed wall: its centre, and on each spoke its middle's radius and half its thickness.

    `scale` is that of `Wall`.
    """

    center: Floats
    middle_mm: Floats
    half_mm: Floats
    scale: float = 1.0
    closed: ClassVar[bool] = True

    @classmethod
    def between(cls, endocardium: Floats, epicardium: Floats, scale: float) -> Self:
        """The ring that follows two borders."""
        center = centroid(endocardium)
        radii = [radii_along(border, center, spokes(SPOKES)) for border in (endocardium, epicardium)]
        inner, outer = np.fft.irfft(np.fft.rfft(radii)[:, : OUTLINE_HARMONICS + 1], SPOKES)
        half = np.maximum((outer - inner) / 2, MIN_HALF_THICKNESS_MM * scale)
        return cls(center, np.maximum((inner + outer) / 2, half + MIN_CAVITY_MM * scale), half, scale)

    @property
    def length_mm(self) -> float:
        """Of a circle with the middle's mean radius."""
        return float(2 * np.pi * self.middle_mm.mean())

    def scaled(self, factor: float) -> Self:
        """This ring in an image whose pixels are `factor` times as large."""
        return type(self)(
            factor * self.center, factor * self.middle_mm, factor * self.half_mm, factor * self.scale
        )

    def points(self, angles: Floats, depths: Floats, margin_mm: float = 0.0) -> Floats:
        """Shape (angles, depths, 2). Depth runs from -1 inside to 1 outside, over the wall and a margin."""
        middle, half = around(np.stack([self.middle_mm, self.half_mm + margin_mm]), angles)[..., None]
        return self.center + (middle + half * depths)[..., None] * headings(angles)[:, None]

    def normals(self, angles: Floats) -> Floats:
        """Unit vectors in which depth grows, shape (angles, 2)."""
        return headings(angles)

    def tangents(self, angles: Floats) -> Floats:
        """Unit vectors along the middle of the wall, towards larger angles, shape (angles, 2)."""
        ahead, behind = (self.points(angles + step, np.zeros(1))[:, 0] for step in (0.05, -0.05))
        return (ahead - behind) / np.linalg.norm(ahead - behind, axis=1, keepdims=True)

    def locate(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Each point's angle, its distance outwards from the middle, and the half thickness there."""
        x, y = (points - self.center).T
        angles = np.arctan2(y, x)
        middle, half = around(np.stack([self.middle_mm, self.half_mm]), angles)
        return angles, np.hypot(x, y) - middle, half

    def slopes(self, angles: Floats, outwards: Floats) -> Floats:
        """The gradients of what `locate` gives, at the places that it gave, shape (n, 3, 2).

        On a spoke, where the tracker's nodes often lie, a slope is the mean of both sides'. Leaving the side
        to rounding adds 8% to the error of radial strain.
        """
        radii = np.stack([self.middle_mm, self.half_mm])
        behind, ahead = around(radii, angles - _HAIR), around(radii, angles + _HAIR)
        rise, growth = (ahead - behind)[..., None] / (2 * _HAIR)
        normals, radius = headings(angles), (ahead[0] + behind[0]) / 2 + outwards
        turning = normals[:, ::-1] * [-1, 1] / np.maximum(radius, 1e-9)[:, None]
        return np.stack([turning, normals - rise * turning, growth * turning], axis=1)

    def stations(self, count: int) -> Floats:
        """Even angles, the first along x."""
        return np.arange(count) * (2 * np.pi / count)

    def interpolate(self, profile: Floats, angles: Floats) -> Floats:
        """Values at `stations`, along the last axis, at any angles."""
        return around(profile, angles)

    def distance_mm(self, points: Floats) -> Floats:
        """How far outside the wall each point lies; negative within it."""
        _, outwards, half = self.locate(points)
        return np.abs(outwards) - half
