"""The point-distribution model: a Gaussian mixture on the distance between every two control points."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from myotag.core.arrays import Floats, Images
from myotag.core.wall import Wall
from myotag.segmentation.mixture import Mixture, fit_mixture
from myotag.segmentation.shape.control_points import BETWEEN, RING, Layout, layout_of, resampled

# The look-up tables reach this far: normalised distances, then mm.
REACH = np.array([4.0, 4.0, 140.0])
# A ring's bin is about 0.03 mm either way. An arch has ten times as many tables, so its bins are wider.
RING_BINS, ARCH_BINS = 4096, 1024


def distances(points: Floats) -> Floats:
    """Distance in mm for each pair."""
    pairs = layout_of(points).pairs
    return np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)


def scales(points: Floats) -> Floats:
    """What divides each kind of distance: a contour's mean distance (Xiang et al., Eq. 8), or 1."""
    kinds = layout_of(points).kinds
    means = np.bincount(kinds, distances(points)) / np.bincount(kinds)
    means[BETWEEN] = 1
    return means


@dataclass(frozen=True, eq=False)
class ShapePrior:
    """Xiang et al., Eq. 9. Pair ``layout.pairs[k]`` follows ``mixtures[layout.groups[k]]``."""

    mixtures: tuple[Mixture, ...]
    layout: Layout = RING

    @cached_property
    def costs(self) -> Images:
        """-log p of each group at the middle of each bin, shape (groups, bins)."""
        kinds = self.layout.kinds[np.unique(self.layout.groups, return_index=True)[1]]
        bins = RING_BINS if self.layout.closed else ARCH_BINS
        middles = (np.arange(bins)[:, None] + 0.5) / bins
        return np.array(
            [
                -mixture.log_density(middles * REACH[kind])
                for mixture, kind in zip(self.mixtures, kinds, strict=True)
            ],
            np.float32,
        )


def fit_prior(shapes: Sequence[Wall]) -> ShapePrior:
    """Learn the prior from walls of any number of points, all closed or all open."""
    points = [resampled(shape).points for shape in shapes]
    layout = layout_of(points[0])
    measured = np.array([distances(each) / scales(each)[layout.kinds] for each in points])
    rng = np.random.default_rng(0)
    mixtures = []
    for group in range(layout.groups.max() + 1):
        members = group == layout.groups
        # No pair is trusted to better than 1% of a contour's size, or 1 mm, however few shapes there are.
        floor = 1.0 if layout.kinds[np.argmax(members)] == BETWEEN else 0.01
        samples = rng.permutation(measured[:, members].ravel())[:3000, None]
        mixtures.append(fit_mixture(samples, components=(1, 2, 3), min_variance=floor**2))
    return ShapePrior(tuple(mixtures), layout)
