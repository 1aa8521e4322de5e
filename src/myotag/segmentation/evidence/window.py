"""The window around the ventricle on which evidence is computed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Images, Labels

# 120 mm holds the most dilated ventricle, and 1.5 mm samples the finest tags in use.
STEP_MM = 1.5
SIZE = 80
_UNTURNED = np.eye(2)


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
        return (self.origin_mm + STEP_MM * points_px) @ self._back

    @cached_property
    def _back(self) -> Floats:
        return np.eye(2) if self.turn is None else np.linalg.inv(self.turn)

    def sample(self, maps: Images, points_mm: Floats) -> Images:
        """Read maps, shape (count, rows, columns), at image mm of shape (m, n, 2); zero off the window."""
        turn = _UNTURNED if self.turn is None else np.ascontiguousarray(self.turn)
        return _interpolate(maps, turn, self.origin_mm, np.ascontiguousarray(points_mm))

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
        matrix = np.column_stack([STEP_MM * self._back.T, self.origin_mm @ self._back])
        return matrix / np.array(spacing_mm)[:, None]

    def _warp(self, frames: Images, spacing_mm: tuple[float, float], method: int) -> Images:
        matrix, flags = self._matrix(spacing_mm), method | cv2.WARP_INVERSE_MAP
        return np.array([cv2.warpAffine(frame, matrix, self.shape[::-1], flags=flags) for frame in frames])


@kernel(nogil=True, fastmath=FAST)
def _interpolate(maps: Images, turn: Floats, origin_mm: Floats, points_mm: Floats) -> Images:
    count, rows, columns = maps.shape
    values = np.zeros((count, *points_mm.shape[:2]), np.float32)
    for m in range(points_mm.shape[0]):
        for n in range(points_mm.shape[1]):
            x = (points_mm[m, n, 0] * turn[0, 0] + points_mm[m, n, 1] * turn[1, 0] - origin_mm[0]) / STEP_MM
            y = (points_mm[m, n, 0] * turn[0, 1] + points_mm[m, n, 1] * turn[1, 1] - origin_mm[1]) / STEP_MM
            if 0 <= x < columns - 1 and 0 <= y < rows - 1:
                left, top = np.uint32(x), np.uint32(y)
                right, bottom = left + np.uint32(1), top + np.uint32(1)
                across, down = np.float32(x - left), np.float32(y - top)
                for k in range(count):
                    upper = maps[k, top, left] + across * (maps[k, top, right] - maps[k, top, left])
                    lower = maps[k, bottom, left] + across * (maps[k, bottom, right] - maps[k, bottom, left])
                    values[k, m, n] = upper + down * (lower - upper)
    return values
