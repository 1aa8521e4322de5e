"""Unpack zip and tar archives and compressed files into a temporary folder, within the limits."""

import logging
import os
import re
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import IO

from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.io import formats, limits
from myotag.io.files import in_order, input_files, is_dicom, is_hidden, reading
from myotag.io.formats import suffix

# The standard library's module for each.
_COMPRESSORS = {".gz": "gzip", ".tgz": "gzip", ".bz2": "bz2", ".tbz2": "bz2", ".xz": "lzma", ".txz": "lzma"}
# nibabel reads these as they are.
_READ_GZIPPED = (".nii", ".hdr", ".img")
_CHUNK_BYTES = 2**20

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Listing:
    """The files that an input stands for, and the archives and compressed files that some came out of."""

    files: list[Path]
    packed: list[Path]
    shown: Callable[[str], str] = str


@contextmanager
def opened(path: Path) -> Iterator[Listing]:
    """What was unpacked lasts until the block ends. `Listing.shown` takes its place out of a message."""
    files = input_files(path)
    if not (packed := _packed(files)):
        yield Listing(files, [])
        return
    root = path if path.is_dir() else path.parent
    with tempfile.TemporaryDirectory(prefix="myotag-") as folder:

        def shown(text: str) -> str:
            prefix = f"{named(root, '')}{os.sep}" if root != Path() else ""
            return re.sub(re.escape(named(folder, folder)) + r"[/\\]\d[/\\]", lambda _: prefix, text)

        try:
            budget = _Budget(named(path.name, "the archive"), sum(file.stat().st_size for file in packed))
            yield Listing(_unpacked(files, packed, root, Path(folder), budget), packed, shown)
        except InputError as error:
            raise InputError(shown(str(error))) from error


@dataclass
class _Budget:
    """All that one input has unpacked to."""

    name: str
    packed_bytes: int
    files: int = 0
    size: int = 0

    def spend(self, files: int, size: int) -> None:
        self.files, self.size = self.files + files, self.size + size
        limits.check_file_count(self.name, self.files)
        limits.check_unzipped(self.name, self.size, self.packed_bytes)


def _packed(files: list[Path]) -> list[Path]:
    """Archives beside images are left shut: they hold viewers and backups, more often than more series."""
    archives = [file for file in files if suffix(file) in formats.ARCHIVE_SUFFIXES]
    others = [file for file in files if suffix(file) not in formats.ARCHIVE_SUFFIXES]
    compressed = list(filter(_is_compressed_image, others))
    if archives and (compressed or any(map(_is_image, others))):
        _log.warning("Archives beside the images were not opened. Unpack any that hold more of the study.")
        return compressed
    return archives + compressed


def _is_image(path: Path) -> bool:
    volumes = (*formats.SCAN_SUFFIXES, *formats.ARRAY_SUFFIXES, *formats.PAR.suffixes)
    return suffix(path) in volumes or (path.name.upper() != "DICOMDIR" and is_dicom(path))


def _is_compressed_image(path: Path) -> bool:
    with reading(path, "readable"):
        kind, gzipped = formats.by_content(path)
    if kind is formats.DICOM:
        return gzipped
    if path.suffix.lower() not in _COMPRESSORS or (suffix(path) in _READ_GZIPPED and path.suffix == ".gz"):
        return False
    return suffix(path) in (*formats.STUDY_SUFFIXES, *formats.PICTURE_SUFFIXES, ".rec")


def _unpacked(files: list[Path], packed: list[Path], root: Path, folder: Path, budget: _Budget) -> list[Path]:
    """Each packed file gives way to its content, which lies under the same name in a folder for its depth."""
    depth = 0
    while packed:
        depth += 1
        if depth > limits.MAX_ARCHIVE_DEPTH:
            raise InputError(
                f"{budget.name} nests more than the limit of {limits.MAX_ARCHIVE_DEPTH} archives. Unpack it."
            )
        files = list(set(files).difference(packed))
        for file in packed:
            inner = Path(*file.relative_to(folder).parts[1:]) if file.is_relative_to(folder) else None
            files += _unpack(file, folder / str(depth) / (inner or file.relative_to(root)), budget)
        files = in_order(files)
        packed = _packed(files)
    if not files:
        raise InputError(f"{budget.name} is empty: it holds no files.")
    return files


