"""Tagged rings in plain surroundings, from formulas that the simulator and the networks have never used.

The surroundings may be as bright as the wall and move with it, which hides the epicardium.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from myotag.core.arrays import Floats
from myotag.core.study import Slice
from myotag.core.wall import Wall

FIELD_MM, CENTER = 140.0, 69.3 + 70.4j
SYSTOLE_MS, CYCLE_MS = 340.0, 900.0


@dataclass(frozen=True)
class PlainRing:
    """`emptying` is the cavity's loss of radius, and the surroundings follow the wall over `drag_mm`."""

    inner_mm: float
    wall_mm: float
    emptying: float
    lengthwise: float
    unevenness: complex
    turn_deg: float
    drag_mm: float

    @classmethod
    def drawn(cls, rng: np.random.Generator) -> Self:
        emptying = rng.uniform(0.08, 0.36)
        return cls(
            inner_mm=rng.uniform(17, 26) + 25 * (0.36 - emptying),
            wall_mm=4.5 * 3 ** rng.random(),
            emptying=emptying,
            lengthwise=1 - emptying * rng.uniform(0.1, 0.5),
            unevenness=0.3 * rng.random() * np.exp(2j * np.pi * rng.random()),
            turn_deg=rng.normal(0, 5),
            drag_mm=2 * 20 ** rng.random(),
        )

    @property
    def wall(self) -> Wall:
        """At the trigger."""
        inner = np.full(96, self.inner_mm)
        return Wall.from_radii(np.array([CENTER.real, CENTER.imag]), inner, inner + self.wall_mm)

    def track(self, points: Floats, times_ms: Floats) -> Floats:
        """From the trigger, shape (times, n, 2)."""
        start, beat = points @ [1, 1j] - CENTER, _beat(times_ms)[:, None]
        radii, angles = np.abs(start), np.angle(start)
        moved = CENTER + self._radii(radii, angles, beat) * np.exp(1j * (angles + self._turn(radii, beat)))
        return np.stack([moved.real, moved.imag], axis=-1)

    def scan(self, rng: np.random.Generator) -> Slice:
        """Under a random protocol."""
        size, count = int(rng.integers(88, 116)), int(rng.integers(14, 26))
        times_ms, pixel_mm = np.arange(count) * (0.85 * CYCLE_MS / count), FIELD_MM / size
        x, y = np.meshgrid(*[(np.arange(2 * size, dtype=np.float32) - 0.5) * pixel_mm / 2] * 2)
        now = (x + 1j * y - CENTER).astype(np.complex64)
        wave = 2 * np.pi / rng.uniform(6, 8.5) * np.exp(1j * rng.choice([0, np.pi / 4, rng.random()]))
        outside, blood = rng.uniform(0.3, 1.1), rng.choice([rng.uniform(0.8, 1.4), rng.uniform(0.05, 0.4)])
        sharpness, fading_ms, noise = rng.uniform(1, 2.5), rng.uniform(450, 900), rng.uniform(0.02, 0.06)
        frames = []
        for time in times_ms:
            start = self._origins(now, float(_beat(time)))
            lines = [1 - np.cos((start * wave * turn).real / 2) ** 2 for turn in (1, 1j)]
            depth = 1 - (1 - lines[0] ** sharpness) * (1 - lines[1] ** sharpness)
            level = np.where(np.abs(start) > self.inner_mm + self.wall_mm, outside, 1)
            tissue = level * (1 - depth * np.exp(-time / fading_ms))
            image = np.where(np.abs(start) < self.inner_mm, blood * (1 - depth * np.exp(-time / 30)), tissue)
            image = cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA)
            real, imaginary = rng.normal(0, noise, (2, size, size))
            frames.append(200 * np.hypot(image + real, imaginary))
        return Slice(np.array(frames, np.float32), (pixel_mm, pixel_mm), times_ms)

    def _following(self, radii: Floats) -> Floats:
        return np.exp(-np.maximum(radii - self.inner_mm - self.wall_mm, 0) / self.drag_mm)

    def _turn(self, radii: Floats, beat: Floats | float) -> Floats:
        return float(np.radians(self.turn_deg)) * beat * self._following(radii)

    def _radii(self, radii: Floats, angles: Floats, beat: Floats | float) -> Floats:
        """The wall keeps its volume as it shortens through the plane."""
        local = 1 + float(abs(self.unevenness)) * np.cos(angles - float(np.angle(self.unevenness)))
        cavity = self.inner_mm * (1 - self.emptying * beat * local)
        held = np.clip(radii, self.inner_mm, self.inner_mm + self.wall_mm)
        moved = np.sqrt(cavity**2 + (held**2 - self.inner_mm**2) / (1 - (1 - self.lengthwise) * beat))
        return radii + (moved - held) * self._following(radii) * np.minimum(radii / self.inner_mm, 1)

    def _origins(self, now: np.ndarray, beat: float) -> np.ndarray:
        """By halving, as tissue keeps its order along a spoke."""
        seen, angles = np.abs(now), np.angle(now)
        radii = seen + 4
        for step in 8 * 0.5 ** np.arange(1, 11, dtype=np.float32):
            radii -= step * np.sign(self._radii(radii, angles - self._turn(radii, beat), beat) - seen)
        return radii * np.exp(1j * (angles - self._turn(radii, beat)))


def _beat(times_ms: Floats) -> Floats:
    phase = np.interp(times_ms, [0, SYSTOLE_MS, 1.75 * SYSTOLE_MS, CYCLE_MS], [0, 0.5, 0.87, 1])
    return np.sin(np.pi * phase) ** 2
