"""How unlikely a deformation of a wall is.

Shortening, thickening and rigid motion are nearly free. What costs is unevenness: above all of the change
in area across a ring, because muscle keeps its volume and its layers shorten alike along the long axis.
In an arch that direction lies in the plane, so it is the length that changes alike in all layers.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import linalg

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Images
from myotag.motion.field import WEIGHTS
from myotag.motion.mesh import LEAST_RATIO, Mesh, displacement_slopes

# Nodes across the wall, from -1 to 1. The first keeps clear of the cavity, which may close.
DEPTHS = np.array([-0.75, -0.3, 0.3, 1.0])
LAYERS = len(DEPTHS)
# Typical size at end-systole of: the value, its change across the wall, and its first and second
# derivatives along the wall, per radian. Chosen on tuning phantoms; halving or doubling one changes little.
RING_SPREADS = {
    "area": [0.25, 0.08, 0.08, 0.3],
    "length": [1.0, 2.0, 0.12, 0.5],
    "shear": [0.3, 0.3, 0.3, 1.0],
}
ARCH_SPREADS = RING_SPREADS | {"area": [0.3, 0.15, 0.2, 0.6], "length": [1.0, 0.3, 0.12, 0.5]}
# Changes of area, length and shear that each amount to a healthy systole.
HEALTHY = np.array([0.8, 0.21, 0.8])
# Plausibility is 1 between the middle two of these area ratios, and 0 beyond the outer two.
AREA_RATIOS = (0.35, 0.6, 1.7, 2.2)
# It falls to 0 as the wall lengthens this much: a scar bulges less, and a slip by one tag stretches more.
LENGTH_RATIOS = (1.15, 1.3)


class CoupledPrior(NamedTuple):
    """Its gradient, shape (frames, size), the product of its matrix with a step, and its mean Jacobian."""

    gradient: Images
    product: Callable[[Floats], Images]
    usual_rows: Images


class Elasticity:
    """Residuals whose squares sum to twice the negative log prior of an end-systolic deformation."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh = mesh
        step = np.pi / mesh.cells
        # Each cell has nodes at both ends and in the middle, so every difference stays within a cell.
        along = step * (2 * np.arange(mesh.cells)[:, None] + np.arange(3)).ravel()
        by_x, by_y = mesh.weights_at(mesh.chart.points(along, DEPTHS))[1].swapaxes(0, 1)
        tangents = mesh.chart.tangents(along).repeat(LAYERS, axis=0).reshape(mesh.cells, 1, -1, 2)
        x, y = np.moveaxis(tangents, -1, 0).astype(np.float32)
        # With derivatives taken along and across the wall, the identity turns into the wall's axes.
        self._gradient = np.stack([x * by_x + y * by_y, x * by_y - y * by_x], axis=1)
        self._gradient_by_value = np.tile(self._gradient, 3)
        self._axes = np.concatenate([x, y, -y, x], axis=1)
        self._root = _precision_root(step, mesh.chart.closed)

    def linearise(self, local: Images) -> tuple[Images, Images]:
        """One frame's Jacobian, shape (cells, 2 * WEIGHTS, rows), and residuals, shape (cells, rows)."""
        values, slopes = shape_changes(self._gradient, self._axes, local[None])
        return self._rows(slopes[0]), values.reshape(len(local), -1) @ self._root

    def over_time(self, local: Images, coupling: Floats) -> CoupledPrior:
        """The prior of many frames, whose residuals have this precision from frame to frame."""
        values, slopes = shape_changes(self._gradient, self._axes, local)
        # With cells, frames and nodes as the last axes, each sum runs along one long row in memory.
        by_part = np.ascontiguousarray(slopes.transpose(2, 3, 1, 0, 4))
        to_nodes = np.ascontiguousarray(self._gradient.swapaxes(0, 1)[:, None])
        from_nodes, nodes = np.ascontiguousarray(to_nodes.mT), values.shape[-1]
        precisions = np.einsum("kikj->kij", (self._root @ self._root.T).reshape(3, nodes, 3, nodes)).copy()
        in_time = coupling.astype(np.float32)

        def pull(changes: Images) -> Images:
            weighted = ((in_time @ changes).reshape(3, -1, nodes) @ precisions).reshape(changes.shape)
            at_nodes = np.einsum("pk...,k...->p...", by_part, weighted).reshape(2, 2, *changes.shape[1:])
            shares = np.add(*(at_nodes @ from_nodes)).transpose(2, 1, 0, 3)
            return self.mesh.gathered(shares.reshape(*shares.shape[:2], -1))

        def product(step: Floats) -> Images:
            moved = self.mesh.local(step).transpose(2, 1, 0, 3) @ to_nodes
            return pull(np.einsum("pk...,p...->k...", by_part, moved.reshape(4, *moved.shape[2:])))

        return CoupledPrior(pull(values.transpose(2, 1, 0, 3)), product, self._rows(slopes.mean(axis=0)))

    def _rows(self, slopes: Images) -> Images:
        rows = np.empty((len(slopes), 2, WEIGHTS, len(self._root)), np.float32)
        jacobians(self._gradient_by_value, slopes.reshape(len(slopes), 4, -1), rows)
        return (rows.reshape(-1, len(self._root)) @ self._root).reshape(len(slopes), 2 * WEIGHTS, -1)

    def residuals(self, local: Images) -> Images:
        """Shape (frames, cells, rows)."""
        values = shape_changes(self._gradient, self._axes, local)[0]
        return values.reshape(len(local), self.mesh.cells, -1) @ self._root

    def deformations(self, local: Images) -> Floats:
        """For each frame, a vector that describes its deformation, of length near 1 in a healthy systole."""
        changes = shape_changes(self._gradient, self._axes, local)[0]
        scaled = (changes / HEALTHY[:, None]).reshape(len(local), -1)
        return scaled / np.sqrt(scaled.shape[1] / len(HEALTHY))

    def plausibility(self, local: Images) -> Floats:
        """1 where a wall could deform so, falling to 0 where none could, shape (frames, cells)."""
        changes = shape_changes(self._gradient, self._axes, local)[0][:, :, :2]
        area, length = np.exp(np.moveaxis(changes.reshape(*changes.shape[:3], 3, LAYERS)[..., 1:-1], 2, 0))
        shares = np.interp(area, AREA_RATIOS, (0, 1, 1, 0)) * np.interp(length, LENGTH_RATIOS, (1, 0))
        return shares.min(axis=(2, 3))


