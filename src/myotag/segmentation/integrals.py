"""Exact integrals along polygon edges (Xiang et al., Eq. 14-20).

Positions are in pixels of the maps, with integers at pixel centres.
"""

from typing import Any

import numpy as np

from myotag._runtime import simd
from myotag._runtime.compiling import kernel
from myotag.core.arrays import Floats, Images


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


@kernel
def edge_integrals(sums: Floats, costs: Images, edges: Floats, totals: Floats) -> None:
    """Set `totals` to the integral of G dy plus that of `costs` ds, along each directed edge.

    The rows of `edges` are the starts' x and y, then the ends'. There must be a multiple of 8 edges, and
    `costs` may be empty. The precision is that of `edges`.

    Summed round a polygon of positive area, the first integral is that of the values over its inside
    (Eq. 15), with values of zero outside the maps. An edge is cut where it crosses the pixel grid (Eq. 18);
    G is linear on each fragment (Eq. 19), so its middle gives the exact integral (Eq. 20).
    """
    rows, columns = sums.shape[0], sums.shape[1] - 1
    for first in range(0, len(totals), simd.LANES):
        x, y = simd.load(edges, (0, first)) + 0.5, simd.load(edges, (1, first)) + 0.5
        run, rise = simd.load(edges, (2, first)) + 0.5 - x, simd.load(edges, (3, first)) + 0.5 - y
        next_x, stride_x = _crossings(x, run)
        next_y, stride_y = _crossings(y, rise)
        # Eight edges advance by one fragment together. One that has ended adds nothing more.
        region = boundary = done = simd.splat(edges, 0.0)
        while simd.total(done) < simd.LANES:
            until = simd.minimum(simd.minimum(next_x, next_y), 1.0)
            share, middle = until - done, (until + done) * 0.5
            at_x, at_row = x + run * middle, simd.floor(y + rise * middle)
            column, row = _clip(simd.floor(at_x), columns - 1), _clip(at_row, rows - 1)
            left = simd.gather(sums, row * (columns + 1) + column)
            right = simd.gather(sums, row * (columns + 1) + column + 1)
            inside = simd.is_less(simd.absolute(at_row - row), 0.5)
            region = region + inside * share * (left + _clip(at_x - column, 1) * (right - left))
            if len(costs):
                boundary = boundary + share * simd.gather(costs, row * columns + column)
            sideways, done = simd.is_less(next_x, next_y), until
            next_x, next_y = next_x + sideways * stride_x, next_y + (1 - sideways) * stride_y
        simd.store(totals, (first,), region * rise + boundary * simd.sqrt(run * run + rise * rise))


@kernel(inline="always")
def _crossings(start: Any, change: Any) -> tuple[Any, Any]:
    """In shares of an edge: how far it is to the first grid line, and from each to the next."""
    stride, past = 1 / simd.maximum(simd.absolute(change), 1e-30), start - simd.floor(start)
    return simd.absolute(1 - simd.is_less(change, 0.0) - past) * stride, stride


@kernel(inline="always")
def _clip(values: Any, highest: int) -> Any:
    return simd.minimum(simd.maximum(values, 0.0), highest)
