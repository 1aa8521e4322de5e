"""Our own contours.json, as masks."""

from pathlib import Path
from typing import Annotated

import numpy as np
import pydantic

from myotag.core.arrays import Labels
from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.core.study import Study
from myotag.core.wall import Wall
from myotag.io import limits
from myotag.io.files import check_version, reading, suffix

NAME = "contours.json"
NEWEST_VERSION = 1
MAX_BYTES = 256 * 2**20

_Coordinate = Annotated[float, pydantic.Field(ge=-limits.MAX_SIDE_PX, le=2 * limits.MAX_SIDE_PX)]
_Polygon = Annotated[list[tuple[_Coordinate, _Coordinate]], pydantic.Field(min_length=3)]


class _Versioned(pydantic.BaseModel):
    format_version: int


class _Frame(pydantic.BaseModel):
    frame: pydantic.NonNegativeInt
    endocardium_px: _Polygon
    epicardium_px: _Polygon


class _Slice(pydantic.BaseModel):
    series_number: int | None = None
    spacing_mm: tuple[float, float]
    frames: list[_Frame]


class _Document(pydantic.BaseModel):
    slices: list[_Slice]


def contours_file(path: Path) -> Path | None:
    """The JSON file that a path names, itself or as a result's folder."""
    if path.is_dir():
        return path / NAME if (path / NAME).is_file() else None
    return path if suffix(path) == ".json" else None


def read_contours_json(path: Path, study: Study) -> list[Labels]:
    """One label array of shape (frames, rows, columns) for each slice. Frames not listed are background."""
    name = named(path, "the contours file")
    with reading(path, "a contours.json of myotag"):
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{name} is larger than the limit of {MAX_BYTES >> 20} MiB.")
        text = path.read_text(encoding="utf-8-sig")
        check_version(path, _Versioned.model_validate_json(text).format_version, NEWEST_VERSION)
        slices = _Document.model_validate_json(text).slices
    remedy = "Give the contours of these images."
    if len(slices) != len(study.slices):
        raise InputError(
            f"{name} has {len(slices)} slices, but the images have {len(study.slices)}. {remedy}"
        )
    labels = [np.zeros(part.frames.shape, np.uint8) for part in study.slices]
    for index, (stored, part) in enumerate(zip(slices, study.slices, strict=True)):
        if len({stored.series_number, part.series_number} - {None}) > 1:
            raise InputError(f"Slice {index} of {name} was drawn on another DICOM series. {remedy}")
        if not np.allclose(stored.spacing_mm, part.spacing_mm, rtol=1e-3):
            raise InputError(f"Slice {index} of {name} was drawn on pixels of another size. {remedy}")
        for frame in stored.frames:
            if frame.frame >= len(part.frames):
                raise InputError(f"{name} has a frame {frame.frame}, which slice {index} lacks. {remedy}")
            pair = Wall(np.array(frame.endocardium_px), np.array(frame.epicardium_px))
            labels[index][frame.frame] = pair.labels(part.frames[0].shape, (1.0, 1.0))
    return labels
