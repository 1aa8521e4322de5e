"""A person's corrections, as inputs of the later stages. No model is needed: they hold their walls."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from myotag._runtime.threads import in_parallel
from myotag.core.reasons import Reason
from myotag.correction import NOT_CARRIED, Correction, Corrections
from myotag.pipeline.anchoring import with_anchors
from myotag.pipeline.fitting import fit
from myotag.pipeline.frames import with_frames
from myotag.pipeline.judging import without_strain
from myotag.pipeline.measuring import measure
from myotag.pipeline.tracking import tracked_view
from myotag.result import Result
from myotag.segmentation.walls import Segmentation
from myotag.view_result import SliceResult

EXCLUDED = Reason("excluded", "A person excluded this slice.")
MASK_REPLACED = Reason(
    "mask-replaced",
    "Contours from review stand in place of a mask. Reset that slice in review to use the mask.",
)


def correct(result: Result, corrections: Corrections) -> Result:
    """The result with these corrections in place of any earlier ones, tracked and measured again."""
    automatic = result.automatic or result
    views = in_parallel(lambda index: followed(automatic, index, corrections[index]), [*corrections])
    return with_followed(automatic, dict(zip(corrections, views, strict=True)))


def outlined(automatic: SliceResult, correction: Correction) -> SliceResult:
    """One view with the correction's walls and frames, before it is tracked."""
    segmentation = correction.drawing or automatic.segmentation
    segmentation = replace(
        segmentation,
        view=segmentation.view or automatic.segmentation.view,
        drawn=automatic.segmentation.drawn,
    )
    if correction.uncarried:
        segmentation = segmentation.doubted(NOT_CARRIED)
    if correction.excluded:
        segmentation = Segmentation(reasons=(EXCLUDED,), view=segmentation.view)
    view = SliceResult(
        automatic.tags,
        segmentation,
        notes=without_strain(automatic).notes,
        correction=correction,
        given_end_systole=automatic.given_end_systole,
    )
    if _same_wall(automatic, view) and not correction.strain_dropped:
        # An unchanged wall keeps the motion that the person saw.
        view = replace(view, motion=automatic.motion)
    if automatic.segmentation.drawn and view.wall and not _same_wall(automatic, view):
        view = replace(view, notes=(*view.notes, MASK_REPLACED))
    return with_frames(view, correction.reference_frame, correction.end_systolic_frame)


def followed(automatic: Result, index: int, correction: Correction) -> SliceResult:
    """One view with its correction and its motion. It depends on no other, so review keeps it."""
    cine, view = automatic.study.views[index], outlined(automatic.views[index], correction)
    return with_anchors(cine, tracked_view(cine, view)) if automatic.analyzed else view


def with_followed(automatic: Result, views: Mapping[int, SliceResult]) -> Result:
    """The result with these `followed` views in place of its own."""
    if not views:
        return automatic
    merged = [views.get(index, view) for index, view in enumerate(automatic.views)]
    measured = measure(replace(automatic.with_views(merged), automatic=automatic))
    return fit(measured) if automatic.analyzed else measured


def _same_wall(first: SliceResult, second: SliceResult) -> bool:
    return bool(first.wall and second.wall and np.array_equal(first.wall.points, second.wall.points))
