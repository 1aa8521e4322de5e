"""Pairwise Markov random fields, and what a solver returns."""

import math
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from myotag._runtime.compiling import kernel
from myotag.core.arrays import Indices
from myotag.mrf.graph import Graph, graph_of

Costs = NDArray[np.floating]

# The cost of a broken hard constraint, and of a label that only pads a node. It outweighs a thousand costs of
# 1e3, yet a float32 sum that holds it still resolves 0.06. Infinity would turn differences of costs into NaN.
FORBIDDEN = 1e6


@dataclass(frozen=True, eq=False)
class PairwiseModel:
    """The energy ``sum_i unary[i, x_i] + sum_e tables[e, x_i, x_j]``, where ``i, j = edges[e]`` and i < j.

    Shapes are (nodes, L), (edges, 2) and (edges, L, L). Costs must be finite: see `FORBIDDEN`. They are
    float32 if `tables` is, and otherwise float64. Contiguous arrays of the right type are not copied.

    >>> model = PairwiseModel([[0, 1], [2, 0]], [[0, 1]], [[[0, 5], [5, 0]]])
    >>> model.energy([0, 1])
    5.0
    """

    unary: Costs
    edges: NDArray[np.int32]
    tables: Costs
    graph: Graph = field(init=False, repr=False)

    def __post_init__(self) -> None:
        precision = np.float32 if np.asarray(self.tables).dtype == np.float32 else np.float64
        unary = np.ascontiguousarray(self.unary, precision)
        edges = np.ascontiguousarray(self.edges, np.int32)
        tables = np.ascontiguousarray(self.tables, precision)
        if unary.ndim != 2 or unary.size == 0:
            raise ValueError(f"unary must have shape (nodes, labels), not {unary.shape}")
        nodes, labels = unary.shape
        if edges.shape != (len(tables), 2) or tables.shape[1:] != (labels, labels):
            raise ValueError(
                f"edges and tables must have shapes (E, 2) and (E, {labels}, {labels}), "
                f"not {edges.shape} and {tables.shape}"
            )
        vars(self).update(unary=unary, edges=edges, tables=tables, graph=graph_of(edges, nodes))

    def energy(self, labels: Indices) -> float:
        """The energy of one label per node, summed in float64."""
        labels = np.asarray(labels).astype(np.intp, casting="same_kind")
        nodes, count = self.unary.shape
        if labels.shape != (nodes,) or labels.min() < 0 or labels.max() >= count:
            raise ValueError(f"labels must be {nodes} integers from 0 to {count - 1}")
        return total_cost(self.unary, self.edges, self.tables, labels)


@dataclass(frozen=True, eq=False)
class Solution:
    """One label per node, their energy, and a value below which no energy lies, if the solver gives one."""

    labels: Indices
    energy: float
    lower_bound: float | None

    def __post_init__(self) -> None:
        if not math.isfinite(self.energy + (self.lower_bound or 0.0)):
            raise ValueError("costs must be finite: use FORBIDDEN for a hard constraint")


class Solver(Protocol):
    """Minimises a model's energy. The result is never worse than label 0 at every node."""

    def __call__(self, model: PairwiseModel, *, iterations: int = ...) -> Solution: ...


@kernel
def total_cost(unary: Costs, edges: NDArray[np.int32], tables: Costs, labels: Indices) -> float:
    """`PairwiseModel.energy` without its checks, for kernels."""
    total = 0.0
    for node in range(len(unary)):
        total += unary[node, labels[node]]
    for edge in range(len(edges)):
        total += tables[edge, labels[edges[edge, 0]], labels[edges[edge, 1]]]
    return total
