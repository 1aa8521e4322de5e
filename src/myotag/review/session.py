"""A result folder under review: its corrections, who changed them, and the result that follows from them."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import count
from pathlib import Path
from threading import RLock

import numpy as np

from myotag.core.errors import InputError
from myotag.correction import Correction, Corrections
from myotag.pipeline.correcting import followed, with_followed
from myotag.result import Result
from myotag.review import folder
from myotag.review.commands import Command, SetFrame
from myotag.review.edits import SliceEditor
from myotag.segmentation.model import BUNDLED_MODELS, Model, load_model
from myotag.store import archive
from myotag.store import corrections as stored
from myotag.view_result import SliceResult

# An editor holds its slice's evidence, some megabytes.
_EDITORS_KEPT = 16
# Tracked views are small. This is enough for every view of a study, and some steps back.
_VIEWS_KEPT = 256
# Revisions count through all sessions, so a page that outlives its session is never taken to be current.
_REVISIONS = count(1)
_ANOTHER_PROGRAM = object()


class OvertakenError(InputError):
    """Someone else has changed a view since it was shown."""


@dataclass(frozen=True, eq=False)
class Change:
    """The corrections of some views `before` and `after` they became the session's `revision`."""

    before: Corrections
    after: Corrections
    revision: int


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The result of one revision, and whether the outputs lag behind it."""

    revision: int
    result: Result
    unsaved: bool


class Session:
    """The folder is the truth. Every edit is on disk when its method returns, and every method first takes in
    what other programs wrote. Any thread may call them.

    An edit names its `author`, such as a browser's tab, and the revision that its author was `shown`. It is
    refused if someone else has since changed a view that it changes.
    """

    def __init__(self, directory: Path | str, model: Model | Path | str | None = None) -> None:
        self.directory, self._given_model = Path(directory), model
        # Two locks, so that a drag need not wait while strain is measured. Measuring is taken first.
        self._editing, self._measuring = RLock(), RLock()
        self._stamps = self._read_stamps()
        self._open(archive.load_result(self.directory))
        folder.check_editable(self.directory)
        self._corrections: Corrections = {}
        self._uncarried_on_disk = False
        self._read_corrections()
        self._revision = next(_REVISIONS)
        self._log: list[tuple[int, object, Collection[int]]] = [
            (self._revision, _ANOTHER_PROGRAM, range(len(self.automatic.views)))
        ]
        self._snapshot: Snapshot | None = None

    @property
    def revision(self) -> int:
        """It grows with every change of the corrections or the outputs, by anyone."""
        with self._editing:
            self._catch_up()
            return self._revision

    @property
    def unsaved(self) -> bool:
        """Whether the outputs lag behind the corrections."""
        with self._editing:
            return not stored.same_corrections(self.settle(), self._saved.corrections)

    def editor(self, index: int) -> SliceEditor:
        """The editor of one view."""
        with self._editing:
            self.automatic.study.slice_at(index)
            return self._editor(index)

    def prepare(self, index: int) -> None:
        """Get ready to edit a view."""
        with self._editing:
            self.editor(index).prepare(self._corrections.get(index, Correction()))

    def edit(self, command: Command, author: object = None, shown: int | None = None) -> Change:
        """Apply an edit. A pin reaches the other frames with the next `settle`."""
        with self._changing() as corrections:
            index, editor = command.slice, self.editor(command.slice)
            self._check_unchanged([index], author, shown)
            after = {index: command.change(editor, corrections.get(index, Correction()))}
            if isinstance(command, SetFrame) and command.everywhere:
                for other in set(range(len(self.automatic.views))) - {index}:
                    # Views without a wall, or without that frame, stay as they are.
                    with suppress(InputError):
                        own = self.editor(other)
                        after[other] = command.on(editor, own).change(
                            own, corrections.get(other, Correction())
                        )
            return self._put(after, author, shown)

    def revert(self, change: Change, author: object = None) -> Change:
        """Take a change back. To make it again, revert the change that is returned."""
        with self._changing():
            return self._put(change.before, author, change.revision)

    def settle(self) -> Corrections:
        """The corrections, once the last pin has reached the other frames."""
        with self._editing:
            self._catch_up()
            self._corrections = self._carried(self._corrections)
            if self._uncarried_on_disk:
                # The pin itself is on disk, so a page can be shown while the folder cannot be written.
                with suppress(InputError), self._changing() as corrections:
                    self._write(corrections)
            return self._corrections

    def followed(self, index: int, correction: Correction) -> SliceResult:
        """One view with this correction, tracked. The next `snapshot` does not track it again."""
        return self._followed(index, correction)

    def snapshot(self) -> Snapshot:
        """The result with every edit carried through the cycle and measured."""
        with self._measuring:
            with self._editing:
                corrections, revision, saved = self.settle(), self._revision, self._saved
                automatic, follow = self.automatic, self._followed
            if self._snapshot is None or self._snapshot.revision != revision:
                result, unsaved = saved, not stored.same_corrections(corrections, saved.corrections)
                if unsaved:
                    views = {index: follow(index, correction) for index, correction in corrections.items()}
                    result = with_followed(automatic, views)
                self._snapshot = Snapshot(revision, result, unsaved)
            return self._snapshot

    def result(self) -> Result:
        """That of the `snapshot`."""
        return self.snapshot().result

    def save(self, *, keep: bool = False) -> Path | None:
        """Write again every output that the folder holds. See `folder.replacing` for `keep`."""
        with self._measuring, self._editing:
            return folder.save_outputs(self.directory, self.result(), keep=keep)

    @contextmanager
    def _changing(self) -> Iterator[Corrections]:
        """The corrections as they are on disk, with every pin carried, while no one else can change them."""
        with self._editing, folder.editing(self.directory):
            self._catch_up()
            self._corrections = self._carried(self._corrections)
            yield self._corrections

    def _put(self, after: Corrections, author: object, shown: int | None) -> Change:
        self._check_unchanged(after, author, shown)
        before = {index: self._corrections.get(index, Correction()) for index in after}
        merged = {**self._corrections, **after}
        self._write({index: correction for index, correction in merged.items() if not correction.is_empty})
        self._record(author, after)
        return Change(before, after, self._revision)

    def _write(self, corrections: Corrections) -> None:
        stored.write_corrections(self.directory, self.images_hash, corrections)
        self._hold(corrections)
        self._stamps = self._stamps[0], self._read_stamps()[1]

    def _hold(self, on_disk: Corrections) -> None:
        self._corrections = on_disk
        self._uncarried_on_disk = any(correction.uncarried for correction in on_disk.values())

    def _record(self, author: object, views: Collection[int]) -> None:
        self._revision = next(_REVISIONS)
        self._log.append((self._revision, author, set(views)))

    def _check_unchanged(self, views: Collection[int], author: object, shown: int | None) -> None:
        for revision, other, changed in self._log:
            both = [index for index in views if index in changed]
            if both and shown is not None and revision > shown and other != author:
                name = self.automatic.study.name_of(both[0])
                raise OvertakenError(f"Not done: {name} has since been changed in another tab or program.")

    def _catch_up(self) -> None:
        """Take in what other programs wrote, and what a save did."""
        if (stamps := self._read_stamps()) == self._stamps:
            return
        found, mine = self.automatic.views, self._carried(self._corrections)
        if stamps[0] != self._stamps[0]:
            self._open(archive.load_result(self.directory))
        self._read_corrections()
        self._corrections = theirs = self._carried(self._corrections)
        self._stamps = stamps
        changed = [
            index
            for index, view in enumerate(self.automatic.views)
            if index >= len(found)
            or not _same_contours(view, found[index])
            or not stored.same_corrections(*({0: each.get(index, Correction())} for each in (mine, theirs)))
        ]
        self._record(_ANOTHER_PROGRAM, changed)

    def _open(self, saved: Result) -> None:
        model, automatic = _model_of(saved, self._given_model), saved.automatic or saved
        self._saved, self.automatic = saved, automatic
        self.images_hash = stored.images_hash(saved.study)
        self._editor = lru_cache(_EDITORS_KEPT)(partial(SliceEditor, automatic, model=model))
        self._followed = lru_cache(_VIEWS_KEPT)(partial(followed, automatic))

    def _carried(self, corrections: Corrections) -> Corrections:
        return {
            index: self.editor(index).carry(correction) if correction.uncarried else correction
            for index, correction in corrections.items()
        }

    def _read_corrections(self) -> None:
        self._hold(stored.read_corrections(self.directory, self.automatic.study) or {})

    def _read_stamps(self) -> tuple[folder.Stamp, folder.Stamp]:
        return folder.stamp(self.directory / archive.NAME), folder.stamp(self.directory / stored.NAME)


def _same_contours(first: SliceResult, second: SliceResult) -> bool:
    ours, theirs = (np.array([wall.points for wall in view.contours]) for view in (first, second))
    return np.array_equal(ours, theirs)


def _model_of(result: Result, given: Model | Path | str | None) -> Model:
    if given is None and result.options.model in BUNDLED_MODELS:
        return load_model(result.options.model)
    if given is None or (model := load_model(given)).digest != result.model_hash:
        raise InputError(
            f"This result was made with the model whose hash starts {result.model_hash[:12]}. "
            "Give that model's file with `model`."
        )
    return model
