"""Displacement of a ring of tissue, in the ring's own coordinates.

It is a periodic cubic B-spline around the ring times four profiles across it: constant, linear, and two that
curve most at the endocardium. A cubic polynomial cannot follow a thick wall that closes on a small cavity.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from myotag.arrays import Floats, Indices
from myotag.compiling import FAST, kernel
from myotag.shape.contours import ContourPair, headings, radii_along, spokes

SPOKES = 128
PROFILES = 4
# A cell lies between two knots, and is moved by four.
WEIGHTS = 4 * PROFILES
# Finer detail of a contour is noise, or anatomy that the motion does not follow.
OUTLINE_HARMONICS = 5
MIN_HALF_THICKNESS_MM = 2.0
# The profiles hold this far beyond the epicardium; then the field levels off over the second length.
MARGIN_MM = 1.0
LEVELLING_MM = 4.0
# The curved profiles across the wall are functions of 1 / (1 + CURVATURE * depth), with depth from 0 to 1.
CURVATURE = 3.0
# Confidence falls from its value in the wall to 0 between these distances from it.
REACH_MM = (2.0, 7.0)

_CUBIC_B_SPLINE = np.array([[1, -3, 3, -1], [4, 0, -6, 3], [1, 3, 3, -3], [0, 0, 0, 1]]) / 6
# Of finite differences, in mm and in radians.
_STEP = 1e-6


def around(profile: Floats, angles: Floats) -> Floats:
    """Interpolate values at even angles from 0, along the last axis, at any angles."""
    count = profile.shape[-1]
    position = angles * (count / (2 * np.pi))
    lower = np.floor(position).astype(np.intp)
    fraction = position - lower
    return profile[..., lower % count] * (1 - fraction) + profile[..., (lower + 1) % count] * fraction


@dataclass(frozen=True, eq=False)
class Ring:
    """A smoothed wall: its centre, and on each spoke its middle's radius and half its thickness."""

    center: Floats
    middle_mm: Floats
    half_mm: Floats

    @classmethod
    def of(cls, wall: ContourPair) -> Self:
        """The ring that follows a pair of contours."""
        center = wall.center
        radii = [radii_along(line, center, spokes(SPOKES)) for line in (wall.endocardium, wall.epicardium)]
        inner, outer = np.fft.irfft(np.fft.rfft(radii)[:, : OUTLINE_HARMONICS + 1], SPOKES)
        half = np.maximum((outer - inner) / 2, MIN_HALF_THICKNESS_MM)
        return cls(center, np.maximum((inner + outer) / 2, half + 1.5 * MARGIN_MM), half)

    def points(self, angles: Floats, depths: Floats, margin_mm: float = 0.0) -> Floats:
        """Shape (angles, depths, 2). Depth runs from -1 inside to 1 outside, over the wall and a margin."""
        middle, half = around(np.stack([self.middle_mm, self.half_mm + margin_mm]), angles)[..., None]
        return self.center + (middle + half * depths)[..., None] * headings(angles)[:, None]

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

    def distance_mm(self, points: Floats) -> Floats:
        """How far outside the wall each point lies; negative within it."""
        _, outwards, half = self.locate(points)
        return np.abs(outwards) - half

    def cells(self, points: Floats, knots: int) -> Indices:
        """Between which two knots each point lies."""
        x, y = (points - self.center).T
        return np.floor(np.arctan2(y, x) * (knots / (2 * np.pi))).astype(np.intp) % knots

    def basis(self, points: Floats, knots: int, cells: Indices) -> Floats:
        """Each point's weights on its cell's coefficients, and their derivatives along x and y.

        The shape is (points, 3, WEIGHTS).
        """
        return _weights(
            np.ascontiguousarray(points - self.center), self.middle_mm, self.half_mm, knots, cells
        )


def cell_knots(cells: Indices, knots: int) -> Indices:
    """The four knots that act on each cell."""
    return (cells[:, None] + np.arange(4)) % knots


