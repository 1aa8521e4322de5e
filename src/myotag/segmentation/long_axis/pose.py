"""Where a ventricle lies in a long-axis image, and the window that shows it upright."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.wall import Wall
from myotag.segmentation.evidence.window import STEP_MM, Window
from myotag.segmentation.shape.control_points import APEX

# An adult's ventricle, from between the hinges to the epicardial apex.
USUAL_LENGTH_MM = 95.0
# 144 by 120 mm at the usual length: the ventricle, the right one beside it, and 29 mm of atrium.
SHAPE = (96, 80)
# The window's middle, as a share of the way from base to apex.
MIDDLE = 0.45


@dataclass(frozen=True, eq=False)
class Pose:
    """The point midway between the hinges, and the epicardial apex, in image mm."""

    base_mm: Floats
    apex_mm: Floats

    @classmethod
    def of(cls, wall: Wall) -> Self:
        """The pose of an arch's control points."""
        return cls((wall.endocardium[0] + wall.endocardium[-1]) / 2, wall.epicardium[APEX])

    @property
    def center_mm(self) -> Floats:
        """Midway from base to apex."""
        return (self.base_mm + self.apex_mm) / 2

    @property
    def length_mm(self) -> float:
        """From base to apex."""
        return float(np.linalg.norm(self.apex_mm - self.base_mm))

    @property
    def along(self) -> Floats:
        """Unit vector towards the apex."""
        return (self.apex_mm - self.base_mm) / (self.length_mm + 1e-12)

    @property
    def across(self) -> Floats:
        """Unit vector towards the side on which the borders start."""
        return self.along[::-1] * [1, -1]

    def lies_on(self, other: "Pose") -> bool:
        """Whether this is the same ventricle: within 30 degrees of the other's axis, and 15 mm beside it."""
        offset = self.center_mm - other.center_mm
        near = abs(offset @ other.across) < 15 and abs(offset @ other.along) < other.length_mm / 2
        return bool(near and self.along @ other.along > np.cos(np.pi / 6))

    def window(self) -> Window:
        """With the apex down. It takes out half of any unusual size, as all of it could blur the tags."""
        zoom = np.sqrt(np.clip(self.length_mm / USUAL_LENGTH_MM, 0.5, 2))
        turn = np.stack([self.across, self.along], axis=1) / zoom
        middle = self.base_mm + MIDDLE * (self.apex_mm - self.base_mm)
        return Window(middle @ turn - STEP_MM * (np.array(SHAPE[::-1]) - 1) / 2, SHAPE, turn)
