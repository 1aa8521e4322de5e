"""TIFF files that describe their axes: ImageJ hyperstacks, OME-TIFF, and what tifffile writes."""

import logging
import math
from dataclasses import dataclass
from pathlib import Path

import tifffile
from numpy.typing import NDArray

from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.io import limits
from myotag.io.files import reading
from myotag.io.volume import ShapeCheck, check_numeric

_MM_PER_UNIT = {"cm": 10.0, "mm": 1.0}
_MS_PER_UNIT = {"s": 1000.0, "sec": 1000.0, "ms": 1.0, "msec": 1.0}

# It prints what it finds wrong, and then goes on with what is left.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class Hyperstack:
    """A file's shape, and what it says of it. `axes` is None if it has two beside the image's, unnamed."""

    path: Path
    shape: tuple[int, ...]
    axes: str | None
    spacing_mm: tuple[float, float] | None
    slice_step_mm: float | None
    frame_time_ms: float | None

    def read(self, check: ShapeCheck) -> NDArray:
        """Its pixels."""
        check(self.shape)
        with reading(self.path, "a TIFF picture"), tifffile.TiffFile(self.path, _multifile=False) as file:
            series = file.series[0]
            check_numeric(named(self.path.name), series.dtype)
            if series.dataoffset is None and any(page is None for page in series):
                raise InputError(f"{named(self.path.name)} lacks some of its pages. Save it as one file.")
            return series.asarray(maxworkers=1).reshape(self.shape)


def open_hyperstack(path: Path) -> Hyperstack | None:
    """None for a plain picture, or a run of them."""
    with reading(path, "a TIFF picture"), tifffile.TiffFile(path, _multifile=False) as file:
        if not (file.is_imagej or file.is_ome or file.is_shaped) or file.pages.first.photometric != 1:
            return None
        series, notes = file.series[0], file.imagej_metadata or {}
        sizes = [(letter, size) for letter, size in zip(series.axes, series.shape, strict=True) if size > 1]
        letters, shape = "".join(letter for letter, _ in sizes), tuple(size for _, size in sizes)
        stated = math.prod(notes.get(key, 1) for key in ("slices", "frames", "channels"))
        if stated > 1 and (stated != math.prod(shape[:-2]) or series.kind != "imagej"):
            raise ValueError("it has other pages than its description counts")
        if len(shape) < 3 or (len(file.series) > 1 and len(shape) == 3 and not file.is_ome):
            return None
        if len(file.series) > 1:
            raise InputError(
                f"{named(path.name)} holds {len(file.series)} images. Save the one to use, alone."
            )
        # ImageJ calls the pages of any plain stack slices, so one axis beside the image's is taken as time.
        axes = "tyx" if len(shape) == 3 else letters.lower() if sorted(letters) == list("TXYZ") else None
        unit_mm = _MM_PER_UNIT.get(notes.get("unit", ""), 0)
        x, y = (unit_mm / density for density in file.pages.first.resolution)
        frame_time_ms = notes.get("finterval", 0) * _MS_PER_UNIT.get(notes.get("tunit", "sec"), 0)
        shortest, longest = limits.FRAME_TIME_RANGE_MS
        step_mm = unit_mm * abs(notes.get("spacing", 0))
        return Hyperstack(
            path,
            shape,
            axes,
            (round(x, 6), round(y, 6)) if unit_mm else None,
            step_mm if "z" in (axes or "") and 0 < step_mm <= limits.MAX_SLICE_STEP_MM else None,
            frame_time_ms if shortest <= frame_time_ms <= longest else None,
        )
