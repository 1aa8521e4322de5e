"""The square window around the ventricle on which evidence is computed."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Images, Labels

# 120 mm holds the most dilated ventricle, and 1.5 mm samples the finest tags in use.
STEP_MM = 1.5
SIZE = 80


@dataclass(frozen=True, eq=False)
class Window:
    """An isotropic grid whose pixel (0, 0) lies at `origin_mm` in the image."""

    origin_mm: Floats
    size: int = SIZE

    @classmethod
    def around(cls, center_mm: Floats, size: int = SIZE) -> Self:
        """The window centred on a point."""
        return cls(center_mm - STEP_MM * (size - 1) / 2, size)

    def cut(self, frames: Images, spacing_mm: tuple[float, float]) -> Images:
        """Resample frames onto the window, shape (frames, size, size); zero outside the image."""
        # Finer pixels are smoothed first, or their noise would alias.
        sigma = 0.4 * np.sqrt(np.maximum((STEP_MM / np.array(spacing_mm)) ** 2 - 1.5, 0))
        if sigma.max() > 0:
            frames = np.stack(
                [cv2.GaussianBlur(frame, (0, 0), sigma[0] + 1e-3, None, sigma[1] + 1e-3) for frame in frames]
            )
        return np.maximum(self._warp(frames, spacing_mm, cv2.INTER_CUBIC), 0)

    def cut_labels(self, labels: Labels, spacing_mm: tuple[float, float]) -> Labels:
        """Resample label images onto the window."""
        shares = [
            self._warp((labels == value).astype(np.float32), spacing_mm, cv2.INTER_LINEAR)
            for value in range(1, max(1, int(labels.max())) + 1)
        ]
        return np.argmax(np.array([1 - sum(shares), *shares]), axis=0).astype(np.uint8)

    def _warp(self, frames: Images, spacing_mm: tuple[float, float], method: int) -> Images:
        matrix = np.c_[STEP_MM * np.eye(2), self.origin_mm] / np.array(spacing_mm)[:, None]
        flags = method | cv2.WARP_INVERSE_MAP
        return np.stack(
            [cv2.warpAffine(frame, matrix, (self.size, self.size), flags=flags) for frame in frames]
        )


@kernel(nogil=True, fastmath=FAST)
def interpolate(maps: Images, origin_mm: Floats, points_mm: Floats) -> Images:
    """Read a window's maps, shape (count, size, size), at points of shape (m, n, 2); zero off the window."""
    count, size = maps.shape[:2]
    values = np.zeros((count, *points_mm.shape[:2]), np.float32)
    for m in range(points_mm.shape[0]):
        for n in range(points_mm.shape[1]):
            x, y = (
                (points_mm[m, n, 0] - origin_mm[0]) / STEP_MM,
                (points_mm[m, n, 1] - origin_mm[1]) / STEP_MM,
            )
            if 0 <= x < size - 1 and 0 <= y < size - 1:
                left, top = np.uint32(x), np.uint32(y)
                right, bottom = left + np.uint32(1), top + np.uint32(1)
                across, down = np.float32(x - left), np.float32(y - top)
                for k in range(count):
                    upper = maps[k, top, left] + across * (maps[k, top, right] - maps[k, top, left])
                    lower = maps[k, bottom, left] + across * (maps[k, bottom, right] - maps[k, bottom, left])
                    values[k, m, n] = upper + down * (lower - upper)
    return values
