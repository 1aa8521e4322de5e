"""What the networks see. Training and inference both come through here."""

from collections.abc import Sequence

import cv2
import numpy as np

from myotag.core.arrays import Images

WALL_CHANNELS = 24
# Tag contrast in these frames, counted from the one at hand, shows blood before it has lost its tags.
CONTRAST_OFFSETS = (-2, 0, 2, 4)
# Share of the way through a sequence at which systole is usually well under way.
SYSTOLE = 0.33

# The long-axis network's verdicts on a whole window: two logits, then one for each of this many azimuths.
AZIMUTHS = 12
VERDICTS = 2 + AZIMUTHS

LOCATOR_CHANNELS = 12
LOCATOR_STEP_MM = 3.0
LOCATOR_FRAMES = 6
# The locator's frames are this share of the sequence apart.
LOCATOR_INTERVAL = 0.15


def wall_inputs(frames: Images, chosen: Sequence[int] | None = None) -> Images:
    """Inputs for the chosen frames of a window's sequence, shape (chosen, 24, rows / 2, columns / 2).

    Sixteen channels are four full-resolution images, each folded 2 x 2: the frame, its two neighbours and
    the mean over time. Eight are context at half resolution.
    """
    count, rows, columns = frames.shape
    half = (rows // 2, columns // 2)
    middle = frames[:, rows // 5 : -rows // 5, columns // 5 : -columns // 5].mean(axis=(1, 2), keepdims=True)
    images = np.log(frames / (middle + np.float32(1e-20)) + np.float32(0.5))
    smooth = np.stack([cv2.GaussianBlur(image, (7, 7), 1.6) for image in images])
    contrast = 4 * _halved(np.abs(images - smooth))
    folded = images.reshape(count, half[0], 2, half[1], 2).transpose(0, 2, 4, 1, 3).reshape(count, 4, *half)
    mean = folded.mean(axis=0)
    systole = round(SYSTOLE * (count - 1))
    whole_cycle = np.stack(
        [
            contrast.mean(axis=0),
            3 * np.abs(folded - mean).mean(axis=(0, 1)),
            contrast[systole],
            smooth[systole, ::2, ::2],
        ]
    )
    indices = np.arange(count) if chosen is None else np.asarray(chosen)
    inputs = np.empty((len(indices), WALL_CHANNELS, *half), np.float32)
    for slot, offset in enumerate((-1, 0, 1)):
        inputs[:, 4 * slot : 4 * slot + 4] = folded.take(indices + offset, axis=0, mode="clip")
    inputs[:, 12:16] = mean
    inputs[:, 16:20] = contrast.take(indices[:, None] + CONTRAST_OFFSETS, axis=0, mode="clip")
    inputs[:, 20:] = whole_cycle
    return inputs


def _halved(images: Images) -> Images:
    count, rows, columns = images.shape
    size = (columns // 2, count * rows // 2)
    return cv2.resize(images.reshape(-1, columns), size, interpolation=cv2.INTER_AREA).reshape(
        count, -1, size[0]
    )


def locator_frames(count: int, reference_frame: int) -> list[int]:
    """Which frames the locator sees."""
    interval = LOCATOR_INTERVAL * (count - 1 - reference_frame)
    return [reference_frame + round(step * interval) for step in range(LOCATOR_FRAMES)]


def locator_inputs(frames: Images, spacing_mm: tuple[float, float]) -> Images:
    """Brightness, tag contrast and tag stillness over the whole image, shape (12, rows, columns).

    Pixel (0, 0) is centred half a `LOCATOR_STEP_MM` from the image's corner.
    """
    sigma_x, sigma_y = (2.4 / size for size in spacing_mm)
    zoom_x, zoom_y = (size / LOCATOR_STEP_MM for size in spacing_mm)

    def coarse(image: Images) -> Images:
        return cv2.resize(image, None, fx=zoom_x, fy=zoom_y, interpolation=cv2.INTER_AREA)

    brightness, details = [], []
    for frame in frames:
        sample = frame[::3, ::3]
        # The mean of the brighter pixels is that of tissue, however much air the image holds.
        tissue = float(sample[sample >= 0.7 * sample.mean()].mean()) + 1e-20
        image = np.log(np.maximum(frame, 0) / np.float32(tissue) + np.float32(0.25))
        smooth = cv2.GaussianBlur(image, (0, 0), sigma_x, None, sigma_y)
        brightness.append(smooth)
        details.append(image - smooth)
    channels = [coarse(brightness[index]) for index in (0, 2, 5)]
    channels += [4 * coarse(np.abs(detail)) for detail in details]
    for first, second in ((0, 1), (0, 2), (2, 5)):
        agreement = coarse(details[first] * details[second])
        channels.append(np.sign(agreement) * 4 * np.sqrt(np.abs(agreement)))
    return np.stack(channels)
