"""What each edit makes of a slice's correction. Nothing here is stored."""

from dataclasses import replace
from typing import Literal

import numpy as np

from myotag._runtime.threads import one_blas_thread
from myotag.analysis import segment
from myotag.core.errors import InputError
from myotag.core.study import Study
from myotag.core.wall import Wall
from myotag.motion import track, why_untrackable
from myotag.mrf import SOLVERS
from myotag.results import Correction, Drawing, Findings, Pin, Point, SliceResult
from myotag.review.pinning import Pinning
from myotag.segmentation.model import Model
from myotag.segmentation.observing import observe
from myotag.segmentation.shape.control_points import POINTS, wall_through
from myotag.segmentation.validity import is_valid

# Evidence is gathered again once the ventricle has moved this far from the middle of its window.
MAX_OFF_CENTER_MM = 8.0


class SliceEditor:
    """Edits of one slice of automatic findings. Each takes the correction so far and returns the next."""

    def __init__(self, automatic: Findings, index: int, model: Model) -> None:
        self._part, self._result = automatic.study.slices[index], automatic.slices[index]
        self._model, self._solver, self._analyzed = model, automatic.options.solver, automatic.analyzed
        self._observed: tuple[np.ndarray, Pinning] | None = None

    def prepare(self, correction: Correction) -> None:
        """Do the slow part of a first pin before the person makes it."""
        if contours := self._drawing(correction).contours:
            self._pinning(contours).around(contours, [Pin(0, 0)], contours[0].points[0])

    @one_blas_thread()
    def pin(self, correction: Correction, pin: Pin, to_mm: Point) -> Correction:
        """Place a control point and solve its frame. `carry` does the other frames."""
        drawing = self._drawing(correction)
        contours = list(drawing.contours)
        if correction.verdict == "excluded" or not (
            0 <= pin.frame < len(contours) and 0 <= pin.point < POINTS
        ):
            raise InputError(f"This slice has no control point {pin.point} in frame {pin.frame}.")
        self._check_inside(to_mm)
        pins, before = (*(each for each in correction.pins if each != pin), pin), contours[pin.frame]
        contours[pin.frame] = self._pinning(drawing.contours).around(contours, pins, np.array(to_mm))
        drawing = replace(drawing, contours=tuple(contours))
        return replace(correction, verdict=None, pins=pins, drawing=drawing, uncarried=before)

    @one_blas_thread()
    def carry(self, correction: Correction) -> Correction:
        """Take the last pin to the other frames."""
        drawing, before, tags = self._drawing(correction), correction.uncarried, self._result.tags
        assert before is not None
        contours, motion = drawing.contours, None
        if tags and not why_untrackable(self._part, tags):
            move = contours[correction.pins[-1].frame].points - before.points
            walls = [contours[tags.reference_frame]]
            if correction.pins[-1].frame != tags.reference_frame:
                # The reference frame may share the fault, or not. The true wall tracks better.
                walls.append(wall_through(walls[0].points + move))
            motions = [track(self._part, tags, wall) for wall in walls if is_valid(wall.points)]
            motion = max(motions, key=lambda each: each.quality.mean())
        contours = self._pinning(contours).carried(contours, correction.pins, before, motion)
        return replace(correction, drawing=replace(drawing, contours=contours), uncarried=None)

    def release(self, correction: Correction, pin: Pin) -> Correction:
        """Free a pinned point for later pins to move. Without its last pin, a slice is as it was found."""
        if pin not in correction.pins:
            raise InputError("That point is not pinned.")
        if pins := tuple(each for each in correction.pins if each != pin):
            return replace(correction, pins=pins)
        unpinned = Correction(insertion=correction.insertion)
        return self.center(unpinned, correction.center) if correction.center else unpinned

    def center(self, correction: Correction, at_mm: Point) -> Correction:
        """Outline the ventricle afresh around a point."""
        self._check_inside(at_mm)
        x, y = np.divide(at_mm, self._part.spacing_mm)
        found = segment(Study((self._part,)), model=self._model, solver=self._solver, center=(x, y))
        return Correction(center=at_mm, insertion=correction.insertion, drawing=_drawing_of(found.slices[0]))

    def insertion(self, correction: Correction, at_mm: Point) -> Correction:
        """Place the anterior right-ventricular insertion point, on the reference frame."""
        self._check_inside(at_mm)
        return replace(correction, insertion=at_mm)

    def verdict(self, correction: Correction, verdict: Literal["accepted", "excluded"] | None) -> Correction:
        """Accept or exclude the slice, or take that back. Accepting keeps the contours that were seen."""
        drawing = self._drawing(correction) if verdict == "accepted" or correction.redrawn else None
        return replace(correction, verdict=verdict, saw_strain=self._analyzed, drawing=drawing)

    def _drawing(self, correction: Correction) -> Drawing:
        return correction.drawing or _drawing_of(self._result)

    def _pinning(self, contours: tuple[Wall, ...]) -> Pinning:
        center = np.mean([each.center for each in contours], axis=0)
        if self._observed is None or np.linalg.norm(center - self._observed[0]) > MAX_OFF_CENTER_MM:
            evidence = observe(self._part, self._result.tags, self._model.source, center)
            self._observed = center, Pinning(evidence, self._model, SOLVERS[self._solver])
        return self._observed[1]

    def _check_inside(self, point_mm: Point) -> None:
        self._part.to_mm(np.divide(point_mm, self._part.spacing_mm), "That point")


def _drawing_of(result: SliceResult) -> Drawing:
    return Drawing(result.contours, result.contour_reasons, result.closed_shares, result.septum_ends)
