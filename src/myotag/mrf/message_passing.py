"""TRW-S: Kolmogorov, "Convergent tree-reweighted message passing for energy minimization", PAMI 2006.

An edge holds one message at a time, which points at whichever of its nodes the sweep will visit next.
"""

import numpy as np
from numpy.typing import NDArray

from myotag._runtime import simd
from myotag._runtime.compiling import kernel
from myotag._runtime.simd import LANES
from myotag.core.arrays import Indices
from myotag.mrf.graph import Graph
from myotag.mrf.model import Costs, PairwiseModel, Solution, total_cost

# Relative differences below these count as none: about two roundings in float32, and far below any use in
# float64.
TOLERANCE = {np.float32: 2e-7, np.float64: 1e-11}
# Iterations without a rise in the bound before giving up. Labels can still improve just after it levels off.
PATIENCE = 5


def trws(model: PairwiseModel, *, iterations: int = 1000) -> Solution:
    """The best labelling met in at most `iterations` pairs of sweeps, starting from label 0 everywhere.

    Stops sooner once the lower bound meets the energy, or stalls. The bound holds up to the rounding of the
    model's precision. Fastest in float32, with a multiple of 8 labels.
    """
    if iterations < 1:
        raise ValueError(f"iterations must be at least 1, not {iterations}")
    unary, tables = model.unary, model.tables
    nodes, count = unary.shape
    if spare := -count % LANES:
        # Copies of the last label change no minimum and lose every tie to it, so none is ever chosen.
        unary = np.pad(unary, [(0, 0), (0, spare)], mode="edge")
        tables = np.pad(tables, [(0, 0), (0, spare), (0, spare)], mode="edge")
    messages = np.zeros(tables.shape[:2], tables.dtype)
    scratch = np.empty((2, count + spare), tables.dtype)
    labels = np.zeros((2, nodes), np.intp)
    tolerance = TOLERANCE[tables.dtype.type]
    energy, bound = _solve(
        unary, model.edges, tables, model.graph, messages, scratch, labels, iterations, tolerance
    )
    return Solution(labels[0], energy, min(bound, energy))


@kernel(nogil=True)
def _solve(
    unary: Costs,
    edges: NDArray[np.int32],
    tables: Costs,
    graph: Graph,
    messages: Costs,
    scratch: Costs,
    labels: Indices,
    iterations: int,
    tolerance: float,
) -> tuple[float, float]:
    """Leave the best labelling in ``labels[0]``, and return its energy and the bound."""
    best, trial = labels[0], labels[1]
    energy = total_cost(unary, edges, tables, best)
    bound = -np.inf
    stalled = 0
    for _ in range(iterations):
        previous = bound
        for backward in range(2):
            bound = _sweep(unary, tables, graph, messages, scratch, backward)
        _decode(unary, tables, graph, messages, scratch[0], trial)
        trial_energy = total_cost(unary, edges, tables, trial)
        if trial_energy < energy:
            energy = trial_energy
            for node in range(len(best)):
                best[node] = trial[node]
        negligible = tolerance * abs(bound)
        stalled = 0 if bound - previous > negligible else stalled + 1
        if energy - bound <= negligible or stalled == PATIENCE:
            break
    return energy, bound


@kernel
def _sweep(
    unary: Costs, tables: Costs, graph: Graph, messages: Costs, scratch: Costs, backward: int
) -> float:
    """Send a message along every edge in one direction, and return the lower bound that they prove.

    Each node keeps the minimum of its belief and shares the rest among the monotonic chains through it. The
    messages then leave every edge with a minimum of zero, so the bound is the sum of what the nodes kept.
    """
    first, split, edge_at, _ = graph
    nodes, width = unary.shape
    belief, outgoing = scratch[0], scratch[1]
    bound = 0.0
    for step in range(nodes):
        node = nodes - 1 - step if backward else step
        start, middle, stop = first[node], split[node], first[node + 1]
        for a in range(0, width, LANES):
            total = simd.load(unary, (node, a))
            for slot in range(start, stop):
                total = total + simd.load(messages, (edge_at[slot], a))
            simd.store(belief, (a,), total)
        lowest = belief[_argmin(belief)]
        bound += lowest
        chains = middle - start if middle - start > stop - middle else stop - middle
        share, kept = simd.splat(belief, 1 / chains), simd.splat(belief, lowest)
        begin, end = (start, middle) if backward else (middle, stop)
        for slot in range(begin, end):
            edge = edge_at[slot]
            for a in range(0, width, LANES):
                offer = share * (simd.load(belief, (a,)) - kept)
                simd.store(outgoing, (a,), offer - simd.load(messages, (edge, a)))
            for b in range(0, width, LANES):
                message = simd.splat(belief, np.inf)
                for a in range(0, width, LANES):
                    costs = simd.load(outgoing, (a,))
                    if backward:
                        tile = simd.min_plus_along_rows(tables, (edge, b, a), costs)
                    else:
                        tile = simd.min_plus_down_columns(tables, (edge, a, b), costs)
                    message = simd.minimum(message, tile)
                simd.store(messages, (edge, b), message)
    return bound


@kernel
def _decode(
    unary: Costs, tables: Costs, graph: Graph, messages: Costs, belief: Costs, labels: Indices
) -> None:
    """Label the nodes in order, each given the labels before it and the messages from the nodes after it."""
    first, split, edge_at, neighbour = graph
    nodes, width = unary.shape
    for node in range(nodes):
        for a in range(0, width, LANES):
            total = simd.load(unary, (node, a))
            for slot in range(first[node], split[node]):
                total = total + simd.load(tables, (edge_at[slot], labels[neighbour[slot]], a))
            for slot in range(split[node], first[node + 1]):
                total = total + simd.load(messages, (edge_at[slot], a))
            simd.store(belief, (a,), total)
        labels[node] = _argmin(belief)


@kernel
def _argmin(values: Costs) -> int:
    best = 0
    for index in range(1, len(values)):
        if values[index] < values[best]:
            best = index
    return best
