"""Fit the two borders, the valve and each breath-hold's shift to contours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.special import expit

from myotag.core.arrays import Floats, Indices
from myotag.heart.basis import Basis
from myotag.heart.contours import Contours
from myotag.heart.inputs import View
from myotag.heart.pose import Pose
from myotag.heart.robust import robust_weights
from myotag.heart.shape import Shape

# All lengths are an adult's mm, and all errors are standard deviations.
# Of the end of a U.
HINGE_ERROR_MM = 3.0
# How far the middle of the wall departs from the ellipsoid, and half its thickness from the usual; and the
# orders around and along at which that has begun to fall.
MIDDLE_MM, HALF_MM, ORDER_AROUND, ORDER_ALONG = 3.0, 0.6, 2.0, 2.5
# The usual thickness of the tip and of the rim as shares of the rest's, and the length over which the rim
# tapers.
TIP_THICKNESS, RIM_THICKNESS, RIM_MM = 0.7, 0.7, 4.0
# Papillary muscles, trabeculae and fat make contours too thick, and little makes them too thin. So a point
# that lies outside the fitted wall is this many times less precise than one inside it, and counts half again
# at this distance.
SKEW, BULGE_MM = 2.0, 1.2
# The slope of the valve against the long axis.
VALVE_TILT = 0.1
# The shift between breath-holds that is expected before a study has shown its own.
SHIFT_MM = 2.0
# Within this length, a contour fades out as it passes the valve.
FADE_MM = 1.5
# For each step of a first fit, how many times the errors that have been stated are forgiven. A later fit
# takes the last steps only.
LENIENCY, LATER_STEPS = (4.0, 2.5, 1.5, 1.0, 1.0), 2


@dataclass(frozen=True, eq=False)
class ShapeFit:
    """A shape, each view's shift in local coordinates, and how sure they are.

    Attributes
    ----------
    factor
        The upper Cholesky factor of the precision of the unknowns: both borders, the valve, the shifts.
    misses_mm
        For each view, the root mean square distance of its contours from the borders.
    """

    shape: Shape
    shifts: Floats
    factor: Floats
    misses_mm: Floats

    def draws(self, count: int) -> tuple[Floats, Floats]:
        """Borders and valves from the posterior."""
        noise = np.random.default_rng(0).standard_normal((len(self.factor), count))
        changes, size = solve_triangular(self.factor, noise).T, self.shape.borders.size
        borders, valves = changes[:, :size].reshape(count, 2, -1), changes[:, size : size + 3]
        return self.shape.borders + borders, self.shape.valve + valves


def within(shape: Shape, points: Floats) -> Floats:
    """From 0 beyond the valve to 1 on the ventricle's side of it."""
    return expit(shape.below_valve(points) / FADE_MM + 1)


def fit_shape(
    views: Sequence[View],
    pose: Pose,
    contours: Contours,
    start: ShapeFit | None = None,
    *,
    skewed: bool = True,
) -> ShapeFit:
    """Robust Gauss-Newton steps, from the ellipsoid or an earlier fit. `skewed` applies `SKEW`."""
    basis, size = pose.basis.surfaces, 2 * len(pose.basis.orders)
    usual, precision = _prior(pose, len(views))
    fixed_rows, fixed_values = _ends(pose, len(usual))
    unknowns = (
        usual
        if start is None
        else np.r_[start.shape.borders.ravel(), start.shape.valve, start.shifts.ravel()]
    )
    hinges, hinge_views, hinge_weights = _hinges(views, basis)
    shifts, shift_mm = np.arange(size + 3, len(usual)), SHIFT_MM
    may_shift = np.repeat([view.has_own_breath_hold for view in views], 3)
    everyone = np.arange(len(contours.points))
    for iteration, leniency in enumerate(LENIENCY if start is None else LENIENCY[-LATER_STEPS:]):
        shape, moves = _unpacked(unknowns, size)
        points = contours.points + moves[contours.views]
        functions = basis.at(points)
        misses, normals, gains = basis.outside(points, functions, shape.borders[contours.borders])
        say = contours.weights * within(shape, points)
        weights, misses_mm = robust_weights(
            misses, say, contours.precisions(normals), contours.views, len(views), leniency
        )
        thicker_mm = skewed * misses * (2 * contours.borders - 1) / leniency
        weights *= SKEW ** (-np.tanh(4 * thicker_mm) / 2) / (1 + (np.maximum(thicker_mm, 0) / BULGE_MM) ** 2)
        rows = np.zeros((len(points), len(usual)))
        rows[:, :size].reshape(-1, 2, size // 2)[everyone, contours.borders] = (
            -gains[:, None] * functions[:, 0]
        )
        rows[everyone[:, None], shifts.reshape(-1, 3)[contours.views]] = normals

        at_hinges = hinges + moves[hinge_views]
        hinge_misses = shape.below_valve(at_hinges)
        hinge_rows = np.zeros((len(hinges), len(usual)))
        hinge_rows[:, size : size + 3] = -np.c_[np.ones(len(hinges)), at_hinges[:, :2]]
        hinge_rows[np.arange(len(hinges)), shifts[2::3][hinge_views]] = 1
        hinge_say = hinge_weights / (HINGE_ERROR_MM**2 + hinge_misses**2 / 4)

        roots = np.sqrt(np.r_[weights, hinge_say, np.ones(len(fixed_rows))])
        rows = np.concatenate([rows, hinge_rows, fixed_rows]) * roots[:, None]
        residuals = np.r_[misses, hinge_misses, fixed_rows @ unknowns - fixed_values] * roots
        precision[shifts, shifts] = np.where(may_shift, shift_mm, 0.01) ** -2
        factor = cholesky(rows.T @ rows + precision, check_finite=False)
        unknowns = unknowns - cho_solve((factor, False), rows.T @ residuals + precision @ (unknowns - usual))
        if iteration or start:
            # MacKay's update, as if two more shifts had been of the usual size.
            variances = np.sum(solve_triangular(factor[size + 3 :, size + 3 :], np.eye(len(shifts))) ** 2)
            determined = may_shift.sum() - variances / shift_mm**2
            shift_mm = np.sqrt((np.sum(unknowns[shifts] ** 2) + 2 * SHIFT_MM**2) / (determined + 2))
    return ShapeFit(*_unpacked(unknowns, size), factor, misses_mm)


