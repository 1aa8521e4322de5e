"""The points of a ring at which images are read, grouped by the cell of the spline that moves them."""

from typing import NamedTuple

import numpy as np

from myotag._runtime import simd
from myotag._runtime.compiling import kernel
from myotag.core.arrays import Floats, Images
from myotag.core.ring import Ring
from myotag.motion.equations import add_equations
from myotag.motion.field import PROFILES, WEIGHTS, Profiles, basis, cell_knots

# Twenty knots were no more accurate than 16 on the tuning phantoms, and 12 were 5% worse.
KNOT_SPACING_MM = 10.0
KNOT_RANGE = (8, 16)
# Images are read this far beyond the contours, which may be drawn too tight.
SAMPLE_MARGIN_MM = 1.0
# Samples for each tag, around and across the wall. Thickening pulls them apart across it.
SAMPLES_PER_TAG = (5.0, 6.5)
MAX_LAYERS = 20
# A step is expected to move the wall by about this, which holds it still where there are no tags.
STEP_MM = 2.0
# A pull on every coefficient, per mm², that outweighs the rounding of single-precision sums.
RIDGE = 3e-4
# Ratios of length and area are held above this, so that a fold is undone rather than divided by.
LEAST_RATIO = np.float32(0.3)


class Smoother(NamedTuple):
    """Matrices that average over a mesh's angles, from the left, and over its layers, from the right."""

    along: Images
    across: Images


class Mesh:
    """A grid of angles by layers. The unknowns of one frame are its coefficients, flattened."""

    def __init__(self, ring: Ring, tag_spacing_mm: float) -> None:
        self.ring, self.profiles = ring, Profiles()
        length_mm = 2 * np.pi * ring.middle_mm.mean()
        self.knots = int(np.clip(round(length_mm / KNOT_SPACING_MM), *KNOT_RANGE))
        self.size = self.knots * PROFILES * 2
        unknowns = np.arange(self.size).reshape(self.knots, PROFILES, 2)
        members = unknowns[cell_knots(np.arange(self.knots), self.knots)]
        self.slots = np.moveaxis(members, -1, 1).reshape(self.knots, -1)
        self._scatter = np.eye(self.size, dtype=np.float32)[self.slots.ravel()]

        width_mm = 2 * (ring.half_mm.mean() + SAMPLE_MARGIN_MM)
        around, across = np.array(SAMPLES_PER_TAG) / np.clip(tag_spacing_mm, 5, 8)
        count = self.knots * max(round(length_mm * around / self.knots), 3)
        layers = min(round(width_mm * across), MAX_LAYERS)
        self.step_mm = (length_mm / count, width_mm / layers)
        self.angles = (np.arange(count) + 0.5) * (2 * np.pi / count)
        self.points = ring.points(self.angles, (np.arange(layers) + 0.5) * 2 / layers - 1, SAMPLE_MARGIN_MM)
        self.basis, self.gradient = self.weights_at(self.points)
        along, outwards = np.roll(self.points, 1, axis=0) - self.points, np.gradient(self.points, axis=1)
        self.areas_mm2 = np.abs(along[..., 0] * outwards[..., 1] - along[..., 1] * outwards[..., 0])
        self.knot_angles = (np.arange(self.knots) - 1) * (2 * np.pi / self.knots)
        # Mean squared displacement as a quadratic form.
        rows = np.zeros((self.knots, 2, self.basis.shape[1], 2, WEIGHTS), np.float32)
        rows[:, 0, :, 0] = rows[:, 1, :, 1] = self.basis
        self.inertia = self.normal_matrix(rows.reshape(self.knots, -1, 2 * WEIGHTS))
        self.inertia /= count * layers * STEP_MM**2
        self.inertia += RIDGE * np.eye(self.size)

    def weights_at(self, points: Floats) -> tuple[Images, Images]:
        """The basis and its gradient at points that are listed cell by cell, with cells as the first axis."""
        flat = points.reshape(-1, 2)
        cells = np.arange(self.knots).repeat(len(flat) // self.knots)
        weights = basis(self.ring, self.profiles, flat, self.knots, cells).reshape(self.knots, -1, 3, WEIGHTS)
        return weights[:, :, 0].astype(np.float32), weights[:, :, 1:].astype(np.float32)

    def local(self, unknowns: np.ndarray) -> Images:
        """Shape (frames, size) to each cell's share, (frames, cells, 2, WEIGHTS)."""
        return unknowns.astype(np.float32).take(self.slots, axis=1).reshape(len(unknowns), self.knots, 2, -1)

    def displacement(self, unknowns: Floats) -> Floats:
        """One frame's displacement of the samples, shape (angles, layers, 2)."""
        return (self.basis @ self.local(unknowns[None])[0].mT).reshape(self.points.shape).astype(np.float64)

    def normal_matrix(self, rows: Images) -> Floats:
        """JᵀJ, for a Jacobian stored by cell."""
        matrix = np.zeros((self.size, self.size))
        add_equations(
            rows, np.zeros(rows.shape[:2], np.float32), self.slots, 1.0, matrix, np.zeros(self.size)
        )
        return matrix

    def pull(self, rows: Images, residuals: Images) -> Images:
        """Jᵀr, with any leading axes on both."""
        local = residuals[..., None, :] @ rows
        return local.reshape(*local.shape[:-3], -1) @ self._scatter

    def smoother(self, along_mm: float, across_mm: float) -> Smoother:
        """Gaussian averaging over the grid."""
        count, layers = self.points.shape[:2]
        turn = np.minimum(np.arange(count), count - np.arange(count))
        matrices = []
        for steps, scale in (
            (turn, self.step_mm[0] / along_mm),
            (np.arange(layers), self.step_mm[1] / across_mm),
        ):
            # Cutting the tails keeps subnormal numbers, which are slow, out of the products.
            bell = np.exp(-0.5 * (steps * scale) ** 2) * (steps * scale < 4)
            matrix = bell[np.abs(np.arange(len(bell))[:, None] - np.arange(len(bell)))]
            matrices.append((matrix / matrix.sum(axis=1, keepdims=True)).astype(np.float32))
        return Smoother(matrices[0], matrices[1].T.copy())


@kernel
def smooth(smoother: Smoother, values: Images) -> Images:
    """Average an array of shape (angles, layers)."""
    return np.dot(smoother.along, np.dot(values, smoother.across))


@kernel(inline="always")
def deformation(gradient: Images, local: Images, cell: int, sample: int) -> tuple:
    """The deformation gradient at one point, row by row, from one frame of `Mesh.local`."""
    xx = xy = yx = yy = simd.splat(local, 0.0)
    for k in range(0, WEIGHTS, simd.LANES):
        along_x, along_y = (
            simd.load(gradient, (cell, sample, 0, k)),
            simd.load(gradient, (cell, sample, 1, k)),
        )
        x, y = simd.load(local, (cell, 0, k)), simd.load(local, (cell, 1, k))
        xx, xy, yx, yy = xx + x * along_x, xy + x * along_y, yx + y * along_x, yy + y * along_y
    return simd.total(xx) + np.float32(1), simd.total(xy), simd.total(yx), simd.total(yy) + np.float32(1)
