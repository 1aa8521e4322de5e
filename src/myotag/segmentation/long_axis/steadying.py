"""Tracked motion as a soft prior on an open wall: borders are compared along the tracks, and averaged."""

from collections.abc import Sequence

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.motion import Motion
from myotag.core.polygons import nearest_on
from myotag.core.wall import Wall
from myotag.segmentation.long_axis.borders import outward_normals, untangled
from myotag.segmentation.long_axis.pose import Pose
from myotag.segmentation.pooling import frame_weights
from myotag.segmentation.shape.control_points import APEX, ARCH_BORDER, ENDS, resampled, wall_through

# How each of the `ENDS`, as it slides along its border, takes the points up to the apex with it.
_FADING = np.maximum(1 - np.abs(np.arange(2 * ARCH_BORDER)[:, None] - ENDS) / APEX, 0) * (
    (np.arange(2 * ARCH_BORDER)[:, None] < ARCH_BORDER) == (ENDS < ARCH_BORDER)
)


def steadied(
    own: Sequence[Wall], expected_dice: Floats, motion: Motion, wall: Wall
) -> tuple[list[Wall], Floats]:
    """Contours for each frame from the frames around it, and how well each frame was tracked.

    `wall` is what was tracked, and `expected_dice` says how much each frame's `own` contours count.
    """
    tracks = motion.positions(wall.points)
    tracked = motion.confidence((wall.endocardium + wall.epicardium) / 2).mean(axis=1)
    normals = np.array([outward_normals(points) for points in tracks])
    tangents = normals[..., ::-1] * [-1, 1]
    outwards, slides = [], []
    for contours, points, normal, tangent in zip(own, tracks, normals, tangents, strict=True):
        inner, outer = np.split(points, 2)
        nearest = np.r_[nearest_on(contours.endocardium, inner), nearest_on(contours.epicardium, outer)]
        nearest[ENDS] = contours.points[ENDS]
        outwards.append(np.vecdot(nearest - points, normal))
        slides.append(_FADING @ np.vecdot(nearest - points, tangent)[ENDS])
    weights = frame_weights(expected_dice, tracked)
    moved = tracks + (weights @ outwards)[..., None] * normals + (weights @ slides)[..., None] * tangents
    return [
        untangled(resampled(wall_through(points)).points, Pose.of(contours))
        for points, contours in zip(moved, own, strict=True)
    ], tracked
