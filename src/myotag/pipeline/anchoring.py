"""Grid nodes that a person dragged, as constraints on a view's motion."""

from dataclasses import replace

import numpy as np

from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.motion import Anchor, WallMotion, anchored, track
from myotag.motion.field import REACH_MM
from myotag.pipeline.frames import with_frames
from myotag.view_result import SliceResult

# Tracks follow tissue and contours follow borders, so the middle of the one may lie this far beside the
# other, in an adult's mm: about a pixel and a half.
MAX_OFF_WALL_MM = 2.0
ANCHORS_SET_ASIDE = Reason(
    "anchors-set-aside", "A grid node that a person dragged is no longer in the wall, so it has no effect."
)


def with_anchors(cine: Slice, view: SliceResult) -> SliceResult:
    """The view, whose motion is as it was tracked, with that motion solved again for its anchors."""
    if not (view.tags and view.motion and view.correction and view.correction.anchors):
        return view
    anchors = anchors_of(cine, view)
    held = _in_wall(view.motion, anchors)
    notes = view.notes if len(held) == len(view.correction.anchors) else (*view.notes, ANCHORS_SET_ASIDE)
    return replace(view, motion=anchored(cine, view.tags, view.motion, held), notes=notes)


def anchors_of(cine: Slice, view: SliceResult) -> tuple[Anchor, ...]:
    """Its anchors, with their points on its reference frame. They may have been made from another."""
    correction, reference = view.correction, view.reference_frame
    if not (correction and correction.anchors):
        return ()
    if correction.anchored_from == reference:
        return correction.anchors
    then = with_frames(view, correction.anchored_from, None)
    assert then.tags is not None
    assert then.wall is not None
    tracked = track(cine, then.tags, then.wall)
    anchors = _in_wall(tracked, correction.anchors)
    motion = anchored(cine, then.tags, tracked, anchors)
    return tuple(
        Anchor(anchor.position_mm, then.reference_frame, anchor.point_mm)
        if anchor.frame == reference
        else replace(
            anchor, point_mm=tuple(motion.positions(np.array([anchor.point_mm]))[reference, 0].tolist())
        )
        for anchor in anchors
    )


def off_wall_reasons(view: SliceResult) -> tuple[Reason, ...]:
    """Whether, in a frame in which a node was dragged, the middle of the grid lies outside the contours."""
    if not (view.correction and view.correction.anchors and view.motion and view.wall):
        return ()
    middle = view.motion.positions(view.wall.at(np.linspace(0, 2 * np.pi, 50)[1:-1], np.zeros(1))[:, 0])
    for frame in sorted({anchor.frame for anchor in view.correction.anchors}):
        if view.contours[frame].chart.distance_mm(middle[frame]).max() > MAX_OFF_WALL_MM * view.wall.scale:
            sentence = (
                f"In frame {frame} the grid that was dragged lies off the wall. Correct it, or the contours."
            )
            return (Reason("grid-off-wall", sentence),)
    return ()


def _in_wall(motion: WallMotion, anchors: tuple[Anchor, ...]) -> tuple[Anchor, ...]:
    distances = motion.chart.distance_mm(np.reshape([anchor.point_mm for anchor in anchors], (-1, 2)))
    near = distances <= REACH_MM[1] * motion.chart.scale
    return tuple(anchor for anchor, kept in zip(anchors, near, strict=True) if kept)
