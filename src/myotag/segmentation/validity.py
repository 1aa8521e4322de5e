"""What keeps contours simple and nested.

The signed integral pays a polygon for turning inside out, and the distance prior lets the contours cross.
So the tables forbid moves that would, and no round is accepted unless `is_valid` confirms it.
"""

import numpy as np

from myotag._runtime.compiling import kernel
from myotag.core.arrays import Floats, Images
from myotag.core.polygons import area, centroid, radii_along
from myotag.mrf import FORBIDDEN
from myotag.segmentation.shape.control_points import ENDOCARDIAL_POINTS, FOLLOWER, POINTS
from myotag.segmentation.shape.prior import PAIRS

MIN_WALL_MM = 1.5
MIN_RADIUS_MM = 1.0

# Which of `PAIRS` joins two control points.
PAIR_INDEX = np.zeros((POINTS, POINTS), np.intp)
PAIR_INDEX[PAIRS[:, 0], PAIRS[:, 1]] = PAIR_INDEX[PAIRS[:, 1], PAIRS[:, 0]] = np.arange(len(PAIRS))


@kernel
def is_valid(points: Floats) -> bool:
    """Whether both contours wind once, in order, about the cavity's centroid, with wall between them."""
    inner, outer = points[:ENDOCARDIAL_POINTS], points[ENDOCARDIAL_POINTS:]
    if area(inner) <= 0:
        return False
    center = centroid(inner)
    radii, directions = np.empty(POINTS), np.empty((POINTS, 2))
    turns = 0
    for i in range(POINTS):
        x, y = points[i, 0] - center[0], points[i, 1] - center[1]
        next_x, next_y = points[FOLLOWER[i], 0] - center[0], points[FOLLOWER[i], 1] - center[1]
        radii[i] = np.sqrt(x * x + y * y)
        if not (x * next_y - y * next_x > 0 and radii[i] >= MIN_RADIUS_MM):
            return False
        directions[i, 0], directions[i, 1] = x / radii[i], y / radii[i]
        turns += y <= 0 < next_y
    if turns != 2:
        return False
    # Between corners both outlines are straight, so they are nested if they are at every corner.
    inside, outside = radii_along(inner, center, directions), radii_along(outer, center, directions)
    for i in range(POINTS):
        wall = outside[i] - radii[i] if i < ENDOCARDIAL_POINTS else radii[i] - inside[i]
        if wall < MIN_WALL_MM / 2:
            return False
    return True


@kernel
def forbid_tangles(tables: Images, candidates: Floats) -> None:
    """Forbid neighbours to swap their order about the centre, and facing points to close the wall."""
    labels = candidates.shape[1]
    current = candidates[:, 0].copy()
    center = centroid(current[:ENDOCARDIAL_POINTS])
    for i in range(POINTS):
        j = FOLLOWER[i]
        for a in range(labels):
            x, y = candidates[i, a, 0] - center[0], candidates[i, a, 1] - center[1]
            for b in range(labels):
                swept = x * (candidates[j, b, 1] - center[1]) - y * (candidates[j, b, 0] - center[0])
                if swept < 0.1 * MIN_RADIUS_MM**2 and a + b > 0:
                    tables[PAIR_INDEX[i, j], a if i < j else b, b if i < j else a] = FORBIDDEN
    for i in range(ENDOCARDIAL_POINTS):
        before, after = current[(i - 1) % ENDOCARDIAL_POINTS], current[FOLLOWER[i]]
        normal_x, normal_y = after[1] - before[1], before[0] - after[0]
        length = np.sqrt(normal_x**2 + normal_y**2)
        normal_x, normal_y = normal_x / length, normal_y / length
        x, y = current[i, 0] - center[0], current[i, 1] - center[1]
        for j in range(ENDOCARDIAL_POINTS, POINTS):
            other_x, other_y = current[j, 0] - center[0], current[j, 1] - center[1]
            if abs(x * other_y - y * other_x) > 0.25 * (x * other_x + y * other_y):  # Over 14 degrees apart.
                continue
            least = min(MIN_WALL_MM, (other_x - x) * normal_x + (other_y - y) * normal_y - 1e-9)
            for a in range(labels):
                for b in range(labels):
                    gap = (candidates[j, b, 0] - candidates[i, a, 0]) * normal_x
                    gap += (candidates[j, b, 1] - candidates[i, a, 1]) * normal_y
                    if gap < least:
                        tables[PAIR_INDEX[i, j], a, b] = FORBIDDEN
