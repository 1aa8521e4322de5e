"""Tissue away from the wall, followed in overlapping discs whose places do not depend on what is asked."""

from dataclasses import replace

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.polygons import spokes
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.motion.tracker import track
from myotag.tags import TagPattern

# A disc is tracked as a ring with a small hole. Lengths are in tag spacings: its radii, that of the circle
# which gives its motion, and the distance between discs.
RADII, RIM, PITCH = (0.25, 1.3), 0.8, 1.2
# Finer tags count as this, in an adult's mm, so that a disc holds enough pixels.
LEAST_TAG_MM = 6.0
# A disc moves affinely, and has no confidence once its own tissue departs this far from that.
MAX_WARP_MM = 2.0


class Patches:
    """The discs of one cine, for a heart of this size."""

    def __init__(self, cine: Slice, tags: TagPattern, scale: float) -> None:
        self._cine, self._tags, self._scale = cine, tags, scale
        self._tag_mm = max(tags.spacing_mm, LEAST_TAG_MM * scale)

    def around(self, points: Floats) -> Floats:
        """The centres of the discs that have a say at these points."""
        cells = np.floor(points / (PITCH * self._tag_mm))[:, None] + [[0, 0], [0, 1], [1, 0], [1, 1]]
        return np.unique(cells.reshape(-1, 2), axis=0) * PITCH * self._tag_mm

    def blended(self, centers: Floats, places: Floats) -> tuple[Floats, Floats, Floats]:
        """What these discs give at some places: moves, shape (frames, n, 2), confidence, and a weight.

        A disc counts by its nearness and its mean confidence. Where discs disagree, confidence falls.
        """
        moves = np.zeros((len(self._cine.frames), *places.shape))
        squares, confidence, weights = *np.zeros((2, *moves.shape[:2])), np.zeros(len(places))
        for center in centers:
            nearness = np.maximum(1 - np.abs(places - center) / (PITCH * self._tag_mm), 0).prod(axis=1)
            near = np.flatnonzero(nearness)
            own, sure = self._follow(center, places[near])
            weight = nearness[near] * sure.mean() ** 2
            moves[:, near] += weight[:, None] * own
            squares[:, near] += weight * np.vecdot(own, own)
            confidence[:, near] += weight * sure[:, None]
            weights[near] += weight
        total = weights + 1e-9
        moves /= total[:, None]
        spread_mm = np.sqrt(np.maximum(squares / total - np.vecdot(moves, moves), 0))
        agreement = np.maximum(1 - spread_mm / (MAX_WARP_MM * self._scale), 0)
        return moves, np.minimum(confidence / total, agreement) * np.minimum(4 * weights, 1), weights

    def _follow(self, center: Floats, places: Floats) -> tuple[Floats, Floats]:
        """The moves of places near one disc, and its confidence in each frame."""
        inner_mm, outer_mm = self._tag_mm * np.array(RADII)
        disc = Wall.from_radii(center, np.full(16, inner_mm), np.full(24, outer_mm))
        motion = track(self._cine, self._tags, replace(disc, scale=self._scale))
        rim = center + RIM * self._tag_mm * spokes(16)
        moves, design = motion.positions(rim) - rim, np.c_[rim - center, np.ones(len(rim))]
        affine = np.linalg.pinv(design) @ moves
        warp_mm = np.linalg.norm(design @ affine - moves, axis=-1).max(axis=1)
        evenness = np.maximum(1 - warp_mm / (MAX_WARP_MM * self._scale), 0)
        confidence = np.minimum(motion.confidence(rim).mean(axis=1), evenness)
        return np.c_[places - center, np.ones(len(places))] @ affine, confidence
