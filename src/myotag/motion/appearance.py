"""What the wall looks like once its motion is undone: a fixed tag pattern, with local gain and offset.

Nothing is filtered across the wall's borders, so blood and liver do not smear into the phase of the tags.
"""

import cv2
import numpy as np

from myotag.core.arrays import Floats, Images, Indices
from myotag.motion.equations import add_equations
from myotag.motion.mesh import Mesh, smooth
from myotag.motion.pattern import (
    TINY,
    PatternFit,
    best_slips,
    correlations,
    fit_pattern,
    image_rows,
    remove_mean,
    weigh,
)
from myotag.motion.search import trial_slips
from myotag.motion.warping import warp

# Multiples of each direction's phase that make up a pattern, fundamentals first and overtones last.
HARMONICS = {1: [[1], [2]], 2: [[1, 0], [0, 1], [1, 1], [1, -1], [2, 0], [0, 2]]}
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
    """One image sequence and the tag directions that it carries."""

    def __init__(
        self, frames: Images, spacing_mm: tuple[float, float], wave_vectors: Floats, mesh: Mesh
    ) -> None:
        self.mesh, self.wave_vectors = mesh, wave_vectors
        per_mm: Images = np.reciprocal(np.array(spacing_mm, np.float32))
        corners = np.stack([mesh.points.min(axis=(0, 1)), mesh.points.max(axis=(0, 1))])
        corners = (corners + np.array([[-MAX_TRAVEL_MM], [MAX_TRAVEL_MM]])) * per_mm
        size = np.array(frames.shape[:0:-1])
        start = np.clip(corners[0].astype(int), 0, size - 4)
        stop = np.clip(corners[1].astype(int), start + 4, size)
        crops = frames[:, start[1] : stop[1], start[0] : stop[0]].astype(np.float32)
        # Scaling each frame by itself undoes separate windowing.
        crops /= np.abs(crops).mean(axis=(1, 2), keepdims=True) + np.float32(1e-30)
        self._splines = np.stack([cv2.sepFilter2D(crop, -1, _SHARPEN, _SHARPEN) for crop in crops])
        self._basis_px = np.multiply(per_mm[:, None, None, None], mesh.basis, order="C")
        pixels = mesh.points * per_mm
        self._points_px = (
            (pixels - start).reshape(-1, 2).T.astype(np.float32, order="C").reshape(2, mesh.cells, -1)
        )

        tag_mm = max(2 * np.pi / np.linalg.norm(wave_vectors, axis=1).mean(), 5.0)
        self._wide = mesh.smoother(*tag_mm * np.array(OFFSET_WINDOW))
        self._near = mesh.smoother(*tag_mm * np.array(GAIN_WINDOW))
        outside_mm = mesh.chart.distance_mm(mesh.points.reshape(-1, 2)).reshape(mesh.areas_mm2.shape)
        outside_mm[:, outside_mm.shape[1] // 2 :] += EPICARDIAL_CAUTION_MM
        in_view = ((pixels >= 0) & (pixels <= size - 1)).all(axis=-1)
        # In pixels, so that the weight of the evidence does not depend on how densely it is sampled.
        weights = np.interp(outside_mm, TAPER_MM, (1, 0)) * in_view * mesh.areas_mm2 / np.prod(spacing_mm)
        self.weights = weights.astype(np.float32) + np.float32(1e-6)
        self._wide_weights = smooth(self._wide, self.weights)

        slips, self._knot_tilts, self._priors = trial_slips(mesh)
        self._trials = _phasors(slips)

    def read(self, frames: Indices, local: Images) -> Images:
        """The frames with their motion, from `Mesh.local`, undone and their local mean removed."""
        values = warp(self._splines, frames, self._points_px, self._basis_px, local)
        return self._detail(values.reshape(len(frames), *self.weights.shape))

    def lay_tags(self, tagged_at: Floats, images: Images) -> None:
        """Set the pattern from where each sample lay when it was tagged, in step with the first image.

        Tags that were inverted fold over in a magnitude image, and show mostly their overtone until they have
        recovered. Which of its crests are the pattern's is then told by the images that follow.
        """
        phases, count = tagged_at @ self.wave_vectors.T, len(self.wave_vectors)
        both = _phasors(np.concatenate([phases, 2 * phases], axis=-1))
        real, imaginary = np.tensordot(both, self.weights * images, ([1, 2], [1, 2]))
        fundamentals, overtones = np.split(real + 1j * imaginary, 2)
        self._folded = np.abs(overtones[:, 0]) > np.abs(fundamentals[:, 0])
        crests = np.sqrt(overtones[:, 0])
        crests *= np.sign((fundamentals.sum(axis=1) * crests.conj()).real)
        phases += np.angle(np.where(self._folded, crests, fundamentals[:, 0]))
        orders = np.array(HARMONICS[count])
        cosines, slopes = phasors = _phasors(np.tensordot(orders, phases, (1, 2)))
        self._carriers = np.multiply(phasors.swapaxes(0, 1), self.weights, order="C")
        self._waves = self._detail(cosines).reshape(len(orders), -1)
        vectors = (orders @ self.wave_vectors).astype(np.float32)
        self._slopes = self._detail(slopes).reshape(len(orders), 1, -1) * vectors[:, :, None]
        weighted = self._waves * (self.weights.ravel() / self.weights.sum())
        self._projector = np.linalg.pinv(weighted @ self._waves.T, hermitian=True) @ weighted

    def fit(self, images: Images) -> PatternFit:
        """The amplitudes and gain that best explain images from `read`."""
        return fit_pattern(images, self._waves, self._projector, self._near)

    def add_equations(
        self, images: Images, pattern_fit: PatternFit, local: Images, matrices: Images, gradients: Floats
    ) -> None:
        """Add each frame's Gauss-Newton matrix and gradient of the weighted squared residuals."""
        mesh = self.mesh
        for frame in range(len(images)):
            weighed = weigh(images, pattern_fit, frame, self.weights, self._slopes).reshape(3, mesh.cells, -1)
            rows = image_rows(weighed[:2], mesh.basis, mesh.gradient, local[frame])
            add_equations(rows, weighed[2], mesh.slots, 1.0, matrices[frame], gradients[frame])

    def agreement(self, images: Images, pattern_fit: PatternFit) -> Floats:
        """Correlation of each image with one frame's tags."""
        return correlations(images, pattern_fit.tags, self.weights)

    def costs(self, images: Images) -> Floats:
        """Twice the negative log likelihood of each image under its own fit, less that under no tags."""
        pattern_fit, count = self.fit(images), len(self.wave_vectors)
        left, whole = (
            np.tensordot(part**2, self.weights, 2) + TINY for part in (images - pattern_fit.tags, images)
        )
        # Half a tag out of step, the pattern fits as well with its sign turned.
        in_step = (pattern_fit.amplitudes[:, :count] > 0).all(axis=1) | self._folded.any()
        return in_step * self.weights.sum() * np.log(left / whole, dtype=np.float64)

    def slippage(self, image: Images, pattern_fit: PatternFit) -> Floats:
        """How far the tags have run ahead of the wall, in radians, shape (directions, knots).

        Every affine slip is tried, so parts of the wall may be well over half a tag out. The fit is that of a
        neighbouring frame.
        """
        count, (amplitudes,) = len(self.wave_vectors), pattern_fit.amplitudes
        folded = self._folded & (amplitudes[-count:] > amplitudes[:count])
        carriers = self._carriers[np.arange(count) - count * folded]
        return best_slips(image, carriers, self._trials, self._priors, self._knot_tilts) / (
            1 + folded[:, None]
        )

    def coherence(self, images: Images) -> Images:
        """Correlation with each direction's tags near each place, shape (directions, frames, along)."""
        count = len(self.wave_vectors)
        best = self._correlations(self._waves[:count], images)
        if self._folded.any():
            best = np.maximum(best, self._correlations(self._waves[-count:], images))
        return best

    def _correlations(self, waves: Images, images: Images) -> Images:
        waves = waves.reshape(-1, 1, *self.weights.shape)
        both, image, wave = (
            np.vecdot(one * self.weights, other) @ self._near.along.T
            for one, other in ((waves, images), (images, images), (waves, waves))
        )
        return both / (np.sqrt(image * wave) + TINY)

    def _detail(self, values: Images) -> Images:
        remove_mean(values, self.weights, self._wide, self._wide_weights)
        return values


def _phasors(phases: np.ndarray) -> Images:
    """The real and imaginary parts of exp(-i phases), in single precision."""
    phases = phases.astype(np.float32)
    return np.stack([np.cos(phases), -np.sin(phases)])
