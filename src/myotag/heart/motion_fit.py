"""Fit the displacement of every frame to the tags, marching away from the reference frame.

The tissue seen at x came from the X at which X + u(X) = x. Each step takes X one Newton step towards that,
and changes u so that X has the tag coordinates that were seen: a change du moves X by -F⁻¹ du. So tissue may
come through a plane from anywhere.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.special import expit

from myotag.core.arrays import Floats
from myotag.heart.basis import Basis, cofactors, deformation
from myotag.heart.contours import Contours
from myotag.heart.observing import Equations
from myotag.heart.prior import Prior
from myotag.heart.shape import Shape
from myotag.heart.shape_fit import robust_weights, within

STEPS = 2
# The share of the last frame's change that the next is expected to repeat.
MOMENTUM = 0.7
# The standard deviation of a coefficient about that expectation, which is all that holds it once tags are
# gone.
SURPRISE_MM = 5.0
# The weight of a contour in a frame's motion, against its weight in the shape.
CONTOUR_SHARE = 0.25
# Tags count up to this far outside the wall, in an adult's mm.
MARGIN_MM = 2.5
# Newton's steps are held to this length, and take no tissue to have shrunk below this share of its volume.
MAX_STEP_MM, MIN_VOLUME = 8.0, 0.3


@dataclass(frozen=True, eq=False)
class MotionFit:
    """Coefficients by frame, and what became of the equations.

    Attributes
    ----------
    belief
        By frame and equation, from 0 to 1: its weight, after the fit's doubts.
    misses_mm
        By frame and group, the root mean square.
    furthest, factor
        The frame in which the wall has moved furthest, and the upper Cholesky factor of its unknowns'
        precision.
    """

    coefficients: Floats
    belief: Floats
    misses_mm: Floats
    furthest: int
    factor: Floats

    def draws(self, count: int) -> Floats:
        """Changes to that frame's coefficients, from the posterior: shape (count, functions, 3)."""
        noise = np.random.default_rng(0).standard_normal((len(self.factor), count))
        return solve_triangular(self.factor, noise).T.reshape(count, 3, -1).mT


def newton_step(
    functions: Floats, coefficients: Floats, origins: Floats, positions: Floats
) -> tuple[Floats, Floats]:
    """Better origins of the tissue at these positions, and the inverse deformation gradients."""
    displacements, gradients = deformation(functions, coefficients)
    minors, volumes = cofactors(gradients)
    inverses = minors.mT / np.maximum(volumes, MIN_VOLUME)[:, None, None]
    steps = np.einsum("nij,nj->ni", inverses, positions - origins - displacements)
    lengths = np.sqrt(np.einsum("ni,ni->n", steps, steps))
    return origins + steps * (MAX_STEP_MM / np.maximum(lengths, MAX_STEP_MM))[:, None], inverses


def origins_of(basis: Basis, coefficients: Floats, positions: Floats, start: Floats, steps: int) -> Floats:
    """Where the tissue at local positions came from, from a first guess."""
    for _ in range(steps):
        start = newton_step(basis.at(start), coefficients, start, positions)[0]
    return start


def fit_motion(
    basis: Basis, shape: Shape, tags: Equations, contours: Contours, reference: int, group_count: int
) -> MotionFit:
    """`contours` has all frames, and is shifted."""
    return _March(basis, shape, tags, contours, group_count).run(reference)


