"""What one review goes through: a study's folder, or the studies of a cohort."""

from collections import defaultdict
from collections.abc import Callable, Collection
from functools import cache, lru_cache
from pathlib import Path
from threading import Lock

from myotag import cohort
from myotag.cohort.roster import MAIN_TABLE, STUDIES, Member, last_seen
from myotag.core.errors import InputError
from myotag.core.names import named, printable
from myotag.export.documents import Document, summary
from myotag.report.content import content, image
from myotag.report.sheets import Sheet, sheet
from myotag.result import Result
from myotag.review import folder
from myotag.review.document import editable, only_news
from myotag.review.session import Session
from myotag.review.tabs import Tab
from myotag.segmentation.model import Model
from myotag.view_result import Status

# An open study holds its images, up to some hundred megabytes. Closing one loses only its undo history.
_OPEN_STUDIES = 3


class OpenStudy:
    """A study's session, the tabs that show it, and the cohort whose tables hold it, if any."""

    def __init__(self, directory: Path, model: Model | Path | str | None = None) -> None:
        self.session, self._cohort = Session(directory, model), cohort.cohort_of(directory)
        self.tabs: dict[str, Tab] = defaultdict(lambda: Tab(self.session, self.save))
        self._name, self._found = directory.resolve().name, lru_cache(1)(_found)

    @property
    def unsaved(self) -> bool:
        """Whether the outputs or the cohort's tables lag behind the corrections."""
        return self.session.unsaved or self._tables_lag()

    def save(self, keep: bool = False) -> list[Path]:
        """Rewrite the outputs and the cohort's tables. Returns the folders that other files moved to."""
        kept = [self.session.save(keep=keep)]
        if (output := self._cohort) is not None:
            kept.append(folder.replacing(output, lambda: cohort.refresh(output), keep=keep))
        return [path for path in kept if path]

    def sheet(self, index: int) -> Sheet:
        """A view's frames."""
        self.session.automatic.study.slice_at(index)
        return self._found(self.session.automatic)[1](index)

    def document(self, tab: str | None = None, known: Collection[int] = ()) -> Document:
        """All that the page shows, but for the views whose keys it says are `known`."""
        snapshot = self.session.snapshot()
        result, history = snapshot.result, self.tabs[tab] if tab else None
        return only_news(content(result), result, known) | {
            "images": [image(f"images/{index}", self.sheet(index)) for index in range(len(result.views))],
            "images_hash": self.session.images_hash,
            "name": printable(self._name),
            "editable": editable(result),
            "automatic": self._found(self.session.automatic)[0],
            "revision": snapshot.revision,
            "can_undo": bool(history and history.can("undo")),
            "can_redo": bool(history and history.can("redo")),
            "unsaved": snapshot.unsaved or self._tables_lag(),
        }

    def _tables_lag(self) -> bool:
        members = _members(self._cohort) if self._cohort else []
        seen = next((member.seen for member in members if member.name == self._name), None)
        return seen is not None and seen != last_seen(self.session.directory)


class Studies:
    """They are numbered from 0, with those that needed review at the start coming first."""

    def __init__(self, directory: Path | str, model: Model | Path | str | None = None) -> None:
        self.directory, self._model = Path(directory), model
        self.is_cohort = cohort.is_cohort(self.directory)
        self._open: dict[int, OpenStudy] = {}
        self._left_unsaved: set[int] = set()
        self._lock = Lock()
        if not self.is_cohort:
            self._folders, self.flagged = [self.directory], 0
            self.open(0)
            return
        folder.check_editable(self.directory)
        members = [member for member in _members(self.directory) if not (member.failure or member.skipped)]
        if not members:
            raise InputError(f"No study in {named(self.directory)} has a result. Its index.html says why.")
        members.sort(key=lambda member: member.status == Status.OK)
        self._folders = [self.directory / STUDIES / member.name for member in members]
        self.flagged = sum(member.status != Status.OK for member in members)

    def __len__(self) -> int:
        return len(self._folders)

    def open(self, number: int) -> OpenStudy:
        """One of them. The one that was used longest ago may be closed."""
        if number not in range(len(self)):
            raise InputError(f"There is no study {number}.")
        with self._lock:
            if number not in self._open:
                self._open[number] = OpenStudy(self._folders[number], self._model)
            self._open[number] = self._open.pop(number)
            self._left_unsaved.discard(number)
            if len(self._open) > _OPEN_STUDIES:
                oldest = next(iter(self._open))
                if _is_unsaved(self._open.pop(oldest)):
                    self._left_unsaved.add(oldest)
            return self._open[number]

    def listing(self) -> Document | None:
        """Of a cohort: each study as its tables now have it, and how many were `flagged` at the start."""
        if not self.is_cohort:
            return None
        members = {member.name: member for member in _members(self.directory)}
        listed = [members.get(path.name, Member(path.name)) for path in self._folders]
        return {
            "flagged": self.flagged,
            "studies": [
                {"name": printable(member.name), "status": member.status, "corrected": member.corrected}
                for member in listed
            ],
        }

    def unsaved(self) -> list[str]:
        """The names of those that were opened and whose outputs lag behind their corrections."""
        numbers = self._left_unsaved | {number for number, study in self._open.items() if _is_unsaved(study)}
        return [printable(self._folders[number].resolve().name) for number in sorted(numbers)]


def _is_unsaved(study: OpenStudy) -> bool:
    try:
        return study.unsaved
    except InputError:
        return True


def _found(automatic: Result) -> tuple[Document, Callable[[int], Sheet]]:
    """What no edit changes: the summary without corrections, and each view's frames."""
    views = automatic.study.views, automatic.views
    return summary(automatic), cache(lambda index: sheet(views[0][index], views[1][index], whole=True))


def _members(output: Path) -> list[Member]:
    return _members_at(output, folder.stamp(output / MAIN_TABLE))


@lru_cache(1)
def _members_at(output: Path, _: folder.Stamp) -> list[Member]:
    return cohort.members(output)
