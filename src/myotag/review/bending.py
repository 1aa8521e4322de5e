"""Starts for the search: control points bent so that one lies at a new place, and the held ones stay.

Each function yields all control points, the best first. Some may be tangled.
"""

from collections.abc import Iterator

import numpy as np

from myotag.core.arrays import Floats, Mask
from myotag.core.wall import Wall
from myotag.segmentation.long_axis.borders import outward_normals
from myotag.segmentation.shape.control_points import ENDS, IS_ENDOCARDIAL, layout_of
from myotag.segmentation.validity import MIN_RADIUS_MM, MIN_WALL_MM

# A pin's pull on its own contour is half gone at 1.7 times this angle. A longer drag reaches further.
REACH_RADIANS = 0.45
REACH_RADIANS_PER_MM = 0.03


def directions(points: Floats, center: Floats) -> Floats:
    """Unit vectors from the centre to each point."""
    return (points - center) / (np.linalg.norm(points - center, axis=1, keepdims=True) + 1e-12)


def outwards(wall: Wall) -> Floats:
    """For each control point, the unit vector that leads away from the cavity."""
    return directions(wall.points, wall.center) if wall.closed else outward_normals(wall.points)


def closeness(wall: Wall, reach: float = REACH_RADIANS, across: float = 0.0) -> Floats:
    """For each two points, from 1 on the same spoke towards 0; times `across` if on different contours.

    It is a Matérn kernel, which hardly overshoots between pins.
    """
    inner = layout_of(wall.points).is_endocardial
    # A U is about as long as a ring, so its length stands for a full turn.
    places = outwards(wall) if wall.closed else wall.chart.locate(wall.points)[0][:, None]
    apart = np.linalg.norm(places[:, None] - places, axis=-1) / reach
    return (1 + apart) * np.exp(-apart) * np.where(inner[:, None] == inner, 1, across)


def nearby(wall: Wall, held: Mask, point: int, to_mm: Floats) -> Iterator[Floats]:
    """Bend the point's own contour; then push the other one too; at last, start a ring afresh."""
    wanted = _with_point(wall, point, to_mm)
    reach = max(REACH_RADIANS, REACH_RADIANS_PER_MM * float(np.linalg.norm(to_mm - wall.points[point])))
    # A hinge takes the end of the other contour with it.
    is_end = not wall.closed and point in ENDS
    for across in (0.95, 0.0) if is_end else (0.0, 0.95):
        yield _bent(wall.points, wanted, held, np.kron(closeness(wall, reach, across), np.eye(2)))
    for center in (wall.center, wall.epicardium.mean(axis=0)) if wall.closed else ():
        yield _rounded(wanted, held, center)


def whole(wall: Wall, held: Mask, point: int, to_mm: Floats) -> Iterator[Floats]:
    """Shift both contours and resize each, bending them as little as will do."""
    outward, inner = outwards(wall), layout_of(wall.points).is_endocardial[:, None]
    shifts = [np.tile(axis, (len(outward), 1)) for axis in np.eye(2)]
    modes = np.reshape([*shifts, outward * inner, outward * ~inner], (4, -1))
    covariance = modes.T @ modes + 0.03 * np.kron(closeness(wall), np.eye(2))
    yield _bent(wall.points, _with_point(wall, point, to_mm), held, covariance)


def _with_point(contours: Wall, point: int, to_mm: Floats) -> Floats:
    return np.where(np.arange(len(contours.points))[:, None] == point, to_mm, contours.points)


def _bent(points: Floats, wanted: Floats, held: Mask, covariance: Floats) -> Floats:
    """The likeliest displacement of the coordinates that puts the held points where they are wanted."""
    rows = np.repeat(held, 2)
    weights = np.linalg.lstsq(covariance[np.ix_(rows, rows)], (wanted - points).ravel()[rows])[0]
    return np.where(held[:, None], wanted, points + (covariance[:, rows] @ weights).reshape(-1, 2))


def _rounded(wanted: Floats, held: Mask, center: Floats) -> Floats:
    """Round contours through the held points, with the other points spread evenly between them."""
    spots = (wanted - center) @ [1, 1j]
    lines = []
    for contour in (IS_ENDOCARDIAL, ~IS_ENDOCARDIAL):
        own, count = spots[contour], np.count_nonzero(contour)
        known = np.flatnonzero(held[contour]) if held[contour].any() else np.arange(count)
        even = np.exp(2j * np.pi * np.arange(count) / count)
        turns, radii = (
            np.interp(np.arange(count), known, values, period=count)
            for values in (np.unwrap(np.angle(own / even)[known]), np.abs(own[known]))
        )
        lines.append((even * np.exp(1j * turns), radii))
    (inward, inner), (outward, outer) = lines
    if held[IS_ENDOCARDIAL].any():
        outer = np.maximum(outer, _at(outward, inward, inner) + 2 * MIN_WALL_MM)
    inner = np.maximum(np.minimum(inner, _at(inward, outward, outer) - 2 * MIN_WALL_MM), 2 * MIN_RADIUS_MM)
    spots = np.concatenate([inward * inner, outward * outer])
    return np.where(held[:, None], wanted, center + np.stack([spots.real, spots.imag], axis=1))


def _at(wanted: np.ndarray, known: np.ndarray, radii: Floats) -> Floats:
    """Radii in the `wanted` directions, from those in the `known` ones. Directions are complex numbers."""
    return np.interp(np.angle(wanted), np.angle(known), radii, period=2 * np.pi)
