"""Geometry of polygons, which are arrays of shape (points, 2)."""

import numpy as np

from myotag._runtime.compiling import kernel
from myotag.core.arrays import Floats, Mask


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


def resample(line: Floats, count: int) -> Floats:
    """Evenly spaced points of an open line, from its first point to its last."""
    lengths = np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]
    even = np.linspace(0, lengths[-1], count)
    return np.stack([np.interp(even, lengths, coordinate) for coordinate in line.T], axis=1)


@kernel
def nearest_on(line: Floats, points: Floats) -> Floats:
    """The point of an open line that is nearest to each of `points`."""
    nearest = np.empty((len(points), 2))
    for k in range(len(points)):
        least = np.inf
        for i in range(1, len(line)):
            run, rise = line[i, 0] - line[i - 1, 0], line[i, 1] - line[i - 1, 1]
            x, y = line[i - 1, 0] - points[k, 0], line[i - 1, 1] - points[k, 1]
            share = min(max(-(x * run + y * rise) / (run * run + rise * rise + 1e-30), 0.0), 1.0)
            x, y = x + share * run, y + share * rise
            if x * x + y * y < least:
                least, nearest[k, 0], nearest[k, 1] = x * x + y * y, points[k, 0] + x, points[k, 1] + y
    return nearest
