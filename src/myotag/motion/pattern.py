"""The inner loops of `appearance`. Images and maps have shape (frames, along, layers)."""

from typing import NamedTuple

import numpy as np

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Images
from myotag.motion.mesh import LEAST_RATIO, Smoother, displacement_slopes, smooth

# No sample is taken to fit better than this share of the wall's mean misfit.
MISFIT_FLOOR = 0.2
TINY = np.float32(1e-12)


class PatternFit(NamedTuple):
    """The pattern as fitted to some frames.

    `amplitudes` has one column for each harmonic, and `misfit` is the local mean of the squared residual.
    """

    amplitudes: Images
    gain: Images
    tags: Images
    misfit: Images


@kernel(nogil=True, fastmath=FAST)
def remove_mean(images: Images, weights: Images, smoother: Smoother, smooth_weights: Images) -> None:
    """Take the local weighted mean from each image, in place."""
    weighted = np.empty(weights.shape, np.float32)
    flat, weight, total = weighted.ravel(), weights.ravel(), smooth_weights.ravel()
    for frame in range(len(images)):
        image = images[frame].ravel()
        for sample in range(len(image)):
            flat[sample] = image[sample] * weight[sample]
        mean = smooth(smoother, weighted).ravel()
        for sample in range(len(image)):
            image[sample] -= mean[sample] / total[sample]


@kernel(nogil=True, fastmath=FAST)
def fit_pattern(images: Images, waves: Images, projector: Images, smoother: Smoother) -> PatternFit:
    """The amplitudes of `waves`, shape (harmonics, samples), and the local gain that best explain images."""
    frames, (harmonics, samples) = len(images), waves.shape
    amplitudes = np.zeros((frames, harmonics), np.float32)
    maps, work = np.zeros((3, *images.shape), np.float32), np.empty((2, *images.shape[1:]), np.float32)
    first, second = work[0].ravel(), work[1].ravel()
    for frame in range(frames):
        image, gain, tags = images[frame].ravel(), maps[0, frame].ravel(), maps[1, frame].ravel()
        for harmonic in range(harmonics):
            amplitude = np.float32(0)
            for sample in range(samples):
                amplitude += projector[harmonic, sample] * image[sample]
            amplitudes[frame, harmonic] = amplitude
            for sample in range(samples):
                tags[sample] += amplitude * waves[harmonic, sample]
        for sample in range(samples):
            first[sample], second[sample] = image[sample] * tags[sample], tags[sample] * tags[sample]
        shared, power = smooth(smoother, work[0]).ravel(), smooth(smoother, work[1]).ravel()
        for sample in range(samples):
            # Tags that have slid out of step, as in the liver, get no gain rather than a negative one.
            gain[sample] = max(shared[sample], np.float32(0)) / (power[sample] + TINY)
            tags[sample] *= gain[sample]
            first[sample] = (image[sample] - tags[sample]) ** 2
        local, misfit = smooth(smoother, work[0]).ravel(), maps[2, frame].ravel()
        for sample in range(samples):
            misfit[sample] = local[sample]
    return PatternFit(amplitudes, maps[0], maps[1], maps[2])


@kernel(fastmath=FAST)
def weigh(images: Images, pattern_fit: PatternFit, frame: int, weights: Images, slopes: Images) -> Images:
    """One frame's pattern gradient along x and y, and its residual, each over its expected error.

    `slopes` is each harmonic's gradient, shape (harmonics, 2, samples). The result has shape (3, samples).
    """
    image, weight = images[frame].ravel(), weights.ravel()
    gain, tags, misfit = (
        pattern_fit.gain[frame].ravel(),
        pattern_fit.tags[frame].ravel(),
        pattern_fit.misfit[frame].ravel(),
    )
    misfits = total = np.float32(0)
    for sample in range(len(image)):
        misfits, total = misfits + weight[sample] * misfit[sample], total + weight[sample]
    floor = np.float32(MISFIT_FLOOR * misfits / total + 1e-6)
    weighed, scale = np.zeros((3, len(image)), np.float32), np.empty(len(image), np.float32)
    for sample in range(len(image)):
        root = np.sqrt(weight[sample] / (misfit[sample] + floor))
        scale[sample], weighed[2, sample] = root * gain[sample], root * (image[sample] - tags[sample])
    for harmonic in range(len(slopes)):
        amplitude = pattern_fit.amplitudes[frame, harmonic]
        for axis in range(2):
            for sample in range(len(image)):
                weighed[axis, sample] += amplitude * scale[sample] * slopes[harmonic, axis, sample]
    return weighed


