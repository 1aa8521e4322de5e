"""How the ventricle lies and how far it reaches, roughly: where the fit starts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from myotag.core.arrays import Floats
from myotag.core.options import Level
from myotag.core.polygons import headings
from myotag.core.reasons import Reason
from myotag.core.study import TOWARDS_BASE
from myotag.heart.basis import Basis
from myotag.heart.inputs import View
from myotag.measures.levels import EQUATOR, base_first_by_taper, spans_the_ventricle
from myotag.measures.orientation import TOWARDS_SEPTUM
from myotag.measures.segments import SIX_WALLS
from myotag.measures.summaries import MIN_SHORTENING

# The ellipsoid's centre lies this share of the way from the valve to the apex.
CENTER = 0.3
# A ventricle's length over its greatest width: the mean of simulated hearts, and a volunteer's.
SLENDERNESS = 1.34
# Standard deviations, for a stack alone: of a ring's width about the half ellipsoid, and of the ventricle's
# slenderness, as shares; and of the middle of the slices about that of the ventricle, in lengths.
WIDTH_ERROR, SLENDERNESS_ERROR, CENTRING_ERROR = 0.06, 0.15, 0.08
# A slice may lie about this far outside the third that a person put it in, in lengths: a third of a slice.
LEVEL_ERROR = 0.03
# How often a ring is found where there is no ventricle, or missed where there is one.
WRONG_SHARE = 0.02
# In an adult's mm: beating rings are found up to this far from either end, give or take the second length.
LAST_RING_MM, BLUR_MM = 5.0, 2.0
# A ring at the valve shortens by the first share of what the others do, and one a slice further on by the
# second.
BEATING_SHARES = (0.05, 0.45)
# A view's landmarks count half when they are this far from where the others put them, in an adult's mm.
ASTRAY_MM = 18.0
# Slices are planned across the axis to about 4 degrees, and shift by 2 mm: the ratio of the two, in mm.
LEVER_MM = 30.0
# A stack gives volumes if a slice at its base shows the ventricle less surely than this, and it tells the
# valve and the apex within these standard deviations in an adult's mm.
OPEN_BASE, MAX_END_ERRORS_MM = 0.75, (8.0, 6.0)

SHORT_STACK = Reason(
    "short-stack",
    "A model of the whole ventricle needs a long-axis view, or short-axis slices from its basal to its "
    "apical third, with the base at a known end: give that with `base_first`.",
)


@dataclass(frozen=True, eq=False)
class Pose:
    """The coordinates, and what is known of the ventricle's ends before its shape is fitted.

    Attributes
    ----------
    ends_mm, end_errors_mm
        The local z of the valve and of the apex, with standard deviations.
    handed, bounded
        Whether the side from which the slices are seen is known; and both ends, well enough for volumes.
    """

    basis: Basis
    ends_mm: Floats
    end_errors_mm: Floats
    handed: bool
    bounded: bool


def find_pose(views: Sequence[View], base_first: bool | None) -> Pose | Reason:
    """From views with a plane and some weight. Long-axis views show the ends; a stack implies them."""
    outlined = [view for view in views if view.walls]
    scale = float(np.median([view.wall.scale for view in outlined]))
    half_mm = float(np.median([view.wall.chart.half_mm.mean() for view in outlined])) / scale
    arches = [view for view in outlined if view.is_long_axis]
    mirrored, handed = False, outlined[0].cine.plane is not None
    if arches:
        each = np.array([_ends_of_arch(view) for view in arches])
        weights = _agreement(
            each / scale, arches, [view for view in outlined if not view.is_long_axis], scale
        )
        base, apex = np.average(each, axis=0, weights=weights)
        radius_mm = np.average([_half_width(view) for view in arches], weights=weights)
        errors_mm, bounded = np.full(2, np.inf), True
    else:
        if (axis := _towards_apex(outlined, base_first)) is None:
            return SHORT_STACK
        if (ends := _ends_of_stack(views, axis, scale)) is None:
            return SHORT_STACK
        (base, apex), errors_mm, reached = ends
        bounded = reached and bool(np.all(errors_mm < MAX_END_ERRORS_MM))
        radius_mm = np.quantile([view.wall.chart.length_mm / (2 * np.pi) for view in outlined], 0.75)
        if (told := _told_view(outlined)) is not None:
            mirrored, handed = bool(told @ axis > 0), True
    length_mm = np.linalg.norm(apex - base) / scale
    z = (apex - base) / (scale * length_mm)
    x = np.cross(z, np.eye(3)[np.abs(z).argmin()])
    x /= np.linalg.norm(x)
    axes = np.stack([x, np.cross(x, z) if mirrored else np.cross(z, x), z])
    radii_mm = np.array(
        [radius_mm / scale, radius_mm / scale, max((1 - CENTER) * length_mm - half_mm, half_mm)]
    )
    basis = Basis.about(base + CENTER * (apex - base), axes, radii_mm, half_mm, scale)
    return Pose(basis, length_mm * np.array([-CENTER, 1 - CENTER]), errors_mm, handed, bounded)


def find_insertion(views: Sequence[View], basis: Basis) -> Floats | None:
    """The direction of the anterior insertion point, from the best kind of source that any view has."""
    found: dict[str | None, list[complex]] = {}

    def add(source: str | None, vector: Floats, turn_deg: float, weight: float) -> None:
        heading = complex(*(basis.axes[:2] @ vector))
        found.setdefault(source, []).append(weight * np.exp(1j * (np.angle(heading) + np.radians(turn_deg))))

    for view in views:
        if view.walls and view.layout and view.layout.source:
            ends = view.to_patient(np.stack([np.zeros(2), headings(view.layout.insertion_angle)]))
            add(view.layout.source, ends[1] - ends[0], 0, view.weight)
        elif view.is_long_axis:
            ends = view.to_patient(view.wall.endocardium[[-1, 0]])
            if view.sides:
                add("sides", ends[1] - ends[0], 30 - 60 * SIX_WALLS.index(view.sides[0]), view.weight)
            add("patient geometry", TOWARDS_SEPTUM, -60, view.weight)
    for source in ("given", "image", "sides", "patient geometry"):
        if source in found:
            return headings(float(np.angle(sum(found[source])))) @ basis.axes[:2]
    return None


def presence(view: View) -> float:
    """How surely, from 0 to 1, a slice shows the ventricle on its reference frame."""
    if not view.walls or view.closed_shares is None:
        return float(bool(view.walls))
    return float(view.closed_shares[view.reference_frame :][: 1 + len(view.walls) // 10].mean())


def _ends_of_arch(view: View) -> Floats:
    base, outer = view.wall.endocardium[[0, -1]].mean(axis=0), view.wall.epicardium
    distances = np.linalg.norm(outer - base, axis=1)
    # On a blunt apex the furthest point alone would wander.
    apex = softmax(distances / (0.02 * distances.max())) @ outer - base
    return view.to_patient(np.stack([base, base + apex * distances.max() / np.linalg.norm(apex)]))


def _near(distances_mm: Floats) -> Floats:
    return 1 / (1 + (distances_mm / ASTRAY_MM) ** 4)


def _agreement(ends: Floats, arches: Sequence[View], rings: Sequence[View], scale: float) -> Floats:
    """A weight for each U, by how near its ends are to those of the U that other views bear out best."""
    weights, axes = np.array([view.weight for view in arches]), ends[:, 1] - ends[:, 0]
    alike = _near(np.linalg.norm(ends[:, None] - ends, axis=-1).max(axis=-1))
    support = alike @ weights - 0.1 * axes @ TOWARDS_BASE / np.linalg.norm(axes, axis=1)
    for ring in rings:
        offsets = ring.to_patient(ring.wall.center) / scale - ends[:, 0]
        along = np.clip(np.vecdot(offsets, axes) / np.vecdot(axes, axes), 0, 1)
        support += ring.weight * _near(np.linalg.norm(offsets - along[:, None] * axes, axis=1)) / len(rings)
    return weights * alike[support.argmax()]


def _half_width(view: View) -> float:
    middle = view.wall.at(np.linspace(0, 2 * np.pi, 33), np.zeros(1))[:, 0]
    return float(np.linalg.norm(middle - middle[::-1], axis=1).max() / 2)


def _normal(view: View) -> Floats:
    assert view.plane is not None
    return view.plane.normal


def _told_view(rings: Sequence[View]) -> Floats | None:
    """The direction in which someone looks who sees the rings from the apex, if that is known."""
    for view in rings:
        if view.layout and view.layout.seen_from_apex is not None:
            return _normal(view) if view.layout.seen_from_apex else -_normal(view)
    return None


def _towards_apex(rings: Sequence[View], base_first: bool | None) -> Floats | None:
    normal, told = _normal(rings[0]), _told_view(rings)
    if base_first is None and told is not None and rings[0].cine.plane is not None:
        return -told
    sure = [view for view in rings if presence(view) > 0.9] or rings
    if base_first is None:
        base_first = base_first_by_taper(dict(enumerate(view.wall for view in sure)))
    onwards = (rings[-1].to_patient(np.zeros(2)) - rings[0].to_patient(np.zeros(2))) @ normal
    return None if base_first is None else normal if (onwards > 0) == base_first else -normal


def _beating(rings: Sequence[View], heights: Floats) -> Floats:
    """From 1 to 0 as a ring of the basal half shortens less than the others: the atrium fills in systole."""
    tracked = np.array([view.motion is not None for view in rings], bool)
    shares = np.ones(len(rings))
    if tracked.any():
        beats = np.linspace(0, 1, 21)
        courses = np.array(
            [
                np.interp(beats, np.linspace(0, 1, len(view.walls)), view.shortening)
                for view in rings
                if view.motion
            ]
        )
        usual = np.median(courses, axis=0)
        if usual.max() > MIN_SHORTENING:
            shares[tracked] = np.interp(courses[:, usual.argmax()] / usual.max(), BEATING_SHARES, (0, 1))
    return np.where(heights < np.median(heights), shares, 1)


def _ends_of_stack(views: Sequence[View], axis: Floats, scale: float) -> tuple[Floats, Floats, bool] | None:
    """The valve's centre and the apex; their errors along the axis; and whether the stack reaches the valve.

    They are posterior means, from which slices show a ring, from how the rings taper, and from the usual
    slenderness.
    """
    heights = np.array([view.to_patient(np.zeros(2)) @ axis for view in views]) / scale
    shown = np.array([presence(view) for view in views])
    ringed = shown > 0
    rings = [view for view, kept in zip(views, ringed, strict=True) if kept]
    widths = np.array([view.wall.diameter_mm for view in rings]) / scale
    weights = np.array([view.weight for view in views])
    shown[ringed] *= _beating(rings, heights[ringed])
    say = np.maximum(weights, 1 - shown)
    at, trust = heights[ringed], (weights * shown**4)[ringed] + 1e-9
    if len(np.unique(at.round(1))) < 3 or not spans_the_ventricle(at - at.min(), widths):
        return None
    middle = np.average(at, weights=trust)
    reach = np.linspace(0.25, 1.25, 60) * widths.max()
    valve, apex = middle - reach[:, None, None], middle + reach[:, None]
    places = (at - valve) / (apex - valve)
    profile = np.sqrt(np.maximum(1 - ((places - EQUATOR) / (1 - EQUATOR)) ** 2, 0.01))
    width = ((profile * widths) @ trust / (profile**2 @ trust))[..., None]
    inside = expit((heights - valve - LAST_RING_MM) / BLUR_MM) * expit(
        (apex - LAST_RING_MM - heights) / BLUR_MM
    )
    expected = WRONG_SHARE + (1 - 2 * WRONG_SHARE) * inside
    belief = (shown * np.log(expected) + (1 - shown) * np.log(1 - expected)) @ say
    belief -= 2 * np.log1p(((widths / width - profile) / WIDTH_ERROR) ** 2 / 4) @ trust
    for ring, place in zip(rings, np.moveaxis(places, -1, 0), strict=True):
        if ring.level:
            outside = np.maximum(np.abs(place - (list(Level).index(ring.level) + 0.5) / 3) - 1 / 6, 0)
            belief -= 2 * np.log1p((outside / LEVEL_ERROR) ** 2 / 4)
    slenderness = np.log((apex - valve) / width / SLENDERNESS) / SLENDERNESS_ERROR
    centring = ((middle - valve) / (apex - valve) - 0.47) / CENTRING_ERROR
    chances = softmax(belief - (slenderness**2 + centring**2)[..., 0] / 2)
    marginals = np.stack([chances.sum(axis=1), chances.sum(axis=0)])
    means = marginals @ reach
    errors = np.sqrt(marginals @ reach**2 - means**2)

    centers = np.array([view.to_patient(view.wall.center) for view in rings])
    along = scale * (at - middle)
    aside = centers - np.outer(along, axis)
    center = aside[(_near(2 * np.linalg.norm(aside[:, None] - aside, axis=2) / scale) @ trust).argmax()]
    line, lean = np.c_[np.ones(len(at)), along], np.zeros(3)
    for _ in range(3):
        kept = trust * _near(2 * np.linalg.norm(aside - center - np.outer(along, lean), axis=1) / scale)
        stiffness = np.diag([0, (scale * LEVER_MM) ** 2])
        center, lean = np.linalg.solve((kept * line.T) @ line + stiffness, (kept * line.T) @ aside)
    reached = bool(np.any(shown[heights < middle - means[0] + 2 * LAST_RING_MM] < OPEN_BASE))
    return center + scale * np.outer(means * [-1, 1], axis + lean), errors, reached
