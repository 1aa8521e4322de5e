"""Where the wall is looked for in the next frame, before it is fitted there."""

from typing import NamedTuple, Self

import numpy as np

from myotag.core.arrays import Floats, Images
from myotag.core.polygons import headings
from myotag.core.spectra import phasors
from myotag.core.wall import Chart
from myotag.motion.field import PROFILES
from myotag.motion.mesh import Mesh

# Slips of the tags' phase are tried in steps of this many radians.
SLIP_STEP = 0.6
# Lines do not show motion along them, so the wall is kept on their band by trying these moves in each frame.
# On tuning phantoms that takes a fifth off the error of strain across the lines. More moves did not help.
SIDESTEPS_MM = (0.0, -0.7, 0.7)


class Search(NamedTuple):
    """How widely to look.

    Attributes
    ----------
    predictions
        Guesses, as multiples of the last frame's displacement and velocity: moving on, at rest, relaxing.
    pursued, fitted
        How many of the best guesses are moved after their tags, and how many of all those are then fitted.
    greatest, expected
        Slips in radians, from the wall's centre line to its side, and along that line.
    """

    predictions: Floats
    pursued: int
    fitted: int
    greatest: tuple[float, float]
    expected: tuple[float, float]


RING = Search(np.array([[1, 1], [1, 0], [0.6, 0]]), 1, 1, (4.8, 4.8), (5.0, 5.0))
# The valve plane can move by a tag and a half between frames, and only the apex ties an arch's two sides.
# With a ring's search, real views slipped by a tag once every second frame was left out.
ARCH = Search(
    np.array([[1, 1], [1, 0], [0.75, 0], [0.5, 0], [0.25, 0], [0, 0]]), 6, 4, (4.8, 9.6), (5.0, 8.0)
)


def search_for(chart: Chart) -> Search:
    """The search that suits a wall."""
    return RING if chart.closed else ARCH


def sidesteps(mesh: Mesh, direction: Floats) -> Floats:
    """Moves along the lines, of either side of the wall that they cross, shape (sides, moves, unknowns)."""
    sideways = direction[::-1] * [-1, 1]
    sides = np.maximum(np.outer([1, -1], mesh.chart.normals(mesh.knots_along) @ sideways), 0)
    steps = np.zeros((len(sides), len(SIDESTEPS_MM), mesh.knots, PROFILES, 2))
    steps[..., 0, :] = np.einsum("sk,m,a->smka", sides, SIDESTEPS_MM, sideways)
    return steps.reshape(len(sides), -1, mesh.size)


class Candidates(NamedTuple):
    """Places for the wall in one frame, how well each matches some tags, and each channel's images there."""

    scores: Images
    unknowns: Floats
    images: list[Images]

    def best(self, count: int) -> Self:
        """So many of the best."""
        if len(self.scores) <= count:
            return self
        chosen = np.argsort(-self.scores, kind="stable")[:count]
        return type(self)(self.scores[chosen], self.unknowns[chosen], [each[chosen] for each in self.images])

    def joined(self, others: Self) -> Self:
        """These and those."""
        images = [np.concatenate(pair) for pair in zip(self.images, others.images, strict=True)]
        scores = np.concatenate([self.scores, others.scores])
        return type(self)(scores, np.concatenate([self.unknowns, others.unknowns]), images)


class Slips:
    """Every affine slip of the tags' phase along a wall, so that parts may be well over half a tag out.

    Each is zero where the wall moves least: at the centre of a ring, and at the apex of an arch. The phase
    there is found only up to a whole tag, and the nearest is taken.
    """

    def __init__(self, mesh: Mesh) -> None:
        search = search_for(mesh.chart)
        grids = np.meshgrid(*(np.arange(-most, most + SLIP_STEP / 2, SLIP_STEP) for most in search.greatest))
        tilts = np.reshape(grids, (2, -1))
        priors = np.exp(-0.5 * ((tilts.T / search.expected) ** 2).sum(axis=1)).astype(np.float32)
        self._trials = phasors(_levers(mesh.chart, mesh.along) @ tilts) * priors
        self._at_knots = (_levers(mesh.chart, mesh.knots_along) @ tilts).T

    def likeliest(self, along: np.ndarray, multiples: Floats) -> Floats:
        """From `Pattern.phasors_along`, how far the tags have run ahead at each knot, in radians."""
        sums = along.reshape(-1, along.shape[-1]) @ self._trials
        best = np.abs(sums).argmax(axis=1)
        slips = -np.angle(sums[np.arange(len(sums)), best])[:, None] - self._at_knots[best]
        return slips.reshape(*along.shape[:2], -1) / multiples[:, None]


def _levers(chart: Chart, along: Floats) -> Floats:
    """Coordinates of the wall's middle that reach about 1, shape (along, 2)."""
    if chart.closed:
        return headings(along)
    shape, places = (chart.points(each, np.zeros(1))[:, 0] @ [1, 1j] for each in (chart.stations(17), along))
    apex = shape[len(shape) // 2]
    shape, places = ((each - apex) / (shape[[0, -1]].mean() - apex) for each in (shape, places))
    return np.stack([2 * places.imag / np.ptp(shape.imag), places.real], axis=1)
