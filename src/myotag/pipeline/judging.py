"""A tracked view's strain, with its intervals and the doubts that they raise."""

from dataclasses import replace

import numpy as np

from myotag._runtime.remembering import remembered
from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.measures import SliceStrain, measure_strain
from myotag.measures.summaries import SEGMENTS_LOST
from myotag.pipeline.bad_segments import marked_segments
from myotag.segmentation.quality import AT_EDGE, POOR_BORDERS
from myotag.uncertainty.borders import BY_A_PERSON_MM, UNKNOWN_MM, border_terms
from myotag.uncertainty.estimates import MAX_ERROR, WIDE
from myotag.uncertainty.view import ViewErrors, peak_frame
from myotag.uncertainty.weights import deviation
from myotag.view_result import SliceResult

# The intervals cover poor borders down to this expected Dice: below it, contours of degraded phantoms are
# often off the wall. They cover a crop that takes no more than this share of the mid-wall.
MIN_COVERED_DICE, MAX_COVERED_SHARE_UNSEEN = 0.78, 0.05
# A ring with poor borders that shortens by less than this may be an atrium, which no interval covers.
MIN_SHORTENING_OF_A_VENTRICLE = 0.05


def with_strain(cine: Slice, view: SliceResult) -> SliceResult:
    """Measure a tracked view in its layout. Doubts that its intervals cover become notes."""
    view, motion, wall = without_strain(view), view.motion, view.wall
    assert motion and wall and view.layout  # noqa: PT018
    strain = measure_strain(motion, wall, cine.times_ms, view.layout, view.given_end_systole)
    sources = sources_of_error(cine, replace(view, strain=strain))
    strain = replace(strain, errors=sources.errors)
    # A lost segment has no peak, and has widened the interval of the whole.
    notes = [reason for reason in strain.reasons if reason.code == SEGMENTS_LOST]
    reasons = [reason for reason in strain.reasons if reason not in notes] + _too_wide(strain, sources)
    if _only_marks_are_lost(view, strain):
        notes = []
    expected_dice = view.segmentation.expected_dice
    beats = strain.curve(strain.measures[0]).min() < -MIN_SHORTENING_OF_A_VENTRICLE
    covered = {
        POOR_BORDERS.code: beats and expected_dice is not None and expected_dice.mean() >= MIN_COVERED_DICE,
        AT_EDGE.code: sources.share_unseen <= MAX_COVERED_SHARE_UNSEEN,
    }
    notes += [reason for reason in view.segmentation.reasons if covered.get(reason.code)]
    return replace(
        view, strain=strain, strain_reasons=(*view.strain_reasons, *reasons), notes=(*view.notes, *notes)
    )


def without_strain(view: SliceResult) -> SliceResult:
    """The view as it was before `with_strain`."""
    codes = {WIDE.code, *(reason.code for reason in (view.strain.reasons if view.strain else ()))}
    return replace(
        view,
        strain=None,
        strain_reasons=tuple(reason for reason in view.strain_reasons if reason.code not in codes),
        notes=tuple(
            note for note in view.notes if note.code not in (SEGMENTS_LOST, POOR_BORDERS.code, AT_EDGE.code)
        ),
    )


def sources_of_error(cine: Slice, view: SliceResult) -> ViewErrors:
    """Of a view that has strain."""
    assert view.motion and view.wall and view.layout and view.strain  # noqa: PT018
    return ViewErrors(cine, view.wall, view.motion, view.layout, view.strain, border_mm(cine, view))


@remembered(1)
def border_mm(cine: Slice, view: SliceResult) -> float:
    """The standard deviation of the place of the mid-wall of a view with strain, in an adult's mm."""
    correction = view.correction
    if view.segmentation.drawn or (correction and (correction.accepted or correction.pins)):
        return BY_A_PERSON_MM
    if view.segmentation.expected_dice is None:
        return UNKNOWN_MM
    assert view.motion and view.strain  # noqa: PT018
    terms = border_terms(cine, view.segmentation, view.motion, peak_frame(view.strain))
    return float(deviation("borders", terms))


def _only_marks_are_lost(view: SliceResult, strain: SliceStrain) -> bool:
    """Segments that a person marked as bad count as lost, but their tags did not fade."""
    if not (view.layout and view.correction and view.correction.bad_stretches):
        return False
    sound = strain.trusted.ordered("segment", "frame")[
        1:, strain.reference_frame : strain.end_systolic_frame + 2
    ]
    return bool(np.delete(sound, marked_segments(view.layout, view.correction.bad_stretches), axis=0).all())


def _too_wide(strain: SliceStrain, sources: ViewErrors) -> list[Reason]:
    measure = strain.measures[0]
    if measure not in ("ecc", "ell") or strain.errors is None:
        return []
    error = float(strain.errors.at(summary="peak", measure=measure, segment="global", layer="mid"))
    if not error > MAX_ERROR:
        return []
    return [
        Reason(WIDE.code, f"Peak {measure.capitalize()} may be off by {error:.3f}: {sources.main_cause}.")
    ]
