"""The pairwise tables of Xiang et al., Eq. 17, for candidates of shape (points, labels, 2) in mm."""

from typing import NamedTuple

import numpy as np

from myotag._runtime import simd
from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Images
from myotag.segmentation.evidence.window import STEP_MM
from myotag.segmentation.integrals import edge_integrals
from myotag.segmentation.shape.control_points import ARCH_BORDER, BETWEEN, ENDOCARDIAL_POINTS, layout_of
from myotag.segmentation.shape.prior import REACH
from myotag.segmentation.validity import forbid_tangles


class Terms(NamedTuple):
    """What the tables are filled from.

    Attributes
    ----------
    origin_mm
        Of the window on which the maps lie.
    sums, boundary
        For each contour: `row_sums` of the regional integrand, and the boundary's, which may be empty.
    prior, prior_weights
        `ShapePrior.costs`, and a weight for each kind of pair.
    """

    origin_mm: Floats
    sums: Images
    boundary: Images
    prior: Images
    prior_weights: Images


@kernel(nogil=True)
def fill_tables(terms: Terms, candidates: Floats) -> Images:
    """Shape (pairs, labels, labels). Label 0 sets the scales, and moves that would tangle are forbidden."""
    spread = _spread(candidates, terms.origin_mm)
    tables = _prior_tables(spread, terms.prior, terms.prior_weights)
    labels = candidates.shape[1]
    tables = tables.reshape(len(tables), labels, labels)
    _add_edge_integrals(tables, spread, terms.sums, terms.boundary)
    if labels > 1:
        forbid_tangles(tables, candidates)
    return tables


@kernel(inline="always")
def _spread(candidates: Floats, origin_mm: Floats) -> Images:
    """Each point's x and y along a table's rows, then along its columns, so that one flat loop fills it.

    They are in pixels of the window, shape (points, 4, labels * labels).
    """
    labels = candidates.shape[1]
    spread = np.empty((len(candidates), 4, labels * labels), np.float32)
    for i in range(len(candidates)):
        for axis in range(2):
            for a in range(labels):
                pixel = (candidates[i, a, axis] - origin_mm[axis]) / STEP_MM
                for b in range(labels):
                    spread[i, axis, a * labels + b] = spread[i, 2 + axis, b * labels + a] = pixel
    return spread


@kernel(fastmath=FAST | {"nnan"})
def _prior_tables(spread: Images, costs: Images, weights: Images) -> Images:
    """The third and fourth terms."""
    layout, entries, last_bin = layout_of(spread), spread.shape[2], np.float32(costs.shape[1] - 1)
    pairs, kinds = layout.pairs, layout.kinds
    scales, counts = np.zeros(3), np.zeros(3)
    for pair in range(len(pairs)):
        i, j = pairs[pair, 0], pairs[pair, 1]
        length = np.sqrt((spread[i, 0, 0] - spread[j, 0, 0]) ** 2 + (spread[i, 1, 0] - spread[j, 1, 0]) ** 2)
        scales[kinds[pair]] += length
        counts[kinds[pair]] += 1
    bins_per_px = np.empty(3, np.float32)
    for kind in range(3):
        scale_px = 1 / STEP_MM if kind == BETWEEN else scales[kind] / counts[kind]
        bins_per_px[kind] = costs.shape[1] / (REACH[kind] * scale_px)

    tables = np.empty((len(pairs), entries), np.float32)
    bins = np.empty(entries, np.int32)
    for pair in range(len(pairs)):
        i, j, group = pairs[pair, 0], pairs[pair, 1], layout.groups[pair]
        per_px, weight = bins_per_px[kinds[pair]], weights[kinds[pair]]
        for entry in range(entries):
            x, y = spread[i, 0, entry] - spread[j, 2, entry], spread[i, 1, entry] - spread[j, 3, entry]
            bins[entry] = np.int32(min(np.sqrt(x * x + y * y) * per_px, last_bin))
        for entry in range(entries):
            tables[pair, entry] = weight * costs[group, np.uint32(bins[entry])]
    return tables


@kernel(inline="always")
def _add_edge_integrals(tables: Images, spread: Images, sums: Images, boundary: Images) -> None:
    """The first and second terms."""
    layout, labels, entries = layout_of(spread), tables.shape[1], spread.shape[2]
    split = ENDOCARDIAL_POINTS if layout.closed else ARCH_BORDER
    for region, polygon in enumerate((layout.edges[:split], layout.edges[split:])):
        padded = -(-len(polygon) * entries // simd.LANES) * simd.LANES
        edges, totals = np.empty((4, padded), np.float32), np.empty(padded, np.float32)
        edges[:, len(polygon) * entries :] = 0
        for k in range(len(polygon)):
            for row in range(4):
                point = polygon[k, 1 + row // 2]
                for entry in range(entries):
                    edges[row, k * entries + entry] = spread[point, row, entry]
        edge_integrals(sums[region], boundary[region], edges, totals)
        for k in range(len(polygon)):
            i, j = polygon[k, 1], polygon[k, 2]
            pair = layout.pair_index[i, j]
            for a in range(labels):
                for b in range(labels):
                    total = totals[k * entries + a * labels + b]
                    tables[pair, a if i < j else b, b if i < j else a] += total
