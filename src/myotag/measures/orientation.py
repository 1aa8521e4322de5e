"""Which way a stack lies, and so how its slices are divided into segments."""

from collections.abc import Mapping, Sequence

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.errors import InputError
from myotag.core.options import Level
from myotag.core.study import Plane, Study
from myotag.core.wall import Wall
from myotag.measures import levels
from myotag.measures.segments import SegmentLayout, insertion_lead, turn_sign

# In patient mm, the middle of a typical heart's septum.
TOWARDS_SEPTUM = np.array([-0.67, -0.74, 0.0])
# A point found in the image stands while it lies within the first of these of the slices' median, and has
# given way to that by the second. A sharp limit would let slight noise turn a slice's segments by as much.
DISAGREEMENT_DEG = (20.0, 50.0)
# A given insertion point must lie this near an end of the septum to show on which side the septum is.
MAX_MISS_DEG = 45.0
# It is taken up to this many times as far from the centre as the epicardium.
MAX_INSERTION_RADII = 1.8
# The ends of a stack that lie closer than this, in an adult's mm, are one slice taken twice.
MIN_RISE_MM = 1.0
Points = Sequence[Floats | None]
# What naming the segments needs, and the options that give it.
_UNSETTLED = {
    "seen_from_apex": (
        "whether the image is seen from the apex or the base",
        "`seen_from_apex=True` or `seen_from_apex=False`",
    ),
    "insertion": ("where the anterior right-ventricular insertion point lies", "`insertion`"),
    "level": ("whether the slice is basal, mid or apical", "`level`, or a stack's order with `base_first`"),
}


def lay_out_segments(
    study: Study,
    walls: Sequence[Wall | None],
    *,
    insertion_points: Points | None = None,
    septum_ends: Points | None = None,
    base_first: bool | None = None,
    seen_from_apex: bool | None = None,
    level: Level | Mapping[int, Level] | None = None,
    given_levels: Mapping[int, Level] | None = None,
    in_order: bool = True,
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
        The level of all the slices, for a study too short to show the ventricle's length; or of each.
    given_levels
        Those of single slices, which outrank `level`.
    in_order
        False if the slices' order cannot be believed. They then get no levels.
    """
    present = {index: wall for index, wall in enumerate(walls) if wall is not None}
    given, ends = (_angles(points, present) for points in (insertion_points, septum_ends))
    views, septa = _from_geometry(study, present, base_first)
    fallback = _view_from_septum(given, ends)
    for index in present:
        views[index] = views.get(index, fallback) if seen_from_apex is None else seen_from_apex
    insertions, source = _insertions(views, septa, given, ends)
    places = levels.depths(study, present, base_first) if in_order else {}
    thirds = dict.fromkeys(present, level) if isinstance(level, str) else level or levels.levels(places)
    thirds = {**thirds, **(given_levels or {})}

    layouts: list[SegmentLayout | None] = [None] * len(walls)
    for index in present:
        known = {"seen_from_apex": views[index] is not None, "insertion": index in insertions}
        missing = [option for option, given in (known | {"level": index in thirds}).items() if not given]
        named = None if missing else thirds[index]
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


def check_insertion(wall: Wall, point_mm: Floats) -> None:
    """Refuse an insertion point that lies in the cavity or far from the wall: its angle would be chance."""
    _, (outwards,), (half,) = wall.chart.locate(point_mm[None])
    if outwards < -half or outwards - half > (MAX_INSERTION_RADII - 1) * wall.diameter_mm / 2:
        place = "in the cavity" if outwards < 0 else "far from the wall"
        raise InputError(
            f"The insertion point lies {place}. Put it where the right ventricle meets the anterior wall."
        )


def typical_septum(plane: Plane | None) -> float | None:
    """The image angle at which a typical heart has the middle of its septum, in a short-axis plane."""
    if plane is None or levels.seen_from_apex_by_geometry(plane) is None:
        return None
    return float(np.arctan2(plane.y_axis @ TOWARDS_SEPTUM, plane.x_axis @ TOWARDS_SEPTUM))


def _note(missing: list[str], seen_from_apex: bool | None) -> str | None:
    if not missing:
        return None
    view = "as displayed, as is rotation" if seen_from_apex is None else "seen from the apex"
    unsettled, remedies = zip(*(_UNSETTLED[option] for option in missing), strict=True)
    return (
        f"Sectors are numbered, counter-clockwise {view}, because the input does not show "
        f"{' or '.join(unsettled)}. To name them, give {'; and '.join(remedies)}."
    )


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
    study: Study, walls: dict[int, Wall], base_first: bool | None
) -> tuple[dict[int, bool | None], dict[int, float]]:
    """For the slices whose place in the patient shows them: the view, and the angle of a typical septum."""
    planes = {index: plane for index in walls if (plane := study.slices[index].plane) is not None}
    first, last = study.slices[0].plane, study.slices[-1].plane
    views: dict[int, bool | None] = {}
    septa = {}
    for index, plane in planes.items():
        if (septum := typical_septum(plane)) is not None:
            views[index], septa[index] = levels.seen_from_apex_by_geometry(plane), septum
        if base_first is not None and first is not None and last is not None:
            rise_mm = plane.normal @ (first.origin - last.origin)
            if abs(rise_mm) > MIN_RISE_MM * walls[index].scale:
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
    insertions = {index: float(angles[0]) for index, angles in given.items()}
    if not insertions:
        insertions = {
            index: float(pair[int(turns[index] * _wrapped(pair[1] - pair[0]) < 0)])
            for index, pair in ends.items()
            if views[index] is not None
        }
    if not insertions:
        return {index: angle - turns[index] * np.pi / 3 for index, angle in septa.items()}, "patient geometry"
    # Measured from the typical septum, angles compare between slices however each is turned in its plane.
    clock = np.array([turns[index] * (angle - septa.get(index, 0)) for index, angle in insertions.items()])
    central = clock[np.abs(_wrapped(clock[:, None] - clock)).sum(axis=1).argmin()]
    middle = central + np.median(_wrapped(clock - central))
    borrowed = {index: septa.get(index, 0) + turns[index] * middle for index in views}
    if given:
        return borrowed | insertions, "given"
    apart = _wrapped(clock - middle)
    believed, doubted = np.radians(DISAGREEMENT_DEG)
    kept = np.sign(apart) * np.interp(np.abs(apart), (0, believed, doubted), (0, believed, 0))
    own = {index: borrowed[index] + turns[index] * by for index, by in zip(insertions, kept, strict=True)}
    return borrowed | own, "image"
