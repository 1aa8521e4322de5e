"""Rings that beat in a plane, as numerical and physical phantoms show them.

A network that has seen only chests expects still tissue, fat or air beside the wall. Here the surroundings
may be of any brightness, and may move with the wall, so the epicardium must be read from the image.
"""

import cv2
import numpy as np

from myotag.core.arrays import Images
from myotag.core.polygons import headings
from myotag.simulation.beat import Beat
from myotag.simulation.canvas import log_uniform, ramp, smooth_noise
from myotag.simulation.heart import Part
from myotag.training.examples import FIELD_MM, WallExample, packed


def flat_phantom(seed: int) -> WallExample:
    """A random ring, half the time with a right ventricle."""
    rng = np.random.default_rng([seed, 9])
    pixel_mm, count = log_uniform(rng, 1.1, 1.75), int(rng.integers(10, 24))
    side = int(FIELD_MM / pixel_mm)
    y, x = (np.indices((side, side), np.float32) - (side - 1) / 2) * np.float32(pixel_mm)
    beat = Beat(systole_ms=rng.uniform(270, 450))
    ages_ms = rng.choice([0, rng.uniform(5, 45)]) + np.arange(count) * rng.uniform(550, 900) / count
    ages_ms, activation = (
        curve.astype(np.float32)[:, None, None] for curve in (ages_ms, beat.activations(ages_ms))
    )
    origins, within_mm, beyond_mm = _beating(x, y, activation, rng)
    right_mm = _right_ventricle(origins, beyond_mm, rng)

    def cover(distance_mm: Images) -> Images:
        return ramp(distance_mm, pixel_mm / 2, -pixel_mm / 2)

    pools = np.maximum(cover(within_mm), cover(right_mm))
    muscle = np.maximum(cover(beyond_mm), cover(right_mm - rng.uniform(0, 4.5))) - pools
    lines, fading_ms = _tag_lines(origins, rng), log_uniform(rng, 350, 2500)

    def tagged(lifetime_ms: float) -> Images:
        return 1 - lines * np.exp(-ages_ms / lifetime_ms)

    blood = rng.choice([0, rng.uniform(0.05, 0.7), rng.uniform(0.7, 1.7)], p=[0.15, 0.2, 0.65])
    outside = _surroundings(origins / np.float32(pixel_mm) + (side - 1) / 2, beyond_mm, rng)
    outside *= tagged(fading_ms * rng.choice([1, log_uniform(rng, 0.3, 1.6), 0.02], p=[0.55, 0.35, 0.1]))
    frames = muscle * tagged(fading_ms) + pools * float(blood) * tagged(log_uniform(rng, 4, 90))
    frames = (frames + (1 - muscle - pools) * outside) * np.exp(-ages_ms / log_uniform(rng, 700, 1e5))
    frames = cv2.GaussianBlur(frames.reshape(-1, side), (5, 5), rng.uniform(0.1, 0.7)).reshape(frames.shape)
    real, imaginary = rng.standard_normal((2, *frames.shape), np.float32) / log_uniform(rng, 9, 70)
    labels = np.select(
        [within_mm < 0, beyond_mm < 0, right_mm < 0], [Part.CAVITY, Part.MYOCARDIUM, Part.RIGHT_VENTRICLE]
    )
    return WallExample(
        packed(np.hypot(frames + real, imaginary)),
        (pixel_mm, pixel_mm),
        np.full(2, pixel_mm * (side - 1) / 2),
        labels.astype(np.uint8),
        np.arange(count),
    )


