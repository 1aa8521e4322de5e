import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from myotag.core.polygons import spokes
from myotag.segmentation.integrals import edge_integrals, row_sums

ROWS, COLUMNS = 14, 17
Y, X = np.indices((ROWS, COLUMNS))
PIXELS = shapely.box(X - 0.5, Y - 0.5, X + 0.5, Y + 0.5)


def around(polygon, values, costs):
    edges = np.c_[polygon, np.roll(polygon, -1, axis=0)].T
    totals = np.empty(edges.shape[1])
    edge_integrals(row_sums(values[None])[0], costs, np.ascontiguousarray(edges), totals)
    return totals.sum()


@given(seed=st.integers(0, 10**6), corners=st.integers(3, 90), on_grid=st.booleans())
def test_the_regional_term_is_the_sum_of_values_times_covered_pixel_area(seed, corners, on_grid):
    rng = np.random.default_rng(seed)
    values = rng.normal(1, 2, (ROWS, COLUMNS))
    # Many of these leave the image; those on the grid have corners and edges on pixel borders.
    polygon = rng.uniform(0, 15, 2) + spokes(corners) * rng.uniform(5, 14, (corners, 1))
    polygon = np.round(2 * polygon) / 2 if on_grid else polygon
    covered = shapely.area(shapely.intersection(PIXELS, shapely.Polygon(polygon)))
    assert around(polygon, values, values[:0]) == pytest.approx((covered * values).sum(), rel=1e-9, abs=1e-9)


@given(seed=st.integers(0, 10**6))
def test_the_boundary_term_is_the_sum_of_costs_times_length_in_each_pixel(seed):
    rng = np.random.default_rng(seed)
    costs, polygon = rng.uniform(0, 4, (ROWS, COLUMNS)), [8, 6.5] + spokes(9) * rng.uniform(2, 6, (9, 1))
    lengths = shapely.length(shapely.intersection(PIXELS, shapely.LinearRing(polygon)))
    assert around(polygon, 0 * costs, costs) == pytest.approx((lengths * costs).sum(), rel=1e-9)
