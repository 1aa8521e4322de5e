"""A motion of the whole plane that is continuous and never folds: linear in each triangle of a lattice."""

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.linalg import splu

from myotag.core.arrays import Floats, Indices, Mask

# A triangle counts as folded once its area is under this share of that at rest.
LEAST_AREA = 0.002
# Untangling takes in one more ring of nodes after so many rounds.
PATIENCE = 40
# Where nothing is tracked, tissue is held at rest this weakly, against 1 for the pull of a neighbour.
REST = 1e-6
# A point of another frame is sought among so many triangles, whose middles are nearest.
SOUGHT = 32


class Lattice:
    """Square cells, each cut from its second corner to its third. Values at the nodes come row by row."""

    def __init__(self, low: Floats, high: Floats, step_mm: float) -> None:
        self._start, self.step_mm = np.floor(low / step_mm), step_mm
        columns, rows = (np.ceil(high / step_mm) - self._start).astype(int) + 1
        self._shape = (rows, columns)
        self.nodes = (np.indices(self._shape)[::-1].reshape(2, -1).T + self._start) * step_mm

    def filled(self, moves: Floats, weights: Floats, held: Mask) -> Floats:
        """A membrane through `moves`, shape (frames, nodes, 2), where `held`, and drawn to them elsewhere."""
        rows, columns = (sparse.eye(size - 1, size, 1) - sparse.eye(size - 1, size) for size in self._shape)
        stiffness = sparse.kronsum(columns.T @ columns, rows.T @ rows) + sparse.diags(weights + REST)
        loose = stiffness.tocsr()[~held]
        values = moves.swapaxes(0, 1).reshape(len(held), -1).copy()
        pulls = weights[~held, None] * values[~held] - loose[:, held] @ values[held]
        values[~held] = splu(loose[:, ~held].tocsc(), "MMD_AT_PLUS_A").solve(pulls)
        return values.reshape(len(held), -1, 2).swapaxes(0, 1)

    def untangled(self, moves: Floats) -> Floats:
        """One frame's moves, shape (nodes, 2), evened out around folded triangles until there are none.

        That ends, because the evened region grows, and a move that is the same everywhere folds nothing.
        """
        moved, loose = (moves @ [1, 1j]).reshape(self._shape), np.zeros(self._shape, bool)
        rounds = 0
        while (folded := self._folded(moved)).any():
            rounds += 1
            loose = ndimage.binary_dilation(loose) if rounds % PATIENCE == 0 else loose
            loose |= folded
            moved = np.where(loose, ndimage.uniform_filter(moved, 3, mode="nearest"), moved)
        return np.stack([moved.real.ravel(), moved.imag.ravel()], axis=1)

    def at(self, values: Floats, points: Floats) -> Floats:
        """Values of shape (frames, nodes, ...) at these points, shape (frames, points, ...)."""
        places = points / self.step_mm - self._start
        cells = np.clip(np.floor(places), 0, np.array(self._shape[::-1]) - 2)
        x, y = (places - cells).T
        over, first = x + y > 1, (cells @ [1, self._shape[1]]).astype(np.intp)
        shares = np.stack([np.abs(1 - x - y), np.where(over, 1 - y, x), np.where(over, 1 - x, y)], axis=1)
        return np.einsum("pc,fpc...->fp...", shares, values[:, self._corners(first, over)])

    def origins(self, moves: Floats, points: Floats) -> Floats:
        """Where the points lay before these moves of the nodes."""
        from scipy.spatial import KDTree

        first = np.arange(len(self.nodes)).reshape(self._shape)[:-1, :-1].ravel()
        triangles = np.concatenate(
            [self._corners(first, np.full(len(first), over)) for over in (False, True)]
        )
        places = (self.nodes + moves)[triangles]
        near = KDTree(places.mean(axis=1)).query(points, SOUGHT)[1]
        spokes = (places[near] - points[:, None, None]) @ [1, 1j]
        shares = (np.roll(spokes, -1, axis=-1).conj() * np.roll(spokes, -2, axis=-1)).imag
        shares /= shares.sum(axis=-1, keepdims=True)
        best = np.arange(len(points)), shares.min(axis=-1).argmax(axis=1)
        return np.einsum("pc,pca->pa", shares[best], self.nodes[triangles[near[best]]])

    def _corners(self, first: Indices, over: Mask) -> Indices:
        columns = self._shape[1]
        return np.stack([first + over * (columns + 1), first + 1, first + columns], axis=1)

    def _folded(self, moved: np.ndarray) -> Mask:
        """The corners of cells with a folded triangle, from moves as complex numbers."""
        right, down = np.diff(moved, axis=1) / self.step_mm + 1, np.diff(moved, axis=0) / self.step_mm + 1j
        areas = np.minimum((right[:-1].conj() * down[:, :-1]).imag, (right[1:].conj() * down[:, 1:]).imag)
        cells = np.pad(areas < LEAST_AREA, 1)
        return cells[1:, 1:] | cells[1:, :-1] | cells[:-1, 1:] | cells[:-1, :-1]
