"""Gabor features, tuned in mm to the tags at hand."""

from functools import lru_cache

import cv2
import numpy as np

from myotag.core.arrays import Images
from myotag.segmentation.evidence.window import STEP_MM
from myotag.tags import TagPattern

# Each band is a wavelength in tag spacings, the envelope's sigma in wavelengths, and directions in degrees
# from the first family of tags. The first two are broad, as the wall's tags spread radially and crowd
# circumferentially, and a wider envelope would blur a thin wall. The last is narrow, and answers to tags that
# have not moved: it tells liver from wall, and added 0.025 to myocardial Dice on phantoms.
BANDS = ((1.15, 0.42, (0, 90, 45, 135)), (0.8, 0.42, (0, 90, 45, 135)), (1.0, 0.9, (0, 90)))
BRIGHTNESS_SIGMAS_MM = (1.5, 3.5)
# The bank for an image in which no tags were found.
USUAL_SPACING_MM, USUAL_ANGLE_DEG = 7.0, 45.0
FEATURES = len(BRIGHTNESS_SIGMAS_MM) + sum(len(directions) for *_, directions in BANDS) + 1


def gabor_features(frame: Images, tags: TagPattern | None) -> Images:
    """Features of a window, shape (FEATURES, size, size).

    They are log brightness at two scales and log Gabor magnitude in each band and direction, each
    relative to the middle of the window. Last is that middle's tag contrast: how far the tags have faded.
    """
    size = len(frame)
    middle = np.s_[..., size // 4 : -size // 4, size // 4 : -size // 4]
    spacing, angle = (tags.spacing_mm, tags.angles_deg[0]) if tags else (USUAL_SPACING_MM, USUAL_ANGLE_DEG)
    scaled = frame / (frame[middle].mean() + np.float32(1e-20))
    spectrum = cv2.dft(scaled, flags=cv2.DFT_COMPLEX_OUTPUT | cv2.DFT_SCALE)
    filtered = spectrum * _bank(size, round(spacing, 2), round(float(angle)))
    responses = np.abs(np.array([cv2.idft(each) for each in filtered]).view(np.complex64)[..., 0])
    brightness, magnitudes = np.split(responses, [len(BRIGHTNESS_SIGMAS_MM)])
    contrast = magnitudes / (brightness[-1] + np.float32(0.5))
    # Neither family of tags is special, nor either diagonal, so each pair is sorted.
    first, second = contrast[0::2], contrast[1::2]
    contrast = np.concatenate([np.maximum(first, second), np.minimum(first, second)])
    level = np.float32(np.percentile(contrast[0][middle], 85) + 1e-4)
    fading = np.full((1, size, size), np.log(level))
    return np.concatenate(
        [np.log(brightness + np.float32(0.15)), np.log(contrast / level + np.float32(0.15)), fading]
    )


@lru_cache(maxsize=4)
def _bank(size: int, spacing_mm: float, angle_deg: float) -> Images:
    """Frequency responses, for real and imaginary parts: the low-pass filters, then the Gabor filters."""
    along = 2 * np.pi * np.fft.fftfreq(size, STEP_MM)

    def gaussian(sigma_mm: float, center_x: float = 0.0, center_y: float = 0.0) -> np.ndarray:
        return np.exp(-0.5 * sigma_mm**2 * ((along - center_x) ** 2 + (along[:, None] - center_y) ** 2))

    filters = [gaussian(sigma) for sigma in BRIGHTNESS_SIGMAS_MM]
    for wavelength, envelope, directions in BANDS:
        sigma, number = envelope * wavelength * spacing_mm, 2 * np.pi / (wavelength * spacing_mm)
        for angle in np.radians(angle_deg + np.array(directions)):
            band = gaussian(sigma, number * np.cos(angle), number * np.sin(angle))
            filters.append(band - band[0, 0] * gaussian(sigma))
    bank = np.array(filters, np.float32)
    bank[np.abs(bank) < 1e-12] = 0  # Denormal numbers would slow every product.
    return np.stack([bank, bank], axis=-1)
