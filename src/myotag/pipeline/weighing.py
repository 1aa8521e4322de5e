"""What each view's doubts mean for the heart: a poor view loses weight, and only many make it unsure."""

from dataclasses import replace

import numpy as np

from myotag.checks import NOT_ONE_CINE
from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.heart import Heart
from myotag.pipeline.judging import border_mm
from myotag.result import Result
from myotag.uncertainty.estimates import HALF_WIDTH
from myotag.uncertainty.study import SEEN_BY_THE_FIT
from myotag.view_result import SliceResult

# A view with a doubt that the fit cannot see for itself has this much of a say.
DOUBTED_WEIGHT = 0.3
# Any other has a full say while its borders are this sure, in an adult's mm, as those of good real views are.
# The fit weighs the tags for itself.
SOUND_BORDER_MM = 1.0
# Views that were cut from one volume share its thick slices, which blur the borders without the network
# seeing it. On simulated volumes with dark blood, the borders are this many times as unsure as it thinks.
VOLUME_WIDENING = 2.5
MOSTLY_DOUBTED = Reason(
    "views-doubted", "Most views need review, so the others cannot outweigh their faults. Review those first."
)


def weight_of(cine: Slice, view: SliceResult) -> float:
    """A view's say in the heart, from 0 to 1."""
    if {reason.code for reason in view.segmentation.reasons} & (NOT_ONE_CINE | {"excluded"}):
        return 0.0
    if _is_doubted(view):
        return DOUBTED_WEIGHT
    if view.strain is None:
        return 1.0
    return float(np.clip((SOUND_BORDER_MM / border_mm(cine, view)) ** 2, DOUBTED_WEIGHT, 1))


def with_doubts_of_views(heart: Heart, result: Result) -> Heart:
    """The heart, with how unsure its views are, and a reason if most have faults."""
    pairs = [(cine, view) for cine, view in zip(result.study.views, result.views, strict=True) if view.strain]
    errors = [error for _, view in pairs if (error := view.peak_ecc_error or view.peak_ell_error)]
    borders_mm = [
        border_mm(cine, view) * (1 if cine.tag_waves is None else VOLUME_WIDENING) for cine, view in pairs
    ]
    heart = replace(
        heart,
        strain_deviation=float(np.median(errors)) / HALF_WIDTH if errors else None,
        border_deviation_mm=float(np.median(borders_mm)) if pairs else None,
    )
    if 2 * sum(not _is_doubted(view) for _, view in pairs) <= len(pairs):
        return replace(heart, reasons=(*heart.reasons, MOSTLY_DOUBTED))
    return heart


def _is_doubted(view: SliceResult) -> bool:
    return bool(view.contours and {reason.code for reason in view.reasons} - SEEN_BY_THE_FIT)
