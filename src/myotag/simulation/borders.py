"""Where a plane cuts the moving wall."""

import numpy as np

from myotag._runtime.compiling import kernel
from myotag.core.arrays import Floats
from myotag.core.errors import InputError
from myotag.core.polygons import area, centroid, headings, spokes
from myotag.core.study import Plane
from myotag.core.wall import Wall
from myotag.simulation.deformation import Instant
from myotag.simulation.heart import wall_distances
from myotag.simulation.prolate import ANGLES, Foci
from myotag.simulation.ventricle import Ventricle

RING_POINTS = 120
OPEN_POINTS = 101
# Borders are looked for this far from the middle of the cavity, and found to within 0.002 mm.
REACH_MM = 128.0
HALVINGS = 15


class Borders:
    """The wall's outline in a plane that is given in the heart's frame."""

    def __init__(self, ventricle: Ventricle, plane: Plane) -> None:
        self._ventricle, self._plane = ventricle, plane
        rims = [ventricle.rises_at(ventricle.rim_mm, depth) for depth in (-1, 1)]
        self._rims = ventricle.points(ANGLES, rims, [[-1], [1]])
        self._lining = ventricle.points(ANGLES[::3, None], rims[0][::3, None] * np.linspace(0, 1, 16), -1)

    def is_ring(self, instant: Instant) -> bool:
        """Whether the plane passes between the wall's rim and the cavity's tip."""
        rims, tip = (
            (instant.forward(points) - self._plane.origin) @ self._plane.normal
            for points in (self._rims, self._lining[0, 0])
        )
        return bool(np.all(rims * tip < 0))

    def ring(self, instant: Instant) -> Wall:
        """A closed wall, with a point on each of evenly spaced spokes."""
        axis = instant.forward(self._lining).mean(axis=0)
        heights = (axis - self._plane.origin) @ self._plane.normal
        center = self._plane.to_image(axis[np.argmin(np.abs(heights))])
        inner = self._cast(instant, center, spokes(RING_POINTS), 0)
        if area(inner) > 1:
            center = centroid(inner)
        inner, outer = (self._cast(instant, center, spokes(RING_POINTS), border) for border in (0, 1))
        return Wall(inner, outer)

    def open(self, instant: Instant) -> Wall:
        """A U from hinge over apex to hinge, with evenly spaced points."""
        lining = instant.forward(self._lining)
        center = np.concatenate([self._crossings(loop) for loop in lining.swapaxes(0, 1)[5:]]).mean(axis=0)
        lines = []
        for border, rim in enumerate(instant.forward(self._rims)):
            ends = self._crossings(rim)
            if len(ends) != 2:
                raise InputError(
                    "A long-axis view misses the mitral valve. Lower `breathing`, or change `seed`."
                )
            first, last = np.arctan2(*(ends - center).T[::-1])
            if (last - first) % (2 * np.pi) < np.pi:
                first, last = last, first
            angles = first + np.linspace(0, (last - first) % (2 * np.pi), 2 * OPEN_POINTS)
            lines.append(evenly_spaced(self._cast(instant, center, headings(angles), border), OPEN_POINTS))
        return Wall(lines[0], lines[1], closed=False)

    def _crossings(self, loop: Floats) -> Floats:
        """Where a closed curve passes through the plane, in image mm."""
        heights = (loop - self._plane.origin) @ self._plane.normal
        before = np.flatnonzero((heights > 0) != (np.roll(heights, -1) > 0))
        after = (before + 1) % len(loop)
        shares = (heights[before] / (heights[before] - heights[after]))[:, None]
        return self._plane.to_image(loop[before] + shares * (loop[after] - loop[before]))

    def _cast(self, instant: Instant, center: Floats, directions: Floats, border: int) -> Floats:
        """Where rays meet the endocardium (0) or the epicardium (1), by bisection."""
        shape, radii = self._ventricle, np.full((len(directions), 1), REACH_MM / 2)
        for halving in range(HALVINGS):
            starts = instant.backward(self._plane.to_patient(center + radii * directions))
            outside = _outside(starts, shape.girths, shape.rim_mm, shape.foci)[:, border, None]
            radii -= np.sign(outside) * (REACH_MM / 4 / 2**halving)
        return center + radii * directions


def evenly_spaced(line: Floats, count: int) -> Floats:
    """Points at equal steps along a line, from its first point to its last."""
    lengths = np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]
    steps = np.linspace(0, lengths[-1], count)
    return np.stack([np.interp(steps, lengths, axis) for axis in line.T], axis=1)


@kernel
def _outside(points: Floats, girths: Floats, rim_mm: Floats, foci: Foci) -> Floats:
    outside = np.empty((len(points), 3))
    for i in range(len(points)):
        outside[i] = wall_distances(points[i, 0], points[i, 1], points[i, 2], girths, rim_mm, foci)
    return outside
