"""Find the files of an input, and turn a library's failure on one into a message."""

import os
import re
import tempfile
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.core.names import printable as printable
from myotag.io import limits


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Report any failure of a parser as damage to the file. On bad bytes they raise almost anything."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except (PermissionError, FileNotFoundError, IsADirectoryError) as error:
        raise InputError(f"Cannot read {named(path)}: {error.strerror or 'no such file'}.") from error
    except Exception as error:
        detail = named(error, "")[:100] or type(error).__name__
        raise InputError(
            f"{named(path)} is truncated, damaged or not {kind} ({detail}). Export it again."
        ) from error


def check_version(path: Path, version: int, newest: int) -> None:
    """Refuse one of our own files whose format is from a later release."""
    if version > newest:
        raise InputError(f"{named(path)} was made by a newer myotag. Upgrade to open it.")


def suffix(path: Path) -> str:
    """The extension in lower case, with .nii.gz as .nii."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_dicom(path: Path) -> bool:
    """Judged by content, with or without the preamble. A file named as DICOM counts, so that damage shows."""
    if path.suffix.lower() in (".dcm", ".ima"):
        return True
    with reading(path, "readable"), path.open("rb") as file:
        head = file.read(132)
    return head[128:] == b"DICM" or (head[:2] in (b"\x02\x00", b"\x08\x00") and head[3:4] == b"\x00")


def list_files(path: Path) -> list[Path]:
    """The file itself, or the visible files under a folder, `in_order`."""
    name = named(path, "a folder")
    with reading(path, "a file or folder"):
        if not path.exists():
            raise InputError(f"{named(path, 'the path')} does not exist. Check the path.")
        if not path.is_dir():
            if not path.is_file() or path.stat().st_size == 0:
                raise InputError(f"{named(path)} is empty.")
            return [path]
        files: list[Path] = []
        visited = set()
        for folder, folders, names in os.walk(path, onerror=_raise, followlinks=True):
            limits.check_depth(name, len(Path(folder).parts) - len(path.parts))
            real = os.path.realpath(folder)
            if real in visited:
                folders.clear()
                continue
            visited.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
            files += filter(Path.is_file, (Path(folder, name) for name in names if not name.startswith(".")))
            limits.check_file_count(name, len(files) + len(visited))
    if not files:
        raise InputError(f"{name} is empty: it holds no files.")
    return in_order(files)


def in_order(files: Iterable[Path]) -> list[Path]:
    """With numbers in names sorted by value."""
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)))


def input_files(path: Path) -> list[Path]:
    """As `list_files`, but a DICOMDIR stands for its folder."""
    files = list_files(path)
    return list_files(path.parent) if path.name.upper() == "DICOMDIR" else files


@contextmanager
def opened(path: Path) -> Iterator[list[Path]]:
    """The files that an input stands for. Those of a zip archive last until the block ends."""
    files = input_files(path)
    if len(files) == 1 and suffix(files[0]) == ".zip":
        with tempfile.TemporaryDirectory(prefix="myotag-") as folder:
            _unzip(files[0], Path(folder, path.name))
            try:
                yield list_files(Path(folder, path.name))
            except InputError as error:
                raise InputError(str(error).replace(folder + os.sep, "")) from error
    else:
        yield files


def _unzip(path: Path, folder: Path) -> None:
    name = named(path.name, "a zip archive")
    with reading(path, "a zip archive"), zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        limits.check_file_count(name, len(members))
        limits.check_unzipped(name, sum(member.file_size for member in members))
        if not members:
            raise InputError(f"{name} is empty: it holds no files.")
        limits.check_depth(name, max(len(re.findall(r"[/\\]", member.filename)) for member in members))
        if any(member.flag_bits & 1 for member in members):
            raise InputError(f"{name} needs a password. Unpack it and give the folder.")
        archive.extractall(folder)


def _raise(error: OSError) -> None:
    raise InputError(f"Cannot read {named(error.filename, 'a folder')}: {error.strerror}.")
