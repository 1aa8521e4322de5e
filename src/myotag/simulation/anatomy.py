"""One slice of a chest at end-diastole: a heart that slides over its surroundings."""

from dataclasses import dataclass
from enum import IntEnum

import cv2
import numpy as np

from myotag.core.arrays import Floats, Images, Labels
from myotag.core.wall import Label
from myotag.simulation.canvas import ANGLES, DIRECTIONS, Canvas

HEART_REACH_MM = 96.0
HEART_STEP_MM = 0.6
CHEST_REACH_MM = 190.0
CHEST_STEP_MM = 1.25


class Part(IntEnum):
    """Values in an anatomy's map of parts. Up to `RIGHT_VENTRICLE` they are a phantom's labels."""

    OUTSIDE = Label.BACKGROUND
    CAVITY = Label.CAVITY
    MYOCARDIUM = Label.MYOCARDIUM
    RIGHT_VENTRICLE = 3
    MOVES_WITH_HEART = 4


@dataclass(frozen=True, eq=False)
class Anatomy:
    """Tissue maps and the wall's outline, in the anatomy frame of `myotag.simulation.canvas`.

    Attributes
    ----------
    parts
        A `Part` for each pixel of the heart's canvas.
    inner_mm, outer_mm
        Radius of endocardium and epicardium on each spoke. Motion is built on them, so a slice without a
        ventricle has them too.
    level
        0 at the mitral valve and 1 at the tip.
    closed_ring
        Whether the slice shows a whole ring of left-ventricular wall around a cavity.
    """

    heart: Canvas
    chest: Canvas
    parts: Labels
    inner_mm: Floats
    outer_mm: Floats
    level: float
    closed_ring: bool

    def along_spokes(self, radii_mm: Floats) -> Labels:
        """Parts at radii of shape (spokes, samples)."""
        x, y = ((radii_mm * DIRECTIONS[:, axis, None]).astype(np.float32) for axis in (0, 1))
        return self.heart.sample(self.parts, x, y)

    def reach_mm(self, *parts: Part) -> Floats:
        """How far any of these parts extends along each spoke; at least to the epicardium."""
        radii = np.arange(HEART_REACH_MM)[None, :]
        farthest = (np.isin(self.along_spokes(radii), parts) * radii).max(axis=1)
        return np.maximum(farthest, self.outer_mm)

    @property
    def insertion_angle(self) -> float | None:
        """Angle of the spoke through the anterior end of the septum, if there is a right ventricle."""
        beside = self.along_spokes(self.outer_mm[:, None] + np.arange(1.0, 5.0)) == Part.RIGHT_VENTRICLE
        septum = ANGLES[beside.any(axis=1)]
        if not len(septum):
            return None
        middle = np.angle(np.exp(1j * septum).sum())
        return float((middle + np.angle(np.exp(1j * (septum - middle))).max()) % (2 * np.pi))


def blurred(image: Images, sigma_px: float) -> Images:
    """Gaussian smoothing."""
    return cv2.GaussianBlur(image, (0, 0), sigma_px)
