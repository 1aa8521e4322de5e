"""The strain that one family of tag lines determines by itself."""

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.motion import Motion


def strain_across_lines(motion: Motion, points: Floats) -> Floats:
    """``(stretch**2 - 1) / 2`` of the spacing of each direction's lines, shape (frames, n, directions).

    Lines with the unit normal n show the component of each pixel's origin along n, whose gradient in the
    image is F⁻ᵀn. Their spacing has therefore stretched by 1 / |F⁻ᵀn|, whatever the tissue did along them,
    and rigid motion leaves it unchanged. Where n is a principal direction, this is the Green-Lagrange strain
    along n. Elsewhere it is somewhat lower, because shear brings the lines closer.
    """
    gradients = motion.directions @ np.linalg.inv(motion.gradients(points))
    return (1 / np.vecdot(gradients, gradients) - 1) / 2
