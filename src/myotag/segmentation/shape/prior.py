"""The point-distribution model: a Gaussian mixture on the distance between every two control points."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from myotag.core.arrays import Floats, Images
from myotag.core.polygons import spokes
from myotag.core.wall import Wall
from myotag.segmentation.mixture import Mixture, fit_mixture
from myotag.segmentation.shape.control_points import ENDOCARDIAL_POINTS, EPICARDIAL_POINTS, POINTS, resampled

PAIRS = np.stack(np.triu_indices(POINTS, 1), axis=1).astype(np.int32)
# For each of the 780 pairs: 0 within the endocardium, 1 within the epicardium, 2 between the two.
BETWEEN = 2
_CONTOUR = (PAIRS >= ENDOCARDIAL_POINTS).astype(int)
KINDS = np.where(_CONTOUR[:, 0] == _CONTOUR[:, 1], _CONTOUR[:, 0], BETWEEN)

# A heart can lie at any angle in the image, or be mirrored. Training on all such copies would give every
# pair of one kind and one angular separation the same mixture, so they share it.
_SPOKES = np.concatenate([spokes(ENDOCARDIAL_POINTS), spokes(EPICARDIAL_POINTS)])
_COSINES = np.round((_SPOKES[PAIRS[:, 0]] * _SPOKES[PAIRS[:, 1]]).sum(axis=1), 6)
GROUPS = np.unique(10 * KINDS + _COSINES, return_inverse=True)[1]

BINS = 4096
# The look-up tables reach this far: normalised distances, then mm. A bin is about 0.03 mm either way.
REACH = np.array([4.0, 4.0, 140.0])


def distances(points: Floats) -> Floats:
    """Distance in mm for each of the 780 pairs."""
    return np.linalg.norm(points[PAIRS[:, 0]] - points[PAIRS[:, 1]], axis=1)


def scales(points: Floats) -> Floats:
    """What divides each kind of distance: a contour's mean distance (Xiang et al., Eq. 8), or 1."""
    means = np.bincount(KINDS, distances(points)) / np.bincount(KINDS)
    means[BETWEEN] = 1
    return means


@dataclass(frozen=True, eq=False)
class ShapePrior:
    """Xiang et al., Eq. 9. Pair ``PAIRS[k]`` follows ``mixtures[GROUPS[k]]``."""

    mixtures: tuple[Mixture, ...]

    @cached_property
    def costs(self) -> Images:
        """-log p of each group at the middle of each bin, shape (groups, BINS)."""
        kinds = KINDS[np.unique(GROUPS, return_index=True)[1]]
        middles = (np.arange(BINS)[:, None] + 0.5) / BINS
        return np.array(
            [
                -mixture.log_density(middles * REACH[kind])
                for mixture, kind in zip(self.mixtures, kinds, strict=True)
            ],
            np.float32,
        )


def fit_prior(shapes: Sequence[Wall]) -> ShapePrior:
    """Learn the prior from contours of any number of points."""
    points = [resampled(shape).points for shape in shapes]
    measured = np.array([distances(each) / scales(each)[KINDS] for each in points])
    rng = np.random.default_rng(0)
    mixtures = []
    for group in range(GROUPS.max() + 1):
        # No pair is trusted to better than 1% of a contour's size, or 1 mm, however few shapes there are.
        floor = 1.0 if KINDS[np.argmax(group == GROUPS)] == BETWEEN else 0.01
        samples = rng.permutation(measured[:, group == GROUPS].ravel())[:3000, None]
        mixtures.append(fit_mixture(samples, components=(1, 2, 3), min_variance=floor**2))
    return ShapePrior(tuple(mixtures))
