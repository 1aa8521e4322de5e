"""Fit the displacement of every frame to the tags, marching away from the reference frame.

The tissue seen at x came from the X at which X + u(X) = x. u is changed so that X has the tag coordinates
that were seen, so tissue may come through a plane from anywhere. Most frames are so near to their prediction
that one Gauss-Newton step is enough.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.special import expit

from myotag.core.arrays import Floats
from myotag.heart.basis import Basis
from myotag.heart.contours import Contours
from myotag.heart.newton import newton_step, origin_slopes
from myotag.heart.observing import Equations
from myotag.heart.prior import Prior
from myotag.heart.robust import robust_weights
from myotag.heart.shape import Shape
from myotag.heart.shape_fit import within

# A frame is fitted again, a few times, while a step moves the wall by more than this root mean square in an
# adult's mm. No step moves it by more than the second length.
SETTLED_MM, LONGEST_STEP_MM, MAX_STEPS = 1.5, 5.0, 3
# The share of the last frame's change that the next is expected to repeat.
MOMENTUM = 0.7
# The standard deviation of a coefficient about that expectation, which is all that holds it once tags are
# gone.
SURPRISE_MM = 5.0
# The weight of a contour in a frame's motion, against its weight in the shape.
CONTOUR_SHARE = 0.25
# A frame can be end-systole while this share of the tags' weight is left.
FOLLOWED_SHARE = 0.25
# Tags count up to this far outside the wall, in an adult's mm.
MARGIN_MM = 2.5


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


def fit_motion(
    basis: Basis, shape: Shape, tags: Equations, contours: Contours, reference: int, group_count: int
) -> MotionFit:
    """`contours` has all frames, and is shifted."""
    return _March(basis, shape, tags, contours, group_count).run(reference)


class _March:
    """Equations on tags come first, then those on contours, then those on the wall's volume."""

    def __init__(self, basis: Basis, shape: Shape, tags: Equations, contours: Contours, groups: int) -> None:
        self.basis, self.shape, self.tags, self.contours, self.groups = basis, shape, tags, contours, groups
        self.prior = Prior.of(basis, shape)
        self.positions = np.concatenate([tags.positions, contours.points], axis=1)
        self.on_contours = slice(tags.positions.shape[1], None)
        self.samples = np.r_[tags.samples, np.arange(self.positions.shape[1])[self.on_contours]]
        self.coefficients = np.zeros((len(self.positions), len(basis.terms), 3))
        self.belief, self.misses_mm = np.zeros(tags.weights.shape), np.zeros((len(self.positions), groups))
        self.wrapped = np.flatnonzero(np.isfinite(tags.periods_mm))
        self.rows = np.empty((len(self.samples) + len(self.prior.roots), 3, len(basis.terms)), np.float32)

    def run(self, reference: int) -> MotionFit:
        start = self.positions[reference]
        at_start = self.basis.at(start)
        starts = np.unique(self.tags.starts)
        self.late = [
            (frame, np.flatnonzero(self.tags.starts == frame)) for frame in starts[starts > reference]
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
                for _ in range(MAX_STEPS):
                    origins = newton_step(
                        functions, self.coefficients[frame], origins, self.positions[frame]
                    )[0]
                    functions = self.basis.at(origins)
                    step, factor = self._step(frame, origins, functions, expected)
                    length_mm = self._length_mm(step)
                    self.coefficients[frame] += step * (LONGEST_STEP_MM / max(length_mm, LONGEST_STEP_MM))
                    if length_mm < SETTLED_MM:
                        break
                velocity = self.coefficients[frame] - self.coefficients[last]
                followed = min(
                    self.belief[frame].sum() / (FOLLOWED_SHARE * self.belief[reference].sum() + 1e-9), 1
                )
                shown = self._length_mm(self.coefficients[frame]) * followed
                if shown > most and frame > reference:
                    most, furthest, kept = shown, frame, factor
        return MotionFit(self.coefficients, self.belief, self.misses_mm, furthest, kept)

    def _length_mm(self, coefficients: Floats) -> float:
        return float(
            np.linalg.norm(self.prior.functions[:, 0] @ coefficients) / np.sqrt(len(self.prior.roots))
        )

    def _step(
        self, frame: int, guesses: Floats, functions: Floats, expected: Floats
    ) -> tuple[Floats, Floats]:
        """The change of a frame's coefficients, and the Cholesky factor of their precision."""
        tags, contours, prior, coefficients = self.tags, self.contours, self.prior, self.coefficients[frame]
        origins, inverses = newton_step(functions, coefficients, guesses, self.positions[frame])
        misses = self._tag_misses(frame, origins, functions)
        say = tags.weights[frame] * self._in_wall(guesses, functions)
        weights, self.misses_mm[frame] = robust_weights(
            misses, say, tags.errors_mm**-2, tags.groups, self.groups
        )
        self.belief[frame] = weights * tags.errors_mm**2

        gaps, normals = self._off_borders(guesses, functions)
        gaps += np.einsum("ni,ni->n", normals, (origins - guesses)[self.on_contours]) - self.offsets
        say = CONTOUR_SHARE * contours.weights[frame] * within(self.shape, origins[self.on_contours])
        gap_weights = robust_weights(gaps, say, contours.precisions(normals), contours.views, self.groups)[0]

        roots, seen = np.sqrt(np.concatenate([weights, gap_weights])), len(self.samples)
        directions = np.concatenate([tags.directions.T, normals]) * roots[:, None]
        origin_slopes(functions, inverses, self.samples, directions, self.rows[:seen])
        changes = prior.volume_equations(coefficients, self.rows[seen:], self.belief[frame].sum())
        residuals = np.concatenate([np.concatenate([misses, gaps]) * roots, changes], dtype=np.float32)
        rows = self.rows.reshape(len(self.rows), -1)
        matrix = rows.T @ rows + prior.precision
        # The second term outweighs the rounding of single precision.
        matrix.flat[:: len(matrix) + 1] += SURPRISE_MM**-2 + 1e-5 * matrix.diagonal()
        slope = residuals @ rows + prior.precision @ coefficients.T.ravel()
        slope += (coefficients - expected).T.ravel() / SURPRISE_MM**2
        factor = cholesky(matrix.T, overwrite_a=True, check_finite=False)
        return -cho_solve((factor, False), slope, check_finite=False).reshape(3, -1).T, factor

    def _tag_misses(self, frame: int, origins: Floats, functions: Floats) -> Floats:
        tags = self.tags
        tagged_at = origins[tags.samples]
        for start, own in self.late:
            before, after = self.coefficients[[int(start), int(np.ceil(start))]]
            tagged_at[own] += functions[tags.samples[own], 0] @ (before + start % 1 * (after - before))
        misses = np.einsum("ni,in->n", tagged_at, tags.directions) - tags.origins[frame]
        periods = tags.periods_mm[self.wrapped]
        misses[self.wrapped] -= periods * np.round(misses[self.wrapped] / periods)
        return misses

    def _in_wall(self, origins: Floats, functions: Floats) -> Floats:
        """For each equation on tags, from 0 to 1: whether its tissue is the ventricle's."""
        inner, outer = self.shape.borders.astype(np.float32) @ functions[:, 0, : len(self.basis.orders)].T
        radii = np.sqrt(origins**2 @ self.basis.radii_mm**-2) + 1e-9
        outside_mm = np.maximum(inner - radii, radii - outer) * np.sqrt(origins**2 @ np.ones(3)) / radii
        return (within(self.shape, origins) * expit(2 * (MARGIN_MM - outside_mm)))[self.tags.samples]

    def _off_borders(self, origins: Floats, functions: Floats) -> tuple[Floats, Floats]:
        own, borders = self.on_contours, self.shape.borders[self.contours.borders]
        return self.basis.outside(origins[own], functions[own], borders)[:2]
