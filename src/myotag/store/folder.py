"""Put results in place whole, and never over a file that is not an untouched result of ours.

A hidden record beside the results lists their hashes. A file is ours only while it matches, so one that
was corrected in another program is as safe as one that we never wrote.
"""

import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.store.swap import (
    RECORD,
    STAGING,
    SUMMARY,
    commit,
    finish_interrupted,
    is_inside,
    locked,
    matches,
    read_record,
    seal,
    staging_in,
    write_record,
)

# A staging folder this old was left by a killed run, not made by one that is still going.
_ABANDONED_AFTER_S = 24 * 3600
_USUAL_NAMES = (SUMMARY, "labels.nii.gz", "labels.json", "contours.json", "strain.csv", "report.html")


class UnwritableError(InputError):
    """The system refused a write, for this `cause`."""

    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause


class InTheWayError(InputError):
    """The files with these `names` are not ours to replace."""

    def __init__(self, message: str, names: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.names = names


def check_writable(
    directory: Path, inputs: Iterable[Path] = (), *, names: Iterable[str] = _USUAL_NAMES
) -> None:
    """Refuse, before any long work, a folder into which a result with these file names could not go."""
    directory = Path(directory)
    with _writing(directory):
        _check_folder(directory)
        finish_interrupted(directory)
        with locked(directory) if (directory / RECORD).exists() else nullcontext():
            _check_targets(directory, names, read_record(directory / RECORD), _identities(inputs))


@contextmanager
def result_folder(directory: Path, *, inputs: Iterable[Path]) -> Iterator[Path]:
    """Yield an empty folder whose files, if the block succeeds, replace our earlier result in `directory`."""
    directory, sources = Path(directory), _identities(inputs)
    check_writable(directory, names=())
    with _writing(directory), _staging(directory) as staging:
        yield staging
        written = {name: seal(staging / name) for name in _names(staging)}
        with locked(directory):
            earlier = read_record(directory / RECORD)
            _check_targets(directory, written, earlier, sources)
            outgoing = {name: earlier[name] for name in earlier if not _is_input(directory / name, sources)}
            commit(staging, directory, written, outgoing)


def check_file_writable(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any long work, a path at which `result_file` would refuse to write."""
    path = Path(path)
    with _writing(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file to write.")
        _check_folder(path.parent)
        _check_targets(path.parent, [path.name], read_record(_record_of(path)), _identities(inputs))


@contextmanager
def result_file(path: Path, *, inputs: Iterable[Path]) -> Iterator[Path]:
    """Yield a temporary path, of the same name, whose file becomes `path` if the block succeeds."""
    path, inputs = Path(path), tuple(inputs)
    check_file_writable(path, inputs)
    with _writing(path), _staging(path.parent) as staging:
        yield staging / path.name
        write_record(staging / RECORD, {path.name: seal(staging / path.name)})
        check_file_writable(path, inputs)
        (staging / path.name).replace(path)
        (staging / RECORD).replace(_record_of(path))


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or named(error, "it failed")
        raise UnwritableError(
            f"Cannot write {named(target, 'the result')}: {cause}. Put that right, or change `output`.", cause
        ) from error


@contextmanager
def _staging(directory: Path) -> Iterator[Path]:
    """A hidden folder in `directory`. Neither it nor any folder made for it outlives a failure."""
    created = [folder for folder in (directory, *directory.parents) if not folder.exists()]
    directory.mkdir(parents=True, exist_ok=True)
    for abandoned in directory.glob(f"{STAGING}*"):
        with suppress(OSError):
            if time.time() - abandoned.stat().st_mtime > _ABANDONED_AFTER_S:
                shutil.rmtree(abandoned)
    staging = staging_in(directory)
    try:
        # Not mkdtemp: on Windows its files would keep an owner-only access list when they move out.
        staging.mkdir()
        yield staging
    except BaseException:
        shutil.rmtree(staging, ignore_errors=True)
        with suppress(OSError):
            for folder in created:
                folder.rmdir()
        raise
    shutil.rmtree(staging, ignore_errors=True)


def _check_folder(directory: Path) -> None:
    nearest = next(folder for folder in (directory, *directory.absolute().parents) if folder.exists())
    if not nearest.is_dir():
        raise InputError(
            f"{named(nearest, 'The output')} is a file, not a folder. Choose another place with `output`."
        )
    tempfile.TemporaryFile(dir=nearest).close()


def _check_targets(
    directory: Path, names: Iterable[str], earlier: dict[str, str], sources: set[tuple[int, int]]
) -> None:
    foreign = []
    for name in names:
        target, shown = directory / name, named(directory / name, name)
        for parent in map(str, Path(name).parents[:-1]):
            if (directory / parent).is_file() or not is_inside(directory, parent):
                raise InputError(
                    f"{named(directory / parent, parent)} is a file or a link, in the way of a folder. "
                    "Move it, or change `output`."
                )
        if not os.path.lexists(target):
            continue
        if _is_input(target, sources):
            raise InputError(f"{shown} is an input and would be overwritten. Change `output`.")
        if not matches(target, earlier.get(name)):
            foreign.append(name)
    if foreign:
        name = foreign[0]
        cause = "was changed after myotag wrote it" if name in earlier else "was not written by myotag"
        message = f"{named(directory / name, name)} {cause}, so it is kept. Move it, or change `output`."
        raise InTheWayError(message, foreign)


def _identities(paths: Iterable[Path]) -> set[tuple[int, int]]:
    """Device and inode of those that exist, which name a file by whatever link it is reached."""
    statuses = (Path(path).stat() for path in paths if Path(path).exists())
    return {(status.st_dev, status.st_ino) for status in statuses}


def _is_input(path: Path, sources: set[tuple[int, int]]) -> bool:
    return not sources.isdisjoint(_identities([path]))


def _names(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def _record_of(path: Path) -> Path:
    return path.with_name(f".{path.name}{RECORD}")
