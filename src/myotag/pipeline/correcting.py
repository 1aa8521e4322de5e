"""A person's corrections, as inputs of the later stages. No model is needed: they hold their walls."""

from dataclasses import replace

import numpy as np

from myotag.core.reasons import Reason
from myotag.correction import Correction, Corrections
from myotag.pipeline.fitting import fit
from myotag.pipeline.frames import with_frames
from myotag.pipeline.measuring import measure
from myotag.pipeline.tracking import track
from myotag.result import Result, SliceResult
from myotag.segmentation.walls import Segmentation

EXCLUDED = Reason("excluded", "A person excluded this slice.")
MASK_REPLACED = Reason(
    "mask-replaced",
    "Contours from review stand in place of a mask. Reset that slice in review to use the mask.",
)


def correct(result: Result, corrections: Corrections) -> Result:
    """The result with these corrections in place of any earlier ones, tracked and measured again."""
    automatic = result.automatic or result
    if not corrections:
        return automatic
    views = tuple(
        _corrected(view, corrections[index], result.views[index]) if index in corrections else view
        for index, view in enumerate(automatic.views)
    )
    outlined = replace(automatic.with_views(views), automatic=automatic)
    return fit(measure(track(outlined))) if automatic.analyzed else measure(outlined)


def _corrected(automatic: SliceResult, correction: Correction, latest: SliceResult) -> SliceResult:
    segmentation = correction.drawing or automatic.segmentation
    segmentation = replace(
        segmentation,
        view=segmentation.view or automatic.segmentation.view,
        drawn=automatic.segmentation.drawn,
    )
    if correction.excluded:
        segmentation = Segmentation(reasons=(EXCLUDED,), view=segmentation.view)
    view = SliceResult(
        automatic.tags,
        segmentation,
        notes=automatic.notes,
        correction=correction,
        given_end_systole=automatic.given_end_systole,
    )
    if automatic.segmentation.drawn and view.wall and not _same_wall(automatic, view):
        view = replace(view, notes=(*view.notes, MASK_REPLACED))
    view = with_frames(view, correction.reference_frame, correction.end_systolic_frame)
    if correction.strain_dropped:
        return view
    # An unchanged wall keeps the motion that the person saw. Any other is tracked, unless it just has been.
    known = (other.motion for other in (automatic, latest) if _same_motion(other, view))
    return replace(view, motion=next(known, None))


def _same_motion(known: SliceResult, view: SliceResult) -> bool:
    marked = known.correction and known.correction.bad_stretches
    return not marked and known.reference_frame == view.reference_frame and _same_wall(known, view)


def _same_wall(first: SliceResult, second: SliceResult) -> bool:
    return bool(first.wall and second.wall and np.array_equal(first.wall.points, second.wall.points))
