"""Weights that let a wrong point, or a wrong view, fade out."""

import numpy as np

from myotag.core.arrays import Floats, Indices

# A point keeps a quarter of its weight when it misses by so many of the usual misses.
POINT_LIMIT = 3.0
# A group keeps half when its mean square miss is this many times the usual group's.
GROUP_LIMIT = 5.0
# The usual miss is taken to be no less than this share of the stated errors.
LEAST_MISS = 0.7


def robust_weights(
    misses: Floats, say: Floats, precisions: Floats, groups: Indices, count: int, leniency: float = 1.0
) -> tuple[Floats, Floats]:
    """Precision times say, times a share that falls as a point or its group misses more than others.

    Also returns the root mean square miss of each of the `count` groups.
    """
    squares, shares = misses**2 * precisions, np.bincount(groups, say, count) + 1e-9
    # A geometric mean, which wild points hardly move. It is 1 for normal errors of the stated size.
    spreads = np.exp(np.bincount(groups, say * np.log(squares + 0.05), count) / shares) / 0.45
    usual = max(np.exp(np.average(np.log(spreads), weights=shares)), (leniency * LEAST_MISS) ** 2)
    kept = 1 / (1 + (spreads / (GROUP_LIMIT * usual)) ** 2)
    weights = say * precisions * kept[groups] / (1 + squares / (POINT_LIMIT**2 * usual)) ** 2
    return weights, np.sqrt(np.bincount(groups, say * misses**2, count) / shares)
