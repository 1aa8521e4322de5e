"""Find the files of an input, and turn a library's failure on one into a message."""

import errno
import os
import re
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.io import formats, limits
from myotag.io.formats import suffix

# Formats that keep their pixels apart from their header: the header's extension, by that of the pixels' file.
_HEADERS = {".img": ".hdr", ".rec": ".par", ".raw": ".nhdr"}


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Report a parser's failure as damage, unless the file is misnamed. Parsers raise almost anything."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except (PermissionError, FileNotFoundError, IsADirectoryError) as error:
        raise InputError(f"Cannot read {named(path)}: {error.strerror or 'no such file'}.") from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise InputError(
                f"There is no room to unpack {named(path)}. Set TMPDIR to a larger disk."
            ) from error
        detail = named(error, "")[:100] or type(error).__name__
        with suppress(OSError):
            if formats.by_name(path) and (message := formats.misnamed(path, detail)):
                raise InputError(message) from error
        raise InputError(
            f"{named(path)} is truncated, damaged or not {kind} ({detail}). Export it again."
        ) from error


def check_version(path: Path, version: int, newest: int) -> None:
    """Refuse one of our own files whose format is from a later release."""
    if version > newest:
        raise InputError(f"{named(path)} was made by a newer myotag. Upgrade to open it.")


def is_dicom(path: Path) -> bool:
    """Judged by content, with or without the preamble. A file named as DICOM counts, so that damage shows."""
    if path.suffix.lower() in formats.DICOM.suffixes:
        return True
    with reading(path, "readable"), path.open("rb") as file:
        head = file.read(132)
    # Bare pixels can start with any bytes.
    return head[128:] == b"DICM" or (
        suffix(path) not in _HEADERS and bool(re.match(formats.DICOM.magic, head))
    )


def is_hidden(name: str) -> bool:
    """Whether a file or folder of this name is the operating system's, and no part of a study."""
    return name.startswith((".", "__MACOSX"))


def beside(path: Path, ending: str) -> Path | None:
    """The file of the same name with this extension, in either case and perhaps gzipped."""
    base = path.name[: path.name.lower().rindex(suffix(path))]
    names = (base + spelling + gz for gz in ("", ".gz") for spelling in (ending, ending.upper()))
    return next(filter(Path.is_file, map(path.with_name, names)), None)


def inflated_size(file: IO[bytes], most: int, *, bare: bool = False) -> int:
    """How many bytes the zlib stream at the file's position gives, until they pass `most`, or damage."""
    size, inflater = 0, zlib.decompressobj(-zlib.MAX_WBITS if bare else zlib.MAX_WBITS)
    with suppress(zlib.error):
        while size <= most and not inflater.eof and (chunk := file.read(2**14)):
            size += len(inflater.decompress(chunk))
    return size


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
            folders[:] = sorted(name for name in folders if not is_hidden(name))
            files += filter(Path.is_file, (Path(folder, name) for name in names if not is_hidden(name)))
            limits.check_file_count(name, len(files) + len(visited))
    if not files:
        raise InputError(f"{name} is empty: it holds no files.")
    return in_order(files)


def in_order(files: Iterable[Path]) -> list[Path]:
    """With numbers in names sorted by value."""
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)))


def input_files(path: Path) -> list[Path]:
    """As `list_files`, but a DICOMDIR stands for its folder, and a header or its pixels for both files."""
    files = list_files(path)
    if path.name.upper() == "DICOMDIR":
        return list_files(path.parent)
    return files if path.is_dir() else files + companions(path)


def companions(path: Path) -> list[Path]:
    """The other files that belong to this one: its header, its pixels or its sidecar."""
    own = suffix(path)
    endings = [other for pair in _HEADERS.items() if own in pair for other in pair if other != own]
    if own in (".nii", ".hdr", ".img"):
        endings.append(".json")
    return [file for ending in endings if (file := beside(path, ending))]


def _raise(error: OSError) -> None:
    raise InputError(f"Cannot read {named(error.filename, 'a folder')}: {error.strerror}.")
