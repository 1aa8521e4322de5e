"""How well a network's evidence bears out an open wall."""

import numpy as np

from myotag.core.wall import Label, Wall
from myotag.segmentation.evidence.maps import Evidence
from myotag.segmentation.support import Support

_DEPTHS = np.linspace(0.1, 0.9, 7)[:, None]


def support(evidence: Evidence, contours: Wall) -> Support:
    """`Support.wall` has a value for each pair of facing control points, but for those at the hinges."""
    shares = evidence.shares[Label.MYOCARDIUM]
    inner, outer = contours.endocardium[1:-1, None], contours.epicardium[1:-1, None]
    across = evidence.sample(shares[None], inner + _DEPTHS * (outer - inner))[0]
    in_window = contours.through(evidence.window.to_pixels(contours.points))
    within = shares[in_window.labels(evidence.window.shape, (1.0, 1.0)) == Label.MYOCARDIUM]
    return Support(
        across.max(axis=1).astype(np.float64), float(2 * within.sum() / (shares.sum() + len(within) + 1e-9))
    )