def _beating(
    x: Images, y: Images, activation: Images, rng: np.random.Generator
) -> tuple[Images, Images, Images]:
    """Where each pixel started, shape (2, frames, rows, columns), and its mm outside both borders."""
    shift = rng.normal(0, 1.2, (2, 1, 1, 1)).astype(np.float32) * activation
    radii, angles = np.hypot(x - shift[0], y - shift[1]), np.arctan2(y - shift[1], x - shift[0])
    unevenness = rng.uniform(0, 1.4)

    def ripples(*amplitudes: float) -> Images:
        waves = (
            rng.normal(0, unevenness * size) * np.cos(order * angles + rng.uniform(0, 7))
            for order, size in enumerate(amplitudes, 1)
        )
        return np.exp(sum(waves))  # type: ignore[no-any-return]

    inner = rng.uniform(12, 35) * ripples(0, 0.06, 0.02)
    outer = inner + log_uniform(rng, 3.5, 17) * ripples(0.14, 0.08, 0.05)
    # The ring keeps its area, but for what its shortening through the plane adds.
    emptied = np.minimum(rng.uniform(0.08, 0.4) * ripples(0.2) * (inner + outer) ** 2 / 4, 0.85 * inner**2)
    stretch = 1 - max(rng.uniform(-0.1, 0.2), 0) * activation
    started = np.sqrt(stretch * radii**2 + emptied * activation)
    turned = angles - activation * (rng.normal(0, 0.11) + rng.normal(0, 0.003) * (started - inner))
    within, beyond = (
        radii - np.sqrt((border**2 - emptied * activation) / stretch) for border in (inner, outer)
    )
    reach_mm = float(rng.choice([0.1, log_uniform(rng, 3, 30), 1e3], p=[0.2, 0.45, 0.35]))
    follows = np.exp(-((np.maximum(beyond, 0) / reach_mm) ** 2))
    here = np.stack([x, y])[:, None]
    return here + follows * (started * np.stack([np.cos(turned), np.sin(turned)]) - here), within, beyond


def _right_ventricle(origins: Images, beyond_mm: Images, rng: np.random.Generator) -> Images:
    """About how many mm each pixel lies outside a crescent of blood, if there is one."""
    if rng.random() < 0.5:
        return np.full_like(beyond_mm, 100)
    size = float(np.sqrt(np.mean(beyond_mm[0] < 0) / np.pi)) * FIELD_MM
    toward = headings(rng.uniform(0, 7)) * size * rng.uniform(0.5, 1)
    away = np.hypot(origins[0] - float(toward[0]), origins[1] - float(toward[1]))
    return np.maximum(away - size * rng.uniform(0.85, 1.15), -beyond_mm)  # type: ignore[no-any-return]


def _tag_lines(origins: Images, rng: np.random.Generator) -> Images:
    """The share of the signal that fresh tags take."""
    first = rng.choice([0, np.pi / 4, rng.uniform(0, np.pi)])
    vectors = headings(first + np.array([0, np.pi / 2])) * 2 * np.pi / rng.uniform(5.2, 9.5)
    depth, sharpness = min(rng.uniform(0.6, 1.2), 1), rng.choice([1, log_uniform(rng, 0.7, 4)])
    waves = [
        0.5 + 0.5 * np.cos(along_x * origins[0] + along_y * origins[1] + rng.uniform(0, 7))
        for along_x, along_y in vectors[: 1 + (rng.random() < 0.92)].tolist()
    ]
    if rng.random() < 0.12:
        return depth * np.mean(waves, axis=0)  # type: ignore[no-any-return]
    return 1 - np.prod([1 - depth * wave ** float(sharpness) for wave in waves], axis=0)  # type: ignore[no-any-return]


def _surroundings(origins_px: Images, beyond_mm: Images, rng: np.random.Generator) -> Images:
    """The signal beside the wall, against the muscle's."""

    def level() -> float:
        kinds = [0, rng.uniform(0.15, 0.85), rng.uniform(0.85, 1.15), rng.uniform(1.15, 1.7)]
        return float(rng.choice(kinds, p=[0.17, 0.56, 0.12, 0.15]))

    shape = beyond_mm.shape[1], beyond_mm.shape[2]
    picture = np.full(shape, level(), np.float32)
    for _ in range(rng.integers(3)):
        patch = ramp(smooth_noise(rng, shape, rng.uniform(20, 60)) - rng.uniform(0, 1), 0, 0.08)
        picture += patch * (level() - picture)
    picture *= np.exp(0.2 * rng.random() ** 2 * smooth_noise(rng, shape, rng.uniform(3, 15)))
    columns, rows = origins_px.reshape(2, -1, shape[1])
    signal = cv2.remap(picture, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    signal = signal.reshape(beyond_mm.shape)
    if rng.random() < 0.2:
        signal += ramp(beyond_mm - rng.uniform(1, 8), 0.7, -0.7) * (level() - signal)
    return signal
