import numpy as np
import pytest

from myotag.segmentation.shape.control_points import BETWEEN, RING, circles
from myotag.segmentation.shape.prior import distances, fit_prior, scales


def test_every_pair_of_the_40_points_has_a_mixture():
    assert len(RING.pairs) == len(RING.groups) == 780
    assert np.bincount(RING.kinds).tolist() == [120, 276, 384]


def test_distances_are_normalised_within_a_contour_and_in_mm_between():
    small, large = (circles(np.zeros(2), size, 1.5 * size).points for size in (10, 30))
    ratios = (distances(large) / scales(large)[RING.kinds]) / (distances(small) / scales(small)[RING.kinds])
    assert ratios == pytest.approx(np.where(RING.kinds == BETWEEN, 3, 1))


def test_the_prior_learns_the_walls_thickness():
    rng = np.random.default_rng(0)
    shapes = [circles(np.zeros(2), size, size + rng.normal(9, 0.5)) for size in range(15, 30)]
    facing = fit_prior(shapes).mixtures[RING.groups[np.flatnonzero((RING.pairs == [0, 16]).all(axis=1))[0]]]
    assert facing.weights @ facing.means[:, 0] == pytest.approx(9, abs=0.5)
