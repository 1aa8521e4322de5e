"""The points of a wall at which images are read, grouped by the cell of the spline that moves them."""

import numpy as np

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Images, Indices
from myotag.core.wall import Chart
from myotag.motion.field import PROFILES, WEIGHTS, Profiles, basis, spare_knots

# Twenty cells were no more accurate than 16 on the tuning phantoms, and 12 were 5% worse.
CELL_MM = 10.0
CELL_RANGE = (8, 16)
# Images are read this far beyond the contours, which may be drawn too tight.
SAMPLE_MARGIN_MM = 1.0
# Samples for each tag, along and across the wall. Thickening pulls them apart across it, and a ring's
# shortening crowds them along it.
RING_SAMPLES, ARCH_SAMPLES = (4.5, 6.5), (5.0, 6.5)
MAX_LAYERS = 20
# A step is expected to move the wall by about this, which holds it still where there are no tags.
STEP_MM = 2.0
# A pull on every coefficient, per mm², that outweighs the rounding of single-precision sums.
RIDGE = 3e-4
# Ratios of length and area are held above this, so that a fold is undone rather than divided by.
LEAST_RATIO = np.float32(0.3)


class Smoother:
    """Averages images of shape (..., along, layers) over a mesh, by one matrix along it and one across."""

    def __init__(self, along: Floats, across: Floats, weights: Images) -> None:
        self.along, self._across = along.astype(np.float32), across.T.astype(np.float32, order="C")
        self._weights, self._totals = weights, self(weights)

    def __call__(self, images: Images) -> Images:
        """The local mean."""
        return self.along @ (images @ self._across)

    def detail(self, images: Images) -> Images:
        """The images less their local weighted mean."""
        return images - self(images * self._weights) / self._totals


