"""How the frames of a cine differ from each other, and where one does not follow from the last."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from myotag.checks.patches import Patches
from myotag.core.arrays import Floats, Images, Indices, Mask
from myotag.core.study import Slice
from myotag.core.wall import Wall

# The heart's box reaches this many times as far as the epicardium, and is thinned to about so many pixels.
BOX_REACH = 1.3
BOX_PIXELS = 3000
# Tags may be laid after this many frames, or this share of them, which end the beat before.
LEAD_FRAMES, LEAD_SHARE = 2, 0.12

# The thresholds below lie between what `benchmarks/checks.py` finds in clean cines and in spoiled ones.
# Tags only fade. Their log contrast has risen if a step is this far above those around it; the smaller rise
# counts only beside a frame that is this many times as unlike a neighbour as its neighbours are each other.
LARGE_RISE, SMALL_RISE, OUT_OF_LINE = 0.35, 0.07, 1.25
# Where few patches hold still, as in a tight crop, the contrast is unsure by this over their number's root.
CONTRAST_NOISE = 0.45
# Ghosts make the contrast flicker, so a small rise must also be this many times the lower third's.
ROUGHNESS = 9.0
# A step is a tear from this many times the steps around it, and from this size.
BODY_TEAR, ANATOMY_TEAR, HEART_TEAR = (3.0, 0.04), (8.0, 0.015), (4.0, 0.12)
FIRST_ANATOMY_TEAR = 0.027
STRAY, MIN_STRAY = 2.0, 0.06
# With fewer frames, early filling alone can tear the heart's pixels.
MIN_FRAMES_TO_TEAR = 14


@dataclass(frozen=True, eq=False)
class Likeness:
    """What puts frames in order. None of it changes when a frame is made brighter.

    Attributes
    ----------
    anatomy, heart
        The `unlikeness` of each two frames: in the patches' brightness, and in the pixels about the heart.
    body
        Brightness of the brighter patches over their mean, shape (frames, patches).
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
        body = brightness[:, usual >= min(usual.mean(), usual.max())]
        body /= body.mean(axis=1, keepdims=True) + 1e-30

        amplitudes = np.abs(patches.phasors).sum(axis=1)
        totals = amplitudes.sum(axis=0) + 1e-30
        stillness = np.abs(patches.phasors.sum(axis=0)).sum(axis=0) / totals
        weights = totals * stillness**4
        weights /= weights.sum() + 1e-30
        freshness = np.log(amplitudes @ weights / (brightness @ weights + 1e-30) + 1e-9)
        noise = CONTRAST_NOISE * float(np.linalg.norm(weights))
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
    def out_of_line(self) -> Floats:
        """Each frame's larger unlikeness to a neighbour over theirs to each other: about 0.5 in order."""
        steps = self.heart.diagonal(1)
        return np.r_[0, np.maximum(steps[:-1], steps[1:]) / (self.heart.diagonal(2) + 1e-4), 0]

    @cached_property
    def rises(self) -> Indices:
        """The frames in which faded tags are back, though they were not just laid."""
        change = np.diff(self.freshness)
        excess = change - np.sort(around(change), axis=0)[1:3].mean(axis=0)
        beside = np.maximum(self.out_of_line[:-1], self.out_of_line[1:]) > OUT_OF_LINE
        noise = max(self.noise, ROUGHNESS * np.sort(np.abs(excess))[len(excess) // 3])
        least = np.where(beside, np.clip(noise, SMALL_RISE, LARGE_RISE), LARGE_RISE + self.noise)
        risen = (excess > least) & (change > least / 3)
        fresh = self.fresh_frame
        risen[:fresh] &= beside[:fresh] & (self.freshness[:fresh] > self.freshness[fresh + 2])
        # The last frame may have caught the next beat's tags.
        risen[-1] &= fresh < self.heart[-1, :-1].argmin() < len(self) - 2
        return np.flatnonzero(risen) + 1

    @cached_property
    def breaks(self) -> Indices:
        """The frames that do not follow from the one before."""
        anatomy, heart, fresh = self.anatomy.diagonal(1), self.heart.diagonal(1), self.fresh_frame
        # Ghosts change some of the body, and early filling the heart. Another slice changes all.
        torn = _torn(self.body_steps, *BODY_TEAR) & _torn(anatomy, *ANATOMY_TEAR) & (heart > HEART_TEAR[1])
        # Tagging changes every tissue, and blood loses its tags in the step after.
        torn[fresh] &= anatomy[fresh] > FIRST_ANATOMY_TEAR + self.noise / 4
        if len(self) >= MIN_FRAMES_TO_TEAR:
            torn[fresh + 1 :] |= _torn(heart, *HEART_TEAR)[fresh + 1 :]
        # One frame leaves the heart's path and the next returns to it.
        away = np.minimum(heart[:-1], heart[1:]) > STRAY * self.heart.diagonal(2)
        away &= np.minimum(*sliding_window_view(spikes(heart), len(away))) > STRAY
        away &= np.minimum(heart[:-1], heart[1:]) > MIN_STRAY
        torn |= np.r_[away, False] | np.r_[False, away]
        torn[: fresh if len(self) >= MIN_FRAMES_TO_TEAR else fresh + 2] = False
        torn[-1] &= self.freshness[-1] <= self.freshness[-2]
        return np.union1d(np.flatnonzero(torn) + 1, self.rises)


def heart_box(cine: Slice, wall: Wall | None) -> tuple[slice, slice]:
    """Rows and columns about the heart, or all of them."""
    if wall is None:
        return slice(None), slice(None)
    low, high = wall.epicardium.min(axis=0), wall.epicardium.max(axis=0)
    corners = (low + high + np.outer([-BOX_REACH, BOX_REACH], high - low)) / 2 / cine.spacing_mm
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
    """The four steps nearest to each, shape (4, steps)."""
    at = np.arange(len(steps))
    nearest = np.clip(at - 2, 0, max(len(steps) - 5, 0)) + np.arange(4)[:, None]
    return steps[np.minimum(nearest + (nearest >= at), len(steps) - 1)]


def spikes(steps: Floats) -> Floats:
    """Each step over the second largest around it, since a stray frame makes two large steps in a row."""
    return steps / (np.sort(around(steps), axis=0)[2] + 1e-9)


def _torn(steps: Floats, ratio: float, least: float) -> Mask:
    return (spikes(steps) > ratio) & (steps > least)
