"""Gaussian mixtures (Xiang et al., Eq. 7), for image features and for distances."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from myotag._runtime.compiling import kernel
from myotag._runtime.threads import in_parallel
from myotag.core.arrays import Floats

# Samples that are evaluated together: few enough to stay in the processor's cache.
BLOCK = 800


@dataclass(frozen=True, eq=False)
class Mixture:
    """Shapes are (components,), (components, dimensions) and (components, dimensions, dimensions)."""

    weights: Floats
    means: Floats
    covariances: Floats

    @cached_property
    def _polynomials(self) -> Floats:
        """Each component's log density, as coefficients of the products in `log_densities`."""
        dimensions = self.means.shape[1]
        inverse = np.linalg.inv(np.linalg.cholesky(self.covariances))
        whitening = np.concatenate([inverse, -inverse @ self.means[..., None]], axis=2)
        form = -(whitening.mT @ whitening) * (1 - np.eye(dimensions + 1) / 2)
        form[:, -1, -1] += np.log(self.weights * np.linalg.det(inverse)) - dimensions / 2 * np.log(2 * np.pi)
        return form[:, *np.triu_indices(dimensions + 1)]

    def log_density(self, samples: np.ndarray) -> np.ndarray:
        """log p of samples of shape (count, dimensions), in their own precision."""
        return log_densities([self], samples)[0]


def log_densities(mixtures: Sequence[Mixture], samples: np.ndarray) -> np.ndarray:
    """`Mixture.log_density` of several at once, shape (mixtures, count).

    Every Gaussian's logarithm is linear in the products of a sample's coordinates, which are formed once.
    """
    polynomials = np.concatenate([mixture._polynomials for mixture in mixtures]).astype(samples.dtype)
    extended = np.ones((samples.shape[1] + 1, len(samples)), samples.dtype)
    extended[:-1] = samples.T
    terms = np.hstack([polynomials @ _products(extended, start) for start in range(0, len(samples), BLOCK)])
    densities = []
    for own in np.split(terms, np.cumsum([len(mixture.weights) for mixture in mixtures[:-1]], dtype=int)):
        largest = own.max(axis=0)
        densities.append(largest + np.log(np.exp(np.maximum(own - largest, -30)).sum(axis=0)))
    return np.array(densities)


@kernel(nogil=True)
def _products(rows: np.ndarray, start: int) -> np.ndarray:
    """Each row times itself and every later one, over a block of columns."""
    count, width = len(rows), min(BLOCK, rows.shape[1] - start)
    products, index = np.empty((count * (count + 1) // 2, width), rows.dtype), 0
    for i in range(count):
        for j in range(i, count):
            first, second, product = rows[i, start:], rows[j, start:], products[index]
            for column in range(width):
                product[column] = first[column] * second[column]
            index += 1
    return products


def fit_mixture(samples: np.ndarray, *, components: Sequence[int], min_variance: float) -> Mixture:
    """Fit by EM with each number of components, and keep the fit with the lowest BIC."""
    from sklearn.mixture import GaussianMixture

    samples = samples.astype(np.float64)
    distinct = len(np.unique(samples[:, 0]))
    counts = [count for count in components if count == components[0] or 10 * count <= distinct]

    def fit(count: int) -> tuple[float, GaussianMixture]:
        fitted = GaussianMixture(count, reg_covar=min_variance, tol=3e-3, max_iter=300, random_state=0).fit(
            samples
        )
        return fitted.bic(samples), fitted

    # The largest fits take longest, so they start first.
    _, best = min(in_parallel(fit, counts[::-1]), key=lambda scored: scored[0])
    return Mixture(best.weights_, best.means_, best.covariances_)
