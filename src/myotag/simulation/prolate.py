"""Prolate spheroidal coordinates about the ventricle's long axis, in which keeping volume is easy.

The heart has its own frame, in mm. The origin is the middle of the mitral valve at end-diastole. Seen from
the apex, x points to the lateral wall and y to the inferior wall; z points from the apex to the base.

A place is (angle, rise, girth): the angle from x towards y; the sine of half the polar angle, from 0 at the
apex to 1 behind the atrium; and the short radius of the spheroid through it. Lines of changing girth cross
the wall at about right angles everywhere, the apex too. Tables have shape (`ANGLE_STEPS`, `RISE_STEPS`, ...).
"""

from math import atan2, cos, pi, sin, sqrt
from typing import Any, NamedTuple

import numpy as np

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats

ANGLE_STEPS = 72
RISE_STEPS = 81
ANGLES = np.arange(ANGLE_STEPS) * (2 * pi / ANGLE_STEPS)
RISES = np.linspace(0, 1, RISE_STEPS)

Cell = tuple[int, int, int, float, float]


class Foci(NamedTuple):
    """The foci lie on the z axis, at `middle_mm` plus and minus `reach_mm`."""

    middle_mm: float
    reach_mm: float


@kernel(fastmath=FAST)
def rise_and_girth(radius: float, z: float, foci: Foci) -> tuple[float, float]:
    """Of the point at this distance from the axis."""
    z -= foci.middle_mm
    below = sqrt(radius * radius + (z + foci.reach_mm) ** 2)
    above = sqrt(radius * radius + (z - foci.reach_mm) ** 2)
    rise = sqrt(min(max(0.5 + (below - above) / (4 * foci.reach_mm), 0.0), 1.0))
    return rise, sqrt(max(0.25 * (below + above) ** 2 - foci.reach_mm**2, 0.0))


@kernel(fastmath=FAST)
def radius_and_z(rise: Any, girth: Any, foci: Foci) -> tuple[Any, Any]:
    """The inverse of `rise_and_girth`. Takes arrays too."""
    radius = 2 * girth * rise * np.sqrt(np.abs(1 - rise * rise))
    return radius, foci.middle_mm + np.sqrt(girth * girth + foci.reach_mm**2) * (2 * rise * rise - 1)


@kernel(fastmath=FAST)
def to_prolate(x: float, y: float, z: float, foci: Foci) -> tuple[float, float, float]:
    """Angle, rise and girth."""
    rise, girth = rise_and_girth(sqrt(x * x + y * y), z, foci)
    return atan2(y, x), rise, girth


@kernel(fastmath=FAST)
def from_prolate(angle: float, rise: float, girth: float, foci: Foci) -> tuple[float, float, float]:
    """The heart's x, y and z."""
    radius, z = radius_and_z(rise, girth, foci)
    return radius * cos(angle), radius * sin(angle), z


@kernel(fastmath=FAST)
def mm_per_girth(rise: Any, girth: Any, foci: Foci) -> Any:
    """How far a point moves as its girth grows by 1 mm. Takes arrays too."""
    squared = girth * girth + foci.reach_mm**2
    return np.sqrt(np.abs(1 - (foci.reach_mm * (2 * rise * rise - 1)) ** 2 / squared))


@kernel(fastmath=FAST)
def capacity(rise: float, girth: float, foci: Foci) -> float:
    """What lies between the axis and this girth: volume goes as d angle, d rise² and d capacity."""
    excess = sqrt(1 + (girth / foci.reach_mm) ** 2) - 1
    return excess * (4 * rise * rise * (1 - rise * rise) + excess * (1 + excess / 3))


@kernel(fastmath=FAST)
def girth_holding(rise: float, held: float, foci: Foci) -> float:
    """The inverse of `capacity`, by Newton's method from above."""
    linear = 4 * rise * rise * (1 - rise * rise) + 1e-12
    excess = 2 * held / (linear + sqrt(linear * linear + 4 * held))
    for _ in range(3):
        excess -= (excess * (linear + excess * (1 + excess / 3)) - held) / (linear + excess * (2 + excess))
    return foci.reach_mm * sqrt(max(excess * (2 + excess), 0.0))


@kernel(fastmath=FAST)
def cell_at(angle: float, rise: float) -> Cell:
    """The rows and the column of a table around a place, and how far it lies between them."""
    around = angle * (ANGLE_STEPS / (2 * pi)) + 4 * ANGLE_STEPS
    up = rise * (RISE_STEPS - 1)
    row, column = int(around), min(int(up), RISE_STEPS - 2)
    return row % ANGLE_STEPS, (row + 1) % ANGLE_STEPS, column, around - row, up - column


@kernel(fastmath=FAST, inline="always")
def read(table: Floats, cell: Cell, channel: int) -> float:
    """Interpolate one channel of a table."""
    row, after, column, around, up = cell
    first = table[row, column, channel] * (1 - up) + table[row, column + 1, channel] * up
    second = table[after, column, channel] * (1 - up) + table[after, column + 1, channel] * up
    return first + (second - first) * around  # type: ignore[no-any-return]
