"""The inner loops of the fit: from basis functions to where tissue came from, and how its volume changed."""

import numpy as np

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Indices
from myotag.heart.basis import Basis

# Newton's steps are held to this length in an adult's mm, and take no tissue to have shrunk below this share
# of its volume.
MAX_STEP_MM, MIN_VOLUME = 8.0, 0.3


def origins_of(basis: Basis, coefficients: Floats, positions: Floats, guesses: Floats, steps: int) -> Floats:
    """Where the tissue at local positions came from."""
    for _ in range(steps):
        guesses = newton_step(basis.at(guesses), coefficients, guesses, positions)[0]
    return guesses


@kernel(nogil=True, fastmath=FAST)
def newton_step(
    functions: Floats, coefficients: Floats, guesses: Floats, positions: Floats
) -> tuple[Floats, Floats]:
    """Better origins of the tissue at these positions, and the inverse deformation gradients.

    `functions` are `Basis.at` the guesses.
    """
    origins, inverses = np.empty(guesses.shape), np.empty((len(guesses), 3, 3))
    by_axis, moved, minors, step = _single(coefficients), np.empty((3, 4)), np.empty((3, 3)), np.empty(3)
    for point in range(len(guesses)):
        volume = max(_deform(functions[point], by_axis, moved, minors), MIN_VOLUME)
        for i in range(3):
            step[i] = 0.0
            for j in range(3):
                inverses[point, i, j] = minors[j, i] / volume
                step[i] += inverses[point, i, j] * (positions[point, j] - guesses[point, j] - moved[j, 0])
        share = MAX_STEP_MM / max(np.sqrt(step[0] ** 2 + step[1] ** 2 + step[2] ** 2), MAX_STEP_MM)
        for i in range(3):
            origins[point, i] = guesses[point, i] + share * step[i]
    return origins, inverses


@kernel(nogil=True, fastmath=FAST)
def origin_slopes(
    functions: Floats, inverses: Floats, samples: Indices, directions: Floats, rows: Floats
) -> None:
    """Fill rows of shape (n, 3, functions) with how a sample's origin moves along a direction: by -F⁻¹ du."""
    for row, sample in enumerate(samples):
        for axis in range(3):
            pull = 0.0
            for i in range(3):
                pull -= directions[row, i] * inverses[sample, i, axis]
            for term in range(rows.shape[2]):
                rows[row, axis, term] = np.float32(pull) * functions[sample, 0, term]


@kernel(nogil=True, fastmath=FAST)
def swelling(functions: Floats, coefficients: Floats, roots: Floats, rows: Floats) -> Floats:
    """The change of volume at each point, times `roots`. `rows` is filled with its slopes."""
    changes = np.empty(len(functions))
    by_axis, moved, minors = _single(coefficients), np.empty((3, 4)), np.empty((3, 3))
    for point, own in enumerate(functions):
        changes[point] = roots[point] * (_deform(own, by_axis, moved, minors) - 1)
        for axis in range(3):
            x, y, z = (
                roots[point] * minors[axis, 0],
                roots[point] * minors[axis, 1],
                roots[point] * minors[axis, 2],
            )
            for term in range(rows.shape[2]):
                rows[point, axis, term] = x * own[1, term] + y * own[2, term] + z * own[3, term]
    return changes


@kernel
def _single(coefficients: Floats) -> Floats:
    by_axis = np.empty((3, len(coefficients)), np.float32)
    for term in range(len(coefficients)):
        for axis in range(3):
            by_axis[axis, term] = coefficients[term, axis]
    return by_axis


@kernel(fastmath=FAST)
def _deform(functions: Floats, by_axis: Floats, moved: Floats, minors: Floats) -> float:
    """The determinant of F at one point. Fills in the displacement beside F, and F's cofactors."""
    for i in range(3):
        value = x = y = z = np.float32(0)
        for term in range(functions.shape[1]):
            value += by_axis[i, term] * functions[0, term]
            x += by_axis[i, term] * functions[1, term]
            y += by_axis[i, term] * functions[2, term]
            z += by_axis[i, term] * functions[3, term]
        moved[i, 0], moved[i, 1], moved[i, 2], moved[i, 3] = value, x, y, z
        moved[i, 1 + i] += 1
    determinant = 0.0
    for i in range(3):
        a, b = (i + 1) % 3, (i + 2) % 3
        for j in range(3):
            c, d = 1 + (j + 1) % 3, 1 + (j + 2) % 3
            minors[i, j] = moved[a, c] * moved[b, d] - moved[a, d] * moved[b, c]
        determinant += moved[i, 1] * minors[i, 0]
    return determinant
