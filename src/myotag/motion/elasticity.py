"""How unlikely a deformation of a wall is.

Shortening, thickening and rigid motion are nearly free. What costs is unevenness: above all of the change
in area across the wall, because muscle keeps its volume and its layers shorten alike along the long axis.
"""

import numpy as np

from myotag._runtime import simd
from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Images
from myotag.motion.field import WEIGHTS
from myotag.motion.mesh import LEAST_RATIO, Mesh, deformation

# Nodes across the wall, from -1 to 1. The first keeps clear of the cavity, which may close.
DEPTHS = np.array([-0.75, -0.3, 0.3, 1.0])
LAYERS = len(DEPTHS)
# Typical size at end-systole of: the value, its change across the wall, and its first and second
# derivatives around the wall, per radian. Chosen on tuning phantoms; halving or doubling one changes little.
SPREADS = {
    "area": [0.25, 0.08, 0.08, 0.3],
    "length": [1.0, 2.0, 0.12, 0.5],
    "shear": [0.3, 0.3, 0.3, 1.0],
}
# Changes of area, length and shear that each amount to a healthy systole.
HEALTHY = np.array([0.8, 0.21, 0.8])
# Plausibility is 1 between the middle two of these area ratios, and 0 beyond the outer two.
AREA_RATIOS = (0.35, 0.6, 1.7, 2.2)
# It falls to 0 as the wall lengthens this much: a scar bulges less, and a slip by one tag stretches more.
LENGTH_RATIOS = (1.15, 1.3)


class Elasticity:
    """Residuals whose squares sum to twice the negative log prior of an end-systolic deformation."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh = mesh
        step = np.pi / mesh.knots
        # Each cell has nodes at both ends and in the middle, so every difference stays within a cell.
        angles = step * (2 * np.arange(mesh.knots)[:, None] + np.arange(3)).ravel()
        nodes = mesh.ring.points(angles, DEPTHS)
        self._gradient = mesh.weights_at(nodes)[1]
        tangents = mesh.ring.tangents(angles).repeat(LAYERS, axis=0)
        self._tangents = tangents.reshape(mesh.knots, -1, 2).astype(np.float32)
        around, across = np.eye(3), np.eye(LAYERS)
        operators = [
            np.kron(around, across),
            np.kron(around, np.diff(across, axis=0) * (LAYERS - 1)),
            np.kron(np.diff(around, axis=0) / step, across),
            np.kron(np.diff(around, 2, axis=0) / step**2, across),
        ]
        squares = np.array([operator.T @ operator / len(operator) for operator in operators])
        # Each radian of wall counts as one observation.
        precisions = 2 * step * np.tensordot(np.array(list(SPREADS.values())) ** -2.0, squares, 1)
        self._roots = np.linalg.cholesky(precisions).mT.astype(np.float32, order="C")

    def linearise(self, local: Images) -> tuple[Images, Images]:
        """Jacobians, shape (frames, cells, rows, 2 * WEIGHTS), and residuals, shape (frames, cells, rows)."""
        rows, values = shape_changes(self._gradient, self._tangents, local)
        _whiten(self._roots, rows, values)
        return rows.reshape(*local.shape[:2], -1, 2 * WEIGHTS), values.reshape(*local.shape[:2], -1)

    def deformations(self, local: Images) -> Floats:
        """For each frame, a vector that describes its deformation, of length near 1 in a healthy systole."""
        changes = shape_changes(self._gradient, self._tangents, local)[1]
        scaled = (changes / HEALTHY[:, None]).reshape(len(local), -1)
        return scaled / np.sqrt(scaled.shape[1] / len(HEALTHY))

    def plausibility(self, local: Images) -> Floats:
        """1 where a wall could deform so, falling to 0 where none could, shape (frames, cells)."""
        changes = shape_changes(self._gradient, self._tangents, local)[1][:, :, :2]
        area, length = np.exp(np.moveaxis(changes.reshape(*changes.shape[:3], 3, LAYERS)[..., 1:-1], 2, 0))
        shares = np.interp(area, AREA_RATIOS, (0, 1, 1, 0)) * np.interp(length, LENGTH_RATIOS, (1, 0))
        return shares.min(axis=(2, 3))


@kernel(fastmath=FAST)
def shape_changes(gradient: Images, tangents: Images, local: Images) -> tuple[Images, Images]:
    """At each node: log change of area, log change of length along the wall, and the sine of the shear.

    Returns their derivatives by the cell's coefficients, then the values, shape (frames, cells, 3, nodes).
    None of the three changes under rigid motion.
    """
    cells, nodes = gradient.shape[:2]
    rows = np.empty((len(local), cells, 3, nodes, 2 * WEIGHTS), np.float32)
    values = np.empty((len(local), cells, 3, nodes), np.float32)
    zero, least = np.float32(0), LEAST_RATIO * LEAST_RATIO
    for frame in range(len(local)):
        coefficients = local[frame]
        for cell in range(cells):
            for node in range(nodes):
                xx, xy, yx, yy = deformation(gradient, coefficients, cell, node)
                tx, ty = tangents[cell, node, 0], tangents[cell, node, 1]
                # Where a unit step along the wall (a) and one across it (b) have gone.
                ax, ay, bx, by = xx * tx + xy * ty, yx * tx + yy * ty, xy * tx - xx * ty, yy * tx - yx * ty
                aa, bb = max(ax * ax + ay * ay, least), max(bx * bx + by * by, least)
                area, both = ax * by - ay * bx, np.sqrt(aa * bb)
                held, cosine = max(area, LEAST_RATIO), (ax * bx + ay * by) / both
                values[frame, cell, 0, node] = np.log(held) + area / held - 1
                values[frame, cell, 1, node] = np.log(aa) / 2
                values[frame, cell, 2, node] = cosine
                # Each value's derivatives by a and b.
                changes = (
                    (by / held, -bx / held, -ay / held, ax / held),
                    (ax / aa, ay / aa, zero, zero),
                    (
                        bx / both - cosine * ax / aa,
                        by / both - cosine * ay / aa,
                        ax / both - cosine * bx / bb,
                        ay / both - cosine * by / bb,
                    ),
                )
                for kind in range(3):
                    by_ax, by_ay, by_bx, by_by = changes[kind]
                    for k in range(0, WEIGHTS, simd.LANES):
                        x, y = (
                            simd.load(gradient, (cell, node, 0, k)),
                            simd.load(gradient, (cell, node, 1, k)),
                        )
                        a, b = tx * x + ty * y, tx * y - ty * x
                        simd.store(rows, (frame, cell, kind, node, k), by_ax * a + by_bx * b)
                        simd.store(rows, (frame, cell, kind, node, WEIGHTS + k), by_ay * a + by_by * b)
    return rows, values


@kernel(fastmath=FAST)
def _whiten(roots: Images, rows: Images, values: Images) -> None:
    """Multiply the output of `shape_changes` by each kind's upper triangular matrix, in place."""
    frames, cells, kinds, nodes = values.shape
    for frame in range(frames):
        for cell in range(cells):
            for kind in range(kinds):
                for i in range(nodes):
                    for k in range(0, 2 * WEIGHTS, simd.LANES):
                        row = simd.splat(rows, 0.0)
                        for j in range(np.uintp(i), np.uintp(nodes)):
                            row = row + roots[kind, i, j] * simd.load(rows, (frame, cell, kind, j, k))
                        simd.store(rows, (frame, cell, kind, i, k), row)
                    value = np.float32(0)
                    for j in range(np.uintp(i), np.uintp(nodes)):
                        value += roots[kind, i, j] * values[frame, cell, kind, j]
                    values[frame, cell, kind, i] = value
