"""Normal equations over a ring's cells, and their solution.

A Jacobian is stored by cell, shape (cells, rows, 2 * WEIGHTS); `slots` says which unknowns its columns are.
"""

import numpy as np

from myotag._runtime import simd
from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Images, Indices


@kernel(nogil=True, fastmath=FAST)
def add_equations(
    rows: Images, residuals: Images, slots: Indices, weight: float, matrix: Floats, gradient: Floats
) -> None:
    """Add `weight` times JᵀJ to the matrix, and as much Jᵀr to the gradient."""
    cells, count, width = rows.shape
    block, pull = np.empty((width, width), np.float32), np.empty(width, np.float32)
    for cell in range(cells):
        np.dot(rows[cell].T, rows[cell], block)
        for first in range(0, width, simd.LANES):
            total = simd.splat(pull, 0.0)
            for row in range(count):
                total = total + residuals[cell, row] * simd.load(rows, (cell, row, first))
            simd.store(pull, (first,), total)
        for i in range(width):
            line = np.uintp(slots[cell, i])
            gradient[line] += weight * pull[i]
            for j in range(width):
                matrix[line, np.uintp(slots[cell, j])] += weight * block[i, j]


@kernel(nogil=True, fastmath=FAST)
def solve_banded(matrix: Floats, vector: Floats) -> bool:
    """Overwrite `vector` with the solution, by Cholesky's method, unless the matrix is not positive definite.

    Each column is read from its first entry that is not zero, so a ring's band and its corner cost no more
    than they hold. The matrix is overwritten too, and its size must be a multiple of 8.
    """
    size = len(vector)
    tops = np.zeros(size // simd.LANES, np.intp)
    for block in range(len(tops)):
        while tops[block] < size - 1 and not simd.total(
            simd.absolute(simd.load(matrix, (tops[block], simd.LANES * block)))
        ):
            tops[block] += 1
    for i in range(size):
        own, scale = i // simd.LANES, 1.0
        for block in range(own, len(tops)):
            if tops[block] <= i:
                first = simd.LANES * block
                rest = simd.load(matrix, (i, first))
                for k in range(np.uintp(max(tops[own], tops[block])), np.uintp(i)):
                    rest = rest - matrix[k, np.uintp(i)] * simd.load(matrix, (k, first))
                if block == own:
                    simd.store(matrix, (i, first), rest)
                    if not matrix[i, i] > 0:
                        return False
                    scale = 1 / np.sqrt(matrix[i, i])
                simd.store(matrix, (i, first), rest * scale)
        vector[i] *= scale
        for j in range(np.uintp(i + 1), np.uintp(size)):
            vector[j] -= matrix[i, j] * vector[i]
    for i in range(size - 1, -1, -1):
        rest_of_row = 0.0
        for j in range(np.uintp(i + 1), np.uintp(size)):
            rest_of_row += matrix[i, j] * vector[j]
        vector[i] = (vector[i] - rest_of_row) / matrix[i, i]
    return True
