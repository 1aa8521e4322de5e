"""Frames as other scanners and exports give them."""

import cv2
import numpy as np

from myotag.core.arrays import Images
from myotag.simulation.canvas import smooth_noise


def displayed(frames: Images, rng: np.random.Generator) -> Images:
    """Half the time, the frames as a viewer would export them: with a gamma and a window that clips."""
    if rng.random() < 0.5:
        return frames
    top = float(np.percentile(frames[:, ::4, ::4], rng.uniform(88, 100))) + 1e-6
    shown = np.clip(frames / top - np.float32(rng.uniform(0, 0.08)), 1e-4, 1)
    return cv2.pow(shown.reshape(-1, frames.shape[-1]), rng.uniform(0.7, 1.3)).reshape(frames.shape)


def degraded(frames: Images, rng: np.random.Generator) -> Images:
    """Frames that are shaded and mottled, sometimes blurred or sharpened, and then `displayed`."""
    shape = frames.shape[1], frames.shape[2]
    shading = 0.25 * rng.random() * smooth_noise(rng, shape, rng.uniform(22, 45))
    frames = frames * np.exp(
        shading + 0.14 * rng.random() ** 2 * smooth_noise(rng, shape, rng.uniform(5, 14))
    )
    if rng.random() < 0.4:
        blurred = cv2.GaussianBlur(frames.reshape(-1, shape[1]), (5, 5), rng.uniform(0.5, 0.9))
        frames = np.maximum(frames + rng.uniform(-0.7, 1) * (blurred.reshape(frames.shape) - frames), 0)
    return displayed(frames, rng)
