"""Automatic findings plus a person's corrections. No model is needed: corrections hold their contours."""

from dataclasses import replace

import numpy as np

from myotag._runtime.threads import one_blas_thread
from myotag.core.wall import Wall
from myotag.measuring import measured, with_volumes
from myotag.motion import WallMotion
from myotag.results import Correction, Corrections, Findings, SliceResult

EXCLUDED = "A person excluded this slice."


@one_blas_thread()
def corrected(findings: Findings, corrections: Corrections) -> Findings:
    """The findings with these corrections in place of any earlier ones, measured again."""
    automatic = findings.automatic or findings
    if not corrections:
        return automatic
    slices = tuple(
        _applied(result, corrections[index], findings.slices[index]) if index in corrections else result
        for index, result in enumerate(automatic.slices)
    )
    changed = with_volumes(replace(automatic, slices=slices, automatic=automatic))
    return measured(changed) if automatic.analyzed else changed


def _applied(automatic: SliceResult, correction: Correction, latest: SliceResult) -> SliceResult:
    if correction.verdict == "excluded":
        return SliceResult(automatic.tags, contour_reasons=(EXCLUDED,), correction=correction)
    if (drawing := correction.drawing) is None:
        return replace(automatic, correction=correction)
    result = SliceResult(
        automatic.tags,
        drawing.contours,
        drawing.reasons,
        drawing.closed_shares,
        drawing.septum_ends,
        correction=correction,
    )
    return replace(result, motion=_motion_of(result.wall, automatic, latest))


def _motion_of(wall: Wall | None, *known: SliceResult) -> WallMotion | None:
    """The wall's motion, if this very wall has been tracked before."""
    same = (each for each in known if wall and each.wall and np.array_equal(each.wall.points, wall.points))
    return next((each.motion for each in same), None)