def _unpack(path: Path, target: Path, budget: _Budget) -> list[Path]:
    if suffix(path) in formats.ZIP.suffixes and path.suffix.lower() not in _COMPRESSORS:
        return _unzip(path, target, budget)
    if suffix(path) in formats.TAR.suffixes:
        return _untar(path, target, budget)
    with reading(path, "a compressed file"):
        bare = target.with_suffix("") if path.suffix.lower() in _COMPRESSORS else target
        return [_decompress(path, bare, budget)]


def _decompress(path: Path, target: Path, budget: _Budget) -> Path:
    with import_module(_COMPRESSORS.get(path.suffix.lower(), "gzip")).open(path) as stream:
        return _write(stream, target, partial(budget.spend, 0))


def _unzip(path: Path, target: Path, budget: _Budget) -> list[Path]:
    import zipfile

    name = named(path.name, "a zip archive")
    with reading(path, "a zip archive"), zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        budget.spend(len(members), sum(member.file_size for member in members))
        if any(member.flag_bits & 1 for member in members):
            raise InputError(f"{name} needs a password. Unpack it and give the folder.")
        places = [_place(name, item.filename, stat.S_ISLNK(item.external_attr >> 16)) for item in members]
        files = []
        for member, place in zip(members, places, strict=True):
            if place and not member.filename.endswith(("/", "\\")):
                try:
                    with archive.open(member) as stream:
                        files.append(_write(stream, target / place))
                except NotImplementedError as error:
                    raise InputError(
                        f"{name} is compressed by a method that is not read. Unpack it and give the folder."
                    ) from error
        return files


def _untar(path: Path, target: Path, budget: _Budget) -> list[Path]:
    import tarfile

    name = named(path.name, "a tar archive")
    with reading(path, "a tar archive"):
        # Whole, so that its checksum is tested, and so that no header can claim more than the budget.
        spent = budget.size
        compressed = path.suffix.lower() in _COMPRESSORS
        plain = _decompress(path, target.with_name(f".{target.name}"), budget) if compressed else path
        budget.size = spent
        with tarfile.open(plain, "r:") as archive:
            members = []
            for member in archive:
                budget.spend(1, member.size)
                members.append((member, _place(name, member.name, not (member.isfile() or member.isdir()))))
            if plain.stat().st_size < archive.offset + tarfile.BLOCKSIZE:
                raise ValueError("it ends early")
            files = [
                _write(stream, target / place)
                for member, place in members
                if place and (stream := archive.extractfile(member))
            ]
        if compressed:
            plain.unlink()
        return files


def _place(name: str, member: str, is_link: bool) -> Path | None:
    """Where a member goes in the archive's folder, or None for a hidden one."""
    parts = [part for part in re.split(r"[/\\]", member) if part not in ("", ".")]
    if is_link or ".." in parts or re.match(r"[/\\]|[A-Za-z]:", member):
        cause = "a link or a device" if is_link else "a path that leads out of its folder"
        raise InputError(f"{name} holds {cause}, which is unsafe to unpack. Pack the files themselves again.")
    limits.check_depth(name, len(parts) - 1)
    if not parts or any(map(is_hidden, parts)):
        return None
    return Path(*(part.replace(":", "_") for part in parts))


def _write(stream: IO[bytes], target: Path, spend: Callable[[int], object] = int) -> Path:
    """Archives can hold a name twice, as when each series counts its files from 1."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists():
        target = Path(tempfile.mkdtemp(prefix="again-", dir=target.parent), target.name)
    with target.open("xb") as file:
        while chunk := stream.read(_CHUNK_BYTES):
            spend(len(chunk))
            file.write(chunk)
    return target
