"""Exact integrals along polygon edges (Xiang et al., Eq. 14-20).

Positions are in pixels of the maps, with integers at pixel centres.
"""

import numpy as np

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Images

# This many edges are walked in step, which lets the compiler use vector instructions.
BATCH = 64
# So do rows at fixed places in one flat array. Each edge has a start and an extent. In shares of it, there is
# the way to the next grid line, from one line to the next, and behind. Its latest fragment has a rise within
# the maps, a middle that lies some way across a pixel, and a share of the edge.
X, Y, RUN, RISE, NEXT_X, NEXT_Y, STRIDE_X, STRIDE_Y, DONE, CLIMB, PLACE, SHARE, SIZE = range(
    0, 13 * BATCH, BATCH
)
# Plain literals would turn single precision into double.
ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)


@kernel
def row_sums(values: Images) -> Floats:
    """G of Eq. 14 at each pixel's left edge and after the last, shape (maps, rows, columns + 1)."""
    maps, rows, columns = values.shape
    sums = np.zeros((maps, rows, columns + 1), values.dtype)
    for index in range(maps):
        for row in range(rows):
            total = 0.0
            for column in range(columns):
                total += values[index, row, column]
                sums[index, row, column + 1] = total
    return sums


@kernel(fastmath=FAST)
def edge_integrals(sums: Floats, costs: Images, edges: Floats, totals: Floats) -> None:
    """Set `totals` to the integral of G dy plus that of `costs` ds, along each directed edge.

    The rows of `edges` are the starts' x and y, then the ends'. `costs` may be empty.
    The precision is that of `edges`.

    Summed round a polygon of positive area, the first integral is that of the values over its inside
    (Eq. 15), with values of zero outside the maps. An edge is cut where it crosses the pixel grid (Eq. 18);
    G is linear on each fragment (Eq. 19), so its middle gives the exact integral (Eq. 20).
    """
    flat_sums, flat_costs = sums.ravel(), costs.ravel()
    walks, lengths = np.empty(SIZE, edges.dtype), np.empty(BATCH, edges.dtype)
    pixels = np.empty(2 * BATCH, np.uint32)
    for first in range(0, len(totals), BATCH):
        total = totals[first : first + BATCH]
        _set_out(edges, first, len(total), walks)
        for edge in range(len(total)):
            total[edge], lengths[edge] = 0, np.sqrt(walks[RUN + edge] ** 2 + walks[RISE + edge] ** 2)
        unfinished = True
        while unfinished:
            unfinished = _advance(walks, len(total), sums.shape[0], sums.shape[1] - 1, pixels)
            for edge in range(len(total)):
                left, right = flat_sums[pixels[edge]], flat_sums[pixels[edge] + np.uint32(1)]
                total[edge] += walks[CLIMB + edge] * (left + walks[PLACE + edge] * (right - left))
            for edge in range(len(total) if len(costs) else 0):
                total[edge] += walks[SHARE + edge] * lengths[edge] * flat_costs[pixels[BATCH + edge]]


@kernel(fastmath=FAST | {"nnan"})
def _set_out(edges: Floats, first: int, count: int, walks: Floats) -> None:
    """Start a walk along each of these edges, with the origin at the maps' corner."""
    for axis in range(2):
        starts, ends = edges[axis, first:], edges[2 + axis, first:]
        for edge in range(count):
            at = axis * BATCH + edge
            start, change = starts[edge] + HALF, ends[edge] - starts[edge]
            stride, past = ONE / max(abs(change), np.float32(1e-30)), start - np.floor(start)
            walks[X + at], walks[RUN + at] = start, change
            walks[NEXT_X + at] = (past if change < 0 else ONE - past) * stride
            walks[STRIDE_X + at], walks[DONE + edge] = stride, 0


@kernel(fastmath=FAST | {"nnan"})
def _advance(walks: Floats, count: int, rows: int, columns: int, pixels: np.ndarray) -> bool:
    """Take each walk over one fragment, which is empty once it has ended. Returns whether any goes on.

    `pixels` gets each fragment's flat index in the sums, and then each one's in the costs.
    """
    last_row, last_column, unfinished = np.float32(rows - 1), np.float32(columns - 1), False
    for edge in range(min(count, BATCH)):
        next_x, next_y, done = walks[NEXT_X + edge], walks[NEXT_Y + edge], walks[DONE + edge]
        until = min(next_x, next_y, ONE)
        share, middle = until - done, (until + done) * HALF
        x, y = (
            walks[X + edge] + walks[RUN + edge] * middle,
            np.floor(walks[Y + edge] + walks[RISE + edge] * middle),
        )
        column, row = min(max(np.floor(x), ZERO), last_column), min(max(y, ZERO), last_row)
        walks[CLIMB + edge] = share * walks[RISE + edge] * (ONE if y == row else ZERO)
        walks[PLACE + edge], walks[SHARE + edge] = min(max(x - column, ZERO), ONE), share
        pixel = row * (last_column + ONE) + column
        pixels[edge], pixels[BATCH + edge] = np.int32(pixel + row), np.int32(pixel)
        sideways = ONE if next_x < next_y else ZERO
        walks[NEXT_X + edge] = next_x + sideways * walks[STRIDE_X + edge]
        walks[NEXT_Y + edge] = next_y + (ONE - sideways) * walks[STRIDE_Y + edge]
        walks[DONE + edge] = until
        unfinished |= bool(until < ONE)
    return unfinished
