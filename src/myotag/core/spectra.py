"""Fourier transforms of images, in single precision."""

from collections.abc import Sequence

import cv2
import numpy as np

from myotag.core.arrays import Floats, Images


def phasors(phases: Floats) -> np.ndarray:
    """exp(-i phases), in single precision."""
    single = phases.astype(np.float32)
    return np.stack([np.cos(single), -np.sin(single)], axis=-1).view(np.complex64)[..., 0]


def fourier_transform(frames: Images, along_x: Floats, along_y: Floats) -> np.ndarray:
    """The Fourier transform at any frequencies, shape (frames, y, x)."""
    down, right = (
        phasors(np.outer(np.arange(size), along))
        for size, along in zip(frames.shape[1:], (along_y, along_x), strict=True)
    )
    along_rows = frames.astype(np.float32, copy=False) @ right.view(np.float32)
    return down.T @ along_rows.view(np.complex64)


def power_spectrum(images: Sequence[Images]) -> Images:
    """The sum over tapered images, for frequencies along x from 0 up, in units of the brightest pixel."""
    rows, columns = shape = images[0].shape
    window = np.outer(*(np.sqrt(np.hanning(size), dtype=np.float32) for size in (rows, columns)))
    window /= np.float32(max(cv2.norm(image, cv2.NORM_INF) for image in images) + 1e-30)
    padded, squares = np.zeros((2, *(2 * cv2.getOptimalDFTSize(-(-n // 2)) for n in shape)), np.float32)
    for image in images:
        np.multiply(image - image.mean(), window, out=padded[:rows, :columns])
        cv2.accumulateSquare(cv2.dft(padded), squares)
    # OpenCV packs real and imaginary parts side by side, but one above the other in the two outer columns.
    edges = squares[:, [0, -1]]
    edges = np.vstack([edges[0], edges[1:-1:2] + edges[2::2], edges[-1]])
    first, last = np.vstack([edges, edges[-2:0:-1]]).T
    return np.column_stack([first, squares[:, 1:-1:2] + squares[:, 2::2], last]) + np.float32(1e-12)


def summit_between(before: Floats, at: Floats, after: Floats) -> Floats:
    """Where a parabola through three evenly spaced values peaks, in steps from the middle one."""
    return np.clip(0.5 * (after - before) / np.maximum(2 * at - before - after, 1e-9), -0.5, 0.5)
