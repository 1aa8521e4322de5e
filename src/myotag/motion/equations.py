"""The Gauss-Newton equations of one frame, which also serve to fit the next.

A Jacobian is stored by cell and transposed, shape (cells, 2 * WEIGHTS, residuals), so that the longest loops
run over neighbours in memory.
"""

from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Images
from myotag.motion.appearance import Channel
from myotag.motion.elasticity import Elasticity
from myotag.motion.mesh import LEAST_RATIO, displacement_slopes

# Weight of the prior in a frame's step.
STIFFNESS = 5.0
# Share of the predicted unevenness that is expected to remain, so that noise does not pile up.
MEMORY = 0.5
# Single-precision sums can leave a matrix short of positive definite. This share of its diagonal makes it so.
ROUNDING = 1e-5


class FrameEquations:
    """A frame's images, one for each channel, and the prior, linearised where the wall now is.

    Attributes
    ----------
    matrix, gradient
        Of the images alone, and of the mesh's inertia.
    rows, residuals
        Of the prior.
    """

    def __init__(
        self, channels: list[Channel], elasticity: Elasticity, unknowns: Floats, images: list[Images]
    ) -> None:
        self.unknowns, self._elasticity, self._mesh = unknowns, elasticity, elasticity.mesh
        mesh, local = self._mesh, self._mesh.local(unknowns[None])
        self.fits = [channel.pattern.fit(image) for channel, image in zip(channels, images, strict=True)]
        self.rows, self.residuals = elasticity.linearise(local[0])
        self.matrix = mesh.inertia.copy()
        self._weighed: list[tuple[Images, Images]] = []
        for channel, pattern_fit in zip(channels, self.fits, strict=True):
            root = np.sqrt(pattern_fit.precision[0])
            slopes = (channel.pattern.slopes(pattern_fit) * root.ravel()).reshape(2, mesh.cells, -1)
            rows = image_rows(slopes, mesh.basis, mesh.gradient, local[0])
            mesh.add_normal_matrix(rows, 1.0, self.matrix)
            self._weighed.append((rows, root))
        (self.gradient,) = self._pull(images)

    def solved(self, stiffness: float = STIFFNESS, memory: float = MEMORY) -> Floats:
        """The unknowns after one step."""
        gradient = self.gradient + stiffness * (1 - memory) * self._mesh.pull(self.rows, self.residuals)
        factor = self._factor if stiffness == STIFFNESS else factorise(self._with_prior(stiffness))
        return self.unknowns - solve(factor, gradient)

    def fitted(self, guesses: Floats, images: list[Images]) -> Floats:
        """One step from each guess at a neighbouring frame, whose images were read there, to these tags."""
        residuals = self._elasticity.residuals(self._mesh.local(guesses))
        gradients = self._pull(images) + STIFFNESS * (1 - MEMORY) * self._mesh.pull(self.rows, residuals)
        return guesses - solve(self._factor, gradients)

    @cached_property
    def _factor(self) -> Images:
        return factorise(self._with_prior(STIFFNESS))

    def _with_prior(self, stiffness: float) -> Images:
        matrix = self.matrix.copy()
        self._mesh.add_normal_matrix(self.rows, stiffness, matrix)
        return matrix

    def _pull(self, images: list[Images]) -> Images:
        pulls = [
            self._mesh.pull(rows, (root * (image - pattern_fit.tags)).reshape(len(image), len(rows), -1))
            for (rows, root), image, pattern_fit in zip(self._weighed, images, self.fits, strict=True)
        ]
        return sum(pulls[1:], pulls[0])


def allow_for_rounding(matrices: Images) -> None:
    """Raise the diagonals, in place. That matters for a cramped wall, whose equations span many orders."""
    np.einsum("...ii->...i", matrices)[:] *= np.float32(1 + ROUNDING)


def factorise(matrix: Images) -> Images:
    """Cholesky's factor, which overwrites the matrix. It is NaN if that is not positive definite."""
    allow_for_rounding(matrix)
    factor, failed = lapack.spotrf(matrix.T, lower=True, overwrite_a=True, clean=False)
    return np.full_like(factor, np.nan) if failed else factor


def solve(factor: Images, vectors: np.ndarray) -> Images:
    """The solution for each vector along the last axis, or zero where there is none."""
    solutions = lapack.spotrs(factor, vectors.T, lower=True)[0].T
    return solutions if np.isfinite(solutions).all() else np.zeros_like(solutions)


@kernel(fastmath=FAST)
def image_rows(slopes: Images, basis: Images, gradient: Images, local: Images) -> Images:
    """How each sample's brightness changes with its cell's coefficients, shape (cells, 2 * weights, samples).

    `slopes` is the pattern's gradient in the reference frame, which the deformation carries along.
    """
    cells, weights, samples = basis.shape
    rows = np.empty((cells, 2 * weights, samples), np.float32)
    moved, carried = np.empty((2, 2, samples), np.float32), np.empty((2, samples), np.float32)
    for cell in range(cells):
        displacement_slopes(gradient[cell], local[cell], moved)
        for sample in range(samples):
            xx, xy = np.float32(1) + moved[0, 0, sample], moved[0, 1, sample]
            yx, yy = moved[1, 0, sample], np.float32(1) + moved[1, 1, sample]
            area = max(xx * yy - xy * yx, LEAST_RATIO)
            carried[0, sample] = (yy * slopes[0, cell, sample] - yx * slopes[1, cell, sample]) / area
            carried[1, sample] = (xx * slopes[1, cell, sample] - xy * slopes[0, cell, sample]) / area
        for axis in range(2):
            for k in range(weights):
                for sample in range(samples):
                    rows[cell, axis * weights + k, sample] = carried[axis, sample] * basis[cell, k, sample]
    return rows
