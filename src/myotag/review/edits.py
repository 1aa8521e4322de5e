"""What each edit makes of a slice's correction. Nothing here is stored."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from myotag._runtime.threads import one_blas_thread
from myotag.core.errors import InputError
from myotag.core.options import Options, Point
from myotag.core.study import Study
from myotag.core.wall import Wall
from myotag.correction import Correction, Pin
from myotag.motion import track
from myotag.mrf import SOLVERS
from myotag.pipeline import outline
from myotag.result import Result
from myotag.review.pinning import Pinning
from myotag.segmentation.long_axis import long_axis_model, observe_long_axis
from myotag.segmentation.model import Model
from myotag.segmentation.observing import observe
from myotag.segmentation.pooling import shows_all_motion
from myotag.segmentation.size import ADULT_DIAMETER_MM
from myotag.segmentation.validity import is_valid
from myotag.segmentation.walls import Segmentation

# Evidence is gathered again once the ventricle has moved this far from the middle of its window.
MAX_OFF_CENTER_MM = 8.0


class SliceEditor:
    """Edits of one slice of an automatic result. Each takes the correction so far and returns the next.

    Pins are solved at an adult's size, as the contours were.
    """

    def __init__(self, automatic: Result, index: int, model: Model) -> None:
        self._automatic, self._model = automatic, model
        self._cine, self._view = automatic.study.views[index], automatic.views[index]
        self._is_slice = index < len(automatic.slices)
        self._observed: tuple[Wall, Pinning] | None = None

    def prepare(self, correction: Correction) -> None:
        """Do the slow part of a first pin before the person makes it."""
        if walls := self._drawing(correction).walls:
            adult = _adult(walls)
            self._pinning(walls).around(adult, [Pin(0, 0)], adult[0].points[0])

    @one_blas_thread()
    def pin(self, correction: Correction, pin: Pin, to_mm: Point) -> Correction:
        """Place a control point and solve its frame. `carry` does the other frames."""
        drawing = self._drawing(correction)
        walls = list(drawing.walls)
        exists = 0 <= pin.frame < len(walls) and 0 <= pin.point < len(walls[0].points)
        if correction.excluded or not exists:
            raise InputError(f"This slice has no control point {pin.point} in frame {pin.frame}.")
        self._check_inside(to_mm)
        pins, before = (*(other for other in correction.pins if other != pin), pin), walls[pin.frame]
        solved = self._pinning(walls).around(_adult(walls), pins, np.divide(to_mm, before.scale))
        points = _at_own_size(before, solved).points
        points[pin.point] = to_mm
        walls[pin.frame] = before.through(points)
        drawing = replace(drawing, walls=tuple(walls))
        return replace(correction, accepted=False, seen=(), pins=pins, drawing=drawing, uncarried=before)

    @one_blas_thread()
    def carry(self, correction: Correction) -> Correction:
        """Take the last pin to the other frames."""
        drawing, before, tags = self._drawing(correction), correction.uncarried, self._view.tags
        assert before is not None
        walls, frame, scale, motion = drawing.walls, correction.pins[-1].frame, before.scale, None
        if tags and shows_all_motion(self._cine, tags):
            trials = [walls[tags.reference_frame]]
            if frame != tags.reference_frame:
                # The reference frame may share the fault, or not. The true wall tracks better.
                trials.append(trials[0].through(trials[0].points + walls[frame].points - before.points))
            motions = [track(self._cine, tags, wall) for wall in trials if is_valid(wall.points / scale)]
            motion = max(motions, key=lambda trial: trial.quality.min(axis=1).mean()).scaled(1 / scale)
        carried = self._pinning(walls).carried(_adult(walls), correction.pins, _adult([before])[0], motion)
        drawing = replace(drawing, walls=tuple(map(_at_own_size, walls, carried)))
        return replace(correction, drawing=drawing, uncarried=None)

    def release(self, correction: Correction, pin: Pin) -> Correction:
        """Free a pinned point for later pins to move. Without its last pin, a slice is as it was found."""
        if pin not in correction.pins:
            raise InputError("That point is not pinned.")
        if pins := tuple(other for other in correction.pins if other != pin):
            return replace(correction, pins=pins)
        unpinned = Correction(insertion=correction.insertion)
        return self.center(unpinned, correction.center) if correction.center else unpinned

    def center(self, correction: Correction, at_mm: Point) -> Correction:
        """Outline the ventricle afresh around a point."""
        self._check_inside(at_mm)
        automatic, (x, y) = self._automatic, np.divide(at_mm, self._cine.spacing_mm)
        sized = automatic.options.heart_size or any(view.contours for view in automatic.views)
        size_mm = ADULT_DIAMETER_MM * automatic.scale if sized else None
        options = Options(solver=automatic.options.solver, center=(x, y), heart_size=size_mm)
        study = Study((self._cine,)) if self._is_slice else Study((), long_axis=(self._cine,))
        (view,) = outline(study, options, self._model).views
        if not view.wall or view.wall.closed != self._is_slice:
            raise InputError(f"No {'short' if self._is_slice else 'long'}-axis ventricle was found there.")
        return Correction(center=at_mm, insertion=correction.insertion, drawing=view.segmentation)

    def insertion(self, correction: Correction, at_mm: Point) -> Correction:
        """Place the anterior right-ventricular insertion point, on the reference frame."""
        if not self._is_slice:
            raise InputError("The insertion point lies on a short-axis slice.")
        self._check_inside(at_mm)
        return replace(correction, insertion=at_mm)

    def verdict(self, correction: Correction, verdict: str | None, seen: tuple[str, ...]) -> Correction:
        """Accept or exclude the slice, or take that back. Accepting keeps the contours that were seen."""
        drawing = self._drawing(correction) if verdict == "accepted" or correction.redrawn else None
        return replace(
            correction,
            accepted=verdict == "accepted",
            excluded=verdict == "excluded",
            seen=seen if verdict == "accepted" else (),
            drawing=drawing,
        )

    def _drawing(self, correction: Correction) -> Segmentation:
        return correction.drawing or self._view.segmentation

    def _pinning(self, walls: Sequence[Wall]) -> Pinning:
        scale, tags = walls[0].scale, self._view.tags
        mean = walls[0].through(np.mean([wall.points for wall in walls], axis=0))
        if self._observed:
            last, pinning = self._observed
            if last.scale == scale and np.linalg.norm(mean.center - last.center) < MAX_OFF_CENTER_MM * scale:
                return pinning
        cine, tags = self._cine.scaled(1 / scale), tags and tags.scaled(1 / scale)
        if mean.closed:
            model = self._model
            evidence = observe(cine, tags, model.source, mean.center / scale)
        else:
            model = long_axis_model(self._model)
            evidence = observe_long_axis(cine, tags, model, _adult(walls)[self._view.reference_frame])
        self._observed = mean, Pinning(evidence, model, SOLVERS[self._automatic.options.solver])
        return self._observed[1]

    def _check_inside(self, point_mm: Point) -> None:
        self._cine.to_mm(np.divide(point_mm, self._cine.spacing_mm), "That point")


def _at_own_size(before: Wall, solved: Wall) -> Wall:
    """A wall that was solved at an adult's size. Points that stayed are exactly where they were."""
    return before.through(before.points + before.scale * (solved.points - _adult([before])[0].points))


def _adult(walls: Sequence[Wall]) -> list[Wall]:
    return [replace(wall.scaled(1 / wall.scale), scale=1.0) for wall in walls]
