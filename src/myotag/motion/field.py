"""Displacement of a ring of tissue, in the ring's own coordinates.

It is a periodic cubic B-spline around the ring times four profiles across it: constant, linear, and two that
curve most at the endocardium. A cubic polynomial cannot follow a thick wall that closes on a small cavity.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Indices
from myotag.core.ring import Ring, around

PROFILES = 4
# A cell lies between two knots, and is moved by four.
WEIGHTS = 4 * PROFILES
# Confidence falls from its value in the wall to 0 between these distances from it.
REACH_MM = (2.0, 7.0)

_CUBIC_B_SPLINE = np.array([[1, -3, 3, -1], [4, 0, -6, 3], [1, 3, 3, -3], [0, 0, 0, 1]]) / 6
# Of finite differences, in mm and in radians.
_STEP = 1e-6


@dataclass(frozen=True)
class Profiles:
    """What shapes the field across the wall. A motion keeps its own, so that a stored one never changes.

    Attributes
    ----------
    curvature
        The curved profiles are functions of 1 / (1 + curvature * depth), with depth from 0 to 1.
    margin_mm, levelling_mm
        The profiles hold this far beyond an adult's epicardium; then they level off over the second length.
    """

    curvature: float = 3.0
    margin_mm: float = 1.0
    levelling_mm: float = 4.0


def cells_of(ring: Ring, points: Floats, knots: int) -> Indices:
    """Between which two knots each point lies."""
    return np.floor(ring.locate(points)[0] * (knots / (2 * np.pi))).astype(np.intp) % knots


def basis(ring: Ring, profiles: Profiles, points: Floats, knots: int, cells: Indices) -> Floats:
    """Each point's weights on its cell's coefficients, and their derivatives along x and y.

    The shape is (points, 3, WEIGHTS).
    """
    shape = (profiles.curvature, profiles.margin_mm * ring.scale, profiles.levelling_mm * ring.scale)
    offsets = np.ascontiguousarray(points - ring.center)
    return _weights(offsets, ring.middle_mm, ring.half_mm, knots, cells, shape)


def cell_knots(cells: Indices, knots: int) -> Indices:
    """The four knots that act on each cell."""
    return (cells[:, None] + np.arange(4)) % knots


@dataclass(frozen=True, eq=False)
class WallMotion:
    """The `Motion` of a wall in its own plane. Points have shape (n, 2), in image mm.

    Attributes
    ----------
    chart
        The tissue that was tracked.
    coefficients
        Displacement in mm, shape (frames, knots, PROFILES, 2).
    quality
        Confidence at even angles about the centre, shape (frames, angles).
    bend
        How far the tissue had moved between tagging and the reference frame, as one frame of coefficients.
    """

    reference_frame: int
    chart: Ring
    profiles: Profiles
    coefficients: Floats
    quality: Floats
    bend: Floats

    def scaled(self, factor: float) -> Self:
        """This motion in an image whose pixels are `factor` times as large."""
        chart = self.chart.scaled(factor)
        return replace(self, chart=chart, coefficients=factor * self.coefficients, bend=factor * self.bend)

    def positions(self, points: Floats) -> Floats:
        """Shape (frames, n, 2)."""
        return points + self._displacement(points, slice(1))[..., 0]

    def gradients(self, points: Floats) -> Floats:
        """Deformation gradients, shape (frames, n, 2, 2): [..., i, j] is d position_i / d point_j."""
        return np.eye(2) + self._displacement(points, slice(1, 3))

    def confidence(self, points: Floats) -> Floats:
        """From 0 (tags lost, or far from the wall) to 1, shape (frames, n)."""
        nearness = np.interp(self.chart.distance_mm(points) / self.chart.scale, REACH_MM, (1, 0))
        return around(self.quality, self.chart.locate(points)[0]) * nearness

    def origins(self, points: Floats, frame: int) -> Floats:
        """Where points of another frame lay in the reference frame: the inverse of `positions`."""
        one = replace(self, coefficients=self.coefficients[[frame]])
        seeds = self.chart.points(np.linspace(0, 2 * np.pi, 49), np.linspace(-1, 1, 5)).reshape(-1, 2)
        found = seeds[np.linalg.norm(points[:, None] - one.positions(seeds), axis=2).argmin(axis=1)]
        for _ in range(12):
            miss = points - one.positions(found)[0]
            found = found + (np.linalg.pinv(one.gradients(found)[0], rcond=0.1) @ miss[..., None])[..., 0]
        return found

    def _displacement(self, points: Floats, parts: slice) -> Floats:
        """Some of the displacement and its two derivatives, shape (frames, n, 2, parts)."""
        frames, knots = self.coefficients.shape[:2]
        cells = cells_of(self.chart, points, knots)
        weights = np.ascontiguousarray(basis(self.chart, self.profiles, points, knots, cells)[:, parts])
        table = np.ascontiguousarray(np.moveaxis(self.coefficients, 0, 2)).reshape(
            knots * PROFILES, 2 * frames
        )
        return _combine(table, cells, weights).reshape(*weights.shape[:2], frames, 2).transpose(2, 0, 3, 1)


@kernel(nogil=True)
def _weights(
    offsets: Floats,
    middle_mm: Floats,
    half_mm: Floats,
    knots: int,
    cells: Indices,
    shape: tuple[float, float, float],
) -> Floats:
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
        across = _profiles(outwards, half, usual_half, shape)
        further = _profiles(outwards + _STEP, half, usual_half, shape)
        turned = _profiles(outwards - _STEP * rise, half + _STEP * growth, usual_half, shape)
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
def _profiles(
    outwards: float, half: float, usual_half: float, shape: tuple[float, float, float]
) -> tuple[float, float, float, float]:
    """The four shapes across the wall, at a distance outwards from its middle."""
    curvature, margin_mm, levelling_mm = shape
    held = min(max(outwards, -half), half + margin_mm)
    beyond = 0.0 if outwards == held else levelling_mm * np.tanh((outwards - held) / levelling_mm)
    # From 1 at the endocardium to -1 at the epicardium, and steepest inside, like a tube's thickening.
    divisor = 1 + curvature * (held + half) / (2 * half)
    inward = 2 * ((1 + curvature) / divisor - 1) / curvature - 1
    further = -beyond * (1 + curvature) / (half * divisor**2)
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
