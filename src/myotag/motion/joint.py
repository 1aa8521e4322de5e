"""Fit all frames at once, under a prior that ties the wall's unevenness together over time.

The prior is on the residuals of `Elasticity`, which hardly feel even shortening and rigid motion. So
regional detail borrows from other frames, while global strain and its rate are not smoothed.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from myotag.core.arrays import Floats, Images
from myotag.motion.elasticity import Elasticity
from myotag.motion.equations import FrameEquations, allow_for_rounding
from myotag.motion.pattern import PatternFit

# More steps, or a second Gauss-Newton round, gained nothing on the tuning phantoms. An arch's ends are loose.
RING_STEPS, ARCH_STEPS = 9, 20
# Unevenness as a share of that at end-systole: the part that follows the wall's overall motion, the part
# that wanders smoothly on its own, the part new in each frame, and the error of the reference frame.
SHARED, WANDERING, FRESH, STANDING = 0.6, 0.25, 0.03, 0.15
# The wandering part changes over this share of the sequence.
WANDERING_TIME = 0.15
# Against a healthy wall's 1: a deformation that is as likely to be the noise of tracking frame by frame,
# and the least that is assumed, which keeps the equations well conditioned for a wall at rest.
NOISE, LEAST_DEFORMATION = 0.4, 0.04

Operator = Callable[[Floats], np.ndarray]


class Joint:
    """The normal equations of all frames, whose matrix is never formed. Each frame is added to them."""

    def __init__(self, count: int, elasticity: Elasticity) -> None:
        self._elasticity, self._mesh = elasticity, elasticity.mesh
        size = self._mesh.size
        self._unknowns, self._gradient = np.empty((2, count, size))
        self._squares = np.empty((count, size, size), np.float32)
        self._fits: dict[int, list[PatternFit]] = {}

    def add(self, frame: int, equations: FrameEquations) -> None:
        """The wall must be on the right tags already."""
        self._unknowns[frame], self._fits[frame] = equations.unknowns, equations.fits
        self._squares[frame], self._gradient[frame] = equations.matrix, equations.gradient

    def fits(self) -> list[PatternFit]:
        """Each channel's fit to all the frames."""
        by_channel = zip(*map(self._fits.__getitem__, sorted(self._fits)), strict=True)
        return [PatternFit(*map(np.concatenate, zip(*fits, strict=True))) for fits in by_channel]

    def solved(self, reference: int) -> Floats:
        """The unknowns, shape (frames, size), after a Gauss-Newton step."""
        mesh, unknowns = self._mesh, self._unknowns
        deformations = self._elasticity.deformations(mesh.local(unknowns - unknowns[reference]))
        coupling = np.linalg.inv(_covariance(deformations))
        allow_for_rounding(self._squares)
        prior = self._elasticity.over_time(mesh.local(unknowns), coupling)

        def product(step: Floats) -> Images:
            return (self._squares @ step[..., None].astype(np.float32))[..., 0] + prior.product(step)

        operators = (product, self._near_inverse(coupling, prior.usual_rows))
        matrix, inverse = (_flattened(operator, unknowns.shape) for operator in operators)
        gradient = (self._gradient + prior.gradient).ravel()
        step, _ = cg(matrix, gradient, maxiter=RING_STEPS if mesh.chart.closed else ARCH_STEPS, M=inverse)
        return unknowns - step.reshape(unknowns.shape)

    def _near_inverse(self, coupling: Floats, usual_rows: Images) -> Operator:
        """Exact if all frames had one matrix up to a factor, for then space and time would separate."""
        strength = np.trace(self._squares, axis1=1, axis2=2, dtype=np.float64)
        in_time, times = linalg.eigh(coupling, np.diag(strength), check_finite=False)
        elastic = np.zeros_like(self._squares[0])
        self._mesh.add_normal_matrix(usual_rows, 1.0, elastic)
        usual = self._squares.sum(axis=0) / np.float32(strength.sum())
        allow_for_rounding(usual)
        in_space, shapes = linalg.eigh(elastic, usual, check_finite=False)
        scale, shapes = 1 / (1 + np.outer(in_time, np.maximum(in_space, 0))), shapes.astype(np.float64)
        return lambda values: times @ (scale * (times.T @ values @ shapes)) @ shapes.T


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
