"""Tracked motion as a soft prior: evidence is pooled along the tracks, and guides each frame's contours."""

from collections.abc import Mapping, Sequence

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.motion import WallMotion, why_untrackable
from myotag.segmentation.evidence.maps import Evidence
from myotag.segmentation.spokes import (
    CORNER_GROWTH,
    DIRECTIONS,
    SPOKES,
    cheapest_borders,
    spoke_radii,
    valid_contours,
)
from myotag.tags import TagPattern

# Evidence is gathered this far on either side of the tracked wall, in this many samples.
MARGIN_MM = 6.0
SAMPLES = 20
# Frames share evidence over about this share of the sequence. Not over all of it: as the heart moves through
# the plane, other tissue forms the borders.
SPAN = 0.1
# A frame whose expected Dice is 0.05 lower counts half as much.
DICE_POWER = 12


def shows_all_motion(cine: Slice, tags: TagPattern) -> bool:
    """Whether the tags can carry a border from frame to frame."""
    return len(tags.wave_vectors) == 2 and not why_untrackable(cine, tags)


def taken_back(motion: WallMotion, walls: Mapping[int, Wall]) -> Wall:
    """The median of some frames' walls, each moved back with the tissue to the reference frame."""
    origins = [wall.through(motion.origins(wall.points, frame)) for frame, wall in walls.items()]
    center = np.mean([wall.center for wall in origins], axis=0)
    return valid_contours(center, np.median([spoke_radii(wall, center) for wall in origins], axis=0))


def pool(
    evidence: Sequence[Evidence], expected_dice: Floats, motion: WallMotion, wall: Wall
) -> tuple[list[Wall], Floats]:
    """Contours for each frame from the evidence of the frames around it, and how well each frame was tracked.

    `wall` is what was tracked, and `expected_dice` says how much each frame's evidence counts.
    """
    center = wall.center
    inner, outer = spoke_radii(wall, center)
    radii = np.linspace(np.maximum(inner - MARGIN_MM, 0.2 * inner), outer + MARGIN_MM, SAMPLES, axis=1)
    tissue = center + DIRECTIONS[:, None] * radii[..., None]
    tracks = motion.positions(tissue.reshape(-1, 2)).reshape(-1, *tissue.shape)
    profiles = np.array([maps.sample(maps.log_ratios, at) for maps, at in zip(evidence, tracks, strict=True)])
    tracked = motion.confidence(center + DIRECTIONS * ((inner + outer) / 2)[:, None]).mean(axis=1)

    frames = np.arange(len(evidence))
    pooled = np.tensordot(frame_weights(expected_dice, tracked), profiles, axes=1)
    places = np.array([cheapest_borders(maps) for maps in pooled.astype(np.float32)])
    lower, fraction = places.astype(int), (places % 1)[..., None]
    along = (frames[:, None, None], np.arange(SPOKES))
    borders = tracks[*along, lower] * (1 - fraction) + tracks[*along, lower + 1] * fraction
    contours = []
    for lines, middle in zip(borders, borders[:, 0].mean(axis=1), strict=True):
        contours.append(valid_contours(middle, CORNER_GROWTH * spoke_radii(Wall(*lines), middle)))
    return contours, tracked


def frame_weights(expected_dice: Floats, tracked: Floats) -> Floats:
    """For each frame, the share that every frame has in it, shape (frames, frames)."""
    frames = np.arange(len(tracked))
    nearness = np.exp(-0.5 * ((frames[:, None] - frames) / max(SPAN * len(frames), 0.7)) ** 2)
    weights = (nearness + 0.01) * expected_dice**DICE_POWER * (0.2 + tracked) + 1e-12
    return weights / weights.sum(axis=1, keepdims=True)
