"""A tagged ring with exact motion, which shares no formula with the simulator or the tracker.

The wall thickens evenly, so its area changes unevenly across it, and one side may contract late.
"""

from dataclasses import dataclass

import numpy as np

from myotag.core.polygons import spokes
from myotag.core.study import Slice
from myotag.segmentation.shape.control_points import circles
from myotag.tags import TagPattern

SHAPE = (72, 88)
SPACING_MM = (1.3, 1.6)
CENTER = 56 + 57j
INNER_MM, MIDDLE_MM, OUTER_MM = 21.0, 26.0, 31.0
WALL = circles(np.array([CENTER.real, CENTER.imag]), INNER_MM, OUTER_MM)
WAVES = 2 * np.pi / 7 * np.array([[0.8, 0.6], [-0.6, 0.8]])
TAGS = TagPattern(WAVES, (0, 0), 0)
POINTS = (WALL.center + spokes(36)[:, None] * np.array([[22.0], [26.0], [30.0]])).reshape(-1, 2)


@dataclass(frozen=True)
class TaggedRing:
    """Amounts are those at the middle frame. `delay` is a share of the cycle, greatest along x."""

    shortening: float = 0.18
    thickening: float = 0.4
    turn_deg: float = 5.0
    shift_mm: complex = 2 - 1j
    delay: float = 0.0
    drift_mm: float = 0.0
    frames: int = 13
    inverted: bool = False
    fading: float = 0.93

    def beat(self, frame, angles=np.pi):
        time = frame / (self.frames - 1)
        late = self.delay * (1 + np.cos(angles)) / 2
        return np.sin(np.pi * np.clip((time - late) / (1 - late), 0, 1)) ** 2

    def track(self, points):
        start = points @ [1, 1j] - CENTER
        moved = []
        for frame in range(self.frames):
            beat = self.beat(frame, np.angle(start))
            radius = MIDDLE_MM * (1 - self.shortening * beat)
            radius += (np.abs(start) - MIDDLE_MM) * (1 + self.thickening * beat)
            angle = np.angle(start) + np.radians(self.turn_deg) * self.beat(frame)
            moved.append(CENTER + self.shift_mm * self.beat(frame) + radius * np.exp(1j * angle))
        return np.stack([np.real(moved), np.imag(moved)], axis=-1)

    def slice(self, last_tagged_frame=None, directions=2):
        """Untagged blood inside, and tagged tissue that stays still outside."""
        x, y = np.meshgrid(np.arange(SHAPE[1]) * SPACING_MM[0], np.arange(SHAPE[0]) * SPACING_MM[1])
        rng, frames = np.random.default_rng(0), []
        for frame in range(self.frames):
            now = x + 1j * y - CENTER - self.shift_mm * self.beat(frame)
            angle = np.angle(now) - np.radians(self.turn_deg) * self.beat(frame)
            beat = self.beat(frame, angle)
            radius = np.abs(now) - MIDDLE_MM * (1 - self.shortening * beat)
            radius = MIDDLE_MM + radius / (1 + self.thickening * beat)
            seen = radius - self.drift_mm * beat
            start = np.where(seen < OUTER_MM, CENTER + radius * np.exp(1j * angle), x + 1j * y)
            lines = 0.5 + 0.5 * np.cos(np.stack([start.real, start.imag], axis=-1) @ WAVES.T + [1, 2])
            left = 0 if last_tagged_frame is not None and frame > last_tagged_frame else self.fading**frame
            tagged = np.abs(1 - (1 + self.inverted) * left * (1 - lines[..., :directions].prod(axis=-1)))
            image = np.where(seen < INNER_MM, 0.9, tagged)
            frames.append(100 * image + rng.normal(0, 3, SHAPE))
        return Slice(np.array(frames, np.float32), SPACING_MM, 60.0 * np.arange(self.frames))


def rms_mm(found, true):
    """The largest root-mean-square distance of any frame."""
    return np.sqrt(((found - true) ** 2).sum(axis=-1).mean(axis=-1)).max()
