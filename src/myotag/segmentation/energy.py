"""The energy of Xiang et al., Eq. 16-17, as a pairwise MRF over candidate positions."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from myotag._runtime.compiling import kernel
from myotag.core.arrays import Floats, Images
from myotag.core.wall import Wall
from myotag.mrf import PairwiseModel
from myotag.segmentation.evidence.maps import MAX_LOG_RATIO, Evidence
from myotag.segmentation.integrals import row_sums
from myotag.segmentation.shape.control_points import ENDS, layout_of
from myotag.segmentation.shape.prior import ShapePrior
from myotag.segmentation.tables import Terms, fill_tables
from myotag.segmentation.validity import is_valid


@dataclass(frozen=True)
class Weights:
    """Weights of the terms. The regional term counts each pixel of the window once.

    Attributes
    ----------
    boundary
        For each pixel of contour length.
    within, between
        Of the prior on distances within a contour, and between the two.
    max_wall_reward
        The most that is gained by calling a pixel wall. Liver and papillary muscles are tagged like wall, and
        without a cap a contour gains more by swallowing them than the prior can charge.
    """

    boundary: float
    within: float
    between: float
    max_wall_reward: float = MAX_LOG_RATIO

    def regional_costs(self, evidence: Evidence) -> Images:
        """The regional integrand of each contour."""
        return _capped(evidence.log_ratios, self.max_wall_reward)

    def boundary_costs(self, evidence: Evidence) -> Images:
        """The boundary integrand of each contour, as weighted."""
        return np.float32(self.boundary) * evidence.boundary_costs


@dataclass(frozen=True, eq=False)
class Guide:
    """A soft prior on position: each point pays ``stiffness * d**2`` for lying d mm off a line.

    The lines pass through `points` across the unit `normals`, so points may slide along the contour. The ends
    of an open wall pay for sliding too.
    """

    points: Floats
    normals: Floats
    stiffness: Floats

    @classmethod
    def towards(cls, contours: Wall, stiffness: Floats | float) -> Self:
        """Draw control points to these contours, with `stiffness` for each mm of their length."""
        points = contours.points
        layout = layout_of(points)
        along = points[layout.follower] - points[layout.leader]
        lengths = np.hypot(along[:, 0], along[:, 1])
        normals = along[:, ::-1] * [1, -1] / lengths[:, None]
        if not layout.closed:
            # A hinge also carries the chord that closes the cavity.
            lengths[ENDS[:2]] += np.linalg.norm(points[ENDS[0]] - points[ENDS[1]])
        return cls(points, normals, stiffness * lengths / 2)


class Energy:
    """The energy of one frame. Points are the control points, in image mm."""

    def __init__(
        self, evidence: Evidence, prior: ShapePrior, weights: Weights, guide: Guide | None = None
    ) -> None:
        self.evidence, self.prior, self.weights, self.guide = evidence, prior, weights, guide
        self._terms = Terms(
            evidence.window.origin_mm,
            row_sums(weights.regional_costs(evidence)),
            weights.boundary_costs(evidence) if weights.boundary else np.empty((2, 0, 0), np.float32),
            prior.costs,
            np.array([weights.within, weights.within, weights.between], np.float32),
        )

    def without_boundary(self) -> Self:
        """The same energy, less the boundary term."""
        return type(self)(self.evidence, self.prior, replace(self.weights, boundary=0.0), self.guide)

    def model(self, candidates: Floats) -> PairwiseModel:
        """The MRF over candidates of shape (points, labels, 2). Label 0 sets the scales."""
        tables = fill_tables(self._terms, self.evidence.window.upright(candidates))
        return PairwiseModel(self._unary(candidates), self.prior.layout.pairs, tables)

    def totals(self, configurations: Floats) -> Floats:
        """Of configurations of shape (count, points, 2), each at its own scales; infinite if tangled."""
        totals = _totals(self._terms, self.evidence.window.upright(configurations))
        return (
            totals + self._unary(configurations.swapaxes(0, 1).copy()).sum(axis=0) if self.guide else totals
        )

    def _unary(self, candidates: Floats) -> Images:
        if self.guide is None:
            return np.zeros(candidates.shape[:2], np.float32)
        return _guide_costs(self.guide.points, self.guide.normals, self.guide.stiffness, candidates)


@kernel
def _capped(log_ratios: Images, reward: float) -> Images:
    capped, most = np.empty(log_ratios.shape, np.float32), np.float32(reward)
    for row in range(log_ratios.shape[1]):
        for column in range(log_ratios.shape[2]):
            capped[0, row, column] = min(log_ratios[0, row, column], most)
            capped[1, row, column] = max(log_ratios[1, row, column], -most)
    return capped


@kernel
def _guide_costs(points: Floats, normals: Floats, stiffness: Floats, candidates: Floats) -> Images:
    costs = np.empty(candidates.shape[:2], np.float32)
    for i in range(len(points)):
        for label in range(candidates.shape[1]):
            x, y = candidates[i, label, 0] - points[i, 0], candidates[i, label, 1] - points[i, 1]
            costs[i, label] = stiffness[i] * (x * normals[i, 0] + y * normals[i, 1]) ** 2
    if not layout_of(points).closed:
        for i in ENDS:
            for label in range(candidates.shape[1]):
                x, y = candidates[i, label, 0] - points[i, 0], candidates[i, label, 1] - points[i, 1]
                costs[i, label] = stiffness[i] * (x * x + y * y)
    return costs


@kernel(nogil=True)
def _totals(terms: Terms, configurations: Floats) -> Floats:
    totals = np.zeros(len(configurations))
    for index in range(len(configurations)):
        if not is_valid(configurations[index]):
            totals[index] = np.inf
            continue
        tables = fill_tables(terms, configurations[index].reshape(-1, 1, 2))
        for pair in range(len(tables)):
            totals[index] += tables[pair, 0, 0]
    return totals
