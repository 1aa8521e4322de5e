"""Whether views agree where they cross.

A ring and a U both see the wall narrow along the line that their planes share. Everywhere else, a model can
bend to a view that shows some other beat, so its residuals would not tell.
"""

from collections.abc import Sequence

import numpy as np

from myotag.core.arrays import Floats
from myotag.heart.basis import Basis
from myotag.heart.inputs import DEPTHS, View
from myotag.heart.observing import Equations

# Tags within about this distance of another plane stand for the crossing, in an adult's mm.
REACH_MM = 5.0
# Two views' disagreement is the difference of their narrowing over its sum plus this length. It is under 0.15
# for good views, and 0.3 when one shows half of the motion.
NOISE_MM = 4.0
# A pair at this disagreement counts as half in agreement.
DISAGREEMENT = 0.19


def agreement(views: Sequence[View], basis: Basis, tags: Equations, reference: int) -> Floats:
    """For each view, from 1 down to 0 as it is at odds with those that it crosses."""
    tracked = np.unique(tags.groups[tags.groups < len(views)])
    planes = [plane for index in tracked if (plane := views[index].plane)]
    normals = np.reshape([basis.axes @ plane.normal for plane in planes], (-1, 3))
    arch = np.array([views[index].is_long_axis for index in tracked], bool)
    shares = np.ones(len(views))
    if arch.all() or not arch.any():
        return shares
    own = [np.flatnonzero(tags.groups == index) for index in tracked]
    centers = np.array([tags.positions[reference, tags.samples[rows]].mean(axis=0) for rows in own])
    narrowing, say = np.zeros((2, len(tracked), len(tracked), len(tags.positions)))
    for one, rows in enumerate(own):
        samples, firsts = np.unique(tags.samples[rows], return_index=True)
        points, others = tags.positions[:, samples], arch != arch[one]
        lines = np.cross(normals[one], normals[others]).T
        gaps = points @ normals[others].T - np.vecdot(centers, normals)[others]
        # A plane that the end of a U has passed cuts the atrium.
        reached = np.clip(np.minimum(gaps.max(axis=1), -gaps.min(axis=1)) / REACH_MM, 0, 1)[:, None]
        near = reached * np.exp(-((gaps / REACH_MM) ** 2) / 2) * tags.weights[:, rows[firsts], None]
        moved, beyond = (points - points[reference]) @ lines, (points - centers[one]) @ lines > 0
        sums = np.array([(near * side).sum(axis=1) for side in (beyond, ~beyond)])
        means = np.array([(near * side * moved).sum(axis=1) for side in (beyond, ~beyond)]) / (sums + 1e-9)
        narrowing[one, others], say[one, others] = (
            (means[1] - means[0]).T,
            np.minimum(sums.min(axis=0) / len(DEPTHS), 1).T,
        )
    both = say * say.swapaxes(0, 1)

    def size(curves: Floats) -> Floats:
        return np.sqrt(np.vecdot(both, curves**2) / (both.sum(axis=2) + 1e-9))

    odds = size(narrowing - narrowing.swapaxes(0, 1)) / (size(narrowing) + size(narrowing).T + NOISE_MM)
    # A view is cleared if half of its partners agree with it, or if it has none.
    evidence = np.minimum(4 * both.mean(axis=2), 1)
    cleared = (np.vecdot(evidence, 1 / (1 + (odds / DISAGREEMENT) ** 4)) + 0.002) / (
        evidence.sum(axis=1) + 0.002
    )
    shares[tracked] = np.minimum(2 * cleared, 1)
    return shares
