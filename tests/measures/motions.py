"""Motions with known strain, made without images."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from myotag.core.ring import around
from tests.motion.rings import WALL

BEAT = np.array([0, 0.2, 0.7, 1, 0.9, 0.3, 0.2, 0.1])
TIMES_MS = 10 + 100.0 * np.arange(len(BEAT))
FINE_MS = np.arange(TIMES_MS[0], TIMES_MS[-1], 0.1)


def between_frames(curve, derivative=0):
    """The plain twin of the product's spline, at `FINE_MS`."""
    return CubicSpline(TIMES_MS, curve, bc_type="natural")(FINE_MS, derivative)


@dataclass(frozen=True)
class AffineMotion:
    """Each frame maps the wall by one matrix about its centre, and shifts it."""

    matrices: np.ndarray
    quality: np.ndarray
    reference_frame: int
    directions = np.eye(2)

    def positions(self, points):
        return points + (points - WALL.center + 7) @ (self.matrices - np.eye(2)).mT

    def gradients(self, points):
        return self.matrices[:, None].repeat(len(points), axis=1)

    def confidence(self, points):
        return around(self.quality, WALL.chart.locate(points)[0])


def affine_motion(matrices, quality=1.0, reference_frame=0):
    return AffineMotion(np.array(matrices, float), quality * np.ones((len(matrices), 96)), reference_frame)


def beating(turn_deg=0.0, beat=BEAT, **options):
    """Shrinks by a fifth, while turning from x towards y."""
    turns = (1 - 0.2 * beat) * np.exp(1j * np.radians(turn_deg) * beat)
    return affine_motion([[[turn.real, -turn.imag], [turn.imag, turn.real]] for turn in turns], **options)
