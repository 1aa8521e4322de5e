"""What a drag or a click on the image makes of a view's correction. Nothing here is stored."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from myotag._runtime.threads import one_blas_thread
from myotag.core.errors import InputError
from myotag.core.options import Options, Point
from myotag.core.study import Study
from myotag.core.wall import Wall
from myotag.correction import OFF_MUSCLE, Correction, Pin
from myotag.motion import Anchor, track, why_untrackable
from myotag.motion.field import REACH_MM
from myotag.mrf import SOLVERS
from myotag.pipeline import outline
from myotag.pipeline.anchoring import anchors_of
from myotag.pipeline.correcting import outlined
from myotag.result import Result
from myotag.review.muscle import off_muscle_reasons
from myotag.review.pinning import Pinning
from myotag.segmentation.long_axis import long_axis_model, observe_long_axis
from myotag.segmentation.model import Model
from myotag.segmentation.observing import observe
from myotag.segmentation.pooling import shows_all_motion
from myotag.segmentation.size import ADULT_DIAMETER_MM
from myotag.segmentation.validity import is_valid
from myotag.segmentation.walls import Segmentation
from myotag.view_result import SliceResult

# Evidence is gathered again once the ventricle has moved this far from the middle of its window.
MAX_OFF_CENTER_MM = 8.0
# Points within this many tag spacings are one node. Nodes shift a little when the contours change.
SAME_NODE = 0.3


def unaccepted(correction: Correction) -> Correction:
    """After a change to what was vouched for. Contours that were only accepted are the model's again."""
    return replace(
        correction, accepted=False, seen=(), drawing=correction.drawing if correction.redrawn else None
    )


