"""The third stage: from each wall and its motion to numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from myotag._runtime.remembering import remembered
from myotag._runtime.threads import in_parallel, one_blas_thread
from myotag.checks import NOT_ONE_CINE, motion_reasons
from myotag.checks.clock import late_reference
from myotag.checks.stack import mirror_reasons, order_reasons
from myotag.core.arrays import Floats
from myotag.core.errors import InputError
from myotag.core.options import Level
from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.correction import OF_A_DRAG
from myotag.measures import SegmentLayout, Twist, Volumes, lay_out_segments, measure_twist
from myotag.measures.long_axis import lay_out_arch
from myotag.measures.orientation import check_insertion
from myotag.measures.strain import MIN_CONFIDENCE, Layout
from myotag.measures.summaries import LOST_TAGS
from myotag.measures.volumes import measure_volumes
from myotag.motion import why_untrackable
from myotag.pipeline.anchoring import off_wall_reasons
from myotag.pipeline.bad_segments import without_bad_segments
from myotag.pipeline.frames import given_end_systole
from myotag.pipeline.judging import with_strain, without_strain
from myotag.result import Result
from myotag.segmentation.quality import OPEN_SHARE, peak_strain
from myotag.view_result import SliceResult

# Strain needs this share of the ring to have wall, in three frames out of four.
MIN_WALL_FOR_STRAIN = 0.7
# The ring at the valve shortens by over this share of what the others do, and an atrium by less.
MIN_BEATING_SHARE = 0.2
OPEN_RING = Reason("open-ring", "An open ring gives no strain.")
ONE_DIRECTION = Reason(
    "one-direction",
    "Tag lines in one direction show only the displacement and strain across them. "
    "Add the series with the other direction.",
)


@one_blas_thread()
def measure(tracked: Result) -> Result:
    """Add volumes and, if the result has been tracked, segments, strain and twist."""
    views, twist = list(tracked.views), None
    if tracked.analyzed:
        slices, twist = _strain_and_twist(tracked)
        views = slices + in_parallel(
            lambda view: _with_long_axis_strain(*view),
            [*zip(tracked.study.long_axis, tracked.long_axis, strict=True)],
        )
    return replace(
        tracked.with_views(list(map(_with_acceptance, views))), twist=twist, volumes=_volumes(tracked)
    )


def with_levels(measured: Result, levels: Mapping[int, Level]) -> Result:
    """The slices at these levels. Those whose segments change are measured again."""
    views = list(measured.views)
    for index, layout in enumerate(_layouts(measured, _closed_walls(measured), levels=levels)):
        view = views[index]
        if layout and layout != view.layout:
            view = replace(without_bad_segments(view, layout), layout=layout)
            if view.strain and view.motion and view.wall:
                view = with_strain(measured.study.slices[index], view)
            views[index] = _with_acceptance(view)
    return measured.with_views(views)


def _layouts(
    result: Result,
    walls: list[Wall | None],
    *,
    in_order: bool = True,
    levels: Mapping[int, Level] | None = None,
) -> list[SegmentLayout | None]:
    options = result.options
    return lay_out_segments(
        result.study,
        walls,
        insertion_points=_insertion_points(result),
        septum_ends=[view.segmentation.septum_ends for view in result.slices],
        base_first=options.base_first,
        seen_from_apex=options.seen_from_apex,
        level=options.level or levels,
        given_levels={index: each.level for index, each in result.corrections.items() if each.level},
        in_order=in_order,
    )


def _strain_and_twist(result: Result) -> tuple[list[SliceResult], Twist | None]:
    if not result.slices:
        return [], None
    study, options, walls = result.study, result.options, _closed_walls(result)
    septum_ends = [view.segmentation.septum_ends for view in result.slices]
    sound = [
        None if view.segmentation.reasons else wall for view, wall in zip(result.slices, walls, strict=True)
    ]
    disorder = order_reasons(study, sound, [view.motion for view in result.slices], options)
    layouts = _layouts(result, walls, in_order=not disorder)
    views = in_parallel(
        lambda view: _with_strain(*view), [*zip(study.slices, result.slices, layouts, strict=True)]
    )
    judged = list(map(_with_acceptance, views))
    # A slice with doubtful strain still turns as a whole, so it serves if its level has no better one.
    best = [None if view.reasons else view.strain for view in judged]
    outlined = [
        None if set(view.reasons) & set(view.segmentation.reasons) else view.strain for view in judged
    ]
    twist = measure_twist(best, layouts) or measure_twist(outlined, layouts)
    doubts = disorder or mirror_reasons(study, walls, septum_ends, twist, options)
    views = [
        replace(view, strain_reasons=view.strain_reasons + doubts) if view.strain else view for view in views
    ]
    return views, twist


def _with_long_axis_strain(cine: Slice, view: SliceResult) -> SliceResult:
    wall = view.wall
    return _with_strain(
        cine, view, lay_out_arch(wall, view.segmentation.sides) if wall and not wall.closed else None
    )


@remembered(1)
def _with_strain(cine: Slice, view: SliceResult, layout: Layout | None) -> SliceResult:
    view = replace(without_strain(without_bad_segments(view, layout)), layout=layout, strain_reasons=())
    tags, wall, motion = view.tags, view.wall, view.motion
    if (
        wall is None
        or view.strain_dropped
        or any(reason.code in NOT_ONE_CINE for reason in view.segmentation.reasons)
    ):
        return view
    if reason := why_untrackable(cine, tags) if layout else OPEN_RING:
        return replace(view, strain_reasons=(reason,))
    assert tags is not None
    assert motion is not None
    assert layout is not None
    view = with_strain(cine, view)
    assert view.strain is not None
    reasons = [*motion_reasons(cine, tags, wall, motion), *off_wall_reasons(view)]
    reasons += late_reference(cine, tags.reference_frame, view.strain.end_systolic_frame)
    if len(motion.directions) == 1:
        reasons.insert(0, ONE_DIRECTION)
    return replace(view, strain_reasons=(*reasons, *view.strain_reasons))


def _with_acceptance(view: SliceResult) -> SliceResult:
    """A person vouches for the walls and doubts that were on the page, but not for what the tags lack."""
    correction = view.correction
    if not (view.contours and correction and correction.accepted):
        return view
    seen = (reason for reason in view.strain_reasons if reason.code in set(correction.seen) - LOST_TAGS)
    walls = (
        reason for reason in view.segmentation.reasons if reason.code not in OF_A_DRAG - set(correction.seen)
    )
    return replace(view, accepted_reasons=(*walls, *seen))


def _closed_walls(result: Result) -> list[Wall | None]:
    """Open rings and excluded slices do not count towards the ventricle's length, if enough are left."""
    pairs = zip(result.slices, _muscle_shares(result), strict=True)
    walls = [None if _is_open(view, shares, result.options.masks) else view.wall for view, shares in pairs]
    if result.automatic and sum(wall is not None for wall in walls) < len(Level):
        closed = _closed_walls(result.automatic)
        return [wall or automatic for wall, automatic in zip(walls, closed, strict=True)]
    return walls


