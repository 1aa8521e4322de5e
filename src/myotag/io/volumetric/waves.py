"""Sets of tag planes, read from a volume's spectrum, as `myotag.tags` reads lines from a slice's."""

from functools import reduce

import numpy as np
from scipy import fft, ndimage

from myotag.core.arrays import Floats, Images
from myotag.core.spectra import summit_between

# Fewer tags than this across a volume cannot be told from its anatomy.
MIN_CYCLES = 5.0
# Above this many cycles a voxel lies the flicker of interleaved slices, and no tag that could be followed.
MAX_FREQUENCY = 0.46
# A peak's power over the spectrum's median, and over that on the way to it from the origin, along which an
# edge leaves a streak. A bare wall with no other tissue in view, the weakest case, has 1500 and 6.
MIN_PROMINENCE = 30.0
MIN_ISOLATION = 4.0
# The weaker sets of a grid against the strongest: a coarser resolution across them can halve them twice.
MIN_SHARE = 0.03
# The sets of a grid are at right angles and alike in spacing, to within these.
MAX_COSINE = 0.3
MAX_RATIO = 1.5
_CANDIDATES = 200


def find_waves(voxels: Images, steps_mm: Floats) -> Floats:
    """The fundamental of each set, in radians per mm, shape (0 to 3, 3).

    `voxels` has shape (frames, i, j, k), and the columns of `steps_mm` are a voxel's edges.
    """
    power = _power(voxels)
    shape = np.array(power.shape)
    highest = ndimage.maximum_filter(power, 3, mode="wrap")
    peaks = np.argwhere((power == highest) & (power > MIN_PROMINENCE * np.median(power)))
    bins = (peaks + shape // 2) % shape - shape // 2
    bins = bins[
        (np.linalg.norm(bins, axis=1) >= MIN_CYCLES) & (np.abs(bins / shape).max(axis=1) < MAX_FREQUENCY)
    ]
    bins = bins[np.argsort(-power[*bins.T], kind="stable")[:_CANDIDATES]]
    on_the_way = np.rint(np.multiply.outer([0.55, 0.62, 0.69, 0.76], bins.T)).astype(int).swapaxes(0, 1)
    bins = bins[power[*bins.T] > MIN_ISOLATION * np.median(highest[*on_the_way], axis=0)]
    if not len(bins):
        return np.empty((0, 3))

    strength = power[*bins.T]
    waves = 2 * np.pi * (bins + _sub_bin_offsets(power, bins)) / shape @ np.linalg.inv(steps_mm)
    size = np.linalg.norm(waves, axis=1)
    # Inverted tags fold over in a magnitude image, so an overtone can be the strongest peak.
    strong = np.flatnonzero(strength > 0.3 * strength[0])
    chosen = [strong[size[strong] < 1.1 * size[strong].min()][0]]
    fits = (np.abs(np.log(size / size[chosen[0]])) < np.log(MAX_RATIO)) & (strength > MIN_SHARE * strength[0])
    while len(chosen) < 3:
        fits &= np.abs(waves @ waves[chosen[-1]]) < MAX_COSINE * size * size[chosen[-1]]
        if not fits.any():
            break
        chosen.append(fits.argmax())
    return waves[chosen]


def _power(voxels: Images) -> Images:
    """Of the first frames, which have the strongest tags, and of the mean, for tags that start later."""
    window = reduce(np.multiply.outer, [np.hanning(size + 2)[1:-1] ** 0.5 for size in voxels.shape[1:]])
    window = (window / (np.abs(voxels[0]).max() + 1e-30)).astype(np.float32)
    frames = [*voxels[:3], voxels.mean(axis=0)]
    return (
        reduce(np.add, (np.abs(fft.fftn((frame - frame.mean()) * window)) ** 2 for frame in frames)) + 1e-12
    )


def _sub_bin_offsets(power: Images, bins: np.ndarray) -> Floats:
    """Where between bins each peak lies, from a parabola through its log power along each axis."""
    before, at, after = (
        np.log(power[*((bins[:, None] + step * np.eye(3, dtype=int)) % power.shape).transpose(2, 0, 1)])
        for step in (-1, 0, 1)
    )
    return summit_between(before, at, after)
