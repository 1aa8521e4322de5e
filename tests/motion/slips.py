"""Cines that make the tracker slip by a tag in one sector, and the drag that a person would undo it with."""

from dataclasses import replace

import cv2
import numpy as np

from myotag.motion import Anchor
from myotag.tags import find_tags

SEGMENTS = 6


def slipping(cine, wall, tracks, along=np.pi, first=1, frames=5, reach_mm=28.0):
    """From frame `first`, an artefact drags one sector's tags along the wall, by a tag in so many frames.

    The frames after it are untouched. `tracks` gives the true positions of the reference frame's points.
    """
    tags = find_tags(cine)
    point, (tangent,) = wall.at(np.array([along]), np.zeros(1))[0], wall.tangents(np.array([along]))
    steps = 2 * np.pi * np.linalg.inv(tags.wave_vectors).T
    step = steps[np.abs(steps @ tangent).argmax()]
    path = tracks(point + np.outer([0, -0.5, 0.5], step))
    pixels = np.moveaxis(np.indices(cine.frames.shape[1:])[::-1], 0, -1)
    images = cine.frames.copy()
    for done, frame in enumerate(range(first, first + frames), 1):
        center, behind, ahead = path[frame]
        away = np.linalg.norm(pixels * cine.spacing_mm - center, axis=-1) / reach_mm
        drag = done / (frames + 1) * np.exp(-(away[..., None] ** 4)) * (ahead - behind) / cine.spacing_mm
        images[frame] = cv2.remap(images[frame], (pixels - drag).astype(np.float32), None, cv2.INTER_CUBIC)
    return replace(cine, frames=images)


def worst_node(motion, wall, tracks, frame, off_mm=(0.5, -0.4)):
    """The mid-wall node that is furthest from its tag, dropped a little beside that tag."""
    nodes = wall.at(wall.chart.stations(24), np.zeros(1))[:, 0]
    true = tracks(nodes)[frame]
    worst = np.linalg.norm(motion.positions(nodes)[frame] - true, axis=1).argmax()
    return Anchor(tuple(nodes[worst]), frame, tuple(true[worst] + off_mm))


def segment_errors(motion, wall, tracks):
    """The absolute error of each segment's mid-wall strain along the wall, shape (frames, SEGMENTS)."""
    middle = wall.at(np.linspace(0, 2 * np.pi, 10 * SEGMENTS + 1), np.zeros(1))[:, 0]
    found, true, at_rest = (
        np.square(np.diff(points, axis=-2)).sum(axis=-1)
        for points in (motion.positions(middle), tracks(middle), middle)
    )
    return np.abs(((found - true) / at_rest / 2).reshape(len(true), SEGMENTS, -1).mean(axis=-1))