@kernel(fastmath=FAST)
def image_rows(slopes: Images, basis: Images, gradient: Images, local: Images) -> Images:
    """How each sample's brightness changes with its cell's coefficients, shape (cells, 2 * weights, samples).

    `slopes` is the pattern's gradient in the reference frame, which the deformation carries along.
    """
    cells, weights, samples = basis.shape
    rows = np.empty((cells, 2 * weights, samples), np.float32)
    moved, carried = np.empty((2, 2, samples), np.float32), np.empty((2, samples), np.float32)
    for cell in range(cells):
        displacement_slopes(gradient[cell], local[cell], moved)
        for sample in range(samples):
            xx, xy = np.float32(1) + moved[0, 0, sample], moved[0, 1, sample]
            yx, yy = moved[1, 0, sample], np.float32(1) + moved[1, 1, sample]
            area = max(xx * yy - xy * yx, LEAST_RATIO)
            carried[0, sample] = (yy * slopes[0, cell, sample] - yx * slopes[1, cell, sample]) / area
            carried[1, sample] = (xx * slopes[1, cell, sample] - xy * slopes[0, cell, sample]) / area
        for axis in range(2):
            for k in range(weights):
                for sample in range(samples):
                    rows[cell, axis * weights + k, sample] = carried[axis, sample] * basis[cell, k, sample]
    return rows


@kernel(fastmath=FAST)
def correlations(images: Images, tags: Images, weights: Images) -> Floats:
    """The weighted correlation of each image with the first of `tags`."""
    pattern, weight, coefficients = tags[0].ravel(), weights.ravel(), np.empty(len(images))
    for frame in range(len(images)):
        image = images[frame].ravel()
        both = images_power = tags_power = np.float32(0)
        for sample in range(len(image)):
            both += weight[sample] * image[sample] * pattern[sample]
            images_power += weight[sample] * image[sample] * image[sample]
            tags_power += weight[sample] * pattern[sample] * pattern[sample]
        coefficients[frame] = both / (np.sqrt(images_power * tags_power) + TINY)
    return coefficients


@kernel(fastmath=FAST)
def best_slips(image: Images, carriers: Images, trials: Images, priors: Images, tilts: Floats) -> Floats:
    """For each tag direction, the likeliest trial's slip at each knot, in radians.

    `carriers`, shape (directions, 2, angles, layers), and `trials`, shape (2, angles, trials), are phasors
    with their real and imaginary parts apart. `tilts` is each trial's phase at the knots.
    """
    slips = np.empty((len(carriers), tilts.shape[1]))
    for direction in range(len(carriers)):
        real, imaginary = np.zeros(len(priors), np.float32), np.zeros(len(priors), np.float32)
        for angle in range(len(image)):
            x = y = np.float32(0)
            for layer in range(image.shape[1]):
                x += carriers[direction, 0, angle, layer] * image[angle, layer]
                y += carriers[direction, 1, angle, layer] * image[angle, layer]
            for trial in range(len(priors)):
                real[trial] += x * trials[0, angle, trial] - y * trials[1, angle, trial]
                imaginary[trial] += x * trials[1, angle, trial] + y * trials[0, angle, trial]
        best, strongest = 0, -1.0
        for trial in range(len(priors)):
            strength = (real[trial] ** 2 + imaginary[trial] ** 2) * priors[trial] ** 2
            if strength > strongest:
                best, strongest = trial, strength
        for knot in range(tilts.shape[1]):
            slips[direction, knot] = -np.arctan2(imaginary[best], real[best]) - tilts[best, knot]
    return slips