class SliceEditor:
    """Edits of one slice of an automatic result. Each takes the correction so far and returns the next.

    Pins are solved at an adult's size, as the contours were.
    """

    def __init__(self, automatic: Result, index: int, model: Model) -> None:
        self._automatic, self._model = automatic, model
        self.cine, self._view = automatic.study.views[index], automatic.views[index]
        self._is_slice = index < len(automatic.slices)
        self._observed: tuple[Wall, Pinning] | None = None

    def prepare(self, correction: Correction) -> None:
        """Do the slow part of a first pin before the person makes it."""
        if walls := self.drawing(correction).walls:
            adult = _adult(walls)
            self._pinning(walls).around(adult, [Pin(0, 0)], adult[0].points[0])

    @one_blas_thread()
    def pin(self, correction: Correction, pin: Pin, to_mm: Point) -> Correction:
        """Place a control point and solve its frame. `carry` does the other frames."""
        walls, drawing = list(self.outlined(correction).contours), self.drawing(correction)
        if not (0 <= pin.frame < len(walls) and 0 <= pin.point < len(walls[0].points)):
            raise InputError(f"This slice has no control point {pin.point} in frame {pin.frame}.")
        self._check_inside(to_mm)
        pins, before = (*(other for other in correction.pins if other != pin), pin), walls[pin.frame]
        solved = self._pinning(walls).around(_adult(walls), pins, np.divide(to_mm, before.scale))
        points = _at_own_size(before, solved).points
        points[pin.point] = to_mm
        walls[pin.frame] = before.through(points)
        drawing = replace(drawing, walls=tuple(walls))
        return unaccepted(replace(correction, pins=pins, drawing=drawing, uncarried=before))

    @one_blas_thread()
    def carry(self, correction: Correction) -> Correction:
        """Take the last pin to the other frames."""
        drawing, before, tags = self.drawing(correction), correction.uncarried, self._view.tags
        assert before is not None
        walls, frame, scale, motion = drawing.walls, correction.pins[-1].frame, before.scale, None
        if tags and shows_all_motion(self.cine, tags):
            trials = [walls[tags.reference_frame]]
            if frame != tags.reference_frame:
                # The reference frame may share the fault, or not. The true wall tracks better.
                trials.append(trials[0].through(trials[0].points + walls[frame].points - before.points))
            motions = [track(self.cine, tags, wall) for wall in trials if is_valid(wall.points / scale)]
            motion = max(motions, key=lambda trial: trial.quality.min(axis=1).mean()).scaled(1 / scale)
        carried = self._pinning(walls).carried(_adult(walls), correction.pins, _adult([before])[0], motion)
        drawing = replace(drawing, walls=tuple(map(_at_own_size, walls, carried)))
        return replace(correction, drawing=self._judged(drawing, correction), uncarried=None)

    def release(self, correction: Correction, pin: Pin) -> Correction:
        """Free a pinned point for later pins to move. Without its last pin, a slice is as it was found."""
        self._check_included(correction)
        if pin not in correction.pins:
            raise InputError("That point is not pinned.")
        if pins := tuple(other for other in correction.pins if other != pin):
            return replace(correction, pins=pins)
        drawing = correction.center and self._around(correction.center)
        return unaccepted(replace(correction, pins=(), drawing=drawing))

    def center(self, correction: Correction, at_mm: Point) -> Correction:
        """Outline the ventricle afresh around a point. Drags and marks were made on the old wall, and go."""
        self._check_included(correction)
        fresh = replace(correction, pins=(), anchors=(), anchored_from=None, bad_stretches=())
        return unaccepted(replace(fresh, center=at_mm, drawing=self._around(at_mm)))

    def anchor(self, correction: Correction, anchor: Anchor) -> Correction:
        """Say where some tissue is in one frame. It replaces an earlier drag of that node in that frame."""
        view = self.tracked(correction)
        assert view.wall is not None
        if anchor.frame == view.reference_frame:
            raise InputError(
                "The grid is laid on the reference frame. Go to a frame where it is off its tags."
            )
        if anchor.frame not in range(len(self.cine.frames)):
            raise InputError(f"There is no frame {anchor.frame}.")
        if view.wall.chart.distance_mm(np.array([anchor.point_mm]))[0] > REACH_MM[1] * view.wall.scale:
            raise InputError("That node does not lie in the wall.")
        self._check_inside(anchor.position_mm)
        anchors = (*self._other_anchors(view, anchor.point_mm, anchor.frame), anchor)
        return unaccepted(replace(correction, anchors=anchors, anchored_from=view.reference_frame))

    def unanchor(self, correction: Correction, point_mm: Point, frame: int) -> Correction:
        """Leave a node in one frame to the tracker again."""
        view = self.tracked(correction)
        if len(anchors := self._other_anchors(view, point_mm, frame)) == len(correction.anchors):
            raise InputError("That node was not dragged in this frame.")
        anchored_from = view.reference_frame if anchors else None
        return unaccepted(replace(correction, anchors=anchors, anchored_from=anchored_from))

    def drawing(self, correction: Correction) -> Segmentation:
        """The walls as they stand."""
        return correction.drawing or self._view.segmentation

    def outlined(self, correction: Correction) -> SliceResult:
        """The view as it stands, for an edit that needs contours."""
        self._check_included(correction)
        if not (view := outlined(self._view, correction)).contours:
            raise InputError("No ventricle is outlined here. If it was missed, use Set centre.")
        return view

    def ring(self, correction: Correction) -> Wall:
        """The reference frame's wall, for an edit that names a short-axis slice's segments."""
        wall = self.outlined(correction).wall
        assert wall is not None
        if not (self._is_slice and self._automatic.analyzed):
            raise InputError("That names the segments of a short-axis slice with strain, and this is none.")
        return wall

    def tracked(self, correction: Correction) -> SliceResult:
        """The view as it stands, for an edit that needs motion."""
        view = self.outlined(correction)
        if not self._automatic.analyzed or correction.strain_dropped or why_untrackable(self.cine, view.tags):
            raise InputError("This view has no strain.")
        return view

    def _around(self, at_mm: Point) -> Segmentation:
        self._check_inside(at_mm)
        automatic, (x, y) = self._automatic, np.divide(at_mm, self.cine.spacing_mm)
        sized = automatic.options.heart_size or any(view.contours for view in automatic.views)
        size_mm = ADULT_DIAMETER_MM * automatic.scale if sized else None
        options = Options(solver=automatic.options.solver, center=(x, y), heart_size=size_mm)
        study = Study((self.cine,)) if self._is_slice else Study((), long_axis=(self.cine,))
        (view,) = outline(study, options, self._model).views
        if not view.wall or view.wall.closed != self._is_slice:
            raise InputError(f"No {'short' if self._is_slice else 'long'}-axis ventricle was found there.")
        return view.segmentation

    def _other_anchors(self, view: SliceResult, point_mm: Point, frame: int) -> tuple[Anchor, ...]:
        assert view.tags is not None
        near_mm = SAME_NODE * view.tags.spacing_mm
        return tuple(
            anchor
            for anchor in anchors_of(self.cine, view)
            if anchor.frame != frame or math.dist(anchor.point_mm, point_mm) > near_mm
        )

    def _check_included(self, correction: Correction) -> None:
        if correction.excluded:
            raise InputError("This view is excluded. Press Exclude again to bring it back.")

    def _judged(self, drawing: Segmentation, correction: Correction) -> Segmentation:
        """The drawing with the doubt that its drags now cast on it, and no earlier one."""
        found = () if correction.center else _adult(self._view.contours)
        frames = sorted(
            {outlined(self._view, correction).reference_frame, *(pin.frame for pin in correction.pins)}
        )
        doubts = off_muscle_reasons(
            self._pinning(drawing.walls).evidence, _adult(drawing.walls), found, frames
        )
        others = tuple(reason for reason in drawing.reasons if reason.code != OFF_MUSCLE)
        return replace(drawing, reasons=others + doubts)

    def _pinning(self, walls: Sequence[Wall]) -> Pinning:
        scale, tags = walls[0].scale, self._view.tags
        mean = walls[0].through(np.mean([wall.points for wall in walls], axis=0))
        if self._observed:
            last, pinning = self._observed
            if last.scale == scale and np.linalg.norm(mean.center - last.center) < MAX_OFF_CENTER_MM * scale:
                return pinning
        cine, tags = self.cine.scaled(1 / scale), tags and tags.scaled(1 / scale)
        if mean.closed:
            model = self._model
            evidence = observe(cine, tags, model.source, mean.center / scale)
        else:
            model = long_axis_model(self._model)
            evidence = observe_long_axis(cine, model, _adult(walls)[self._view.reference_frame])
        self._observed = mean, Pinning(evidence, model, SOLVERS[self._automatic.options.solver])
        return self._observed[1]

    def _check_inside(self, point_mm: Point) -> None:
        self.cine.to_mm(np.divide(point_mm, self.cine.spacing_mm), "That point")


def _at_own_size(before: Wall, solved: Wall) -> Wall:
    """A wall that was solved at an adult's size. Points that stayed are exactly where they were."""
    return before.through(before.points + before.scale * (solved.points - _adult([before])[0].points))


def _adult(walls: Sequence[Wall]) -> list[Wall]:
    return [replace(wall.scaled(1 / wall.scale), scale=1.0) for wall in walls]