@dataclass(frozen=True, eq=False)
class Motion:
    """Where tissue of the reference frame lies in every frame. Points have shape (n, 2), in image mm.

    Attributes
    ----------
    center, middle_mm, half_mm
        The `Ring` that was tracked.
    coefficients
        Displacement in mm, shape (frames, knots, PROFILES, 2).
    quality
        Confidence at even angles about the centre, shape (frames, angles).
    """

    reference_frame: int
    center: Floats
    middle_mm: Floats
    half_mm: Floats
    coefficients: Floats
    quality: Floats

    @property
    def ring(self) -> Ring:
        """The tracked tissue."""
        return Ring(self.center, self.middle_mm, self.half_mm)

    def positions(self, points: Floats) -> Floats:
        """Shape (frames, n, 2)."""
        return points + self._displacement(points, slice(1))[..., 0]

    def gradients(self, points: Floats) -> Floats:
        """Deformation gradients, shape (frames, n, 2, 2): [..., i, j] is d position_i / d point_j."""
        return np.eye(2) + self._displacement(points, slice(1, 3))

    def confidence(self, points: Floats) -> Floats:
        """From 0 (tags lost, or far from the wall) to 1, shape (frames, n)."""
        nearness = np.interp(self.ring.distance_mm(points), REACH_MM, (1, 0))
        return around(self.quality, self.ring.locate(points)[0]) * nearness

    def origins(self, points: Floats, frame: int) -> Floats:
        """Where points of another frame lay in the reference frame: the inverse of `positions`."""
        one = Motion(0, self.center, self.middle_mm, self.half_mm, self.coefficients[[frame]], self.quality)
        seeds = self.ring.points(np.linspace(0, 2 * np.pi, 49), np.linspace(-1, 1, 5)).reshape(-1, 2)
        found = seeds[np.linalg.norm(points[:, None] - one.positions(seeds), axis=2).argmin(axis=1)]
        for _ in range(12):
            miss = points - one.positions(found)[0]
            found = found + (np.linalg.pinv(one.gradients(found)[0], rcond=0.1) @ miss[..., None])[..., 0]
        return found

    def _displacement(self, points: Floats, parts: slice) -> Floats:
        """Some of the displacement and its two derivatives, shape (frames, n, 2, parts)."""
        frames, knots = self.coefficients.shape[:2]
        cells = self.ring.cells(points, knots)
        weights = np.ascontiguousarray(self.ring.basis(points, knots, cells)[:, parts])
        table = np.ascontiguousarray(np.moveaxis(self.coefficients, 0, 2)).reshape(
            knots * PROFILES, 2 * frames
        )
        return _combine(table, cells, weights).reshape(*weights.shape[:2], frames, 2).transpose(2, 0, 3, 1)


@kernel(nogil=True)
def _weights(offsets: Floats, middle_mm: Floats, half_mm: Floats, knots: int, cells: Indices) -> Floats:
    """See `Ring.basis`. The derivatives follow from those by angle and by radius."""
    weights, usual_half, per_radian = (
        np.empty((len(offsets), 3, WEIGHTS)),
        half_mm.mean(),
        knots / (2 * np.pi),
    )
    for point in range(len(offsets)):
        x, y = offsets[point, 0], offsets[point, 1]
        radius, angle = max(np.sqrt(x * x + y * y), 1e-9), np.arctan2(y, x)
        (middle, rise), (half, growth) = _with_slope(middle_mm, angle), _with_slope(half_mm, angle)
        outwards = radius - middle
        across = _profiles(outwards, half, usual_half)
        further = _profiles(outwards + _STEP, half, usual_half)
        turned = _profiles(outwards - _STEP * rise, half + _STEP * growth, usual_half)
        along = (angle * per_radian - cells[point] + 1) % knots - 1
        for knot in range(4):
            a, b, c, d = _CUBIC_B_SPLINE[knot]
            spline, slope = a + along * (b + along * (c + along * d)), b + along * (2 * c + 3 * along * d)
            for profile in range(PROFILES):
                outward = spline * (further[profile] - across[profile]) / _STEP
                sideways = spline * (turned[profile] - across[profile]) / _STEP
                sideways = (sideways + slope * per_radian * across[profile]) / radius
                column = knot * PROFILES + profile
                weights[point, 0, column] = spline * across[profile]
                weights[point, 1, column] = (outward * x - sideways * y) / radius
                weights[point, 2, column] = (outward * y + sideways * x) / radius
    return weights


@kernel
def _with_slope(profile: Floats, angle: float) -> tuple[float, float]:
    """`around` at one angle, and its change for each radian.

    On a spoke, where the prior's nodes often lie, the slope is the mean of both sides'. Leaving the side
    to rounding adds 8% to the error of radial strain.
    """
    per_radian = len(profile) / (2 * np.pi)
    position = angle * per_radian
    behind, ahead = int(np.floor(position - _STEP)), int(np.floor(position + _STEP)) + 1
    slope = (profile[ahead % len(profile)] - profile[behind % len(profile)]) / (ahead - behind)
    lower = profile[(ahead - 1) % len(profile)]
    return lower + (position - ahead + 1) * slope, slope * per_radian


@kernel
def _profiles(outwards: float, half: float, usual_half: float) -> tuple[float, float, float, float]:
    """The four shapes across the wall, at a distance outwards from its middle."""
    held = min(max(outwards, -half), half + MARGIN_MM)
    beyond = 0.0 if outwards == held else LEVELLING_MM * np.tanh((outwards - held) / LEVELLING_MM)
    # From 1 at the endocardium to -1 at the epicardium, and steepest inside, like a tube's thickening.
    divisor = 1 + CURVATURE * (held + half) / (2 * half)
    inward = 2 * ((1 + CURVATURE) / divisor - 1) / CURVATURE - 1
    further = -beyond * (1 + CURVATURE) / (half * divisor**2)
    depth = held + beyond
    return 1.0, depth / usual_half, inward + further + depth / half, inward * (inward + 2 * further)


@kernel(nogil=True, fastmath=FAST)
def _combine(table: Floats, cells: Indices, weights: Floats) -> Floats:
    """Weights of shape (n, m, WEIGHTS) times their cells' rows of the table, shape (n, m, columns)."""
    sums = np.zeros((*weights.shape[:2], table.shape[1]))
    for point in range(len(cells)):
        for k in range(WEIGHTS):
            row = (cells[point] * PROFILES + k) % len(table)
            for part in range(weights.shape[1]):
                weight = weights[point, part, k]
                for column in range(table.shape[1]):
                    sums[point, part, column] += weight * table[row, column]
    return sums
