"""The affine slips of the tags' phase that are tried between one frame and the next, in radians.

Each is zero where the wall moves least: at the centre of a ring, and at the apex of an arch. The search finds
the phase there only up to a whole tag, and takes the nearest.
"""

import numpy as np

from myotag.core.arrays import Floats, Images
from myotag.core.polygons import headings
from myotag.core.wall import Chart
from myotag.motion.mesh import Mesh

STEP = 0.6
# The greatest slip that is tried and the expected one: from a wall's centre line to its side, and from apex
# to base. The valve plane can move by a tag and a half between frames.
SIDEWAYS, LENGTHWAYS = (4.8, 5.0), (9.6, 8.0)


def trial_slips(mesh: Mesh) -> tuple[Floats, Floats, Images]:
    """The trials at the samples, shape (along, trials), at the knots, (trials, knots), and their priors."""
    greatest, expected = np.transpose([SIDEWAYS, SIDEWAYS if mesh.chart.closed else LENGTHWAYS])
    grids = np.meshgrid(*(np.arange(-most, most + STEP / 2, STEP) for most in greatest))
    tilts = np.reshape(grids, (2, -1)).T
    priors = np.exp(-0.5 * ((tilts / expected) ** 2).sum(axis=1)).astype(np.float32)
    return _levers(mesh.chart, mesh.along) @ tilts.T, tilts @ _levers(mesh.chart, mesh.knots_along).T, priors


def _levers(chart: Chart, along: Floats) -> Floats:
    """Coordinates of the wall's middle that reach about 1, shape (along, 2)."""
    if chart.closed:
        return headings(along)
    middle = chart.points(np.r_[0, np.pi, 2 * np.pi, along], np.zeros(1))[:, 0] @ [1, 1j]
    first, apex, second = middle[:3]
    turned = (middle[3:] - apex) / ((first + second) / 2 - apex)
    return np.stack([2 * turned.imag / np.ptp(turned.imag), turned.real], axis=1)