def _unpacked(unknowns: Floats, size: int) -> tuple[Shape, Floats]:
    borders, valve, shifts = np.split(unknowns, [size, size + 3])
    return Shape(borders.reshape(2, -1), valve), shifts.reshape(-1, 3)


def _prior(pose: Pose, view_count: int) -> tuple[Floats, Floats]:
    """The usual unknowns, and their precision, but for the shifts'."""
    basis = pose.basis
    m, n = basis.orders.T
    polar = np.linspace(0, 2.5, 32)
    rays = basis.on_ellipsoid(np.zeros(1), polar)
    thinning = 1 - (1 - TIP_THICKNESS) * np.exp(-((polar / 0.7) ** 2))
    thinning *= 1 - (1 - RIM_THICKNESS) * 2 * expit((pose.ends_mm[0] - rays[:, 2]) / RIM_MM)
    halves = basis.half_mm * thinning * np.linalg.norm(rays / basis.radii_mm**2, axis=1)
    half, middle = np.zeros(len(m)), np.eye(len(m))[0]
    zonal = m == 0
    half[zonal] = np.linalg.lstsq(basis.surfaces.at(rays)[:, 0, zonal], halves)[0]
    stiffness = basis.radii_mm[0] ** 2 * (1 + (m / ORDER_AROUND) ** 2 + (n / ORDER_ALONG) ** 2) ** 3
    to_middle_and_half = np.array([[1 / MIDDLE_MM, 1 / MIDDLE_MM], [-1 / HALF_MM, 1 / HALF_MM]]) / 2
    size = 2 * len(m)
    precision = np.diag(
        np.r_[np.zeros(size), 0.01**2, VALVE_TILT**-2, VALVE_TILT**-2, np.zeros(3 * view_count)]
    )
    precision[:size, :size] = np.kron(to_middle_and_half.T @ to_middle_and_half, np.diag(stiffness))
    return np.r_[middle - half, middle + half, pose.ends_mm[0], 0, 0, np.zeros(3 * view_count)], precision


def _ends(pose: Pose, unknown_count: int) -> tuple[Floats, Floats]:
    """What a stack says of the valve and the apex, as equations with errors of 1."""
    basis, count = pose.basis, len(pose.basis.orders)
    rows = np.zeros((2, unknown_count))
    rows[0, 2 * count] = 1
    rows[1, count : 2 * count] = basis.radii_mm[2] * basis.surfaces.at(np.eye(3)[2:])[0, 0]
    return rows / pose.end_errors_mm[:, None], pose.ends_mm / pose.end_errors_mm


def _hinges(views: Sequence[View], basis: Basis) -> tuple[Floats, Indices, Floats]:
    """The ends of every U's borders, their views, and their weights."""
    arches = [index for index, view in enumerate(views) if view.is_long_axis and view.weight]
    ends = [
        views[index].to_patient(border[[0, -1]])
        for index in arches
        for border in (views[index].wall.endocardium, views[index].wall.epicardium)
    ]
    owners = np.repeat(np.array(arches, np.intp), 4)
    return (
        basis.to_local(np.reshape(ends, (-1, 3))),
        owners,
        np.array([view.weight for view in views])[owners] / 2,
    )
