import numpy as np
import pytest
from scipy.stats import multivariate_normal

from myotag.segmentation.mixture import Mixture, fit_mixture


def test_density_is_the_weighted_sum_of_gaussians():
    rng = np.random.default_rng(0)
    roots = rng.normal(size=(2, 3, 3))
    mixture = Mixture(np.array([0.3, 0.7]), rng.normal(size=(2, 3)), roots @ roots.mT + np.eye(3))
    samples = rng.normal(size=(20, 3))
    parts = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
    expected = sum(weight * multivariate_normal(mean, spread).pdf(samples) for weight, mean, spread in parts)
    assert np.exp(mixture.log_density(samples)) == pytest.approx(expected)


def test_bic_finds_the_number_of_clusters():
    rng = np.random.default_rng(0)
    samples = np.concatenate([rng.normal(middle, 1, (300, 2)) for middle in (-8, 0, 8)])
    mixture = fit_mixture(samples, components=(1, 2, 3, 4, 6), min_variance=1e-3)
    assert np.sort(mixture.means[:, 0]) == pytest.approx([-8, 0, 8], abs=0.3)
