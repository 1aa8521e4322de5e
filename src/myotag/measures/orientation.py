"""Which way a stack lies, and so how its slices are divided into segments."""

from collections.abc import Sequence

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.polygons import area
from myotag.core.study import TOWARDS_BASE, Study
from myotag.core.wall import Wall
from myotag.measures.segments import Level, SegmentLayout, insertion_lead, turn_sign

# In patient mm, the middle of a typical heart's septum.
TOWARDS_SEPTUM = np.array([-0.67, -0.74, 0.0])
# A slice further than this from the typical short axis says nothing of how the heart lies.
MAX_TILT_DEG = 45.0
# The end of a stack whose epicardium encloses this many times the other's area is the base.
CLEAR_TAPER = 1.3
# A point found in the image is set aside when it lies this far from those on the other slices.
MAX_DISAGREEMENT_DEG = 30.0
# A given insertion point must lie this near an end of the septum to show on which side the septum is.
MAX_MISS_DEG = 45.0
Points = Sequence[Floats | None]


def lay_out_segments(
    study: Study,
    walls: Sequence[Wall | None],
    *,
    insertion_points: Points | None = None,
    septum_ends: Points | None = None,
    base_first: bool | None = None,
    seen_from_apex: bool | None = None,
    level: Level | None = None,
) -> list[SegmentLayout | None]:
    """A layout for each slice that has a wall. What is given outranks what is found, and nothing is guessed.

    Parameters
    ----------
    walls, insertion_points, septum_ends
        One entry for each slice, or None, in image mm on its reference frame. An anterior insertion point,
        shape (2,), also serves the slices without one. The septum's ends, shape (2, 2), are in any order.
    base_first
        Whether the slices run from base to apex.
    seen_from_apex
        Whether the images, with row 0 on top, are the view from the apex.
    level
        The level of all the slices, for a study too short to show the ventricle's length.
    """
    present = {index: wall for index, wall in enumerate(walls) if wall is not None}
    given, ends = (_angles(points, present) for points in (insertion_points, septum_ends))
    views, septa = _from_geometry(study, list(present), base_first)
    fallback = _view_from_septum(given, ends)
    for index in present:
        views[index] = views.get(index, fallback) if seen_from_apex is None else seen_from_apex
    insertions, source = _insertions(views, septa, given, ends)
    places = _places(study, present, views, base_first)
    levels = _levels(places) if level is None else dict.fromkeys(present, level)

    layouts: list[SegmentLayout | None] = [None] * len(walls)
    for index in present:
        unsettled = {
            "whether the image is seen from the apex or the base": views[index] is None,
            "where the anterior right-ventricular insertion point lies": index not in insertions,
            "whether the slice is basal, mid or apical": index not in levels,
        }
        missing = " or ".join(what for what, unknown in unsettled.items() if unknown)
        named = None if missing else levels[index]
        lead = insertion_lead(named)
        start = insertions[index] - turn_sign(views[index]) * lead if index in insertions else -np.pi / 3
        layouts[index] = SegmentLayout(
            start_angle=float(start),
            seen_from_apex=views[index],
            level=named,
            order=sorted(places, key=places.__getitem__).index(index) if places else None,
            depth_mm=places[index] if places and study.positions_mm is not None else None,
            source=source if index in insertions else None,
            note=_note(missing, views[index]),
        )
    return layouts


def _note(missing: str, seen_from_apex: bool | None) -> str | None:
    if not missing:
        return None
    view = "as displayed, as is rotation" if seen_from_apex is None else "seen from the apex"
    return f"Sectors are numbered, counter-clockwise {view}, because the input does not show {missing}."


def _wrapped(angles: Floats) -> Floats:
    return (angles + np.pi) % (2 * np.pi) - np.pi


def _angles(points: Points | None, walls: dict[int, Wall]) -> dict[int, Floats]:
    offsets = {
        index: np.atleast_2d(point) - walls[index].center
        for index, point in enumerate(points or ())
        if point is not None and index in walls
    }
    return {index: np.arctan2(offset[:, 1], offset[:, 0]) for index, offset in offsets.items()}


