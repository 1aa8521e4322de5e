import numpy as np
import pytest
import shapely

from myotag.core.wall import Wall
from myotag.evaluation.scores import contour_distances, score
from tests.segmentation.scenes import arch

SPACING = (0.5, 0.8)
CENTER = np.array([50.0, 48.0])


def ring(inner_mm, outer_mm, shift_mm=(0, 0)):
    return Wall.from_radii(CENTER + shift_mm, np.full(200, inner_mm), np.full(200, outer_mm))


def drawn(contours):
    return contours.labels((120, 200), SPACING)


def test_concentric_rings_score_their_known_overlap_and_gap_on_oblong_pixels():
    scores = score(drawn(ring(18, 33)), drawn(ring(20, 30)), SPACING)
    assert scores.dice_cavity == pytest.approx(2 * 18**2 / (18**2 + 20**2), abs=0.005)
    assert scores.dice_epicardial == pytest.approx(2 * 30**2 / (33**2 + 30**2), abs=0.005)
    assert scores.dice_myocardium == pytest.approx(2 * 500 / (500 + 33**2 - 18**2), abs=0.005)
    assert (scores.endocardium_mean_mm, scores.epicardium_mean_mm) == pytest.approx((2, 3), abs=0.2)
    assert (scores.endocardium_hd95_mm, scores.epicardium_hd95_mm) == pytest.approx((2, 3), abs=0.3)


def test_distances_of_a_shifted_ring_match_the_polygons():
    first, second = ring(20, 30), ring(20, 30, (4, 3))
    exact = shapely.distance(shapely.points(first.epicardium), shapely.LinearRing(second.epicardium))
    scores = score(drawn(first), drawn(second), SPACING)
    assert scores.epicardium_mean_mm == pytest.approx(exact.mean(), abs=0.2)
    assert scores.epicardium_hd95_mm == pytest.approx(np.percentile(exact, 95), abs=0.2)


def test_hd95_sees_a_stray_island_on_either_side_and_regions_at_the_edge():
    plain = np.zeros((40, 40), bool)
    plain[:10, :10] = True
    stray = plain.copy()
    stray[30:33, :3] = True
    assert contour_distances(plain, plain, (1, 1)) == (0, 0)
    assert contour_distances(plain, stray, (1, 1)) == contour_distances(stray, plain, (1, 1))
    assert contour_distances(plain, stray, (1, 1))[1] > 20


def test_an_empty_result_has_no_overlap_and_no_distance():
    reference = drawn(ring(20, 30))
    scores = score(0 * reference, reference, SPACING)
    assert (scores.dice_cavity, scores.dice_myocardium) == (0, 0)
    assert np.isnan(scores.endocardium_mean_mm)


def test_the_line_across_the_valve_is_no_border_of_a_long_axis_wall():
    reference = arch(angle=0.0).labels((130, 130), (1.0, 1.0))
    into_atrium = reference.copy()
    into_atrium[5:22, 50:90] = 1
    scores = score(into_atrium, reference, (1.0, 1.0))
    assert scores.dice_cavity < 0.95
    assert scores.endocardium_hd95_mm == scores.epicardium_hd95_mm == 0