def _is_open(view: SliceResult, shares: Floats | None, given: bool) -> bool:
    """Whether so much of the ring is missing that a mean around it would be one over blood."""
    if shares is None or (view.correction and view.correction.pins):
        return False
    return bool((shares.max() if given else np.quantile(shares, 0.25)) < MIN_WALL_FOR_STRAIN)


def _insertion_points(result: Result) -> list[Floats | None]:
    options = result.options
    points: list[Floats | None] = [None] * len(result.slices)
    present = [index for index, view in enumerate((result.automatic or result).slices) if view.contours]
    if options.insertion is not None and present:
        index = present[len(present) // 2] if options.insertion_slice is None else options.insertion_slice
        if index not in present:
            raise InputError(f"Slice {index} has no ventricle. Give the insertion point on one of {present}.")
        points[index] = point = result.study.slices[index].to_mm(options.insertion, "The insertion point")[0]
        if wall := (result.automatic or result).slices[index].wall:
            check_insertion(wall, point)
    for index, view in enumerate(result.slices):
        if view.correction and view.correction.insertion is not None:
            points[index] = np.array(view.correction.insertion)
    return points


def _volumes(result: Result) -> Volumes | Reason:
    views, shares = result.slices, _muscle_shares(result)
    atria = [] if result.options.masks else _atria(views)
    walls = [() if index in atria else view.contours for index, view in enumerate(views)]
    volumes = measure_volumes(result.study, walls, shares, [view.reference_frame for view in views])
    if isinstance(volumes, Reason):
        return volumes
    present = [index for index, frames in enumerate(walls) if frames]
    end = given_end_systole(result, (present[0] + present[-1]) // 2, volumes.end_diastolic_frame)
    return replace(volumes, end_systolic_frame=end or volumes.end_systolic_frame)


def _atria(views: Sequence[SliceResult]) -> list[int]:
    """Doubted rings that hardly shorten while the others do."""
    if not any(view.motion and view.segmentation.reasons for view in views):
        return []
    peaks = {
        index: peak_strain(view.motion, view.wall)
        for index, view in enumerate(views)
        if view.motion and view.wall
    }
    least = MIN_BEATING_SHARE * np.median([*peaks.values()] or [0])
    return [index for index, peak in peaks.items() if peak > least and views[index].segmentation.reasons]


def _muscle_shares(result: Result) -> list[Floats | None]:
    """For each slice and frame, the share of the ring that is ventricular muscle.

    In systole the valve passes through the most basal slices, where the atrium's wall and fat look like a
    ring. They do not carry the muscle's tags, so an open ring counts only as far as it is tracked, in the
    frames in which the rest of the ventricle is. A user's masks are taken as they are.
    """
    shares = [view.segmentation.closed_shares for view in result.slices]
    if result.options.masks:
        return shares
    tracked = {
        index: (view.motion.quality.min(axis=1) >= MIN_CONFIDENCE).mean(axis=1)
        for index, view in enumerate(result.slices)
        if view.motion
    }
    for index, own in tracked.items():
        if (closed := shares[index]) is not None and closed.min() < 1 - OPEN_SHARE:
            usual = np.median([other for other in tracked.values() if len(other) == len(own)], axis=0)
            shares[index] = np.where(usual > 0.9, np.minimum(closed, own), closed)
    return shares
