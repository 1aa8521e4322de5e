"""From all views to one heart: pose, clock, shape, motion, and the shape again from systole's contours."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from myotag._runtime.threads import one_blas_thread
from myotag.core.arrays import Floats
from myotag.core.reasons import Reason
from myotag.heart.basis import Basis
from myotag.heart.clock import set_clock
from myotag.heart.contours import Contours, contours_of
from myotag.heart.coverage import doubts, measured, quality_table, view_weights
from myotag.heart.crossing import agreement
from myotag.heart.inputs import TagObservations, View
from myotag.heart.model import Heart
from myotag.heart.motion_fit import MotionFit, fit_motion
from myotag.heart.newton import origins_of
from myotag.heart.observing import Equations, equations, observe
from myotag.heart.pose import find_insertion, find_pose
from myotag.heart.shape import Shape
from myotag.heart.shape_fit import fit_shape

DRAWS = 24
# The final shape is fitted to the contours at these shares of systole. Their errors are alike, so together
# they weigh little more than one frame's.
SHAPE_TIMES, SHAPE_WEIGHT = np.array([0.4, 0.75, 1]), 1.5

NO_VENTRICLE = Reason("no-ventricle", "No view shows the left ventricle. If it was missed, give `center`.")
ONE_VIEW = Reason("one-view", "A model of the whole ventricle needs more than one view of it.")
NO_GEOMETRY = Reason(
    "no-geometry",
    "A model of the whole ventricle needs the views' positions, or the distance between slices. "
    "Give that as the third number of `spacing`.",
)
UNTAGGED = Reason(
    "untagged", "No view has tags that could be followed. Choose the tagged ones with `series`."
)


@one_blas_thread()
def fit_heart(
    views: Sequence[View],
    extra: Sequence[TagObservations] = (),
    *,
    base_first: bool | None = None,
    given_walls: bool = False,
) -> Heart | Reason:
    """Fit one ventricle to the contours and tags of all views, or say why they give none.

    `extra` holds tags from elsewhere, such as a tagged volume. `base_first` says whether the short-axis
    slices run from base to apex; it is needed only if neither a long-axis view, their geometry nor their
    taper tells. `given_walls` says that the walls are a person's: the shape is then that of the reference
    frame.
    """
    outlined = [view for view in views if view.walls and view.weight]
    if len(outlined) < 2:
        return ONE_VIEW if outlined else NO_VENTRICLE
    views = _placed(views)
    heard = [view for view in views if view.weight]
    if sum(bool(view.walls) for view in heard) < 2:
        return NO_GEOMETRY
    tags = [(index, observe(view, index)) for index, view in enumerate(views) if view.motion and view.weight]
    tags += enumerate(extra, len(views))
    if not any(tracks.weights[tracks.reference_frame + 1 :].any() for _, tracks in tags):
        return UNTAGGED
    if isinstance(pose := find_pose(heard, base_first), Reason):
        return pose

    clock = set_clock(views)
    reference, contours = clock.reference_frame, contours_of(views, pose.basis, clock)
    first = fit_shape(views, pose, contours.pooled([reference]), skewed=not given_walls)
    basis = replace(pose.basis, middle=first.shape.borders.mean(axis=0))
    seen = Equations.joined([equations(tracks, group, basis, clock, first.shifts) for group, tracks in tags])
    agreed = agreement(views, basis, seen, reference)
    # A high power, since even a faint view is followed where it is the only one.
    kept = np.r_[agreed**4, np.ones(len(extra))]
    believed = replace(seen, weights=seen.weights * kept[seen.groups])
    shifted = replace(
        contours,
        points=contours.points + first.shifts[contours.views],
        weights=contours.weights * kept[contours.views],
    )
    motion = fit_motion(
        basis, first.shape, believed, shifted.chosen(slice(0, None, 2)), reference, len(views) + len(extra)
    )
    last = first
    if not given_walls:
        last = fit_shape(views, pose, _taken_back(shifted, first.shifts, basis, motion, reference), first)

    shows = measured(basis, last.shape, seen, motion, reference)
    known = {"volume": pose.bounded, "handedness": pose.handed, "patient": heard[0].cine.plane is not None}
    weights = view_weights(seen, motion.belief, len(views))
    places = np.array([_place(view, basis, last.shape) for view in views])
    border_draws, valve_draws = last.draws(DRAWS)
    return Heart(
        basis=basis,
        shape=last.shape,
        coefficients=motion.coefficients,
        quality=quality_table(basis, seen, motion.belief, reference),
        times_ms=clock.times if clock.timed else None,
        reference_frame=clock.reference_frame,
        clock_view=clock.view,
        shifts_mm=basis.scale * first.shifts @ basis.axes,
        paces=clock.paces,
        weights=weights,
        places=places,
        insertion=find_insertion(heard, basis) if pose.handed else None,
        shows=(*shows, *(name for name, holds in known.items() if holds)),
        motion_draws=motion.draws(DRAWS),
        border_draws=border_draws,
        valve_draws=valve_draws,
        reasons=doubts(views, places, last, seen, motion, agreed),
    )


def _placed(views: Sequence[View]) -> list[View]:
    """Views that cannot be placed among the others get no weight, and no plane. The best has 1."""
    in_patient = sum(view.cine.plane is not None and bool(view.walls) for view in views) > 1

    def fits(view: View) -> bool:
        if in_patient:
            return view.cine.plane is not None
        return view.cine.plane is None and view.position_mm is not None and not view.is_long_axis

    best = max(view.weight for view in views if view.walls)
    return [
        replace(view, weight=min(view.weight / best, 1))
        if fits(view)
        else View(replace(view.cine, plane=None), weight=0)
        for view in views
    ]


def _taken_back(
    contours: Contours, shifts: Floats, basis: Basis, motion: MotionFit, reference: int
) -> Contours:
    """Shifted contours through systole, as borders of the reference frame's wall, without their shifts.

    They reach tissue that the planes did not cut at first, and show the cavity when its blood has lost its
    tags.
    """
    frames = (reference + np.ceil(SHAPE_TIMES * (motion.furthest - reference)).astype(np.intp)).tolist()
    origins = [contours.points[reference]]
    for frame in frames:
        origins.append(origins_of(basis, motion.coefficients[frame], contours.points[frame], origins[-1], 2))
    pooled = contours.pooled(frames)
    weights = pooled.weights * SHAPE_WEIGHT / len(frames)
    return replace(pooled, points=np.concatenate(origins[1:]) - shifts[pooled.views], weights=weights)


def _place(view: View, basis: Basis, shape: Shape) -> float:
    """Where a short-axis plane crosses the long axis. Without its shift, a stack keeps its order."""
    if view.plane is None or view.is_long_axis:
        return np.nan
    normal = basis.axes @ view.plane.normal
    if abs(normal[2]) < 0.5:
        return np.nan
    height = basis.to_local(view.plane.origin) @ normal / normal[2]
    return float(shape.places(basis, np.array([0, 0, height])))
