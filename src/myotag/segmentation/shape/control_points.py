"""The 16 + 24 points that the MRF moves (Xiang et al., Section 2.2), as one array, endocardium first."""

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.polygons import radii_along, spokes
from myotag.core.wall import Wall

ENDOCARDIAL_POINTS = 16
EPICARDIAL_POINTS = 24
POINTS = ENDOCARDIAL_POINTS + EPICARDIAL_POINTS
# For each control point, the next on its contour and the one before.
FOLLOWER = np.r_[1:ENDOCARDIAL_POINTS, 0, ENDOCARDIAL_POINTS + 1 : POINTS, ENDOCARDIAL_POINTS]
LEADER = np.argsort(FOLLOWER)
IS_ENDOCARDIAL = np.arange(POINTS) < ENDOCARDIAL_POINTS


def wall_through(points: Floats) -> Wall:
    """The wall that 40 control points outline."""
    return Wall(points[:ENDOCARDIAL_POINTS], points[ENDOCARDIAL_POINTS:])


def circles(center: Floats, inner_mm: float, outer_mm: float) -> Wall:
    """Control points on two concentric circles with the given radii."""
    return Wall.from_radii(
        center, np.full(ENDOCARDIAL_POINTS, inner_mm), np.full(EPICARDIAL_POINTS, outer_mm)
    )


def resampled(wall: Wall, inner: int = ENDOCARDIAL_POINTS, outer: int = EPICARDIAL_POINTS) -> Wall:
    """The same borders with this many points, at even angles about the cavity's centroid."""
    center = wall.center
    return Wall.from_radii(
        center,
        radii_along(wall.endocardium, center, spokes(inner)),
        radii_along(wall.epicardium, center, spokes(outer)),
    )
