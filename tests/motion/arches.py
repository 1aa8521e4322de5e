"""A tagged U with exact motion: half an elliptical band that shrinks towards its apex, and leans."""

from dataclasses import dataclass

import numpy as np

from myotag.core.polygons import headings
from myotag.core.study import Slice
from myotag.core.wall import Wall
from tests.motion.rings import WAVES

SHAPE, SPACING_MM = (80, 72), (1.3, 1.5)
BASE, APEX = np.array([46.0, 20.0]), np.array([46.0, 98.0])
INNER_MM, OUTER_MM = np.array([22.0, 76.0]), np.array([31.0, 81.0])
WALL = Wall(
    *(BASE + radii * headings(np.linspace(0, np.pi, 41)) for radii in (INNER_MM, OUTER_MM)), closed=False
)
POINTS = WALL.at(np.linspace(0, 2 * np.pi, 41), np.array([-0.7, 0.0, 0.7])).reshape(-1, 2)


@dataclass(frozen=True)
class TaggedArch:
    """Amounts are those at the middle frame. One hinge descends `lean` more than the middle, and one less."""

    shortening: float = 0.16
    narrowing: float = 0.12
    lean: float = 0.2
    frames: int = 13

    def beat(self, frame):
        return np.sin(np.pi * frame / (self.frames - 1)) ** 2

    def lengths(self, x, frame):
        return 1 - self.shortening * self.beat(frame) * (1 + self.lean * x / 26)

    def track(self, points):
        x, y = (points - APEX).T
        moved = [
            (x * (1 - self.narrowing * self.beat(frame)), y * self.lengths(x, frame))
            for frame in range(self.frames)
        ]
        return APEX + np.array(moved).mT

    def slice(self):
        """Untagged blood inside and in the atrium, and tagged tissue that stays still outside."""
        pixels = np.moveaxis(np.indices(SHAPE)[::-1], 0, -1) * SPACING_MM
        rng, frames = np.random.default_rng(0), []
        for frame in range(self.frames):
            x = (pixels - APEX)[..., 0] / (1 - self.narrowing * self.beat(frame))
            start = APEX + np.stack([x, (pixels - APEX)[..., 1] / self.lengths(x, frame)], axis=-1)
            inner, outer = (
                np.linalg.norm((start - BASE) / each, axis=-1) < 1 for each in (INNER_MM, OUTER_MM)
            )
            lines = 0.5 + 0.5 * np.cos(np.where(outer[..., None], start, pixels) @ WAVES.T + [1, 2])
            blood = inner | (outer & (start[..., 1] < BASE[1]))
            image = np.where(blood, 0.9, 1 - 0.93**frame * (1 - lines.prod(axis=-1)))
            frames.append(100 * image + rng.normal(0, 3, SHAPE))
        return Slice(np.array(frames, np.float32), SPACING_MM)
