"""Normal equations over a wall's cells, and their solution.

A Jacobian is stored by cell and transposed, shape (cells, 2 * WEIGHTS, residuals), so that the longest loops
run over neighbours in memory. `slots` says which unknowns a cell's weights act on.
"""

import numpy as np
from scipy.linalg import lapack

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Images, Indices

# Single-precision sums can leave a matrix short of positive definite. This share of its diagonal makes it so.
ROUNDING = 1e-5


@kernel(nogil=True, fastmath=FAST)
def add_equations(
    rows: Images, residuals: Images, slots: Indices, weight: float, matrix: Images, gradient: Floats
) -> None:
    """Add `weight` times JᵀJ to the matrix, and as much Jᵀr to the gradient."""
    cells, width = rows.shape[:2]
    block, pull = np.empty((width, width), np.float32), np.empty(width, np.float32)
    for cell in range(cells):
        np.dot(rows[cell], rows[cell].T, block)
        np.dot(rows[cell], residuals[cell], pull)
        for i in range(width):
            line = np.uintp(slots[cell, i])
            gradient[line] += weight * pull[i]
            for j in range(width):
                matrix[line, np.uintp(slots[cell, j])] += np.float32(weight) * block[i, j]


def allow_for_rounding(matrices: Images) -> None:
    """Raise the diagonals, in place. That matters for a cramped wall, whose equations span many orders."""
    np.einsum("...ii->...i", matrices)[:] *= np.float32(1 + ROUNDING)


def solve(matrix: Images, vector: Floats) -> Floats:
    """By Cholesky's method, which overwrites the matrix. Zero if that is not positive definite."""
    allow_for_rounding(matrix)
    _, solution, failed = lapack.sposv(matrix.T, vector, lower=True, overwrite_a=True)
    return np.zeros_like(vector) if failed or not np.isfinite(solution).all() else solution
