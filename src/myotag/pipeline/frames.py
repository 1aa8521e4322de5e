"""The reference and the end-systolic frame, where a person chose them."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median_low

import numpy as np

from myotag.core.errors import InputError
from myotag.core.options import Options
from myotag.core.reasons import Reason
from myotag.core.study import Slice, Study
from myotag.result import Result
from myotag.view_result import SliceResult

# The reference frame and end-systole, where they are given.
Frames = tuple[int | None, int | None]

END_SET_ASIDE = Reason(
    "end-systole-set-aside", "The end-systolic frame that was given does not follow the reference frame."
)


def matching_frame(source: Slice, frame: int, cine: Slice) -> int:
    """The frame of `cine` for one of `source`: the same if they have as many, or else the nearest in time."""
    count = len(cine.frames)
    if count == len(source.frames):
        return frame
    if source.times_ms is None or cine.times_ms is None:
        return min(round(frame * count / len(source.frames)), count - 1)
    return int(np.abs(cine.times_ms - source.times_ms[frame]).argmin())


def chosen_frames(study: Study, options: Options) -> list[Frames]:
    """For each view, the reference and the end-systolic frame of the options, which count on the first."""
    first = study.views[0]
    given = {"reference_frame": options.reference_frame, "end_systolic_frame": options.end_systolic_frame}
    for name, frame in given.items():
        if frame is not None and frame not in range(len(first.frames)):
            raise InputError(f"`{name}` is {frame}, but the frames run from 0 to {len(first.frames) - 1}.")
    if options.reference_frame == len(first.frames) - 1:
        raise InputError(
            "`reference_frame` is the last frame, so there is no strain after it. Give an earlier one."
        )

    def on(cine: Slice, frame: int | None) -> int | None:
        return None if frame is None else matching_frame(first, int(frame), cine)

    return [(on(cine, options.reference_frame), on(cine, options.end_systolic_frame)) for cine in study.views]


def with_chosen_frames(views: Sequence[SliceResult], frames: Sequence[Frames]) -> list[SliceResult]:
    """The views with their `chosen_frames`. An option that no view can take is refused."""
    views = [with_frames(view, *chosen) for view, chosen in zip(views, frames, strict=True)]
    reference, end_systole = frames[0]
    if reference is not None and not any(view.tags for view in views):
        raise InputError(
            "No tags were found, so there is no strain to count from `reference_frame`. Leave it out."
        )
    if end_systole is not None and all(view.given_end_systole is None for view in views):
        raise InputError(
            f"`end_systolic_frame` must come after the reference frame, which is {views[0].reference_frame}."
        )
    return views


def with_frames(view: SliceResult, reference: int | None, end_systole: int | None) -> SliceResult:
    """The view with whichever of these is given. Its contours stay; from a new reference it has no motion."""
    if view.tags and reference is not None and reference != view.reference_frame:
        view = replace(view, tags=view.tags.from_frame(reference), motion=None)
    if end_systole is None:
        end_systole = view.given_end_systole
    if end_systole is not None and end_systole <= view.reference_frame:
        return replace(view, given_end_systole=None, notes=(*view.notes, END_SET_ASIDE))
    return replace(view, given_end_systole=end_systole)


def given_end_systole(result: Result, index: int, reference: int) -> int | None:
    """The middle one of the views' given end-systoles, as a frame of one view, if it follows `reference`."""
    frames = [
        matching_frame(cine, view.given_end_systole, result.study.views[index])
        for cine, view in zip(result.study.views, result.views, strict=True)
        if view.contours and view.given_end_systole is not None
    ]
    return median_low(frames) if frames and median_low(frames) > reference else None
