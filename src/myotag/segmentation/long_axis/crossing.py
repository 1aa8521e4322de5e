"""What a study's short-axis walls say of a long-axis view that crosses them."""

from collections.abc import Sequence

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.polygons import area, nearest_on
from myotag.core.study import TOWARDS_BASE, Plane, Slice
from myotag.core.wall import Wall
from myotag.segmentation.long_axis.pose import USUAL_LENGTH_MM, Pose
from myotag.segmentation.shape.control_points import APEX, ARCH_BORDER

# Outlined slices, each with a wall for every frame.
ShortAxis = Sequence[tuple[Slice, Sequence[Wall]]]

# The sine of the most that a long-axis plane leans from the stack's axis: 30 degrees.
MAX_LEAN = 0.5
# A ring speaks for the wall within about this distance along the axis, half the usual step between slices.
REACH_MM = 5.0
# Nearer than this to the base or the apex, the wall meets a slice too obliquely for its ring to be trusted.
MARGIN_MM = 15.0
# A cavity of at least this radius shows that a slice is still within the ventricle.
CLEAR_CAVITY_MM = 6.0
# Breath-holds seldom differ by more.
SHIFT_MM = 5.0


def pose_from_rings(cine: Slice, short_axis: ShortAxis) -> Pose | None:
    """Where the ventricle should lie, if the view's plane runs along the stack and through its cavities."""
    centers, axes = [], []
    for plane, wall in _rings(cine, short_axis, 0):
        assert cine.plane is not None
        if (
            abs(plane.normal @ cine.plane.normal) < MAX_LEAN
            and _crossings(cine.plane, plane, wall) is not None
        ):
            centers.append(cine.plane.to_image(plane.to_patient(wall.center)))
            axes.append(plane.normal * np.copysign(1, -plane.normal @ TOWARDS_BASE))
    if cine.plane is None or not centers:
        return None
    center, along = np.mean(centers, axis=0), cine.plane.to_image(cine.plane.origin + np.mean(axes, axis=0))
    half = along / np.hypot(*along) * USUAL_LENGTH_MM / 2
    return Pose(center - half, center + half)


def ring_offsets(cine: Slice, short_axis: ShortAxis, frame: int, wall: Wall) -> tuple[Floats, Floats]:
    """How far the rings would move each control point across the axis, and their say in it, from 0 to 1.

    Each slice had its own breath-hold, so only its widths count, and not where it lies.
    """
    pose, points = Pose.of(wall), wall.points
    sums, says = np.zeros(len(points)), np.zeros(len(points))
    sides = [np.arange(APEX + 1) + first for first in (0, APEX, ARCH_BORDER, ARCH_BORDER + APEX)]
    for plane, ring in _rings(cine, short_axis, frame):
        assert cine.plane is not None
        if (crossings := _crossings(cine.plane, plane, ring)) is None:
            continue
        level = (crossings.mean(axis=(0, 1)) - pose.base_mm) @ pose.along
        if not MARGIN_MM < level < pose.length_mm - 2 * MARGIN_MM:
            continue
        if (crossings[0, 0] - crossings[0, 1]) @ pose.across < 0:
            crossings = crossings[:, ::-1]
        crossings = crossings.reshape(4, 2)
        ours = np.concatenate(
            [nearest_on(points[side], at[None]) for side, at in zip(sides, crossings, strict=True)]
        )
        offsets = (crossings - ours) @ pose.across
        for side, at, offset in zip(sides, ours, offsets - offsets.mean(), strict=True):
            say = np.exp(-0.5 * ((points[side] - at) @ pose.along / REACH_MM) ** 2)
            sums[side] += say * offset
            says[side] += say
    return sums / (says + 1e-9), np.minimum(says, 1)


def misses_apex(cine: Slice, short_axis: ShortAxis, frame: int, wall: Wall) -> bool | None:
    """Whether the stack's cavity goes on past this wall's apex; None if it ends too soon to say."""
    pose, verdict = Pose.of(wall), None
    for plane, ring in _rings(cine, short_axis, frame):
        assert cine.plane is not None
        center = plane.to_patient(ring.center)
        beyond = (cine.plane.to_image(center) - wall.endocardium[APEX]) @ pose.along
        if beyond > SHIFT_MM and area(ring.endocardium) > np.pi * CLEAR_CAVITY_MM**2:
            return True
        if beyond > -2 * MARGIN_MM and abs((center - cine.plane.origin) @ cine.plane.normal) < SHIFT_MM:
            verdict = False
    return verdict


def _rings(cine: Slice, short_axis: ShortAxis, frame: int) -> list[tuple[Plane, Wall]]:
    """Each slice's wall at the time of one of the view's frames. Without geometry there are none."""
    rings = []
    for other, walls in short_axis:
        if cine.plane is None or other.plane is None or not walls:
            continue
        if cine.times_ms is None or other.times_ms is None:
            nearest = round(frame * (len(walls) - 1) / max(len(cine.frames) - 1, 1))
        else:
            nearest = int(np.abs(other.times_ms - cine.times_ms[frame]).argmin())
        rings.append((other.plane, walls[nearest]))
    return rings


def _crossings(view: Plane, plane: Plane, ring: Wall) -> Floats | None:
    """Where a ring's two borders pass through a view, in its image mm, shape (borders, sides, 2)."""
    crossings = []
    for border in (ring.endocardium, ring.epicardium):
        points = plane.to_patient(np.r_[border, border[:1]])
        heights = (points - view.origin) @ view.normal
        rising, falling = (np.flatnonzero(np.diff((heights > 0).astype(int)) == way) for way in (1, -1))
        if len(rising) != 1:
            return None
        before = np.r_[rising, falling]
        shares = (heights[before] / (heights[before] - heights[before + 1]))[:, None]
        crossings.append(view.to_image((1 - shares) * points[before] + shares * points[before + 1]))
    return np.array(crossings)
