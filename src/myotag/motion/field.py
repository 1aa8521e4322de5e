"""Displacement of a wall's tissue, in the wall's own coordinates.

It is a cubic B-spline along the wall times four profiles across it: constant, linear, and two that
curve most at the endocardium. A cubic polynomial cannot follow a thick wall that closes on a small cavity.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from myotag._runtime.compiling import kernel
from myotag.core.arrays import Floats, Indices
from myotag.core.wall import Chart

PROFILES = 4
# A cell lies between two knots, and is moved by four.
WEIGHTS = 4 * PROFILES
# Confidence falls from its value in the wall to 0 between these distances from it.
REACH_MM = (2.0, 7.0)

_CUBIC_B_SPLINE = np.array([[1, -3, 3, -1], [4, 0, -6, 3], [1, 3, 3, -3], [0, 0, 0, 1]]) / 6
# Beyond a hinge the spline levels off over this share of a cell.
_OVERHANG = 0.4
# Of finite differences, in mm.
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


def spare_knots(chart: Chart) -> int:
    """How many more knots a spline has than cells. Around a closed wall, the last cells share the first's."""
    return 0 if chart.closed else 3


def basis(
    chart: Chart,
    profiles: Profiles,
    points: Floats,
    count: int,
    *,
    slopes: bool,
    cells: Indices | None = None,
) -> tuple[Indices, Floats]:
    """Each point's cell, out of `count`, and its weights on that cell's coefficients.

    The weights have shape (points, 1, WEIGHTS), or with `slopes` (points, 3, WEIGHTS): their derivatives
    along x and y follow. Give `cells` for points that lie between two.
    """
    along, outwards, half = chart.locate(points)
    per_radian = count / (2 * np.pi)
    position = along * per_radian
    if cells is None:
        cells = np.floor(position).astype(np.intp)
        cells = cells % count if chart.closed else np.clip(cells, 0, count - 1)
    gradients = chart.slopes(along, outwards) if slopes else np.empty((len(points), 3, 0))
    gradients[:, 0] *= per_radian
    if chart.closed:
        shares = (position - cells + 1) % count - 1
    else:
        held = np.clip(position, 0, count)
        beyond = np.tanh((position - held) / _OVERHANG)
        shares = held + _OVERHANG * beyond - cells
        gradients[:, 0] *= 1 - beyond[:, None] ** 2
    shape = (profiles.curvature, profiles.margin_mm * chart.scale, profiles.levelling_mm * chart.scale)
    return cells, _weights(np.stack([shares, outwards, half], axis=1), gradients, chart.half_mm.mean(), shape)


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
        Confidence at the chart's `stations`, shape (frames, directions, stations).
    bend
        How far the tissue had moved between tagging and the reference frame, as one frame of coefficients.
    directions
        Unit vectors across each family of tag lines, shape (1 or 2, 2). With one, motion along the lines is
        inferred from the wall's shape and borders: good for carrying contours, but not a measurement.
    noise_mm
        The standard deviation of the mid-wall's position along each of those, laid out as `quality`. It hangs
        together over about 15 mm of an adult's wall. It leaves out slips, and is None if it was not stored.
    slip_chance
        That a place is a whole tag off, shape (frames, stations), or None likewise.
    """

    reference_frame: int
    chart: Chart
    profiles: Profiles
    coefficients: Floats
    quality: Floats
    bend: Floats
    directions: Floats
    noise_mm: Floats | None = None
    slip_chance: Floats | None = None

    def scaled(self, factor: float) -> Self:
        """This motion in an image whose pixels are `factor` times as large."""
        return replace(
            self,
            chart=self.chart.scaled(factor),
            coefficients=factor * self.coefficients,
            bend=factor * self.bend,
            noise_mm=None if self.noise_mm is None else factor * self.noise_mm,
        )

    @property
    def cells(self) -> int:
        """How many spans the spline has."""
        return self.coefficients.shape[1] - spare_knots(self.chart)

    def as_tagged(self) -> Self:
        """A motion of one frame, whose `positions` are where the tissue lay when it was tagged."""
        return replace(self, coefficients=-self.bend[None])

    def positions(self, points: Floats) -> Floats:
        """Shape (frames, n, 2)."""
        return points + self._displacement(points, slopes=False)[..., 0]

    def gradients(self, points: Floats) -> Floats:
        """Deformation gradients, shape (frames, n, 2, 2): [..., i, j] is d position_i / d point_j."""
        return np.eye(2) + self._displacement(points, slopes=True)[..., 1:]

    def confidence(self, points: Floats) -> Floats:
        """From 0 (tags lost, or far from the wall) to 1, shape (frames, n). The weaker direction decides."""
        return self._at(self.quality.min(axis=1), points)

    def confidence_by_direction(self, points: Floats) -> Floats:
        """Shape (frames, n, directions)."""
        return self._at(self.quality, points).mT

    def origins(self, points: Floats, frame: int) -> Floats:
        """Where points of another frame lay in the reference frame: the inverse of `positions`."""
        one = replace(self, coefficients=self.coefficients[[frame]])
        seeds = self.chart.points(np.linspace(0, 2 * np.pi, 49), np.linspace(-1, 1, 5)).reshape(-1, 2)
        origins = seeds[np.linalg.norm(points[:, None] - one.positions(seeds), axis=2).argmin(axis=1)]
        for _ in range(12):
            miss = points - one.positions(origins)[0]
            origins = (
                origins + (np.linalg.pinv(one.gradients(origins)[0], rcond=0.1) @ miss[..., None])[..., 0]
            )
        return origins

    def _at(self, quality: Floats, points: Floats) -> Floats:
        nearness = np.interp(self.chart.distance_mm(points) / self.chart.scale, REACH_MM, (1, 0))
        return self.chart.interpolate(quality, self.chart.locate(points)[0]) * nearness

    def _displacement(self, points: Floats, *, slopes: bool) -> Floats:
        """The displacement and perhaps its two derivatives, shape (frames, n, 2, 1 or 3)."""
        frames, knots = self.coefficients.shape[:2]
        cells, weights = basis(self.chart, self.profiles, points, self.cells, slopes=slopes)
        table = np.moveaxis(self.coefficients, 0, 2).reshape(knots * PROFILES, 2 * frames)
        design = np.zeros((*weights.shape[:2], len(table)))
        columns = (cells[:, None, None] * PROFILES + np.arange(WEIGHTS)) % len(table)
        np.put_along_axis(design, columns, weights, axis=2)
        sums = design.reshape(-1, len(table)) @ table
        return sums.reshape(*weights.shape[:2], frames, 2).transpose(2, 0, 3, 1)


@kernel(nogil=True)
def _weights(
    places: Floats, gradients: Floats, usual_half: float, shape: tuple[float, float, float]
) -> Floats:
    """See `basis`. A place is a share of its cell, a distance outwards and a half thickness."""
    axes = gradients.shape[2]
    weights = np.empty((len(places), 1 + axes, WEIGHTS))
    for point in range(len(places)):
        share, outwards, half = places[point, 0], places[point, 1], places[point, 2]
        across = further = thicker = _profiles(outwards, half, usual_half, shape)
        if axes:
            further = _profiles(outwards + _STEP, half, usual_half, shape)
            thicker = _profiles(outwards, half + _STEP, usual_half, shape)
        for knot in range(4):
            a, b, c, d = _CUBIC_B_SPLINE[knot]
            spline, slope = a + share * (b + share * (c + share * d)), b + share * (2 * c + 3 * share * d)
            for profile in range(PROFILES):
                value, column = across[profile], knot * PROFILES + profile
                weights[point, 0, column] = spline * value
                for axis in range(axes):
                    change = (further[profile] - value) * gradients[point, 1, axis]
                    change += (thicker[profile] - value) * gradients[point, 2, axis]
                    along = slope * value * gradients[point, 0, axis]
                    weights[point, 1 + axis, column] = along + spline * change * (1 / _STEP)
    return weights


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
