"""corrections.json: what a person changed in review. No later result replaces or removes it."""

import hashlib
import os
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field, TypeAdapter

from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.core.study import Study
from myotag.io.files import check_version, reading
from myotag.results import Correction, Corrections, Drawing, Pin, Point
from myotag.segmentation.shape.control_points import POINTS, wall_through
from myotag.segmentation.validity import is_valid

NAME = "corrections.json"
FORMAT_VERSION = 1
_Points = Annotated[list[Point], Field(min_length=POINTS, max_length=POINTS)]


class _Slice(BaseModel, allow_inf_nan=False, extra="forbid"):
    verdict: Literal["accepted", "excluded"] | None
    saw_strain: bool
    center_mm: Point | None
    insertion_mm: Point | None
    pins: tuple[Pin, ...]
    reasons: tuple[str, ...]
    closed_shares: list[float] | None
    septum_ends_mm: tuple[Point, Point] | None
    contours_mm: list[_Points]
    uncarried_mm: _Points | None


class _File(BaseModel, extra="forbid"):
    format_version: int
    images_sha256: str
    slices: dict[int, _Slice]


def images_hash(study: Study) -> str:
    """Names the images that corrections belong to: their pixels, order and pixel size."""
    digest = hashlib.sha256()
    for part in study.slices:
        digest.update(np.array([*part.frames.shape, *part.spacing_mm], "<f4").tobytes())
        digest.update(np.ascontiguousarray(part.frames, "<f4").data)
    return digest.hexdigest()


def read_corrections(directory: Path, study: Study) -> Corrections | None:
    """The corrections in a folder, if it has the file. They must have been made on these images."""
    path = directory / NAME
    if not path.is_file():
        return None
    with reading(path, "a file of corrections"):
        content = TypeAdapter(dict).validate_json(path.read_bytes())
        check_version(path, content["format_version"], FORMAT_VERSION)
        stored = _File.model_validate(content)
        if stored.slices and stored.images_sha256 != images_hash(study):
            raise InputError(
                f"{named(path)} holds corrections that were made on other images, or with another pixel "
                "size, so it is kept. Choose another output with -o, or move that file away."
            )
        frames = {index: len(part.frames) for index, part in enumerate(study.slices)}
        return {index: _decoded(each, frames[index]) for index, each in stored.slices.items()}


def as_json(digest: str, corrections: Corrections) -> str:
    """The file's text. `digest` is the `images_hash`."""
    slices = {index: _encoded(corrections[index]) for index in sorted(corrections)}
    return _File(format_version=FORMAT_VERSION, images_sha256=digest, slices=slices).model_dump_json()


def write_corrections(directory: Path, digest: str, corrections: Corrections) -> None:
    """Replace the file in one step, and return once it is on disk."""
    draft = directory / f".{NAME}.{os.getpid()}"
    try:
        with draft.open("wb") as file:
            file.write(as_json(digest, corrections).encode())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(directory / NAME)
        if os.name == "posix":
            folder = os.open(directory, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise InputError(f"Cannot write {named(directory / NAME)}: {error.strerror or error}.") from error


def _encoded(correction: Correction) -> _Slice:
    drawing = correction.drawing or Drawing((), ())
    return _Slice(
        verdict=correction.verdict,
        saw_strain=correction.saw_strain,
        center_mm=correction.center,
        insertion_mm=correction.insertion,
        pins=correction.pins,
        reasons=drawing.reasons,
        closed_shares=None if drawing.closed_shares is None else drawing.closed_shares.tolist(),
        septum_ends_mm=None if drawing.septum_ends is None else drawing.septum_ends.tolist(),
        contours_mm=[each.points.tolist() for each in drawing.contours],
        uncarried_mm=correction.uncarried.points.tolist() if correction.uncarried else None,
    )


def _decoded(stored: _Slice, frames: int) -> Correction:
    contours = tuple(wall_through(np.array(points)) for points in stored.contours_mm)
    if len(contours) not in (0, frames) or not all(is_valid(each.points) for each in contours):
        raise ValueError("its contours do not fit the slice")
    if not all(0 <= pin.frame < len(contours) and 0 <= pin.point < POINTS for pin in stored.pins):
        raise ValueError("a pin lies on no contour")
    if stored.uncarried_mm and not stored.pins:
        raise ValueError("a pin is missing")
    shares, ends = (
        None if each is None else np.array(each) for each in (stored.closed_shares, stored.septum_ends_mm)
    )
    return Correction(
        verdict=stored.verdict,
        saw_strain=stored.saw_strain,
        center=stored.center_mm,
        insertion=stored.insertion_mm,
        pins=stored.pins,
        drawing=Drawing(contours, stored.reasons, shares, ends) if contours or stored.reasons else None,
        uncarried=wall_through(np.array(stored.uncarried_mm)) if stored.uncarried_mm else None,
    )