@cache
def _precision_root(step: float, closed: bool) -> Images:
    """What turns a cell's `shape_changes`, at nodes `step` radians apart, into residuals, from the right."""
    around, across = np.eye(3), np.eye(LAYERS)
    operators = [
        np.kron(around, across),
        np.kron(around, np.diff(across, axis=0) * (LAYERS - 1)),
        np.kron(np.diff(around, axis=0) / step, across),
        np.kron(np.diff(around, 2, axis=0) / step**2, across),
    ]
    squares = np.array([operator.T @ operator / len(operator) for operator in operators])
    # Each radian of wall counts as one observation.
    spreads = np.array([*(RING_SPREADS if closed else ARCH_SPREADS).values()])
    precisions = 2 * step * np.tensordot(spreads**-2.0, squares, 1)
    return linalg.block_diag(*np.linalg.cholesky(precisions)).astype(np.float32)


@kernel(fastmath=FAST)
def shape_changes(gradient: Images, axes: Images, local: Images) -> tuple[Images, Images]:
    """At each node: log change of area, log change of length along the wall, and the sine of the shear.

    None of the three changes under rigid motion. They are functions of where a unit step along the wall (a)
    and one across it (b) have gone; `axes`, shape (cells, 4, nodes), holds those at rest as ax, ay, bx, by.
    Returns the values, shape (frames, cells, 3, nodes), and their derivatives by those four, shape
    (frames, cells, 4, 3, nodes).
    """
    cells, nodes = len(axes), axes.shape[2]
    values = np.empty((len(local), cells, 3, nodes), np.float32)
    slopes = np.empty((len(local), cells, 4, 3, nodes), np.float32)
    moved = np.empty((2, 2, nodes), np.float32)
    zero, least = np.float32(0), LEAST_RATIO * LEAST_RATIO
    for frame in range(len(local)):
        for cell in range(cells):
            displacement_slopes(gradient[cell], local[frame, cell], moved)
            for node in range(nodes):
                ax, ay = axes[cell, 0, node] + moved[0, 0, node], axes[cell, 1, node] + moved[1, 0, node]
                bx, by = axes[cell, 2, node] + moved[0, 1, node], axes[cell, 3, node] + moved[1, 1, node]
                aa, bb = max(ax * ax + ay * ay, least), max(bx * bx + by * by, least)
                area, both = ax * by - ay * bx, np.sqrt(aa * bb)
                held, cosine = max(area, LEAST_RATIO), (ax * bx + ay * by) / both
                values[frame, cell, 0, node] = np.log(held) + area / held - 1
                values[frame, cell, 1, node] = np.log(aa) / 2
                values[frame, cell, 2, node] = cosine
                changes = (
                    (by / held, ax / aa, bx / both - cosine * ax / aa),
                    (-bx / held, ay / aa, by / both - cosine * ay / aa),
                    (-ay / held, zero, ax / both - cosine * bx / bb),
                    (ax / held, zero, ay / both - cosine * by / bb),
                )
                for part in range(4):
                    for kind in range(3):
                        slopes[frame, cell, part, kind, node] = changes[part][kind]
    return values, slopes


@kernel(fastmath=FAST)
def jacobians(gradient: Images, slopes: Images, rows: Images) -> None:
    """Set `rows`, shape (cells, 2, WEIGHTS, values), to one frame's derivatives of `shape_changes`.

    All arguments end in one axis over all of a cell's values.
    """
    for cell in range(len(rows)):
        for axis in range(2):
            for k in range(rows.shape[2]):
                for value in range(rows.shape[3]):
                    rows[cell, axis, k, value] = (
                        slopes[cell, axis, value] * gradient[cell, 0, k, value]
                        + slopes[cell, 2 + axis, value] * gradient[cell, 1, k, value]
                    )