def _from_geometry(
    study: Study, indices: list[int], base_first: bool | None
) -> tuple[dict[int, bool | None], dict[int, float]]:
    """For the slices whose place in the patient shows them: the view, and the angle of a typical septum."""
    planes = {index: plane for index in indices if (plane := study.slices[index].plane) is not None}
    first, last = study.slices[0].plane, study.slices[-1].plane
    views: dict[int, bool | None] = {}
    septa = {}
    for index, plane in planes.items():
        if abs(plane.normal @ TOWARDS_BASE) > np.cos(np.radians(MAX_TILT_DEG)):
            views[index] = bool(plane.normal @ TOWARDS_BASE > 0)
            septa[index] = float(np.arctan2(plane.y_axis @ TOWARDS_SEPTUM, plane.x_axis @ TOWARDS_SEPTUM))
        if base_first is not None and first is not None and last is not None:
            rise_mm = plane.normal @ (first.origin - last.origin)
            if abs(rise_mm) > 1:
                views[index] = bool(rise_mm > 0) == base_first
    return views, septa


def _view_from_septum(given: dict[int, Floats], ends: dict[int, Floats]) -> bool | None:
    """From the apex, the septum lies counter-clockwise of its anterior end."""
    votes = set()
    for index, (anterior,) in given.items():
        if ends:
            offsets = _wrapped(ends[min(ends, key=lambda other: abs(other - index))] - anterior)
            near, far = offsets[np.argsort(np.abs(offsets))]
            if abs(near) < np.radians(MAX_MISS_DEG) < abs(far):
                votes.add(bool(_wrapped(far - near) < 0))
    return votes.pop() if len(votes) == 1 else None


def _insertions(
    views: dict[int, bool | None], septa: dict[int, float], given: dict[int, Floats], ends: dict[int, Floats]
) -> tuple[dict[int, float], str]:
    """The angle of the anterior insertion point on each slice, from the best source there is."""
    turns = {index: turn_sign(view) for index, view in views.items()}
    found = {index: float(angles[0]) for index, angles in given.items()}
    if not found:
        found = {
            index: float(pair[int(turns[index] * _wrapped(pair[1] - pair[0]) < 0)])
            for index, pair in ends.items()
            if views[index] is not None
        }
    if not found:
        return {index: angle - turns[index] * np.pi / 3 for index, angle in septa.items()}, "patient geometry"
    # Measured from the typical septum, angles compare between slices however each is turned in its plane.
    clock = np.array([turns[index] * (angle - septa.get(index, 0)) for index, angle in found.items()])
    apart = np.abs(_wrapped(clock[:, None] - clock))
    middle = apart.sum(axis=1).argmin()
    borrowed = {index: septa.get(index, 0) + turns[index] * clock[middle] for index in views}
    if given:
        return borrowed | found, "given"
    agrees = apart[middle] < np.radians(MAX_DISAGREEMENT_DEG)
    return borrowed | {
        index: found[index] for index, kept in zip(found, agrees, strict=True) if kept
    }, "image"


def _places(
    study: Study, walls: dict[int, Wall], views: dict[int, bool | None], base_first: bool | None
) -> dict[int, float]:
    """Each slice's distance from the most basal, in mm or else in slices; empty if that end is unknown."""
    if len(walls) < 2:
        return {}
    first, last = min(walls), max(walls)
    positions = np.arange(len(study.slices)) if study.positions_mm is None else study.positions_mm
    if positions[first] == positions[last]:
        return {}
    top, bottom = study.slices[first].plane, study.slices[last].plane
    if base_first is None and top is not None and bottom is not None and views[first] is not None:
        base_first = bool(top.normal @ (top.origin - bottom.origin) > 0) == views[first]
    if base_first is None:
        taper = area(walls[first].epicardium) / area(walls[last].epicardium)
        if 1 / CLEAR_TAPER < taper < CLEAR_TAPER:
            return {}
        base_first = taper > 1
    return {index: float(abs(positions[index] - positions[first if base_first else last])) for index in walls}


def _levels(places: dict[int, float]) -> dict[int, Level]:
    distinct = sorted({round(place, 1) for place in places.values()})
    if len(distinct) < 3:
        return {}
    if len(distinct) == 3:
        return {index: list(Level)[distinct.index(round(place, 1))] for index, place in places.items()}
    step = distinct[-1] / (len(distinct) - 1)
    thirds = {index: 3 * (place + step / 2) / (distinct[-1] + step) for index, place in places.items()}
    return {index: list(Level)[int(third)] for index, third in thirds.items()}
