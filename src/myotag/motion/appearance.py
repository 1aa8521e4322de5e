"""What the wall looks like once its motion is undone: a fixed tag pattern, with local gain and offset.

Nothing is filtered across the wall's borders, so blood and liver do not smear into the phase of the tags.
"""

import cv2
import numpy as np

from myotag.core.arrays import Floats, Images, Indices
from myotag.motion.mesh import Mesh
from myotag.motion.pattern import TINY, Pattern, PatternFit, Windows
from myotag.motion.warping import warp

# Windows around and across the wall, in tag spacings. Brightness jumps at the borders, so they are narrow.
OFFSET_WINDOW = (1.5, 0.18)
GAIN_WINDOW = (1.8, 0.1)
# A sample's weight falls from 1 to 0 between these distances outside the contours.
TAPER_MM = (-1.5, 1.5)
# The taper is drawn in by this at the epicardium. Blood has no tags, but the liver's would mislead.
EPICARDIAL_CAUTION_MM = 0.8
# Images are cropped to this much around the wall.
MAX_TRAVEL_MM = 25.0

# The inverse of the cubic B-spline's blur (Unser, IEEE Signal Processing Magazine 1999), cut at 0.1%.
_SHARPEN = (np.sqrt(3) * (np.sqrt(3) - 2) ** np.abs(np.arange(-5, 6))).astype(np.float32)


class Channel:
    """One image sequence and the tag directions that it carries. `lay_tags` gives it its `pattern`."""

    pattern: Pattern

    def __init__(
        self, frames: Images, spacing_mm: tuple[float, float], wave_vectors: Floats, mesh: Mesh
    ) -> None:
        self.mesh, self.wave_vectors = mesh, wave_vectors
        per_mm: Images = np.reciprocal(np.array(spacing_mm, np.float32))
        flat = mesh.points.reshape(-1, 2)
        corners = np.stack([flat.min(axis=0) - MAX_TRAVEL_MM, flat.max(axis=0) + MAX_TRAVEL_MM]) * per_mm
        size = np.array(frames.shape[:0:-1])
        start = np.clip(corners[0].astype(int), 0, size - 4)
        stop = np.clip(corners[1].astype(int), start + 4, size)
        crops = frames[:, start[1] : stop[1], start[0] : stop[0]].astype(np.float32, order="C")
        for crop in crops:
            # Scaling each frame by itself undoes separate windowing.
            scale = np.float32(crop.size / (cv2.norm(crop, cv2.NORM_L1) + 1e-20))
            crop[:] = cv2.sepFilter2D(crop, -1, _SHARPEN, scale * _SHARPEN)
        self._splines = crops
        self._basis_px = np.multiply(per_mm[:, None, None, None], mesh.basis, order="C")
        pixels = flat * per_mm
        self._points_px = (pixels - start).T.astype(np.float32, order="C").reshape(2, mesh.cells, -1)

        outside_mm = mesh.outside_mm.copy()
        outside_mm[:, outside_mm.shape[1] // 2 :] += EPICARDIAL_CAUTION_MM
        in_view = ((pixels >= 0) & (pixels <= size - 1)).all(axis=-1).reshape(outside_mm.shape)
        # In pixels, so that the weight of the evidence does not depend on how densely it is sampled.
        weights = np.interp(outside_mm, TAPER_MM, (1, 0)) * in_view * mesh.areas_mm2 / np.prod(spacing_mm)
        self.weights = weights.astype(np.float32) + np.float32(1e-6)
        tag_mm = max(2 * np.pi / np.linalg.norm(wave_vectors, axis=1).mean(), 5.0)
        self._windows = Windows(
            self.weights,
            mesh.smoother(tag_mm * np.array(OFFSET_WINDOW), self.weights),
            mesh.smoother(tag_mm * np.array(GAIN_WINDOW), self.weights),
        )

    def read(self, frames: Indices, local: Images) -> Images:
        """The frames with their motion, from `Mesh.local`, undone and their local mean removed."""
        values = warp(self._splines, frames, self._points_px, self._basis_px, local)
        return self._windows.offset.detail(values.reshape(len(frames), *self.weights.shape))

    def lay_tags(self, tagged_at: Floats, images: Images) -> None:
        """Set the pattern from where each sample lay when it was tagged, and the first images after that."""
        self.pattern = Pattern(self.wave_vectors, tagged_at, images, self._windows)

    def agreement(self, images: Images, pattern_fit: PatternFit) -> Images:
        """Correlation of each image with one frame's tags."""
        flat, tags, weights = images.reshape(len(images), -1), pattern_fit.tags.ravel(), self.weights.ravel()
        weighted = tags * weights
        return flat @ weighted / (np.sqrt(np.square(flat) @ weights * (tags @ weighted)) + TINY)

    def least_match(self, image: Images, pattern_fit: PatternFit) -> float:
        """The share of one frame's tags that another shows, along the stretch of wall where that is least."""
        weighted, along = pattern_fit.tags[0] * self.weights, self._windows.gain.along
        shown, whole = (along @ np.vecdot(weighted, each[0]) for each in (image, pattern_fit.tags))
        return float((shown / (whole + TINY)).min())

    def costs(self, images: Images) -> Floats:
        """Twice the negative log likelihood of each image under its own fit, less that under no tags."""
        pattern_fit = self.pattern.fit(images)
        left, whole = (
            np.tensordot(part**2, self.weights, 2) + TINY for part in (images - pattern_fit.tags, images)
        )
        in_step = self.pattern.in_step(pattern_fit).all(axis=1)
        return in_step * self.weights.sum() * np.log(left / whole, dtype=np.float64)
