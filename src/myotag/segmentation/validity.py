"""What keeps contours simple and nested.

The signed integral pays a polygon for turning inside out, and the distance prior lets the contours cross.
So the tables forbid moves that would, and no round is accepted unless `is_valid` confirms it.
"""

import numpy as np

from myotag._runtime.compiling import kernel
from myotag.core.arrays import Floats, Images
from myotag.core.polygons import area, centroid, radii_along
from myotag.mrf import FORBIDDEN
from myotag.segmentation.shape.control_points import ARCH_BORDER, ENDOCARDIAL_POINTS, POINTS, RING, layout_of

MIN_WALL_MM = 1.5
MIN_RADIUS_MM = 1.0
# The two sides of an arch's cavity, and neighbours on one border, keep this far apart.
MIN_GAP_MM = 0.5

_FOLLOWER, _PAIR_INDEX = RING.follower, RING.pair_index


@kernel
def is_valid(points: Floats) -> bool:
    """Whether control points outline a cavity with wall around it, and no border crosses another."""
    return _is_ring(points) if len(points) == POINTS else _is_arch(points)


@kernel
def forbid_tangles(tables: Images, candidates: Floats) -> None:
    """Forbid the moves of two points that would make valid contours, those of label 0, invalid."""
    if len(candidates) == POINTS:
        _keep_ring(tables, candidates)
    else:
        _keep_arch(tables, candidates)


@kernel
def _is_ring(points: Floats) -> bool:
    """Whether both contours wind once, in order, about the cavity's centroid, with wall between them."""
    inner, outer = points[:ENDOCARDIAL_POINTS], points[ENDOCARDIAL_POINTS:]
    if area(inner) <= 0:
        return False
    center = centroid(inner)
    radii, directions = np.empty(POINTS), np.empty((POINTS, 2))
    turns = 0
    for i in range(POINTS):
        x, y = points[i, 0] - center[0], points[i, 1] - center[1]
        next_x, next_y = points[_FOLLOWER[i], 0] - center[0], points[_FOLLOWER[i], 1] - center[1]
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
def _keep_ring(tables: Images, candidates: Floats) -> None:
    """Forbid neighbours to swap their order about the centre, and facing points to close the wall."""
    labels = candidates.shape[1]
    current = candidates[:, 0].copy()
    center = centroid(current[:ENDOCARDIAL_POINTS])
    for i in range(POINTS):
        j = _FOLLOWER[i]
        for a in range(labels):
            x, y = candidates[i, a, 0] - center[0], candidates[i, a, 1] - center[1]
            for b in range(labels):
                swept = x * (candidates[j, b, 1] - center[1]) - y * (candidates[j, b, 0] - center[0])
                if swept < 0.1 * MIN_RADIUS_MM**2 and a + b > 0:
                    tables[_PAIR_INDEX[i, j], a if i < j else b, b if i < j else a] = FORBIDDEN
    for i in range(ENDOCARDIAL_POINTS):
        before, after = current[(i - 1) % ENDOCARDIAL_POINTS], current[_FOLLOWER[i]]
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
                        tables[_PAIR_INDEX[i, j], a, b] = FORBIDDEN


@kernel
def _is_arch(points: Floats) -> bool:
    """Whether the wall is a simple polygon with the cavity on its inner side, and nowhere too thin."""
    inner, outer = points[:ARCH_BORDER], points[ARCH_BORDER:]
    wall = np.concatenate((outer, inner[::-1]))
    if not (area(inner) > 0 and area(wall) > 0):
        return False
    for i in range(len(wall)):
        for j in range(i + 2, len(wall) - (i == 0)):
            if _cross(wall[i - 1], wall[i], wall[j - 1], wall[j]):
                return False
    for i in range(ARCH_BORDER):
        if 1 < i < ARCH_BORDER - 1 and _cross(inner[-1], inner[0], inner[i - 1], inner[i]):
            return False
        for j in range(1, ARCH_BORDER):
            inside, outside = _gap(inner[i], outer[j - 1], outer[j]), _gap(outer[i], inner[j - 1], inner[j])
            if min(inside, outside) < MIN_WALL_MM / 2:
                return False
    return True


@kernel(inline="always")
def _cross(a: Floats, b: Floats, c: Floats, d: Floats) -> bool:
    """Whether the edge from a to b meets that from c to d."""
    x, y, other_x, other_y = b[0] - a[0], b[1] - a[1], d[0] - c[0], d[1] - c[1]
    if (x * (c[1] - a[1]) - y * (c[0] - a[0]) > 1e-9) == (x * (d[1] - a[1]) - y * (d[0] - a[0]) > 1e-9):
        return False
    first, second = (
        other_x * (a[1] - c[1]) - other_y * (a[0] - c[0]),
        other_x * (b[1] - c[1]) - other_y * (b[0] - c[0]),
    )
    return (first > 1e-9) != (second > 1e-9)


@kernel(inline="always")
def _gap(point: Floats, a: Floats, b: Floats) -> float:
    """Distance from a point to the edge from a to b."""
    x, y, along_x, along_y = point[0] - a[0], point[1] - a[1], b[0] - a[0], b[1] - a[1]
    share = min(max((x * along_x + y * along_y) / (along_x**2 + along_y**2 + 1e-12), 0.0), 1.0)
    return np.sqrt((x - share * along_x) ** 2 + (y - share * along_y) ** 2)


@kernel
def _keep_arch(tables: Images, candidates: Floats) -> None:
    """Forbid neighbours to swap their order, and facing points to close the wall or the cavity."""
    layout, current = layout_of(candidates), candidates[:, 0]
    for i, j in enumerate(layout.follower):
        if j != i:
            x, y = current[j, 0] - current[i, 0], current[j, 1] - current[i, 1]
            _keep_apart(tables, candidates, i, j, x, y, 2 * MIN_GAP_MM)
    for i in range(ARCH_BORDER):
        before, after = current[layout.leader[i]], current[layout.follower[i]]
        out_x, out_y = after[1] - before[1], before[0] - after[0]
        for j in range(i + 2, len(current)):
            x, y = current[j, 0] - current[i, 0], current[j, 1] - current[i, 1]
            if abs(x * out_y - y * out_x) > 0.4 * (out_x**2 + out_y**2):  # Past a neighbour, so not facing.
                continue
            outwards = x * out_x + y * out_y > 0
            if j >= ARCH_BORDER and outwards:
                _keep_apart(tables, candidates, i, j, out_x, out_y, MIN_WALL_MM)
            elif j < ARCH_BORDER and not outwards:
                _keep_apart(tables, candidates, i, j, -out_x, -out_y, MIN_GAP_MM)


@kernel
def _keep_apart(tables: Images, candidates: Floats, i: int, j: int, x: float, y: float, mm: float) -> None:
    """Point j, the later one, stays `mm` ahead of point i along (x, y), or as far as it is now."""
    length, pair = np.sqrt(x * x + y * y), layout_of(candidates).pair_index[i, j]
    least = mm * length
    for a in range(candidates.shape[1]):
        behind = candidates[i, a, 0] * x + candidates[i, a, 1] * y
        for b in range(candidates.shape[1]):
            gap = candidates[j, b, 0] * x + candidates[j, b, 1] * y - behind
            if a + b == 0:
                least = min(least, gap - 1e-9)
            elif gap < least:
                tables[pair, a, b] = FORBIDDEN
