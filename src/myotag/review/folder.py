"""A result's folder as review uses it: other programs may write there at any time, and writing may fail."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.report.page import NAME as REPORT
from myotag.result import Result
from myotag.review.seg_sources import with_sources
from myotag.store.folder import InTheWayError, UnwritableError, check_writable
from myotag.store.swap import locked

# A file that shows that each export was made.
_EXPORTS = {
    "seg": "seg/phase-000.dcm",
    "points": "points.csv",
    "vtk": "wall.pvd",
    "maps": "maps/maps.json",
    "animation": "animation.gif",
}
_KEPT = "kept"

Stamp = tuple[int, int, int] | None


class ChangedFilesError(InputError):
    """A save would replace files that another program wrote. It can be repeated with `keep`."""


def stamp(path: Path) -> Stamp:
    """Something that changes whenever the file is written."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def check_editable(directory: Path) -> None:
    """Refuse a folder in which no edit could be kept."""
    with _failing(
        directory, "Edits cannot be kept", "Copy the folder to where you can write, and review the copy."
    ):
        check_writable(directory, names=())


@contextmanager
def editing(directory: Path) -> Iterator[None]:
    """Keep other programs from changing the folder's corrections or result."""
    with (
        _failing(directory, "The edit was not kept", "Put that right, and make it again."),
        locked(directory),
    ):
        yield


def save_outputs(directory: Path, result: Result, *, keep: bool) -> Path | None:
    """Write again every output that the folder holds. See `replacing`."""
    exports = [export for export, name in _EXPORTS.items() if (directory / name).is_file()]
    if "seg" in exports:
        study = with_sources(result.study, sorted(directory.glob("seg/phase-*.dcm")))
        result = replace(
            result, study=study, automatic=result.automatic and replace(result.automatic, study=study)
        )
    report = (directory / REPORT).is_file()
    return replacing(
        directory, lambda: result.save(directory, export=exports, report=report, overwrite=True), keep=keep
    )


def replacing(directory: Path, write: Callable[[], object], *, keep: bool) -> Path | None:
    """Replace a folder's outputs. With `keep`, files in the way move to the folder that is returned."""
    remedy = "Your edits are kept. Put that right, and save again."
    with _failing(directory, "The outputs were not saved", remedy):
        try:
            write()
        except InTheWayError as error:
            if not keep:
                shown = ", ".join(map(named, error.names[:3])) + (", ..." if len(error.names) > 3 else "")
                raise ChangedFilesError(
                    f"Not saved: in {named(directory.resolve().name)}, another program has changed {shown}. "
                    "Your edits are kept."
                ) from error
            with _moved_aside(directory, error.names) as kept:
                write()
            return kept
    return None


@contextmanager
def _moved_aside(directory: Path, names: Sequence[str]) -> Iterator[Path]:
    """They move back if the block fails."""
    free = (directory / f"{_KEPT}-{number}" for number in itertools.count(1))
    kept = next(folder for folder in free if not folder.exists())
    moved = []
    try:
        for name in names:
            (kept / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).rename(kept / name)
            moved.append(name)
        yield kept
    except BaseException:
        for name in moved:
            if not (directory / name).exists():
                (kept / name).rename(directory / name)
        raise


@contextmanager
def _failing(directory: Path, outcome: str, remedy: str) -> Iterator[None]:
    """The store's own advice is to choose another output folder, which review cannot."""
    try:
        yield
    except (UnwritableError, OSError) as error:
        cause = error.cause if isinstance(error, UnwritableError) else error.strerror or error
        raise InputError(f"{outcome}, as {named(directory)} cannot be written: {cause}. {remedy}") from error
