"""The edits that a page can ask for, and what each makes of a view's correction. Nothing here is stored."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import BaseModel

from myotag.core.errors import InputError
from myotag.core.options import Level, Point
from myotag.correction import Correction, Pin, Stretch
from myotag.measures.orientation import check_insertion
from myotag.motion import Anchor
from myotag.pipeline.bad_segments import toggled
from myotag.pipeline.frames import matching_frame
from myotag.review.edits import SliceEditor, unaccepted


class Command(BaseModel, allow_inf_nan=False, extra="forbid"):
    """An edit that is made on one view, which `slice` counts as `Result.views` does."""

    slice: int

    def change(self, editor: SliceEditor, old: Correction) -> Correction:
        """The view's next correction."""
        raise NotImplementedError


class DragPoint(Command):
    """Pin a control point at a place."""

    kind: Literal["pin"] = "pin"
    pin: Pin
    at: Point

    def change(self, editor: SliceEditor, old: Correction) -> Correction:
        return editor.pin(old, self.pin, self.at)


class ReleasePoint(Command):
    """Free a pinned control point."""

    kind: Literal["release"] = "release"
    pin: Pin

    def change(self, editor: SliceEditor, old: Correction) -> Correction:
        return editor.release(old, self.pin)


class DragNode(Command):
    """Say where the tissue at `point` of the reference frame is in another. Without `at`, take that back."""

    kind: Literal["anchor"] = "anchor"
    point: Point
    frame: int
    at: Point | None

    def change(self, editor: SliceEditor, old: Correction) -> Correction:
        if self.at is None:
            return editor.unanchor(old, self.point, self.frame)
        return editor.anchor(old, Anchor(self.point, self.frame, self.at))


class SetCenter(Command):
    """Outline the ventricle afresh around a point."""

    kind: Literal["center"] = "center"
    at: Point

    def change(self, editor: SliceEditor, old: Correction) -> Correction:
        return editor.center(old, self.at)


class SetInsertion(Command):
    """Place the anterior right-ventricular insertion point, on the reference frame."""

    kind: Literal["insertion"] = "insertion"
    at: Point

    def change(self, editor: SliceEditor, old: Correction) -> Correction:
        check_insertion(editor.ring(old), np.array(self.at))
        return replace(old, insertion=self.at)


class SetLevel(Command):
    """Give a slice's level, or leave it to the analysis."""

    kind: Literal["level"] = "level"
    level: Level | None

    def change(self, editor: SliceEditor, old: Correction) -> Correction:
        editor.ring(old)
        return replace(old, level=self.level)


class SetFrame(Command):
    """Give the reference frame or end-systole, or leave it to the analysis; on this view or `everywhere`."""

    kind: Literal["reference_frame", "end_systolic_frame"]
    frame: int | None
    everywhere: bool = False

    def on(self, source: SliceEditor, editor: SliceEditor) -> "SetFrame":
        """The same edit for another view."""
        frame = None if self.frame is None else matching_frame(source.cine, self.frame, editor.cine)
        return self.model_copy(update={"frame": frame})

    def change(self, editor: SliceEditor, old: Correction) -> Correction:
        view, frame, last = editor.outlined(old), self.frame, len(editor.cine.frames) - 1
        if frame is not None and not 0 <= frame <= last:
            raise InputError(f"There is no frame {frame}: they run from 0 to {last}.")
        if self.kind == "end_systolic_frame":
            if frame is not None and frame <= view.reference_frame:
                raise InputError(
                    f"End-systole must come after the reference, which is frame {view.reference_frame}."
                )
            return replace(old, end_systolic_frame=frame)
        if view.tags is None:
            raise InputError("This view has no tags, so there is no strain to count from a reference frame.")
        if frame is not None and frame >= (end := view.given_end_systole or last):
            raise InputError(f"The reference must come before frame {end}, or there is no systole after it.")
        new = replace(old, reference_frame=frame)
        return new if editor.outlined(new).reference_frame == view.reference_frame else unaccepted(new)


class MarkSegment(Command):
    """Mark as bad the segment that the page shows on this stretch, or take that back."""

    kind: Literal["segment"] = "segment"
    stretch: Stretch

    def change(self, editor: SliceEditor, old: Correction) -> Correction:
        editor.tracked(old)
        if not 0 < self.stretch[1] - self.stretch[0] < np.pi:
            raise InputError("That is no segment of the wall.")
        return replace(old, bad_stretches=toggled(old.bad_stretches, self.stretch))


class DropStrain(Command):
    """Leave out the view's motion and keep its contours, or take that back."""

    kind: Literal["drop"] = "drop"

    def change(self, editor: SliceEditor, old: Correction) -> Correction:
        if not old.strain_dropped:
            editor.tracked(old)
        return replace(old, strain_dropped=not old.strain_dropped)


class Accept(Command):
    """Vouch for the contours and for the doubts with the codes `seen`, or take that back."""

    kind: Literal["accept"] = "accept"
    seen: tuple[str, ...] = ()

    def change(self, editor: SliceEditor, old: Correction) -> Correction:
        if old.accepted and not old.excluded:
            return unaccepted(old)
        editor.outlined(old)
        return replace(old, accepted=True, seen=self.seen, drawing=editor.drawing(old))


class Exclude(Command):
    """Leave the view out of everything, or bring it back with all its edits."""

    kind: Literal["exclude"] = "exclude"

    def change(self, editor: SliceEditor, old: Correction) -> Correction:
        if not old.excluded:
            editor.outlined(old)
        return replace(old, excluded=not old.excluded)


class Reset(Command):
    """Give the view back its automatic result."""

    kind: Literal["reset"] = "reset"

    def change(self, editor: SliceEditor, old: Correction) -> Correction:
        return Correction()


Edit = (
    DragPoint
    | ReleasePoint
    | DragNode
    | SetCenter
    | SetInsertion
    | SetLevel
    | SetFrame
    | MarkSegment
    | DropStrain
    | Accept
    | Exclude
    | Reset
)


def side_effects(command: Command, old: Correction, new: Correction) -> list[str]:
    """What an edit took away that it was not asked to, in words."""
    if isinstance(command, Reset | Accept):
        return []
    dropped = {
        "your acceptance": old.accepted and not new.accepted,
        "your pins": isinstance(command, SetCenter) and old.pins,
        "your drags of the grid": isinstance(command, SetCenter) and old.anchors,
        "your marks of bad segments": isinstance(command, SetCenter) and old.bad_stretches,
    }
    return [what for what, happened in dropped.items() if happened]
