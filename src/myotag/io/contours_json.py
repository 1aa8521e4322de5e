"""Our own contours.json, as masks."""

from pathlib import Path
from typing import Annotated

import numpy as np
import pydantic

from myotag.core.arrays import Labels
from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.core.study import Slice, Study
from myotag.core.wall import Wall
from myotag.io import limits
from myotag.io.files import check_version, reading
from myotag.io.formats import suffix

NAME = "contours.json"
NEWEST_VERSION = 1
MAX_BYTES = 256 * 2**20
_REMEDY = "Give the contours of these images."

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
    long_axis: list[_Slice] = []


def contours_file(path: Path) -> Path | None:
    """The JSON file that a path names, itself or as a result's folder."""
    if path.is_dir():
        return path / NAME if (path / NAME).is_file() else None
    return path if suffix(path) == ".json" else None


def read_contours_json(path: Path, study: Study) -> list[Labels]:
    """One label array of shape (frames, rows, columns) for each view. What is not listed is background."""
    name = named(path, "the contours file")
    with reading(path, "a contours.json of myotag"):
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{name} is larger than the limit of {MAX_BYTES >> 20} MiB.")
        text = path.read_text(encoding="utf-8-sig")
        check_version(path, _Versioned.model_validate_json(text).format_version, NEWEST_VERSION)
        document = _Document.model_validate_json(text)
    slices, long_axis = document.slices, document.long_axis
    if len(study.views) == len(slices) + len(long_axis) == 1:
        # A lone cine is a slice until an analysis has seen what it shows.
        return [
            _labels(f"Slice 0 of {name}", (slices + long_axis)[0], cine=study.views[0], closed=bool(slices))
        ]
    if study.slices and len(slices) != len(study.slices):
        raise InputError(
            f"{name} has {len(slices)} slices, but the images have {len(study.slices)}. {_REMEDY}"
        )
    labels = [
        _labels(f"Slice {index} of {name}", slices[index], cine=cine, closed=True)
        for index, cine in enumerate(study.slices)
    ]
    drawn = _by_view(long_axis, study.long_axis)
    if study.long_axis and not drawn and (long_axis or not study.slices):
        raise InputError(f"{name} has none of the images' long-axis views. {_REMEDY}")
    return labels + [
        _labels(f"Long-axis view {index} of {name}", drawn[index], cine=cine, closed=False)
        if index in drawn
        else np.zeros(cine.frames.shape, np.uint8)
        for index, cine in enumerate(study.long_axis)
    ]


def _by_view(stored: list[_Slice], views: tuple[Slice, ...]) -> dict[int, _Slice]:
    """In order if they are the same views; else by series number, as `series` may have chosen others."""
    drawn_on, numbers = ([entry.series_number for entry in entries] for entries in (stored, views))
    if drawn_on == numbers or (len(stored) == len(views) and None in (*drawn_on, *numbers)):
        return dict(enumerate(stored))
    return {
        index: stored[drawn_on.index(number)]
        for index, number in enumerate(numbers)
        if number is not None and drawn_on.count(number) == numbers.count(number) == 1
    }


def _labels(name: str, stored: _Slice, *, cine: Slice, closed: bool) -> Labels:
    if len({stored.series_number, cine.series_number} - {None}) > 1:
        raise InputError(f"{name} was drawn on another DICOM series. {_REMEDY}")
    if not np.allclose(stored.spacing_mm, cine.spacing_mm, rtol=1e-3):
        raise InputError(f"{name} was drawn on pixels of another size. {_REMEDY}")
    labels = np.zeros(cine.frames.shape, np.uint8)
    for frame in stored.frames:
        if frame.frame >= len(cine.frames):
            raise InputError(f"{name} has a frame {frame.frame}, which the images lack. {_REMEDY}")
        wall = Wall(np.array(frame.endocardium_px), np.array(frame.epicardium_px), closed=closed)
        labels[frame.frame] = wall.labels(cine.frames[0].shape, (1.0, 1.0))
    return labels
