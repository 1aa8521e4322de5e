"""The tag pattern as it lies on a mesh, and its fit to images. Those have shape (frames, along, layers)."""

from typing import NamedTuple

import numpy as np

from myotag.core.arrays import Floats, Images
from myotag.core.spectra import phasors
from myotag.motion.mesh import Smoother

# Multiples of each direction's phase that make up a pattern, fundamentals first and overtones last.
HARMONICS = {1: [[1], [2]], 2: [[1, 0], [0, 1], [1, 1], [1, -1], [2, 0], [0, 2]]}
# No sample is taken to fit better than this share of the wall's mean misfit.
MISFIT_FLOOR = 0.2
TINY = np.float32(1e-12)


class Windows(NamedTuple):
    """Each sample's weight, and the neighbourhoods over which the offset and the gain are even."""

    weights: Images
    offset: Smoother
    gain: Smoother


class PatternFit(NamedTuple):
    """The pattern as fitted to some images.

    `amplitudes` has one column for each harmonic. `precision` is each sample's weight over the local mean of
    the squared residual.
    """

    images: Images
    amplitudes: Images
    gain: Images
    tags: Images
    precision: Images


class Pattern:
    """Tags that were laid where each sample then lay, in step with the first of some images.

    Tags that were inverted fold over in a magnitude image, and show mostly their overtone until they have
    recovered. Which of its crests are the pattern's is then told by the images that follow.
    """

    def __init__(self, wave_vectors: Floats, tagged_at: Floats, images: Images, windows: Windows) -> None:
        weights, self.count = windows.weights, len(wave_vectors)
        self._windows, self._orders = windows, np.array(HARMONICS[self.count])
        phases = wave_vectors @ tagged_at.reshape(-1, 2).T
        carriers = phasors(phases)
        sums = np.concatenate([carriers, carriers**2]) @ (weights * images).reshape(len(images), -1).T
        fundamentals, overtones = sums[: self.count], sums[self.count :]
        self.folded = np.abs(overtones[:, 0]) > np.abs(fundamentals[:, 0])
        crests = np.sqrt(overtones[:, 0])
        crests *= np.sign((fundamentals.sum(axis=1) * crests.conj()).real)
        phases += np.angle(np.where(self.folded, crests, fundamentals[:, 0]))[:, None]

        harmonics = phasors(self._orders @ phases).reshape(-1, *weights.shape)
        self._carriers = harmonics * weights
        self._waves, self._slopes = windows.offset.detail(np.stack([harmonics.real, harmonics.imag])).reshape(
            2, len(harmonics), -1
        )
        self._vectors = (self._orders @ wave_vectors).T.astype(np.float32)
        self._shares = weights.ravel() / weights.sum()
        weighted = self._waves * self._shares
        squares = weighted @ self._waves.T + np.float32(1e-6) * np.eye(len(harmonics), dtype=np.float32)
        self._projector = weighted.T @ np.linalg.inv(squares)

    def fit(self, images: Images) -> PatternFit:
        """The amplitudes and local gain that best explain images without their local mean."""
        near, frames = self._windows.gain, len(images)
        amplitudes = images.reshape(frames, -1) @ self._projector
        tags = (amplitudes @ self._waves).reshape(images.shape)
        # Tags that have slid out of step, as in the liver, get no gain rather than a negative one.
        gain = np.maximum(near(images * tags), 0) / (near(tags * tags) + TINY)
        tags *= gain
        misfit = near(np.square(images - tags))
        misfit += (MISFIT_FLOOR * (misfit.reshape(frames, -1) @ self._shares) + 1e-6)[:, None, None]
        return PatternFit(images, amplitudes, gain, tags, self._windows.weights / misfit)

    def slopes(self, pattern_fit: PatternFit) -> Images:
        """The gradient of the first image's tags along x and y, shape (2, samples)."""
        return (self._vectors * pattern_fit.amplitudes[0]) @ self._slopes * pattern_fit.gain[0].ravel()

    def phasors_along(self, images: Images, pattern_fit: PatternFit) -> tuple[np.ndarray, Floats]:
        """The tags' phase against the pattern's, shape (frames, directions, along), and its multiple.

        The multiple is 2 for a direction whose tags are still folded in the fit of a neighbouring frame.
        """
        count, (amplitudes,) = self.count, pattern_fit.amplitudes
        folded = self.folded & (amplitudes[-count:] > amplitudes[:count])
        carriers = self._carriers[np.arange(count) - count * folded]
        return np.einsum("dal,fal->fda", carriers, images), 1.0 + folded

    def in_step(self, pattern_fit: PatternFit) -> np.ndarray:
        """False for each image and direction that is half a tag out, and fits only with its sign turned."""
        return (pattern_fit.amplitudes[:, : self.count] > 0) | self.folded

    def contrast(self, pattern_fit: PatternFit) -> Images:
        """Each direction's tags over what the pattern leaves unexplained, shape (frames, directions, along).

        A direction counts with every harmonic that moves with it: where its lines run along the wall, they
        are lost in the offset and show only as beads on the others. Each sample counts by its precision, so
        that an edge or a lung beside clear tags does not drown them.
        """
        images, amplitudes, gain, tags, precision = pattern_fit
        own = (amplitudes[:, None] * (self._orders.T != 0)).reshape(-1, len(self._orders)) @ self._waves
        own = own.reshape(len(images), self.count, *images.shape[1:]) * gain[:, None]
        # Without this, clear tags would vouch for a bare stretch of wall beside them.
        evenly = precision / np.sqrt(np.vecdot(precision, gain * gain)[..., None] + TINY)
        along, weights = self._windows.gain.along.T, self._windows.weights.sum(axis=1)
        shown = np.vecdot(own * evenly[:, None], own + (images - tags)[:, None]) @ along
        power = np.vecdot(own * own, (evenly * evenly / precision)[:, None]) @ along
        contrast = shown / np.sqrt(power * (weights @ along) + TINY)
        return np.maximum(contrast, 0) * self.in_step(pattern_fit)[..., None]
