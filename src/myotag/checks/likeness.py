"""How the frames of a cine differ from each other, and where one does not follow from the last."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from myotag.checks.patches import MIN_PATCHES, Patches, heart_corners
from myotag.core.arrays import Floats, Images, Indices, Mask
from myotag.core.study import Slice
from myotag.core.wall import Wall

# The heart's box is thinned to about so many pixels.
BOX_PIXELS = 3000
# Tags may be laid after this many frames, or this share of them, which end the beat before.
LEAD_FRAMES, LEAD_SHARE = 2, 0.12

# The thresholds below lie between what `benchmarks/checks.py` finds in clean cines and in spoiled ones.
# Tags only fade. Their log contrast has risen if a step is this far above those around it. The small rise
# counts only beside a frame that is this many times as unlike a neighbour as its neighbours are each other.
LARGE_RISE, SMALL_RISE, OUT_OF_LINE = 0.35, 0.07, 1.25
# The contrast is unsure by this if one patch has all the weight, or if all of it moves, as in a tight crop.
CONTRAST_NOISE = 0.45
# Ghosts make the contrast flicker. It is unsure by this many times that of the calmest third.
ROUGHNESS = 9.0
# Motion changes the heart's pixels over this many times as much as the anatomy; a ghost changes both.
MOTION_OVER_GHOST = 6.0
# A step is a tear from this many times the steps around it, and from this size.
BODY_TEAR, ANATOMY_TEAR, HEART_TEAR, STRAY_TEAR = (3.0, 0.04), (8.0, 0.015), (4.0, 0.12), (2.0, 0.06)
# The least size of an anatomy's tear just after tagging, while the signal settles.
SETTLING_TEAR = 0.027
# With fewer frames, the heart's own motion can tear its pixels.
MIN_FRAMES_TO_TEAR = 14


@dataclass(frozen=True, eq=False)
class Likeness:
    """What puts frames in order. None of it changes when a frame is made brighter.

    Attributes
    ----------
    anatomy, heart
        The `unlikeness` of each two frames: in the patches' brightness, and in the pixels about the heart.
    body
        Brightness of the brighter patches away from the heart over their mean, shape (frames, patches).
        It is constant if the image shows little but the heart.
    freshness
        Each frame's log tag contrast, mostly in tissue that holds still. It is constant without tags.
    noise
        How far `freshness` may be off.
    """

    anatomy: Floats
    heart: Floats
    body: Images
    freshness: Floats
    noise: float

    @classmethod
    def of(cls, cine: Slice, patches: Patches, wall: Wall | None) -> Self:
        box = cine.frames[:, *heart_box(cine, wall)]
        stride = max(1, int(np.sqrt(box[0].size / BOX_PIXELS)))
        heart = unlikeness(box[:, ::stride, ::stride].reshape(len(box), -1))
        brightness = patches.brightness - min(patches.brightness.min(), 0)
        usual = brightness.mean(axis=0)
        outside = patches.beyond(wall)
        in_body = (usual > usual.mean()) & outside
        body = brightness[:, in_body] if in_body.sum() >= MIN_PATCHES else np.ones((len(box), 1), np.float32)
        body /= body.mean(axis=1, keepdims=True) + 1e-30

        amplitudes = np.abs(patches.phasors).sum(axis=1)
        totals = amplitudes.sum(axis=0) + 1e-30
        stillness = np.abs(patches.phasors.sum(axis=0)).sum(axis=0) / totals
        weights = totals * stillness**4
        weights /= weights.sum() + 1e-30
        freshness = np.log(amplitudes @ weights / (brightness @ weights + 1e-30) + 1e-9)
        noise = CONTRAST_NOISE * float(np.linalg.norm(weights) + (1 - stillness * outside) @ weights)
        return cls(unlikeness(brightness), heart, body, freshness, noise)

    def __len__(self) -> int:
        return len(self.freshness)

    def without(self, frame: int) -> Self:
        rest = np.delete(np.arange(len(self)), frame)
        anatomy, heart = (pairs[np.ix_(rest, rest)] for pairs in (self.anatomy, self.heart))
        return replace(
            self, anatomy=anatomy, heart=heart, body=self.body[rest], freshness=self.freshness[rest]
        )

    @property
    def lead(self) -> int:
        """How many frames may come before the tags are laid."""
        return max(LEAD_FRAMES, int(LEAD_SHARE * len(self)))

    @property
    def fresh_frame(self) -> int:
        """The one of the first frames that has the sharpest tags."""
        return int(self.freshness[: self.lead + 1].argmax())

    @cached_property
    def body_steps(self) -> Floats:
        """Typical change of brightness from frame to frame. A median passes over the heart and its ghosts."""
        return np.median(np.abs(np.diff(self.body, axis=0)), axis=1)

    @cached_property
    def end(self) -> int:
        """How many frames there are before the next beat's tags, which the last few may have caught."""
        for frame in range(len(self) - self.lead, len(self)):
            renewed = self.freshness[frame:].min() > self.freshness[frame - 1]
            at_rest = not self.fresh_frame + 1 < self.heart[frame, :frame].argmin() < frame - self.lead
            if renewed and at_rest:
                return frame
        return len(self)

    @cached_property
    def rises(self) -> Indices:
        """The frames in which faded tags are back, though they were not just laid."""
        change, heart = np.diff(self.freshness), self.heart.diagonal(1)
        excess = change - around(change)[1:3].mean(axis=0)
        flicker = ROUGHNESS * np.sort(np.abs(excess))[len(excess) // 3]
        out_of_line = np.maximum(heart[:-1], heart[1:]) > OUT_OF_LINE * (self.heart.diagonal(2) + 1e-4)
        beside = _steps_of(out_of_line) & self._moves
        small = max(SMALL_RISE, self.noise, min(flicker, LARGE_RISE))
        least = np.where(beside, small, LARGE_RISE + max(self.noise, min(flicker, LARGE_RISE / 2)))
        risen = (excess > least) & (change > least / 3)
        # The frames before tagging are faded. One that is not has been moved there.
        fresh = self.fresh_frame
        risen[:fresh] &= beside[:fresh] & (self.freshness[:fresh] > self.freshness[fresh + 2])
        return np.flatnonzero(risen[: self.end - 1]) + 1

    @cached_property
    def breaks(self) -> Indices:
        """The frames that do not follow from the one before."""
        anatomy, heart, fresh = self.anatomy.diagonal(1), self.heart.diagonal(1), self.fresh_frame
        settling = slice(fresh, fresh + 2)
        # Ghosts change some of the body, and early filling the heart. Another slice changes all.
        torn = _torn(self.body_steps, *BODY_TEAR) & _torn(anatomy, *ANATOMY_TEAR) & (heart > HEART_TEAR[1])
        # One frame leaves the heart's path, and the next returns to it.
        large = _torn(heart, *STRAY_TEAR) & self._moves
        returns = np.minimum(heart[:-1], heart[1:]) > STRAY_TEAR[0] * self.heart.diagonal(2)
        torn |= _steps_of(large[:-1] & large[1:] & returns)
        if len(self) < MIN_FRAMES_TO_TEAR:
            torn[settling] = False
        else:
            torn[settling] &= anatomy[settling] > SETTLING_TEAR + self.noise / 4
            # Blood loses its tags in the first step.
            torn[fresh + 1 :] |= _torn(heart, *HEART_TEAR)[fresh + 1 :]
        return np.union1d(fresh + 1 + np.flatnonzero(torn[fresh : self.end - 1]), self.rises)

    @property
    def _moves(self) -> Mask:
        return self.heart.diagonal(1) > MOTION_OVER_GHOST * self.anatomy.diagonal(1)


def heart_box(cine: Slice, wall: Wall | None) -> tuple[slice, slice]:
    """Rows and columns about the heart, or all of them."""
    if wall is None:
        return slice(None), slice(None)
    corners = heart_corners(wall) / cine.spacing_mm
    size = np.array(cine.frames.shape[:0:-1])
    (left, top), (right, bottom) = np.clip(np.rint(corners), [[0], [1]], [size - 1, size]).astype(int)
    return slice(top, max(bottom, top + 1)), slice(left, max(right, left + 1))


def unlikeness(rows: Images) -> Floats:
    """One minus the correlation of each two rows. A constant row is like no other."""
    centred = rows - rows.mean(axis=1, keepdims=True, dtype=np.float32)
    centred /= np.abs(centred).max() + np.float32(1e-30)
    products = (centred @ centred.T).astype(np.float64)
    norms = np.sqrt(products.diagonal()) + 1e-15
    return np.maximum(1 - products / np.outer(norms, norms), 0)


def around(steps: Floats) -> Floats:
    """The four steps nearest to each, from least to largest: shape (4, steps)."""
    at = np.arange(len(steps))
    nearest = np.clip(at - 2, 0, max(len(steps) - 5, 0)) + np.arange(4)[:, None]
    return np.sort(steps[np.minimum(nearest + (nearest >= at), len(steps) - 1)], axis=0)


def spikes(steps: Floats) -> Floats:
    """Each step over the second largest around it, since a stray frame makes two large steps in a row."""
    return steps / (around(steps)[2] + 1e-9)


def _torn(steps: Floats, ratio: float, least: float) -> Mask:
    return (spikes(steps) > ratio) & (steps > least)


def _steps_of(inner_frames: Mask) -> Mask:
    """The steps into and out of the marked frames, which are all but the first and the last."""
    return np.append(inner_frames, False) | np.append(False, inner_frames)
