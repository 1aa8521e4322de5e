"""What is expected of any beat: strain that varies smoothly, and a wall that keeps its volume.

All errors are standard deviations, and all lengths an adult's mm. They were chosen on 20 simulated hearts and
on the withheld views of a real one, and results change little when any is halved or doubled.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from myotag.core.arrays import Floats
from myotag.heart.basis import Basis
from myotag.heart.newton import swelling
from myotag.heart.shape import Shape

AROUND, ALONG = 12, 8
# Of the change of volume of one square cm of wall.
VOLUME_ERROR = 0.1
# Of the whole wall's, which loses some blood in systole, in a study with so many equations on tags. All views
# err alike in thickening, so more of them must not outvote this: it shrinks as they grow in number.
WHOLE_VOLUME_ERROR, USUAL_EQUATIONS = 0.025, 500
# For the components cc, ll, rr, cl, cr and lr of one square cm: of their change over 1 cm, and of their size.
CHANGE_ERRORS = np.array([0.1, 0.06, 0.5, 0.04, 0.07, 0.07])
SHEAR_ERRORS = np.array([1.0, 0.7, 0.7])
# Without long-axis views the wall is taken to shorten along its length by this share of its shortening
# around.
LENGTH_SHARE, LENGTH_ERROR = 0.8, 0.25
# The apex hardly moves along the axis.
APEX_ERROR_MM = 2.0
# Of each coefficient, so that the few motions which nothing else decides stay small.
COEFFICIENT_ERROR_MM = 15.0

_FIRST, _SECOND = np.array([[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]])
_DEPTHS = np.sqrt(0.6) * np.array([-1, 0, 1])


@dataclass(frozen=True, eq=False)
class Prior:
    """On unknowns that are a frame's coefficients, axis by axis.

    Attributes
    ----------
    precision
        Of the part that is quadratic.
    functions, roots
        The basis at the points whose volume is kept, and the roots of their weights.
    """

    precision: Floats
    functions: Floats
    roots: Floats

    @classmethod
    def of(cls, basis: Basis, shape: Shape) -> Self:
        """For this wall."""
        around = np.arange(AROUND) * (2 * np.pi / AROUND)
        along = np.r_[np.linspace(0, 0.93, ALONG - 1), 1.4]
        points = shape.lattice(basis, around, along, _DEPTHS)
        middle = points[:, :, 1]
        steps_around = np.linalg.norm(np.roll(middle, -1, axis=0) - middle, axis=2) / 10 + 0.1
        steps_along = np.linalg.norm(np.gradient(middle, axis=1), axis=2) / 10 + 0.1
        sides = np.sqrt(steps_around * steps_along)
        functions = basis.at(points.reshape(-1, 3))

        # Small strain in the wall's axes, on each unknown, at the inner and outer depth.
        axes = shape.wall_axes(basis, middle).astype(np.float32)[:, :, None]
        slopes = axes @ functions.reshape(*points.shape[:3], 4, -1)[:, :, ::2, 1:]
        strain = axes[..., _FIRST, :, None] * slopes[..., _SECOND, None, :]
        strain += axes[..., _SECOND, :, None] * slopes[..., _FIRST, None, :]
        strain = strain.reshape(*strain.shape[:4], -1) / np.float32(2 * np.sqrt(2))

        def weighed(rows: Floats, by_place: Floats, errors: Floats) -> Floats:
            roots = (by_place[:, :, None, None] / errors).astype(np.float32)
            return (rows * roots[..., None]).reshape(-1, rows.shape[-1])

        shortening = strain[..., 1:2, :] - np.float32(LENGTH_SHARE) * strain[..., :1, :]
        tip = basis.at(np.array([[0, 0, shape.tips(basis).mean()]]))[0, 0]
        rows = [
            weighed(np.roll(strain, -1, axis=0) - strain, sides / steps_around, CHANGE_ERRORS),
            weighed(np.diff(strain, axis=1), (sides / steps_along)[:, 1:], CHANGE_ERRORS),
            weighed(strain[..., 3:, :], sides, SHEAR_ERRORS),
            weighed(shortening.sum(axis=2, keepdims=True), sides, np.array([LENGTH_ERROR])),
            np.kron([[0, 0, 1 / APEX_ERROR_MM]], tip),
        ]
        precision = sum(row.T @ row for row in rows) + np.eye(3 * len(tip)) / COEFFICIENT_ERROR_MM**2
        roots = sides[..., None] * np.sqrt(np.array([5, 8, 5]) / 18) / VOLUME_ERROR
        return cls(precision, functions, roots.ravel())

    def volume_equations(self, coefficients: Floats, rows: Floats, tag_equations: float) -> Floats:
        """Changes of volume, whitened. Fills `rows`, shape (points, 3, functions), with their slopes."""
        changes, total = swelling(self.functions, coefficients, self.roots, rows), self.roots @ self.roots
        shared = total * WHOLE_VOLUME_ERROR**2 * USUAL_EQUATIONS / max(tag_equations, USUAL_EQUATIONS / 2)
        forgiven = (self.roots * (1 - 1 / np.sqrt(1 + shared)) / total).astype(np.float32)
        rows -= forgiven[:, None, None] * np.tensordot(self.roots.astype(np.float32), rows, 1)
        return changes - forgiven * (self.roots @ changes)
