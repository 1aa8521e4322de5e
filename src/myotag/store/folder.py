"""Put results in place whole, and never over a file that is not an untouched result of ours.

A hidden record beside the results lists their hashes. A file is ours only while it matches, so one that
was corrected in another program is as safe as one that we never wrote.

A new result is built in a hidden folder and committed by renaming that folder. All old files then go before
any new one arrives, ``summary.json`` first out and last in. These steps write no data, and if the process is
killed among them `finish_interrupted` completes them.
"""

import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from myotag.core.errors import InputError

RECORD = ".myotag-files.json"
RECORD_VERSION = 1
STAGING = ".myotag-staging-"
# A staging folder this old was left by a killed run, not made by one that is still going.
_ABANDONED_AFTER_S = 24 * 3600
_COMMITTED = ".myotag-committed"
_OUTGOING = ".myotag-outgoing.json"
_SUMMARY = "summary.json"
_USUAL_NAMES = (_SUMMARY, "labels.nii.gz", "labels.json", "contours.json", "strain.csv", "report.html")


def check_writable(
    directory: Path, inputs: Iterable[Path] = (), *, names: Iterable[str] = _USUAL_NAMES
) -> None:
    """Refuse, before any long work, a folder into which a result with these file names could not go."""
    directory = Path(directory)
    with _writing(directory):
        _check_folder(directory)
        finish_interrupted(directory)
        _check_targets(directory, names, _read_record(directory / RECORD), _identities(inputs))


@contextmanager
def result_folder(directory: Path, *, inputs: Iterable[Path]) -> Iterator[Path]:
    """Yield an empty folder whose files, if the block succeeds, replace our earlier result in `directory`."""
    directory, sources = Path(directory), _identities(inputs)
    check_writable(directory, names=())
    with _writing(directory), _staging(directory) as staging:
        yield staging
        written = {name: _seal(staging / name) for name in _names(staging)}
        earlier = _read_record(directory / RECORD)
        _check_targets(directory, written, earlier, sources)
        outgoing = {name: each for name, each in earlier.items() if not _is_input(directory / name, sources)}
        _write_record(staging / RECORD, written)
        _write_record(staging / _OUTGOING, outgoing)
        staging.rename(directory / _COMMITTED)
        try:
            finish_interrupted(directory)
        except KeyboardInterrupt:
            finish_interrupted(directory)
            raise


def finish_interrupted(directory: Path) -> None:
    """Move a committed result into place, if there is one. Safe to repeat from any point."""
    committed = directory / _COMMITTED
    if committed.is_symlink() or not committed.is_dir():
        return
    outgoing = _read_record(committed / _OUTGOING)
    for name in sorted(outgoing, key=lambda name: name != _SUMMARY):
        if _matches(directory / name, outgoing[name]):
            (directory / name).unlink()
            for parent in Path(name).parents[:-1]:
                with suppress(OSError):
                    (directory / parent).rmdir()
    (committed / _OUTGOING).unlink(missing_ok=True)
    for name in sorted(_names(committed), key=lambda name: name == _SUMMARY):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        if name == RECORD or not (directory / name).exists():
            (committed / name).replace(directory / name)
    shutil.rmtree(committed)


def check_file_writable(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any long work, a path at which `result_file` would refuse to write."""
    path = Path(path)
    with _writing(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file to write.")
        _check_folder(path.parent)
        _check_targets(path.parent, [path.name], _read_record(_record_of(path)), _identities(inputs))


@contextmanager
def result_file(path: Path, *, inputs: Iterable[Path]) -> Iterator[Path]:
    """Yield a temporary path, of the same name, whose file becomes `path` if the block succeeds."""
    path, inputs = Path(path), tuple(inputs)
    check_file_writable(path, inputs)
    with _writing(path), _staging(path.parent) as staging:
        yield staging / path.name
        _write_record(staging / RECORD, {path.name: _seal(staging / path.name)})
        check_file_writable(path, inputs)
        (staging / path.name).replace(path)
        (staging / RECORD).replace(_record_of(path))


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {target}: {error.strerror or error}. Put that right, or change `output`."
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
    staging = Path(tempfile.mkdtemp(prefix=STAGING, dir=directory))
    try:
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
        raise InputError(f"{nearest} is a file, not a folder. Choose another place with `output`.")
    tempfile.TemporaryFile(dir=nearest).close()


def _check_targets(
    directory: Path, names: Iterable[str], earlier: dict[str, str], sources: set[tuple[int, int]]
) -> None:
    for name in names:
        target = directory / name
        for parent in Path(name).parents[:-1]:
            if (directory / parent).is_file():
                raise InputError(
                    f"{directory / parent} is in the way of a folder. Choose another place with `output`."
                )
        if not os.path.lexists(target):
            continue
        if _is_input(target, sources):
            raise InputError(
                f"{target} is an input and would be overwritten. Choose another place with `output`."
            )
        if not _matches(target, earlier.get(name)):
            cause = "was changed after myotag wrote it" if name in earlier else "was not written by myotag"
            raise InputError(
                f"{target} {cause}, so it is kept. Move it, or choose another place with `output`."
            )


def _identities(paths: Iterable[Path]) -> set[tuple[int, int]]:
    """Device and inode of those that exist, which name a file by whatever link it is reached."""
    statuses = (Path(path).stat() for path in paths if Path(path).exists())
    return {(status.st_dev, status.st_ino) for status in statuses}


def _is_input(path: Path, sources: set[tuple[int, int]]) -> bool:
    return not sources.isdisjoint(_identities([path]))


def _names(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def _matches(path: Path, digest: str | None) -> bool:
    if digest is None or path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == digest


def _seal(path: Path) -> str:
    """Force the file to disk, where a lack of space may show only now, and return its hash."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())
        return hashlib.file_digest(file, "sha256").hexdigest()


def _record_of(path: Path) -> Path:
    return path.with_name(f".{path.name}{RECORD}")


def _write_record(path: Path, files: dict[str, str]) -> None:
    path.write_text(json.dumps({"format_version": RECORD_VERSION, "files": files}), encoding="utf-8")
    _seal(path)


def _read_record(path: Path) -> dict[str, str]:
    """Hashes by name, of files inside the folder only. A missing or damaged record claims nothing."""
    try:
        files = json.loads(path.read_bytes())["files"].items()
        return {
            name: digest for name, digest in files if not Path(name).anchor and ".." not in Path(name).parts
        }
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        return {}
