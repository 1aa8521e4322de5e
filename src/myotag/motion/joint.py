"""Fit all frames at once, under a prior that ties the wall's unevenness together over time.

The prior is on the residuals of `Elasticity`, which hardly feel even shortening and rigid motion. So
regional detail borrows from other frames, while global strain and its rate are not smoothed.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from myotag.core.arrays import Floats, Images
from myotag.motion.appearance import Channel
from myotag.motion.elasticity import Elasticity
from myotag.motion.equations import allow_for_rounding
from myotag.motion.registration import Registration

# More steps, or a second Gauss-Newton round, gained nothing on the tuning phantoms.
CONJUGATE_GRADIENT_STEPS = 12
# Unevenness as a share of that at end-systole: the part that follows the wall's overall motion, the part
# that wanders smoothly on its own, the part new in each frame, and the error of the reference frame.
SHARED, WANDERING, FRESH, STANDING = 0.6, 0.25, 0.03, 0.15
# The wandering part changes over this share of the sequence.
WANDERING_TIME = 0.15
# Against a healthy wall's 1: a deformation that is as likely to be the noise of tracking frame by frame,
# and the least that is assumed, which keeps the equations well conditioned for a wall at rest.
NOISE, LEAST_DEFORMATION = 0.4, 0.04

Operator = Callable[[Floats], Floats]


def refine(unknowns: Floats, registration: Registration) -> Floats:
    """A Gauss-Newton step on coefficients of shape (frames, size) that are already on the right tags."""
    elasticity, reference = registration.elasticity, registration.reference
    covariance = _covariance(elasticity.deformations(elasticity.mesh.local(unknowns - unknowns[reference])))
    equations = _Equations(unknowns, linalg.inv(covariance), registration.channels, elasticity)
    matrix, preconditioner = (
        _flattened(operator, unknowns.shape)
        for operator in (equations.product, equations.approximate_inverse())
    )
    step, _ = cg(matrix, equations.gradient.ravel(), maxiter=CONJUGATE_GRADIENT_STEPS, M=preconditioner)
    return unknowns - step.reshape(unknowns.shape)


def _flattened(operator: Operator, shape: tuple[int, ...]) -> LinearOperator:
    size = int(np.prod(shape))
    return LinearOperator((size, size), lambda values: operator(values.reshape(shape)).ravel(), dtype=float)


def _covariance(deformations: Floats) -> Floats:
    """How unevenness in one frame goes with that in another.

    Frames that are deformed alike are alike, and a wall that hardly deforms has little to be uneven.
    """
    alike = deformations @ deformations.T
    alike *= alike.max() / (alike.max() + NOISE**2)
    time = np.arange(len(alike)) / len(alike)
    lag = np.sqrt(3) * np.abs(time[:, None] - time) / WANDERING_TIME
    own = WANDERING**2 * (1 + lag) * np.exp(-lag) + FRESH**2 * np.eye(len(time)) + STANDING**2
    return SHARED**2 * alike + (alike.max() + LEAST_DEFORMATION**2) * own


class _Equations:
    """The normal equations of all frames, whose matrix is never formed."""

    def __init__(
        self, unknowns: Floats, coupling: Floats, channels: list[Channel], elasticity: Elasticity
    ) -> None:
        self.mesh, self.coupling = elasticity.mesh, coupling
        local = self.mesh.local(unknowns)
        self.rows, residuals = elasticity.linearise(local)
        self.gradient = self._elastic_pull(residuals)
        self.squares = np.tile(self.mesh.inertia, (len(unknowns), 1, 1))
        for channel in channels:
            images = channel.read(np.arange(len(unknowns)), local)
            channel.add_equations(images, channel.fit(images), local, self.squares, self.gradient)
        allow_for_rounding(self.squares)

    def product(self, step: Floats) -> Floats:
        change = self.mesh.local(step).reshape(len(step), self.mesh.cells, 1, -1) @ self.rows
        return (self.squares @ step[..., None].astype(np.float32))[..., 0] + self._elastic_pull(
            change[:, :, 0]
        )

    def approximate_inverse(self) -> Operator:
        """Exact if all frames had one matrix up to a factor, for then space and time would separate."""
        strength = np.trace(self.squares, axis1=1, axis2=2, dtype=np.float64)
        in_time, times = linalg.eigh(self.coupling, np.diag(strength))
        elastic = self.mesh.normal_matrix(self.rows.mean(axis=0))
        in_space, shapes = linalg.eigh(elastic, self.squares.sum(axis=0, dtype=np.float64) / strength.sum())
        scale = 1 / (1 + np.outer(in_time, np.maximum(in_space, 0)))
        return lambda values: times @ (scale * (times.T @ values @ shapes)) @ shapes.T

    def _elastic_pull(self, residuals: Images) -> Floats:
        coupled = (self.coupling @ residuals.reshape(len(residuals), -1)).astype(np.float32)
        return self.mesh.pull(self.rows, coupled.reshape(residuals.shape)).astype(np.float64)
