"""Exchange the result in a folder for a new one: all of it or none, and one run at a time.

A new result is committed by renaming its hidden folder. All old files are then moved aside before any new one
arrives, ``summary.json`` first out and last in. These steps write no data. If the process is killed among
them, `finish_interrupted` completes them; if an old file will not move, the others are put back.

A folder may come from a stranger, so no name in a record is followed through a link or out of the folder.
"""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from myotag.core.errors import InputError
from myotag.core.names import named

RECORD = ".myotag-files.json"
RECORD_VERSION = 1
STAGING = ".myotag-staging-"
SUMMARY = "summary.json"
_COMMITTED = ".myotag-committed"
_OUTGOING = ".myotag-outgoing.json"
_ASIDE = ".myotag-old"
_LOCK = ".myotag-lock"
# An exchange takes under a second, so a run that holds the lock for this long is stuck.
_LOCK_WAIT_S = 60


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Keep other runs from exchanging this folder's result, once any interrupted exchange is finished."""
    from filelock import FileLock, Timeout

    _check_inside(directory, _LOCK)
    try:
        held = FileLock(directory / _LOCK).acquire(timeout=_LOCK_WAIT_S)
    except Timeout as error:
        raise InputError(
            f"Another run is writing in {named(directory, 'the output folder')}. Try again when it has ended."
        ) from error
    with held:
        _exchange(directory)
        yield


def finish_interrupted(directory: Path) -> None:
    """Move a committed result into place, if there is one."""
    if (directory / _COMMITTED).is_dir():
        with locked(directory):
            pass


def commit(staging: Path, directory: Path, written: Mapping[str, str], outgoing: Mapping[str, str]) -> None:
    """Put the files `written` in `staging` in place of the `outgoing` ones. The folder must be `locked`."""
    write_record(staging / RECORD, written)
    write_record(staging / _OUTGOING, outgoing)
    staging.rename(directory / _COMMITTED)
    try:
        _exchange(directory)
    except KeyboardInterrupt:
        _exchange(directory)
        raise


def staging_in(directory: Path) -> Path:
    """A new name for a hidden folder. The names of other runs, on any machine, differ."""
    return directory / f"{STAGING}{uuid.uuid4().hex[:12]}"


def is_inside(directory: Path, name: str) -> bool:
    """Whether this name leads to a place in the folder by way of no link."""
    return Path(os.path.realpath(directory / name)) == Path(os.path.realpath(directory), name)


def matches(path: Path, digest: str | None) -> bool:
    """Whether this is a plain file with that hash."""
    if digest is None or path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == digest


def seal(path: Path) -> str:
    """Force the file to disk, where a lack of space may show only now, and return its hash."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_record(path: Path, files: Mapping[str, str]) -> None:
    """Store hashes by name."""
    path.write_text(json.dumps({"format_version": RECORD_VERSION, "files": files}), encoding="utf-8")
    seal(path)


def read_record(path: Path) -> dict[str, str]:
    """Hashes by name, of files inside the folder only. A missing or damaged record claims nothing."""
    if path.is_symlink() or not path.is_file():
        return {}
    try:
        files = json.loads(path.read_bytes())["files"].items()
        return {
            name: digest
            for name, digest in files
            if name.isprintable() and not Path(name).anchor and ".." not in Path(name).parts
        }
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return {}


def _exchange(directory: Path) -> None:
    """Safe to repeat from any point."""
    committed = directory / _COMMITTED
    if not committed.is_dir():
        return
    _check_inside(directory, _COMMITTED)
    outgoing = read_record(committed / _OUTGOING)
    # The record moves first, so after an interruption it may be in place already.
    incoming = read_record(committed / RECORD) or read_record(directory / RECORD)
    arriving = [name for name in (RECORD, *incoming) if (committed / name).is_file()]
    leaving = [name for name in outgoing if is_inside(directory, name)]
    for name in arriving:
        _check_inside(committed, name)
        _check_inside(directory, name)
    for name in leaving:
        _check_inside(committed, f"{_ASIDE}/{name}")

    _move_aside(directory, {name: outgoing[name] for name in sorted(leaving, key=SUMMARY.__ne__)})
    (committed / _OUTGOING).unlink(missing_ok=True)
    for name in sorted(arriving, key=SUMMARY.__eq__):
        if name == RECORD or not (directory / name).exists():
            _move(committed / name, directory / name)
    _discard(committed)


def _move_aside(directory: Path, files: Mapping[str, str]) -> None:
    """On Windows a file that another program has open will not move. The old result is then kept whole."""
    aside = directory / _COMMITTED / _ASIDE
    for name, digest in files.items():
        try:
            if matches(directory / name, digest):
                _move(directory / name, aside / name)
        except OSError as error:
            for moved in reversed(list(files)):
                if (aside / moved).is_file() and not (directory / moved).exists():
                    _move(aside / moved, directory / moved)
            _discard(directory / _COMMITTED)
            raise InputError(
                f"Cannot replace {named(directory / name, name)}: {error.strerror}. The earlier result is "
                "kept. Close the file if another program has it open, and run again."
            ) from error
    for name in files:
        for parent in Path(name).parents[:-1]:
            with suppress(OSError):
                (directory / parent).rmdir()


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def _discard(committed: Path) -> None:
    """Renamed first, so that what cannot be deleted now is no longer taken for a result."""
    shutil.rmtree(committed.rename(staging_in(committed.parent)), ignore_errors=True)


def _check_inside(directory: Path, name: str) -> None:
    if not is_inside(directory, name):
        raise InputError(
            f"{named(directory / name, 'A file of the result')} is reached through a link, which myotag "
            "does not follow when it writes. Remove the link."
        )