class _March:
    def __init__(
        self, basis: Basis, shape: Shape, tags: Equations, contours: Contours, group_count: int
    ) -> None:
        self.basis, self.shape, self.tags, self.contours, self.group_count = (
            basis,
            shape,
            tags,
            contours,
            group_count,
        )
        self.prior = Prior.of(basis, shape)
        self.positions = np.concatenate([tags.positions, contours.points], axis=1)
        self.first_contour = tags.positions.shape[1]
        self.samples = np.r_[tags.samples, np.arange(self.first_contour, self.positions.shape[1])]
        self.coefficients = np.zeros((len(self.positions), len(basis.terms), 3))
        self.belief = np.zeros(tags.weights.shape)
        self.misses_mm = np.zeros((len(self.positions), group_count))
        self.wrapped = np.flatnonzero(np.isfinite(tags.periods_mm))
        self.rows = np.empty((len(self.samples) + len(self.prior.roots), 3, len(basis.terms)), np.float32)

    def run(self, reference: int) -> MotionFit:
        start = self.positions[reference]
        at_start = self.basis.at(start)
        self.late = [
            (frame, self.tags.starts == frame) for frame in np.unique(self.tags.starts) if frame > reference
        ]
        self.belief[reference] = self.tags.weights[reference] * self._in_wall(start, at_start)
        # A contour's own error stays much the same through the beat, and is no motion.
        self.offsets = self._off_borders(start, at_start)[0]
        most, furthest = -1.0, reference
        kept: Floats = np.eye(self.rows[0].size)
        for order in (range(reference, len(self.positions)), range(reference, -1, -1)):
            origins, functions, velocity = start, at_start, np.zeros(self.coefficients.shape[1:])
            for last, frame in pairwise(order):
                expected = self.coefficients[frame] = self.coefficients[last] + MOMENTUM * velocity
                for _ in range(STEPS):
                    origins = newton_step(
                        functions, self.coefficients[frame], origins, self.positions[frame]
                    )[0]
                    functions = self.basis.at(origins)
                    factor = self._step(frame, origins, functions, expected)
                velocity = self.coefficients[frame] - self.coefficients[last]
                moved = (
                    np.sum((self.prior.functions[:, 0] @ self.coefficients[frame]) ** 2)
                    * self.belief[frame].sum()
                )
                if moved > most and frame > reference:
                    most, furthest, kept = moved, frame, factor
        return MotionFit(self.coefficients, self.belief, self.misses_mm, furthest, kept)

    def _in_wall(self, origins: Floats, functions: Floats) -> Floats:
        """For each equation on tags, from 0 to 1: whether its tissue is the ventricle's."""
        origins, functions = origins[: self.first_contour], functions[: self.first_contour]
        inner, outer = (self.basis.outside(origins, functions, border)[0] for border in self.shape.borders)
        return (within(self.shape, origins) * expit(2 * (MARGIN_MM - np.maximum(-inner, outer))))[
            self.tags.samples
        ]

    def _off_borders(self, origins: Floats, functions: Floats) -> tuple[Floats, Floats, Floats]:
        first, borders = self.first_contour, self.shape.borders[self.contours.borders]
        return self.basis.outside(origins[first:], functions[first:], borders)

    def _step(self, frame: int, guesses: Floats, functions: Floats, expected: Floats) -> Floats:
        """One Gauss-Newton step. `functions` are at the guessed origins. Returns the Cholesky factor."""
        tags, contours, coefficients = self.tags, self.contours, self.coefficients[frame]
        origins, inverses = newton_step(functions, coefficients, guesses, self.positions[frame])
        values = functions[self.samples, 0]

        tagged_at = origins[tags.samples]
        for start, own in self.late:
            before, after = self.coefficients[[int(start), int(np.ceil(start))]]
            tagged_at[own] += values[: len(own)][own] @ (before + start % 1 * (after - before))
        misses = np.einsum("ni,in->n", tagged_at, tags.directions) - tags.origins[frame]
        periods = tags.periods_mm[self.wrapped]
        misses[self.wrapped] -= periods * np.round(misses[self.wrapped] / periods)
        say = tags.weights[frame] * self._in_wall(guesses, functions)
        weights, self.misses_mm[frame] = robust_weights(
            misses, say, tags.errors_mm**-2, tags.groups, self.group_count
        )
        self.belief[frame] = weights * tags.errors_mm**2

        gaps, normals, _ = self._off_borders(guesses, functions)
        on_borders = origins[self.first_contour :]
        gaps += np.vecdot(normals, on_borders - guesses[self.first_contour :]) - self.offsets
        say = contours.weights[frame] * within(self.shape, on_borders)
        precisions = contours.precisions(normals)
        gap_weights = (
            CONTOUR_SHARE * robust_weights(gaps, say, precisions, contours.views, self.group_count)[0]
        )

        roots = np.sqrt(np.r_[weights, gap_weights])
        pulls = np.einsum(
            "ni,nij->nj", np.r_[tags.directions.T, normals] * -roots[:, None], inverses[self.samples]
        )
        np.multiply(pulls.astype(np.float32)[:, :, None], values[:, None], out=self.rows[: len(roots)])
        rows = self.rows.reshape(len(self.rows), -1)
        swelling, rows[len(roots) :] = self.prior.volume_equations(coefficients)
        residuals = np.r_[np.r_[misses, gaps] * roots, swelling].astype(np.float32)

        matrix = rows.T @ rows + self.prior.precision
        # The second term outweighs the rounding of single precision.
        matrix.flat[:: len(matrix) + 1] += SURPRISE_MM**-2 + 1e-5 * matrix.diagonal()
        slope = residuals @ rows + self.prior.precision @ coefficients.T.ravel()
        slope += (coefficients - expected).T.ravel() / SURPRISE_MM**2
        factor = cholesky(matrix.T, overwrite_a=True, check_finite=False)
        coefficients -= cho_solve((factor, False), slope, check_finite=False).reshape(3, -1).T
        return factor
