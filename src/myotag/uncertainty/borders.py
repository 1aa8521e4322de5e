"""How far a wall may be drawn from where it is."""

import numpy as np
from scipy.ndimage import map_coordinates

from myotag.core.arrays import Floats
from myotag.core.study import Slice
from myotag.motion import WallMotion
from myotag.segmentation.walls import Segmentation
from myotag.uncertainty.weights import Terms

ALONG, BORDERS = np.linspace(0, 2 * np.pi, 96, endpoint=False), np.array([-1.0, 1.0])
# The surroundings are read this far outside an adult's wall, in stretches about two tags long.
BESIDE_MM, STRETCHES = 3.0, 12
# The standard deviation of the mid-wall's place, in an adult's mm, if a person drew or accepted the borders.
# It is assumed: a third of a pixel.
BY_A_PERSON_MM = 0.45
# The same for walls that come with no estimate of their own. It is assumed too: half a pixel.
UNKNOWN_MM = 0.7


def border_terms(cine: Slice, segmentation: Segmentation, motion: WallMotion, end: int) -> Terms:
    """The sources of error in the place of a network's mid-wall, in an adult's mm. `end` is end-systole."""
    assert segmentation.expected_dice is not None
    reference = motion.reference_frame
    first, last = segmentation.walls[reference], segmentation.walls[end]
    inner, outer = first.at(ALONG, BORDERS).swapaxes(0, 1)
    outwards = (outer - inner) / np.linalg.norm(outer - inner, axis=1, keepdims=True)
    points = np.concatenate([inner[::4], outer[::4], outer + BESIDE_MM * first.scale * outwards])
    carried, beside = np.split(motion.positions(points)[[reference, end]], [-len(ALONG)], axis=1)
    _, depths_mm, half_mm = last.chart.locate(carried[1])
    apart_mm = (depths_mm - half_mm * np.repeat(BORDERS, len(half_mm) // 2)) / first.scale
    lacking = 1 - segmentation.expected_dice[reference : end + 1].mean()
    return {
        "least": 1.0,
        # Dice lacks about the borders' error over the thickness. Where it lacks much, the network errs more.
        "blur": lacking * 2 * first.chart.half_mm.mean() / first.scale,
        "doubt": lacking**2,
        # Where the tissue outside moves with the wall, motion does not show the epicardium.
        "hidden epicardium": (lacking * _likeness(cine, [reference, end], beside)) ** 2,
        # The tags carry the first frame's borders to near those of end-systole, if both are right.
        "disagreement": np.sqrt(np.mean(apart_mm**2)),
    }


def _likeness(cine: Slice, frames: list[int], lines_mm: Floats) -> float:
    """The mean correlation of short stretches of two frames' lines, from 0 to 1."""
    first, second = (
        map_coordinates(cine.tag_images[0][frame], (line / cine.spacing_mm).T[::-1], order=1).reshape(
            STRETCHES, -1
        )
        for frame, line in zip(frames, lines_mm, strict=True)
    )
    first, second = first - first.mean(axis=1, keepdims=True), second - second.mean(axis=1, keepdims=True)
    sizes = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return max(float(np.mean(np.vecdot(first, second) / (sizes + 1e-30))), 0)
