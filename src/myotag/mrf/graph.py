"""Adjacency lists in the flat form that the kernels walk."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from myotag.core.arrays import Indices


class Graph(NamedTuple):
    """Each edge has a slot at both of its nodes.

    Node n owns slots ``first[n]`` to ``first[n + 1]``. Those before ``split[n]`` lead to lower-numbered
    nodes, and the rest to higher-numbered ones. `edge` and `neighbour` are indexed by slot.
    """

    first: Indices
    split: Indices
    edge: Indices
    neighbour: Indices


def graph_of(edges: NDArray[np.int32], nodes: int) -> Graph:
    """The adjacency of `edges`, shape (E, 2). Recent graphs are remembered: a search reuses one."""
    return _build(edges.tobytes(), nodes)


@lru_cache(maxsize=8)
def _build(edge_bytes: bytes, nodes: int) -> Graph:
    lower, higher = np.frombuffer(edge_bytes, np.int32).reshape(-1, 2).T.astype(np.intp)
    if not np.all((lower >= 0) & (lower < higher) & (higher < nodes)):
        raise ValueError(f"every edge (i, j) must have 0 <= i < j < {nodes}")
    group = np.concatenate([2 * higher, 2 * lower + 1])
    order = np.argsort(group, kind="stable")
    starts = np.searchsorted(group[order], np.arange(2 * nodes + 1))
    return Graph(
        first=starts[::2].copy(),
        split=starts[1::2].copy(),
        edge=np.tile(np.arange(len(lower)), 2)[order],
        neighbour=np.concatenate([lower, higher])[order],
    )