class Mesh:
    """A grid of places along the wall by layers. One frame's unknowns are its coefficients, flattened."""

    def __init__(
        self, chart: Chart, tag_spacing_mm: float, cells: int | None = None, profiles: Profiles | None = None
    ) -> None:
        self.chart, self.profiles = chart, profiles or Profiles()
        self.cells = cells or int(np.clip(round(chart.length_mm / CELL_MM), *CELL_RANGE))
        self.knots = self.cells + spare_knots(chart)
        self.size = self.knots * PROFILES * 2
        unknowns = np.arange(self.size).reshape(self.knots, PROFILES, 2)
        members = (np.arange(self.cells)[:, None] + np.arange(4)) % self.knots
        self.slots = np.moveaxis(unknowns[members], -1, 1).reshape(self.cells, -1)
        self._to_knots = np.eye(self.knots, dtype=np.float32)[:, members.ravel()]

        width_mm = 2 * (chart.half_mm.mean() + SAMPLE_MARGIN_MM)
        along, across = np.array(RING_SAMPLES if chart.closed else ARCH_SAMPLES) / np.clip(
            tag_spacing_mm, 5, 8
        )
        count = self.cells * max(round(chart.length_mm * along / self.cells), 3)
        layers = min(round(width_mm * across), MAX_LAYERS)
        self.step_mm = (chart.length_mm / count, width_mm / layers)
        self.along = (np.arange(count) + 0.5) * (2 * np.pi / count)
        self.knots_along = (np.arange(self.knots) - 1) * (2 * np.pi / self.cells)
        depths = (np.arange(layers) + 0.5) * 2 / layers - 1
        self.points = chart.points(self.along, depths, SAMPLE_MARGIN_MM)
        half_mm = chart.interpolate(chart.half_mm, self.along)[:, None]
        self.outside_mm = (half_mm + SAMPLE_MARGIN_MM) * np.abs(depths) - half_mm
        self.basis, self.gradient = self.weights_at(self.points)
        back = chart.points(self.along - 2 * np.pi / count, depths, SAMPLE_MARGIN_MM) - self.points
        outwards = np.gradient(self.points, axis=1)
        self.areas_mm2 = np.abs(back[..., 0] * outwards[..., 1] - back[..., 1] * outwards[..., 0])
        # Mean squared displacement as a quadratic form.
        rows = np.zeros((self.cells, 2, WEIGHTS, 2, self.basis.shape[2]), np.float32)
        rows[:, 0, :, 0] = rows[:, 1, :, 1] = self.basis
        self.inertia = np.float32(RIDGE) * np.eye(self.size, dtype=np.float32)
        weight = 1 / (count * layers * STEP_MM**2)
        self.add_normal_matrix(rows.reshape(self.cells, 2 * WEIGHTS, -1), weight, self.inertia)

    def weights_at(self, points: Floats) -> tuple[Images, Images]:
        """The basis and its gradient at points that are listed cell by cell.

        Their shapes are (cells, WEIGHTS, points of a cell) and (cells, 2, WEIGHTS, points of a cell).
        """
        flat = points.reshape(-1, 2)
        cells = np.arange(self.cells).repeat(len(flat) // self.cells)
        weights = basis(self.chart, self.profiles, flat, self.cells, slopes=True, cells=cells)[1]
        weights = np.moveaxis(weights.reshape(self.cells, -1, 3, WEIGHTS), 1, -1)
        return weights[:, 0].astype(np.float32, order="C"), weights[:, 1:].astype(np.float32, order="C")

    def design(self, points: Floats) -> Floats:
        """What turns one frame's unknowns into the displacement of any points, shape (points, 2, size)."""
        cells, weights = basis(self.chart, self.profiles, points, self.cells, slopes=False)
        rows = np.zeros((len(points), 2, self.size))
        np.put_along_axis(rows, self.slots[cells].reshape(len(points), 2, -1), weights, axis=2)
        return rows

    def local(self, unknowns: np.ndarray) -> Images:
        """Shape (frames, size) to each cell's share, (frames, cells, 2, WEIGHTS)."""
        return unknowns.astype(np.float32).take(self.slots, axis=1).reshape(len(unknowns), self.cells, 2, -1)

    def displacement(self, unknowns: Floats) -> Floats:
        """One frame's displacement of the samples, shape (along, layers, 2)."""
        return (self.local(unknowns[None])[0] @ self.basis).mT.reshape(self.points.shape).astype(np.float64)

    def middle(self, unknowns: Floats) -> Images:
        """The displacement of the middle layer in each of some frames, shape (frames, along, 2)."""
        layers = self.points.shape[1]
        moved = self.local(unknowns) @ self.basis[..., layers // 2 :: layers]
        return moved.mT.reshape(len(unknowns), -1, 2)

    def furthest_mm(self, changes: Floats) -> Floats:
        """How far each of some changes of the unknowns moves any part of the middle layer."""
        return np.linalg.norm(self.middle(changes), axis=-1).max(axis=-1)

    def add_normal_matrix(self, rows: Images, weight: float, matrix: Images) -> None:
        """Add `weight` times JᵀJ, for a Jacobian stored by cell."""
        _scatter(rows @ rows.mT, self.slots, np.float32(weight), matrix)

    def pull(self, rows: Images, residuals: Images) -> Images:
        """Jᵀr, with any leading axes on both."""
        return self.gathered((rows @ residuals[..., None])[..., 0])

    def gathered(self, local: Images) -> Images:
        """The sum of the cells' shares, from shape (..., cells, 2 * WEIGHTS) to (..., size)."""
        leading = local.shape[:-2]
        by_knot = local.reshape(-1, 2, WEIGHTS).mT.reshape(*leading, -1, 2 * PROFILES)
        return (self._to_knots @ by_knot).reshape(*leading, -1)

    def at_stations(self, values: Floats) -> Floats:
        """Values of equal stretches of the wall, along the last axis, at as many stations as the mesh has."""
        half = np.pi / values.shape[-1]
        along = self.chart.stations(len(self.along)) - half
        return self.chart.interpolate(values, along if self.chart.closed else along * np.pi / (np.pi - half))

    def smoother(self, window_mm: Floats, weights: Images) -> Smoother:
        """Gaussian averaging over the grid, with these standard deviations along and across it."""
        along_mm, across_mm = window_mm
        count, layers = self.points.shape[:2]
        along = averaging(count, along_mm / self.step_mm[0], closed=self.chart.closed)
        return Smoother(along, averaging(layers, across_mm / self.step_mm[1], closed=False), weights)


def averaging(count: int, sigma: float, *, closed: bool) -> Floats:
    """The matrix of a Gaussian filter along a row of values, whose ends may meet."""
    index = np.arange(count)
    spreads = (np.minimum(index, count - index) if closed else index) / sigma
    # Cutting the tails keeps subnormal numbers, which are slow, out of the products.
    matrix = (np.exp(-0.5 * spreads**2) * (spreads < 4))[np.abs(index[:, None] - index)]
    return matrix / matrix.sum(axis=1, keepdims=True)


@kernel
def _scatter(blocks: Images, slots: Indices, weight: np.float32, matrix: Images) -> None:
    for cell in range(len(blocks)):
        for i in range(slots.shape[1]):
            line = np.uintp(slots[cell, i])
            for j in range(slots.shape[1]):
                matrix[line, np.uintp(slots[cell, j])] += weight * blocks[cell, i, j]


@kernel(fastmath=FAST)
def displacement_slopes(gradient: Images, local: Images, slopes: Images) -> None:
    """Set `slopes`, shape (2, 2, points), to d displacement_i / d point_j, from one cell of the others."""
    for i in range(2):
        for j in range(2):
            for point in range(slopes.shape[2]):
                total = np.float32(0)
                for k in range(WEIGHTS):
                    total += local[i, k] * gradient[j, k, point]
                slopes[i, j, point] = total
