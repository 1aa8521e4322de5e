"""The nodes that a person drags. They lie where the tags cross, so the image shows where each belongs."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates

from myotag._runtime.remembering import remembered
from myotag.core.arrays import Floats, Indices
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.tags import TagPattern

# In tag spacings: the reach over which the tags' phase is read; how far outside the wall a crossing still
# moves with it; and the widest gap along the wall that is left without a node.
PHASE_REACH, MARGIN, MAX_GAP = 0.9, 0.1, 1.2
# Two nodes are neighbours on a tag line if they are within this many spacings of one step along it.
LINK_TOLERANCE = 0.35


@dataclass(frozen=True, eq=False)
class Nodes:
    """`points` on the reference frame in image mm, shape (n, 2), and `links` along tag lines, (m, 2)."""

    points: Floats
    links: Indices


@remembered(2)
def tag_nodes(cine: Slice, tags: TagPattern, wall: Wall) -> Nodes:
    """The dark crossings in the reference frame's wall. With lines in one direction, points on the lines."""
    spacing, chart = tags.spacing_mm, wall.chart
    along = chart.stations(max(24, round(6 * chart.length_mm / spacing)))
    samples = chart.points(along, np.linspace(-1, 1, 9), spacing / 2).reshape(-1, 2)
    echoes = _echoes(cine, tags, samples)
    middle = chart.points(along[::2], np.zeros(1))[:, 0]
    points = np.r_[middle, chart.points(along[::3], np.array([-0.7, 0.7])).reshape(-1, 2)]
    for _ in range(2):
        squares = np.vecdot(points, points)[:, None] - 2 * points @ samples.T + np.vecdot(samples, samples)
        local = np.exp(-squares / (2 * (PHASE_REACH * spacing) ** 2)) @ echoes
        past_dark = np.angle(-local * np.exp(1j * points @ tags.wave_vectors.T))
        points = points - past_dark @ np.linalg.pinv(tags.wave_vectors).T
    crossings = _apart(points[chart.distance_mm(points) < MARGIN * spacing], 0.6 * spacing)
    steps = (crossings[:, None] - crossings) @ tags.wave_vectors.T / (2 * np.pi)
    misses = np.linalg.norm(steps[:, :, None] - np.eye(len(tags.wave_vectors)), axis=-1).min(axis=-1)
    links = np.argwhere((misses < LINK_TOLERANCE) & (len(tags.wave_vectors) == 2))
    return Nodes(_apart(middle, MAX_GAP * spacing, crossings), links)


def _echoes(cine: Slice, tags: TagPattern, points: Floats) -> np.ndarray:
    """The reference frame at these points, demodulated for each direction: shape (n, directions)."""
    pixels = (points / cine.spacing_mm).T[::-1]
    values = np.array(
        [
            map_coordinates(cine.tag_images[source][tags.reference_frame], pixels, order=1, mode="nearest")
            for source in tags.sources
        ]
    ).T
    return (values - values.mean(axis=0)) * np.exp(-1j * points @ tags.wave_vectors.T)


def _apart(points: Floats, distance_mm: float, kept: Floats | None = None) -> Floats:
    """`kept`, and then those points that are this far from all that were taken before them."""
    kept = np.empty((0, 2)) if kept is None else kept
    for point in points:
        if np.linalg.norm(kept - point, axis=1).min(initial=np.inf) > distance_mm:
            kept = np.r_[kept, [point]]
    return kept
