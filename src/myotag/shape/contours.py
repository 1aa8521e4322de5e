"""The two polygons that bound the myocardium.

Polygons are arrays of shape (points, 2) in image mm, ordered by increasing ``atan2(y, x)`` about the
cavity, so that their signed area is positive.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from myotag.arrays import Floats, Labels, Mask
from myotag.compiling import kernel

# Xiang et al., Section 2.2.
ENDOCARDIAL_POINTS = 16
EPICARDIAL_POINTS = 24
POINTS = ENDOCARDIAL_POINTS + EPICARDIAL_POINTS
# For each control point, the next on its contour and the one before.
FOLLOWER = np.r_[1:ENDOCARDIAL_POINTS, 0, ENDOCARDIAL_POINTS + 1 : POINTS, ENDOCARDIAL_POINTS]
LEADER = np.argsort(FOLLOWER)
IS_ENDOCARDIAL = np.arange(POINTS) < ENDOCARDIAL_POINTS


class Label(IntEnum):
    """Values in a label image."""

    BACKGROUND = 0
    CAVITY = 1
    MYOCARDIUM = 2


@dataclass(frozen=True, eq=False)
class ContourPair:
    """Endocardium and epicardium of one image, in image mm."""

    endocardium: Floats
    epicardium: Floats

    @classmethod
    def from_points(cls, points: Floats) -> Self:
        """Split the 40 control points, endocardium first."""
        return cls(points[:ENDOCARDIAL_POINTS], points[ENDOCARDIAL_POINTS:])

    @classmethod
    def from_radii(cls, center: Floats, inner_mm: Floats, outer_mm: Floats) -> Self:
        """Contours through points on evenly spaced spokes, the first along x."""
        return cls(*(center + radii[:, None] * spokes(len(radii)) for radii in (inner_mm, outer_mm)))

    @classmethod
    def circles(cls, center: Floats, inner_mm: float, outer_mm: float) -> Self:
        """Control points on two concentric circles with the given radii."""
        return cls.from_radii(
            center, np.full(ENDOCARDIAL_POINTS, inner_mm), np.full(EPICARDIAL_POINTS, outer_mm)
        )

    @property
    def points(self) -> Floats:
        """All points, endocardium first."""
        return np.concatenate([self.endocardium, self.epicardium])

    @property
    def center(self) -> Floats:
        """Centroid of the cavity."""
        return centroid(self.endocardium)

    def on_epicardium(self, angles: Floats) -> Floats:
        """The points at these angles about the cavity's centroid, shape (angles, 2)."""
        center, outward = self.center, headings(angles)
        return center + radii_along(self.epicardium, center, outward)[:, None] * outward

    def shifted(self, offset_mm: Floats) -> "ContourPair":
        """The same contours, moved."""
        return ContourPair(self.endocardium + offset_mm, self.epicardium + offset_mm)

    def resampled(self, inner: int = ENDOCARDIAL_POINTS, outer: int = EPICARDIAL_POINTS) -> "ContourPair":
        """The same contours with this many points, at even angles about the cavity's centroid."""
        center = self.center
        return ContourPair.from_radii(
            center,
            radii_along(self.endocardium, center, spokes(inner)),
            radii_along(self.epicardium, center, spokes(outer)),
        )

    def labels(self, shape: tuple[int, int], spacing_mm: tuple[float, float]) -> Labels:
        """Label image of shape (rows, columns); a pixel belongs to the region that holds its centre."""
        labels = np.zeros(shape, np.uint8)
        labels[fill(self.epicardium / spacing_mm, *shape)] = Label.MYOCARDIUM
        labels[fill(self.endocardium / spacing_mm, *shape)] = Label.CAVITY
        return labels


def spokes(count: int) -> Floats:
    """Unit vectors at even angles, the first along x, shape (count, 2)."""
    return headings(np.arange(count) * (2 * np.pi / count))


def headings(angles: Floats | float) -> Floats:
    """Unit vectors at angles from x towards y, shape (..., 2)."""
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


@kernel
def area(polygon: Floats) -> float:
    """Signed area."""
    total = 0.0
    for i in range(len(polygon)):
        total += polygon[i - 1, 0] * polygon[i, 1] - polygon[i, 0] * polygon[i - 1, 1]
    return total / 2


@kernel
def centroid(polygon: Floats) -> Floats:
    """Centre of the enclosed area."""
    moment = np.zeros(2)
    for i in range(len(polygon)):
        cross = polygon[i - 1, 0] * polygon[i, 1] - polygon[i, 0] * polygon[i - 1, 1]
        moment[0] += (polygon[i - 1, 0] + polygon[i, 0]) * cross
        moment[1] += (polygon[i - 1, 1] + polygon[i, 1]) * cross
    scale = 6 * area(polygon)
    moment[0] /= scale
    moment[1] /= scale
    return moment


@kernel
def radii_along(polygon: Floats, center: Floats, directions: Floats) -> Floats:
    """Distance from `center` to the farthest crossing of the polygon along each unit direction; 0 if none."""
    radii = np.zeros(len(directions))
    for i in range(len(polygon)):
        ax, ay = polygon[i - 1, 0] - center[0], polygon[i - 1, 1] - center[1]
        bx, by = polygon[i, 0] - center[0], polygon[i, 1] - center[1]
        for k in range(len(directions)):
            side_a = directions[k, 0] * ay - directions[k, 1] * ax
            side_b = directions[k, 0] * by - directions[k, 1] * bx
            if (side_a > 0) != (side_b > 0):
                radii[k] = max(radii[k], (ax * by - ay * bx) / (side_b - side_a))
    return radii


@kernel
def fill(polygon_px: Floats, rows: int, columns: int) -> Mask:
    """Pixels whose centres lie inside the polygon, by the even-odd rule."""
    inside = np.zeros((rows, columns), np.bool_)
    first = columns
    for i in range(len(polygon_px)):
        first = max(0, min(first, int(polygon_px[i, 0])))
    for i in range(len(polygon_px)):
        ax, ay, bx, by = polygon_px[i - 1, 0], polygon_px[i - 1, 1], polygon_px[i, 0], polygon_px[i, 1]
        for row in range(max(0, int(np.ceil(min(ay, by)))), min(rows, int(np.ceil(max(ay, by))))):
            crossing = ax + (row - ay) * (bx - ax) / (by - ay)
            for column in range(first, min(columns, int(np.ceil(crossing)))):
                inside[row, column] = not inside[row, column]
    return inside
