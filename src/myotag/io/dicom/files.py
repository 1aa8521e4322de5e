"""Open DICOM files. Pixels stay on disk until asked for."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from pydicom import Dataset, uid
from pydicom.filereader import read_partial

from myotag.core.errors import InputError
from myotag.io import limits
from myotag.io.files import inflated_size

PIXEL_DATA = 0x7FE00010
_HEAD_BYTES = 1024
DEFERRED_BYTES = 8192


def check_deflated(name: str, paths: Iterable[Path]) -> None:
    """Refuse files that pydicom would inflate to too many bytes."""
    if any(size > limits.MAX_DEFLATED_BYTES for size in accumulate(map(_inflated_size, paths))):
        raise InputError(
            f"{name} unpacks to more than the limit of {limits.MAX_DEFLATED_BYTES >> 30} GiB for deflated "
            "DICOM. Give a part of it, or export it uncompressed."
        )


def _inflated_size(path: Path) -> int:
    """Bytes that a deflated file takes in memory from when it is opened; 0 for any other file."""
    with suppress(OSError), path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        if uid.DeflatedExplicitVRLittleEndian.encode() in head:
            # Bytes 140-143 hold the length of the file meta group.
            file.seek(144 + int.from_bytes(head[140:144], "little"))
            return inflated_size(file, limits.MAX_DEFLATED_BYTES, bare=True)
    return 0


def read_header(path: Path, last_tag: int = PIXEL_DATA) -> Dataset:
    """A file's data set as far as `last_tag`. What follows the pixels is padding, and may be anything."""
    ended = False

    def past_end(tag: int, _vr: str | None, _length: int) -> bool:
        nonlocal ended
        stop, ended = ended, int(tag) >= last_tag
        return stop

    with path.open("rb") as file:
        head = file.read(132)
        if head[128:] != b"DICM" and head[:2] not in (b"\x02\x00", b"\x08\x00"):
            raise ValueError("it has no DICOM header" if head else "it is empty")
        file.seek(0)
        header = read_partial(file, past_end, defer_size=DEFERRED_BYTES, force=True)
    if "TransferSyntaxUID" not in header.file_meta:
        implicit = header.original_encoding[0]
        header.file_meta.TransferSyntaxUID = (
            uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
        )
    return header
