"""Maximum flow by Dinic's algorithm, on a graph whose source and sink are implicit."""

import numpy as np
from numpy.typing import NDArray

from myotag._runtime.compiling import kernel
from myotag.core.arrays import Floats, Indices
from myotag.mrf.graph import Graph

UNREACHED = -1


@kernel
def max_flow(graph: Graph, capacity: Floats, excess: Floats, negligible: float) -> NDArray[np.bool_]:
    """Send all the flow that fits, and mark the nodes on the source's side of the smallest minimum cut.

    ``capacity[e, 0]`` is for flow from edge e's lower node to its higher one, and ``capacity[e, 1]`` for the
    way back. A positive `excess` is a node's capacity from the source, and a negative one its capacity to the
    sink. Both arrays are left holding the residual capacities. Source capacity up to `negligible` is ignored.
    """
    work = np.empty((3, len(excess)), np.intp)
    level, nodes, cursor = work[0], work[1], work[2]
    while _find_levels(graph, capacity, excess, negligible, level, nodes):
        for node in range(len(excess)):
            cursor[node] = graph.first[node]
        for node in range(len(excess)):
            if level[node] == 0:
                nodes[0] = node
                _drain(graph, capacity, excess, level, nodes, cursor)
    reached = np.empty(len(excess), np.bool_)
    for node in range(len(excess)):
        reached[node] = level[node] != UNREACHED
    return reached


@kernel
def _find_levels(
    graph: Graph, capacity: Floats, excess: Floats, negligible: float, level: Indices, queue: Indices
) -> bool:
    """Set `level` to each node's distance from the source, and say whether the sink can be reached."""
    first, split, edge_at, neighbour = graph
    head = tail = 0
    for node in range(len(excess)):
        level[node] = UNREACHED
        if excess[node] > negligible:
            level[node], queue[tail] = 0, node
            tail += 1
    reached = False
    while head < tail:
        node = queue[head]
        head += 1
        if excess[node] < 0:
            reached = True
        for slot in range(first[node], first[node + 1]):
            other, way = neighbour[slot], np.intp(slot < split[node])
            if level[other] == UNREACHED and capacity[edge_at[slot], way] > 0:
                level[other], queue[tail] = level[node] + 1, other
                tail += 1
    return reached


@kernel
def _drain(
    graph: Graph, capacity: Floats, excess: Floats, level: Indices, path: Indices, cursor: Indices
) -> None:
    """Send the excess of node ``path[0]`` along paths that climb one level a step, until none is left.

    `cursor` holds the slot by which each node is left. The slots before it are known to be dead ends.
    """
    first, split, edge_at, neighbour = graph
    source, depth = path[0], 0
    while depth >= 0 and excess[source] > 0:
        node = path[depth]
        slot = cursor[node]
        if excess[node] < 0:
            flow = excess[source] if excess[source] < -excess[node] else -excess[node]
            for step in range(depth):
                slot = cursor[path[step]]
                room = capacity[edge_at[slot], np.intp(slot < split[path[step]])]
                flow = room if room < flow else flow
            for step in range(depth):
                slot = cursor[path[step]]
                way = np.intp(slot < split[path[step]])
                capacity[edge_at[slot], way] -= flow
                capacity[edge_at[slot], 1 - way] += flow
            excess[source] -= flow
            excess[node] += flow
            depth = 0
        elif slot == first[node + 1]:
            level[node] = UNREACHED
            depth -= 1
        elif level[neighbour[slot]] == depth + 1 and capacity[edge_at[slot], np.intp(slot < split[node])] > 0:
            depth += 1
            path[depth] = neighbour[slot]
        else:
            cursor[node] += 1
