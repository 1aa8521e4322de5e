"""Fast-PD: Komodakis, Tziritas and Paragios, "Performance vs computational efficiency for optimizing single
and dynamic MRFs: setting the state of the art with primal-dual strategies", CVIU 2008.

The paper needs a distance with d(a, a) = 0. Any table T gives one, d(a, b) = T(a, b) - T(b, b), once T(b, b)
is moved into the unary cost of the edge's second node. It may be negative, asymmetric and non-metric.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from myotag._runtime.compiling import kernel
from myotag.core.arrays import Floats, Indices
from myotag.mrf.graph import Graph
from myotag.mrf.max_flow import max_flow
from myotag.mrf.model import Costs, PairwiseModel, Solution

# A gain below this fraction of the largest active height is float64 rounding. Taking it could cycle for ever.
TOLERANCE = 1e-12

FLOOR, CEILING = 0, 1


class PrimalDual(NamedTuple):
    """A labelling, and the dual variables that go with it.

    ``balance[a, e]`` is the paper's y_pq(a) for edge e = (p, q), and y_qp(a) is its negative. The load of an
    edge at labels (a, b) is ``balance[a, e] - balance[b, e]``. ``heights[a, p]`` is node p's unary cost of
    label a plus its balance variables. Each edge's load at the active labels always equals its distance, so
    the active heights sum to the energy.
    """

    labels: Indices
    balance: Floats
    heights: Floats


def fastpd(model: PairwiseModel, *, iterations: int = 1000) -> Solution:
    """Improve on label 0 everywhere by at most `iterations` passes over the labels. Gives no lower bound.

    Stops sooner after a pass that changes no label. The energy never rises.
    """
    if iterations < 1:
        raise ValueError(f"iterations must be at least 1, not {iterations}")
    state = initial_state(model)
    for _ in range(iterations):
        changes = [raise_label(model, state, label) for label in range(model.unary.shape[1])]
        if not any(changes):
            break
    return Solution(state.labels, model.energy(state.labels), None)


def initial_state(model: PairwiseModel) -> PrimalDual:
    """Label 0 everywhere. Every distance is then zero, as are the loads of zero balance variables."""
    nodes, count = model.unary.shape
    heights = model.unary.astype(np.float64)
    np.add.at(heights, model.edges[:, 1], model.tables.diagonal(axis1=1, axis2=2).astype(np.float64))
    return PrimalDual(np.zeros(nodes, np.intp), np.zeros((count, len(model.edges))), heights.T.copy())


def raise_label(model: PairwiseModel, state: PrimalDual, label: int) -> bool:
    """One inner iteration of the paper, in place. Says whether any node took `label`.

    Flow raises the heights of `label` that lie below a node's active height, at the expense of those above.
    A node whose height cannot be raised that far takes the label.
    """
    return _raise_label(model.edges, model.tables, model.graph, state, label)


@kernel(nogil=True)
def _raise_label(
    edges: NDArray[np.int32], tables: Costs, graph: Graph, state: PrimalDual, label: int
) -> bool:
    labels, balance, heights = state
    limits = _balance_limits(edges, tables, state, label)
    capacity = _pre_edit(edges, state, label, limits)

    excess = np.empty(len(labels))
    largest = 0.0
    for node in range(len(labels)):
        active = heights[labels[node], node]
        excess[node] = active - heights[label, node]
        largest = abs(active) if abs(active) > largest else largest
    before = np.empty(len(edges))
    for edge in range(len(edges)):
        before[edge] = capacity[edge, 0]
    takes_label = max_flow(graph, capacity, excess, TOLERANCE * largest)

    # Add the flow to the balance variables. Post-edit: where one node of an edge takes the label alone,
    # bring the new active load to its distance. The flow has done so already unless the move was overstated.
    for edge in range(len(edges)):
        p, q = edges[edge, 0], edges[edge, 1]
        if takes_label[p] == takes_label[q]:
            value = balance[label, edge] + before[edge] - capacity[edge, 0]
        else:
            value = limits[edge, CEILING if takes_label[p] else FLOOR]
        _set_balance(balance, heights, label, edge, p, q, value)

    changed = False
    for node in range(len(labels)):
        if takes_label[node]:
            labels[node], changed = label, True
    return changed


@kernel
def _balance_limits(edges: NDArray[np.int32], tables: Costs, state: PrimalDual, label: int) -> Floats:
    """The floor and ceiling of each ``balance[label, edge]``, shape (edges, 2).

    With active labels (a, b), load(a, label) meets its distance at the floor, and load(label, b) meets its
    distance at the ceiling.
    """
    labels, balance, _ = state
    limits = np.empty((len(edges), 2))
    for edge in range(len(edges)):
        a, b = labels[edges[edge, 0]], labels[edges[edge, 1]]
        if a == label or b == label:
            limits[edge, FLOOR] = limits[edge, CEILING] = balance[label, edge]
        else:
            limits[edge, FLOOR] = balance[a, edge] - tables[edge, a, label] + tables[edge, label, label]
            limits[edge, CEILING] = balance[b, edge] + tables[edge, label, b] - tables[edge, b, b]
    return limits


@kernel
def _pre_edit(edges: NDArray[np.int32], state: PrimalDual, label: int, limits: Floats) -> Floats:
    """Bring the balance variables of `label` within their limits, and return the capacities that are left.

    Where the triangle inequality fails, the floor is above the ceiling and one load must exceed its distance.
    That overstates the cost of one node's move, so any gain that the flow finds is still real. The paper
    always burdens the same end of an edge. Here it is the node with less to gain by moving alone, so that the
    best single move is never hidden.
    """
    labels, balance, heights = state
    gain = np.empty(len(labels))
    for node in range(len(labels)):
        gain[node] = heights[labels[node], node] - heights[label, node]
    for edge in range(len(edges)):
        gain[edges[edge, 0]] -= limits[edge, CEILING] - balance[label, edge]
        gain[edges[edge, 1]] -= balance[label, edge] - limits[edge, FLOOR]

    capacity = np.empty((len(edges), 2))
    for edge in range(len(edges)):
        p, q = edges[edge, 0], edges[edge, 1]
        floor, ceiling, value = limits[edge, FLOOR], limits[edge, CEILING], balance[label, edge]
        if floor > ceiling:
            floor = ceiling = ceiling if gain[p] >= gain[q] else floor
        value = floor if value < floor else ceiling if value > ceiling else value
        _set_balance(balance, heights, label, edge, p, q, value)
        capacity[edge, 0], capacity[edge, 1] = ceiling - value, value - floor
    return capacity


@kernel
def _set_balance(
    balance: Floats, heights: Floats, label: int, edge: int, p: int, q: int, value: float
) -> None:
    heights[label, p] += value - balance[label, edge]
    heights[label, q] -= value - balance[label, edge]
    balance[label, edge] = value
