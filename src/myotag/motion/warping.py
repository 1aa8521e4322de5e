"""Reading images at displaced points."""

import numpy as np

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Images, Indices


@kernel(nogil=True, fastmath=FAST)
def warp(splines: Images, frames: Indices, points_px: Images, basis_px: Images, local: Images) -> Images:
    """Read cubic B-spline images at displaced points, shape (frames, cells, samples); the edges repeat.

    `points_px` and `basis_px` hold x, then y. `local` is from `Mesh.local`.
    """
    cells, weights, samples = basis_px.shape[1:]
    rows, columns = splines.shape[1:]
    values = np.empty((len(frames), cells, samples), np.float32)
    # Each step is a loop of its own over the samples, which the compiler turns into vector instructions.
    at, taps, first = (
        np.empty(samples, np.float32),
        np.empty((2, 4, samples), np.float32),
        np.empty((2, samples), np.int32),
    )
    for index in range(len(frames)):
        image = splines[frames[index]].ravel()
        for cell in range(cells):
            for axis in range(2):
                for sample in range(samples):
                    at[sample] = points_px[axis, cell, sample]
                for k in range(weights):
                    coefficient = local[index, cell, axis, k]
                    for sample in range(samples):
                        at[sample] += basis_px[axis, cell, k, sample] * coefficient
                _spline_taps(at, rows if axis else columns, first[axis], taps[axis])
            for sample in range(samples):
                total = np.float32(0)
                for down in range(4):
                    start = (first[1, sample] + down) * columns + first[0, sample]
                    line = np.float32(0)
                    for right in range(4):
                        line += taps[0, right, sample] * image[np.uintp(start + right)]
                    total += taps[1, down, sample] * line
                values[index, cell, sample] = total
    return values


@kernel(fastmath=FAST)
def _spline_taps(positions: Images, size: int, first: np.ndarray, taps: Images) -> None:
    one, half, sixth, last = np.float32(1), np.float32(0.5), np.float32(1 / 6), np.float32(size - 2.01)
    for i in range(len(positions)):
        held = min(positions[i], last) if positions[i] > one else one
        first[i] = np.int32(held) - 1
        t = held - np.floor(held)
        s = one - t
        taps[0, i] = s * s * s * sixth
        taps[1, i] = half + sixth - t * t * (one - t * half)
        taps[2, i] = half + sixth - s * s * (one - s * half)
        taps[3, i] = t * t * t * sixth
