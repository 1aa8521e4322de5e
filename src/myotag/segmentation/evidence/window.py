"""The window around the ventricle on which evidence is computed."""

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
    """An isotropic grid of `STEP_MM`, with pixel (0, 0) at `origin_mm`. `shape` is (rows, columns).

    The grid lies in upright mm, which are image mm times the matrix `turn`, if there is one.
    """

    origin_mm: Floats
    shape: tuple[int, int] = (SIZE, SIZE)
    turn: Floats | None = None

    @classmethod
    def around(cls, center_mm: Floats, *, turn: Floats | None = None) -> Self:
        """The square window centred on a point of the image."""
        return cls((center_mm if turn is None else center_mm @ turn) - STEP_MM * (SIZE - 1) / 2, turn=turn)

    def upright(self, points_mm: Floats) -> Floats:
        """Image mm, shape (..., 2), to upright mm."""
        return points_mm if self.turn is None else points_mm @ self.turn

    def to_image(self, points_px: Floats) -> Floats:
        """The window's pixels, shape (..., 2), to image mm."""
        upright = self.origin_mm + STEP_MM * points_px
        return upright if self.turn is None else upright @ np.linalg.inv(self.turn)

    def to_pixels(self, points_mm: Floats) -> Floats:
        """Image mm, shape (..., 2), to the window's pixels."""
        return (self.upright(points_mm) - self.origin_mm) / STEP_MM

    def cut(self, frames: Images, spacing_mm: tuple[float, float]) -> Images:
        """Resample frames onto the window, shape (frames, rows, columns); zero outside the image."""
        # Finer pixels are smoothed first, or their noise would alias.
        sigma = 0.4 * np.sqrt(np.maximum((self._matrix(spacing_mm)[:, :2] ** 2).sum(axis=1) - 1.5, 0))
        if sigma.max() > 0:
            frames = np.stack(
                [cv2.GaussianBlur(frame, (0, 0), sigma[0] + 1e-3, None, sigma[1] + 1e-3) for frame in frames]
            )
        return np.maximum(self._warp(frames, spacing_mm, cv2.INTER_CUBIC), 0)

    def cut_labels(self, labels: Labels, spacing_mm: tuple[float, float]) -> Labels:
        """Resample label images onto the window."""
        values = np.arange(1, max(1, int(labels.max())) + 1, dtype=np.uint8)
        masks = (labels == values[:, None, None, None]).reshape(-1, *labels.shape[1:]).astype(np.float32)
        shares = self._warp(masks, spacing_mm, cv2.INTER_LINEAR).reshape(len(values), -1, *self.shape)
        best, cut = 1 - shares.sum(axis=0), np.zeros(shares.shape[1:], np.uint8)
        for value, share in zip(values, shares, strict=True):
            np.putmask(cut, share > best, value)
            np.maximum(best, share, out=best)
        return cut

    def _matrix(self, spacing_mm: tuple[float, float]) -> Floats:
        """From the window's pixels to the image's."""
        matrix = np.c_[STEP_MM * np.eye(2), self.origin_mm]
        if self.turn is not None:
            matrix = np.linalg.solve(self.turn.T, matrix)
        return matrix / np.array(spacing_mm)[:, None]

    def _warp(self, frames: Images, spacing_mm: tuple[float, float], method: int) -> Images:
        matrix, flags = self._matrix(spacing_mm), method | cv2.WARP_INVERSE_MAP
        return np.stack([cv2.warpAffine(frame, matrix, self.shape[::-1], flags=flags) for frame in frames])


@kernel(nogil=True, fastmath=FAST)
def interpolate(maps: Images, origin_mm: Floats, points_mm: Floats) -> Images:
    """Read maps, shape (count, rows, columns), at upright points of shape (m, n, 2); zero off the window."""
    count, rows, columns = maps.shape
    values = np.zeros((count, *points_mm.shape[:2]), np.float32)
    for m in range(points_mm.shape[0]):
        for n in range(points_mm.shape[1]):
            x, y = (
                (points_mm[m, n, 0] - origin_mm[0]) / STEP_MM,
                (points_mm[m, n, 1] - origin_mm[1]) / STEP_MM,
            )
            if 0 <= x < columns - 1 and 0 <= y < rows - 1:
                left, top = np.uint32(x), np.uint32(y)
                right, bottom = left + np.uint32(1), top + np.uint32(1)
                across, down = np.float32(x - left), np.float32(y - top)
                for k in range(count):
                    upper = maps[k, top, left] + across * (maps[k, top, right] - maps[k, top, left])
                    lower = maps[k, bottom, left] + across * (maps[k, bottom, right] - maps[k, bottom, left])
                    values[k, m, n] = upper + down * (lower - upper)
    return values
