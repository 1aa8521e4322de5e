"""The Voronoi approximation of the regional term (Besbes et al., CVPR 2009), as a method to compare with.

Each pixel belongs to the nearest control point of a contour. A candidate position pays for the pixels of that
cell that the contour would enclose if all of it moved with the point. The term is thus unary, and blind to
the turn of an edge whose ends move differently. All else is as in the exact energy.
"""

import numpy as np

from myotag._runtime.compiling import kernel
from myotag.core.arrays import Floats, Images, Mask
from myotag.core.polygons import fill
from myotag.segmentation.energy import Energy, Guide, Weights
from myotag.segmentation.evidence.maps import Evidence
from myotag.segmentation.evidence.window import STEP_MM
from myotag.segmentation.shape.control_points import ENDOCARDIAL_POINTS
from myotag.segmentation.shape.prior import ShapePrior

# No move changes a pixel that is further than this from its point, so cells can end here.
CELL_REACH_MM = 12.0


class VoronoiEnergy(Energy):
    """`Energy` with the approximate regional term."""

    def __init__(
        self, evidence: Evidence, prior: ShapePrior, weights: Weights, guide: Guide | None = None
    ) -> None:
        super().__init__(evidence, prior, weights, guide)
        self._exact = Energy(evidence, prior, weights, guide)
        self._regional = weights.regional_costs(evidence)
        # The edges keep the boundary term alone.
        self._terms = self._terms._replace(sums=np.zeros_like(self._terms.sums))

    def totals(self, configurations: Floats) -> Floats:
        """Cells at rest tile the image, so one configuration alone needs no approximation."""
        return self._exact.totals(configurations)

    def _unary(self, candidates: Floats) -> Images:
        contours_px = np.split((candidates - self.evidence.window.origin_mm) / STEP_MM, [ENDOCARDIAL_POINTS])
        cells = [
            _cell_costs(line, fill(line[:, 0].copy(), *values.shape), values, CELL_REACH_MM / STEP_MM)
            for line, values in zip(contours_px, self._regional, strict=True)
        ]
        return super()._unary(candidates) + np.concatenate(cells)


@kernel
def _cell_costs(candidates_px: Floats, inside: Mask, values: Images, reach_px: float) -> Images:
    points, labels = candidates_px.shape[:2]
    size = len(inside)
    unary = np.zeros((points, labels), np.float32)
    for row in range(size):
        for column in range(size):
            owner, nearest = -1, reach_px**2
            for i in range(points):
                squared = (candidates_px[i, 0, 0] - column) ** 2 + (candidates_px[i, 0, 1] - row) ** 2
                if squared < nearest:
                    owner, nearest = i, squared
            if owner < 0:
                continue
            for label in range(labels):
                x = column - candidates_px[owner, label, 0] + candidates_px[owner, 0, 0]
                y = row - candidates_px[owner, label, 1] + candidates_px[owner, 0, 1]
                x, y = min(max(x, 0.0), size - 1.001), min(max(y, 0.0), size - 1.001)
                left, top = int(x), int(y)
                upper = (left + 1 - x) * inside[top, left] + (x - left) * inside[top, left + 1]
                lower = (left + 1 - x) * inside[top + 1, left] + (x - left) * inside[top + 1, left + 1]
                unary[owner, label] += values[row, column] * (upper + (y - top) * (lower - upper))
    return unary
