"""Displacement and strain on the image's grid."""

import numpy as np

from myotag.core.arrays import Floats, Mask
from myotag.core.motion import Motion
from myotag.core.options import StrainDefinition
from myotag.core.wall import Wall
from myotag.measures.catalogue import mapped_values
from myotag.measures.kinematics import Kinematics
from myotag.measures.strain import MIN_CONFIDENCE

# A pixel has the strain of the nearest of these points, which lie about 0.7 mm apart in an adult.
SPOKES, DEPTHS = 256, np.linspace(-1, 1, 13)
# A frame's contours may enclose more than the tissue that was tracked. Its values reach this far, in an
# adult's mm.
REACH_MM = 3.0
DISPLACEMENTS = ("dx_mm", "dy_mm")


def wall_maps(
    motion: Motion,
    wall: Wall,
    inside: Mask,
    spacing_mm: tuple[float, float],
    definition: StrainDefinition,
    *,
    on_reference: bool,
) -> dict[str, Floats]:
    """By name, single-precision arrays like `inside`, which is the myocardium by frame, row and column.

    A pixel shows the tissue that is in it in that frame or, `on_reference`, in the reference frame. It is NaN
    outside the myocardium and, but for the confidence itself, where the tags were lost.
    """
    from scipy.spatial import KDTree

    tissue = Kinematics(motion, wall, np.linspace(0, 2 * np.pi, SPOKES, endpoint=not wall.closed), DEPTHS)
    values = mapped_values(tissue, definition)
    # Lines in one direction show only the displacement across them, which is among their measures.
    names = [*values, *DISPLACEMENTS * (len(motion.directions) > 1)]
    maps = {name: np.full(inside.shape, np.nan, np.float32) for name in (*names, "confidence")}
    starts, count = tissue.points.reshape(-1, 2), len(inside)
    positions, gradients = tissue.positions.reshape(count, -1, 2), tissue.gradients.reshape(count, -1, 2, 2)
    for frame in range(count):
        shown = motion.reference_frame if on_reference else frame
        pixels = np.argwhere(inside[shown])
        distances, nearest = KDTree(positions[shown]).query(pixels[:, ::-1] * spacing_mm)
        pixels, nearest = (part[distances <= REACH_MM * wall.scale] for part in (pixels, nearest))
        confidence = maps["confidence"][frame, *pixels.T] = tissue.confidence[frame].ravel()[nearest]
        pixels, nearest = (part[confidence >= MIN_CONFIDENCE] for part in (pixels, nearest))
        # The pixel's own tissue lies beside that point, and moves as the gradient there says.
        beside = (pixels[:, ::-1] * spacing_mm - positions[shown, nearest])[..., None]
        at_start = np.linalg.solve(gradients[shown, nearest], beside)
        shifts = positions[frame, nearest] - starts[nearest]
        shifts += (gradients[frame, nearest] @ at_start - at_start)[..., 0]
        own = {name: table[frame].ravel()[nearest] for name, table in values.items()}
        own |= dict(zip(DISPLACEMENTS, shifts.T, strict=True))
        for name in names:
            maps[name][frame, *pixels.T] = own[name]
    return maps
