"""One browser tab: its requests, each done once and in order, and its own history to undo."""

from collections.abc import Callable, Iterable
from pathlib import Path
from threading import Lock
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from myotag.core.errors import InputError, with_flags
from myotag.export.documents import Document
from myotag.review.commands import Command, Edit, side_effects
from myotag.review.document import preview
from myotag.review.folder import ChangedFilesError
from myotag.review.session import Change, OvertakenError, Session


class Travel(BaseModel, extra="forbid"):
    """Take back the tab's last edit, or make it again."""

    kind: Literal["undo", "redo"]


class Save(BaseModel, extra="forbid"):
    """Rewrite the outputs. With `keep`, files that another program wrote move aside first."""

    kind: Literal["save"] = "save"
    keep: bool = False


class Step(BaseModel, extra="forbid"):
    """A tab numbers what it asks for, and says which revision it had `shown` then."""

    number: int
    shown: int
    action: Annotated[Edit | Travel | Save, Field(discriminator="kind")]


class Tab:
    """A page sends every step at once, with all that are still unanswered, so closing it loses none."""

    def __init__(self, session: Session, save: Callable[[bool], list[Path]]) -> None:
        self._session, self._save = session, save
        self._history: dict[str, list[Change]] = {"undo": [], "redo": []}
        self._outcomes: dict[int, Document] = {}
        self._last = 0
        self._lock = Lock()

    def can(self, way: str) -> bool:
        """Whether there is an edit to "undo" or to "redo"."""
        return bool(self._history[way])

    def take(self, steps: Iterable[Step]) -> list[Document]:
        """What came of each step: an `error`, a `notice`, the `slice` to show, or shapes to draw at once."""
        with self._lock:
            steps = sorted(steps, key=lambda step: step.number)
            for step in steps:
                if step.number > self._last:
                    self._outcomes[step.number], self._last = self._outcome(step), step.number
            # The page has heard of all that it no longer sends.
            first = steps[0].number if steps else 0
            self._outcomes = {number: each for number, each in self._outcomes.items() if number >= first}
            return [{"number": step.number} | self._outcomes.get(step.number, {}) for step in steps]

    def _outcome(self, step: Step) -> Document:
        try:
            if isinstance(step.action, Travel):
                return self._travel(step.action.kind)
            if isinstance(step.action, Save):
                kept = " and ".join(
                    f"{folder.parent.name}/{folder.name}" for folder in self._save(step.action.keep)
                )
                return {"notice": f"What the other program wrote is now in {kept}."} if kept else {}
            return self._edit(step.action, step.shown)
        except InputError as error:
            return {"error": with_flags(str(error)), "can_keep": isinstance(error, ChangedFilesError)}

    def _edit(self, command: Command, shown: int) -> Document:
        change = self._session.edit(command, self, shown)
        self._history["undo"].append(change)
        self._history["redo"].clear()
        old, new = change.before[command.slice], change.after[command.slice]
        outcome = preview(self._session, command, new)
        if lost := side_effects(command, old, new):
            outcome["notice"] = f"That took back {' and '.join(lost)} on this view. Undo brings it all back."
        return outcome

    def _travel(self, way: str) -> Document:
        if not self.can(way):
            return {}
        history = self._history[way]
        try:
            change = self._session.revert(history[-1], self)
        except OvertakenError:
            history.pop()
            raise
        history.pop()
        self._history["redo" if way == "undo" else "undo"].append(change)
        return {"slice": next(iter(change.after))}
