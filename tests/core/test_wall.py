import numpy as np
import pytest
import shapely

from myotag.core.polygons import area, centroid, fill, radii_along, spokes
from myotag.core.wall import Wall
from myotag.segmentation.shape.control_points import circles
from myotag.segmentation.shape.tracing import trace_contours


@pytest.mark.parametrize("seed", range(5))
def test_geometry_agrees_with_shapely(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, 30, 2) + spokes(11) * rng.uniform(4, 16, (11, 1))
    polygon = shapely.Polygon(corners)
    y, x = np.indices((25, 32))
    assert area(corners) == pytest.approx(polygon.area)
    assert centroid(corners) == pytest.approx(polygon.centroid.coords[0])
    assert np.array_equal(fill(corners, 25, 32), shapely.contains_xy(polygon, x, y))


def test_a_spoke_through_a_corner_reaches_it():
    radii = np.linspace(5, 9, 16)
    assert radii_along(radii[:, None] * spokes(16), np.zeros(2), spokes(16)) == pytest.approx(radii)


def test_tracing_labels_recovers_the_contours_on_non_square_pixels():
    center = np.array([41.3, 38.8])
    drawn = Wall.from_radii(center, np.full(200, 17.0), np.full(200, 26.0))
    traced = trace_contours(drawn.labels((50, 64), (1.4, 1.8)), (1.4, 1.8))
    misses = np.linalg.norm(traced.points - center, axis=1) - np.repeat([17, 26], [16, 24])
    assert abs(misses.mean()) < 0.1
    assert np.abs(misses).max() < 1.0  # About half of a pixel's longer side.


def test_an_open_ring_has_no_contours():
    labels = circles(np.array([30.0, 30.0]), 12, 20).labels((60, 60), (1, 1))
    labels[:20] = 0
    assert trace_contours(labels, (1, 1)) is None
