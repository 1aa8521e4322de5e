"""Kinds of tissue, maps to paint them on, and smooth random fields."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import cv2
import numpy as np

from myotag.core.arrays import Floats, Images
from myotag.core.polygons import fill, headings


class Tissue(IntEnum):
    """Channels of a canvas. They differ in how fast they lose their tags."""

    MUSCLE = 0
    ORGAN = 1
    FAT = 2
    BLOOD = 3


@dataclass(frozen=True, eq=False)
class Canvas:
    """A square raster centred on the origin. `density` has one channel for each tissue."""

    density: Images
    step_mm: float

    @classmethod
    def blank(cls, reach_mm: float, step_mm: float) -> Self:
        """An empty canvas that extends this far from the origin."""
        size = 2 * round(reach_mm / step_mm) + 1
        return cls(np.zeros((size, size, len(Tissue)), np.float32), step_mm)

    @property
    def size(self) -> int:
        """Pixels along each side."""
        return len(self.density)

    def to_pixels(self, coordinates_mm: np.ndarray) -> np.ndarray:
        """Raster coordinates of positions in mm."""
        return coordinates_mm / self.step_mm + self.size // 2

    def polygon(self, points_mm: Floats) -> Images:
        """1 inside a polygon and 0 outside."""
        return fill(self.to_pixels(points_mm), self.size, self.size).astype(np.float32)

    def distance_from(self, region: Images) -> Images:
        """Distance in mm to the nearest pixel of a region."""
        outside = (region < 0.5).astype(np.uint8)
        return cv2.distanceTransform(outside, cv2.DIST_L2, 5) * np.float32(self.step_mm)

    def noise(self, rng: np.random.Generator, scale_mm: float) -> Images:
        """A smooth random field of about unit variance that changes over `scale_mm`."""
        return smooth_noise(rng, (self.size, self.size), scale_mm / self.step_mm)

    def paint(self, cover: Images, **densities: float | Images) -> None:
        """Replace what lies under `cover` (0 to 1) by the named tissues, for example ``fat=1.2``."""
        left, top, width, height = cv2.boundingRect((cover > 0).astype(np.uint8))
        box = np.s_[top : top + height, left : left + width]
        self.density[box] *= 1 - cover[box][..., None]
        for name, density in densities.items():
            self.density[box][..., Tissue[name.upper()]] += (cover * density)[box]

    def sample(self, raster: np.ndarray, x_mm: Images, y_mm: Images) -> np.ndarray:
        """Read a raster of this canvas's size at given positions: labels exactly, densities interpolated."""
        method = cv2.INTER_NEAREST if raster.dtype == np.uint8 else cv2.INTER_LINEAR
        return cv2.remap(raster, self.to_pixels(x_mm), self.to_pixels(y_mm), method)


def smooth_noise(rng: np.random.Generator, shape: tuple[int, int], scale_px: float) -> Images:
    """A smooth random field of about unit variance that changes over `scale_px`."""
    coarse = rng.standard_normal([int(side / scale_px) + 2 for side in shape], dtype=np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """0 at `low`, 1 at `high`, and linear between."""
    return np.clip((values - low) / (high - low), 0, 1)


def rotation(angle: float) -> Floats:
    """The matrix that turns x towards y."""
    return np.stack([headings(angle), headings(angle + np.pi / 2)], axis=1)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """A random number whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
