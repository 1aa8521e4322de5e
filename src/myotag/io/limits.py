"""What is refused as too large or absurd. Sizes are checked from headers, before memory is taken."""

import math
from collections.abc import Sequence

from myotag.core.errors import InputError

MAX_SIDE_PX = 2048
MIN_SIDE_PX = 16
MAX_FRAMES = 1000
MAX_SLICES = 200
# 2 GB as float32. A 15-slice, 20-frame study has 16 million.
MAX_PIXELS = 500_000_000
MAX_FILES = 50_000
MAX_FOLDER_DEPTH = 50
MAX_ARCHIVE_DEPTH = 3
MAX_UNZIPPED_BYTES = 8 * 2**30
# Scans pack to a half or a fifth of their size, and blank ones to a thousandth: only a few of those may come.
MAX_EXPANSION, MAX_BLANK_BYTES = 100, 256 * 2**20
# For all the deflated DICOM files of a study together, which pydicom inflates whole.
MAX_DEFLATED_BYTES = 2**30
MAX_NIFTI_HEADER_BYTES = 64 * 2**20
MAX_TABLE_BYTES = 16 * 2**20
# From mouse imaging to pixels too coarse to hold any tag.
SPACING_RANGE_MM = (0.03, 5.0)
MAX_SLICE_STEP_MM = 100.0
FRAME_TIME_RANGE_MS = (1.0, 500.0)
# The finest pixels in which adults are scanned, with interpolation.
_FINEST_ADULT_PIXEL_MM = 0.7


def fineness(spacing_mm: Sequence[float] | None) -> float:
    """The factor on lengths that were chosen for adults: 1, or less in proportion to finer pixels.

    >>> fineness((1.4, 1.4)), fineness((0.35, 0.35))
    (1.0, 0.5)
    """
    pixel_mm = max(spacing_mm or [0])
    return min(1.0, max(pixel_mm, SPACING_RANGE_MM[0]) / _FINEST_ADULT_PIXEL_MM) if pixel_mm > 0 else 1.0


def check_pixels(name: str, shape: Sequence[int]) -> None:
    """Refuse an array, whatever its axes mean, that is too large to read."""
    if math.prod(map(int, shape)) > MAX_PIXELS:
        size = " x ".join(map(str, shape))
        raise InputError(f"{name} holds {size} pixels; the limit is {MAX_PIXELS:,}. Give a part of it.")


def check_shape(name: str, slices: int, frames: int, rows: int, columns: int) -> None:
    """Refuse images outside the limits."""
    if min(rows, columns) < MIN_SIDE_PX or max(rows, columns) > MAX_SIDE_PX:
        raise InputError(
            f"{name} has images of {columns} x {rows} pixels; each side must be within the limits of "
            f"{MIN_SIDE_PX} to {MAX_SIDE_PX}."
        )
    for count, limit, noun in ((frames, MAX_FRAMES, "frames"), (slices, MAX_SLICES, "slices")):
        if not 1 <= count <= limit:
            raise InputError(f"{name} has {count} {noun}; the limits are 1 to {limit}.")
    check_pixels(name, (columns, rows, slices, frames))


def check_file_count(name: str, count: int) -> None:
    """Refuse a folder or archive with more files than any one study has."""
    if count > MAX_FILES:
        raise InputError(f"{name} holds more than the limit of {MAX_FILES:,} files. Give one study's folder.")


def check_depth(name: str, depth: int) -> None:
    """Refuse folders nested more deeply than any export's."""
    if depth > MAX_FOLDER_DEPTH:
        raise InputError(
            f"{name} nests more than the limit of {MAX_FOLDER_DEPTH} folders. Give an inner one."
        )


def check_unzipped(name: str, size: int, packed_size: float = math.inf) -> None:
    """Refuse compressed data that would unpack to too many bytes, or to far more than `packed_size`."""
    if size > MAX_UNZIPPED_BYTES:
        raise InputError(
            f"{name} unpacks to more than the limit of {MAX_UNZIPPED_BYTES >> 30} GiB. Give a part of it."
        )
    if size > max(MAX_BLANK_BYTES, MAX_EXPANSION * packed_size):
        raise InputError(
            f"{name} unpacks to more than the limit of {MAX_EXPANSION} times its size, which scans never do. "
            "If you trust it, unpack it yourself."
        )
