"""What the editor shows beyond the report's content, for JSON. Lengths are image mm."""

from collections.abc import Collection
from itertools import count

import numpy as np

from myotag._runtime.remembering import remembered
from myotag.core.study import Slice
from myotag.correction import Correction
from myotag.export.documents import Document, rounded
from myotag.heart import Heart
from myotag.measures.mesh import tracked_wall
from myotag.pipeline.anchoring import anchors_of
from myotag.pipeline.bad_segments import marked_segments, stretch_of
from myotag.result import Result
from myotag.review.commands import Command, DragNode, DragPoint
from myotag.review.edits import SAME_NODE
from myotag.review.nodes import tag_nodes
from myotag.review.session import Session
from myotag.view_result import SliceResult

# A micrometre: a mouse's pixels are a hundred times that.
_DIGITS = 3
_KEYS = count(1)


def editable(result: Result) -> list[Document]:
    """For each view: its grid's nodes, its segments, and where its plane lies in the heart."""
    heart = result.heart
    shifts = heart.shifts_mm if isinstance(heart, Heart) else np.zeros((len(result.views), 3))
    return [
        {"nodes": _nodes(cine, view), "segments": _segments(view), "plane": _plane(cine, shift)}
        for cine, view, shift in zip(result.study.views, result.views, shifts, strict=True)
    ]


def only_news(document: Document, result: Result, known: Collection[int]) -> Document:
    """The report's content with a key for each view's shapes and curves, and without the `known` ones."""
    slices, style = document["slices"], document["style"]
    assert isinstance(slices, list)
    assert isinstance(style, dict)
    keys = [_key(view, tuple(measure["key"] for measure in style["measures"])) for view in result.views]
    return document | {
        "keys": keys,
        "slices": [None if key in known else entry for key, entry in zip(keys, slices, strict=True)],
    }


@remembered(0)
def _key(view: SliceResult, measures: tuple[str, ...]) -> int:
    return next(_KEYS)


def preview(session: Session, command: Command, correction: Correction) -> Document:
    """The shapes that a drag gave, to be drawn before anything is measured."""
    if isinstance(command, DragPoint) and correction.drawing:
        return {"contour": rounded(correction.drawing.walls[command.pin.frame].points, _DIGITS)}
    if isinstance(command, DragNode):
        view = session.followed(command.slice, correction)
        if view.motion and view.wall:
            grid = rounded(tracked_wall(view.motion, view.wall).positions, _DIGITS)
            return {"nodes": _nodes(session.editor(command.slice).cine, view), "grid": grid}
    return {}


@remembered(1)
def _nodes(cine: Slice, view: SliceResult) -> Document | None:
    """`held` lists the node and the frame of each anchor. One that lies on no node becomes one."""
    if not (view.tags and view.wall and view.motion):
        return None
    nodes, held = tag_nodes(cine, view.tags, view.wall), []
    points = nodes.points
    for anchor in anchors_of(cine, view):
        if np.linalg.norm(points - anchor.point_mm, axis=1).min() > SAME_NODE * view.tags.spacing_mm:
            points = np.r_[points, [anchor.point_mm]]
        held.append((int(np.linalg.norm(points - anchor.point_mm, axis=1).argmin()), anchor.frame))
    return {
        "positions": rounded(view.motion.positions(points), _DIGITS),
        "links": nodes.links.tolist(),
        "held": held,
    }


def _segments(view: SliceResult) -> list[Document]:
    if not (layout := view.layout) or not view.strain:
        return []
    bad = marked_segments(layout, view.correction.bad_stretches if view.correction else ())
    return [{"stretch": stretch_of(layout, index), "bad": index in bad} for index in range(len(layout.names))]


def _plane(cine: Slice, shift_mm: np.ndarray) -> list[list[float]] | None:
    """Its origin, with the breath-hold's shift taken out, then its x, its y and its normal."""
    if (plane := cine.plane) is None:
        return None
    return np.array([plane.origin + shift_mm, plane.x_axis, plane.y_axis, plane.normal]).tolist()
