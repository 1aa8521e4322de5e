"""A cine boiled down to square patches: the brightness of each, and the amplitude and phase of its tags."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Images, Mask
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.tags import TagPattern

Phasors = NDArray[np.complexfloating]

# A patch is this many tag spacings wide, which averages a grid away at 0 and at 45 degrees.
SIDE_IN_TAGS = 1.9
# Without tags, this many patches span the image.
UNTAGGED_PATCHES = 24
# Fewer patches show no anatomy.
MIN_PATCHES = 9
# The heart's box reaches this many times as far as the epicardium. About an adult's tip it is still this
# wide, since a box of one or two tags matches anywhere.
BOX_REACH, MIN_BOX_MM = 1.3, 40.0


@dataclass(frozen=True, eq=False)
class Patches:
    """Patches that tile a slice.

    Attributes
    ----------
    centers_mm
        Shape (patches, 2).
    brightness
        Shape (frames, patches).
    phasors
        Shape (frames, tag directions, patches). The phase of still tissue does not change.
    """

    centers_mm: Floats
    brightness: Images
    phasors: Phasors

    @classmethod
    def of(cls, cine: Slice, tags: TagPattern | None) -> Self:
        size_px, spacing_mm = np.array(cine.frames.shape[:0:-1]), np.array(cine.spacing_mm)
        side_mm = SIDE_IN_TAGS * tags.spacing_mm if tags else max(size_px * spacing_mm) / UNTAGGED_PATCHES
        width, height = np.clip(np.rint(side_mm / spacing_mm), 1, size_px).astype(int)
        waves = np.zeros((len(cine.tag_images), 2, height + width), np.complex64)
        sources = tags.sources if tags else ()
        if tags:
            for direction, (x, y) in enumerate(tags.wave_vectors * spacing_mm):
                waves[sources[direction], direction] = np.exp(
                    -1j * np.r_[y * np.arange(height), x * np.arange(width)]
                )
        sums = [_demodulated(images, own, height) for images, own in zip(cine.tag_images, waves, strict=True)]
        brightness = (_demodulated(cine.frames, waves[0], height) if cine.tag_sources else sums[0])[:, 2].real
        phasors = np.empty((len(brightness), len(sources), brightness.shape[1]), np.complex64)
        for direction, source in enumerate(sources):
            phasors[:, direction] = sums[source][:, direction]
        rows, columns = np.mgrid[: size_px[1] // height, : size_px[0] // width].reshape(2, -1) + 0.5
        centers_px = np.c_[columns * width, rows * height] - 0.5
        return cls(centers_px * spacing_mm, np.ascontiguousarray(brightness), phasors)

    def within(self, low_mm: Floats, high_mm: Floats) -> Mask:
        """Which patches have their centre in a box."""
        return np.all((self.centers_mm > low_mm) & (self.centers_mm < high_mm), axis=1)

    def beyond(self, wall: Wall | None) -> Mask:
        """Which patches lie outside the heart's box."""
        return ~self.within(*heart_corners(wall)) if wall else np.ones(len(self.centers_mm), bool)


def heart_corners(wall: Wall) -> Floats:
    """The least and the greatest (x, y) of a box about the heart, in mm."""
    low, high = wall.epicardium.min(axis=0), wall.epicardium.max(axis=0)
    size_mm = np.maximum(BOX_REACH * (high - low), MIN_BOX_MM * wall.scale)
    return (low + high + np.outer([-1, 1], size_mm)) / 2


def _demodulated(images: Images, waves: Phasors, height: int) -> Phasors:
    down, across = np.ascontiguousarray(waves[:, :height]), np.ascontiguousarray(waves[:, height:])
    return _patch_means(np.ascontiguousarray(images, np.float32), down, across)


@kernel(nogil=True, fastmath=FAST)
def _patch_means(images: Images, down: Phasors, across: Phasors) -> Phasors:
    """Each patch's mean of its detail times either of two waves, then its plain mean: (frames, 3, patches).

    A wave is the outer product of its row of `down`, shape (2, height), and of `across`, shape (2, width).
    """
    height, width = down.shape[1], across.shape[1]
    rows, columns = images.shape[1] // height, images.shape[2] // width
    means = np.empty((len(images), 3, rows * columns), np.complex64)
    sums, share = np.empty((5, columns * width), np.float32), np.float32(1 / (height * width))
    first_leak, second_leak = down[0].sum() * across[0].sum() * share, down[1].sum() * across[1].sum() * share
    for frame in range(len(images)):
        for row in range(rows):
            sums[:] = 0
            for y in range(height):
                line, first, second = images[frame, row * height + y], down[0, y], down[1, y]
                for x in range(columns * width):
                    value = line[x]
                    sums[0, x] += first.real * value
                    sums[1, x] += first.imag * value
                    sums[2, x] += second.real * value
                    sums[3, x] += second.imag * value
                    sums[4, x] += value
            for column in range(columns):
                a = b = c = d = total = np.float32(0)
                for x in range(width):
                    at, first, second = np.uintp(column * width + x), across[0, x], across[1, x]
                    a += sums[0, at] * first.real - sums[1, at] * first.imag
                    b += sums[0, at] * first.imag + sums[1, at] * first.real
                    c += sums[2, at] * second.real - sums[3, at] * second.imag
                    d += sums[2, at] * second.imag + sums[3, at] * second.real
                    total += sums[4, at]
                patch = row * columns + column
                means[frame, 0, patch] = share * (complex(a, b) - total * first_leak)
                means[frame, 1, patch] = share * (complex(c, d) - total * second_leak)
                means[frame, 2, patch] = share * total
    return means
