"""corrections.json: what a person changed in review. No later result replaces or removes it."""

import hashlib
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field, PositiveFloat, TypeAdapter

from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.core.options import Level, Point
from myotag.core.reasons import Reason
from myotag.core.study import Study
from myotag.core.wall import Wall
from myotag.correction import Correction, Corrections, Pin, Stretch
from myotag.io.files import check_version, reading
from myotag.motion import Anchor
from myotag.segmentation.shape.control_points import ARCH_BORDER, POINTS, wall_through
from myotag.segmentation.validity import is_valid
from myotag.segmentation.walls import Segmentation
from myotag.store.folder import UnwritableError
from myotag.store.migrations import corrections_from_format_1

NAME = "corrections.json"
FORMAT_VERSION = 2
_Points = (
    Annotated[list[Point], Field(min_length=POINTS, max_length=POINTS)]
    | Annotated[list[Point], Field(min_length=2 * ARCH_BORDER, max_length=2 * ARCH_BORDER)]
)


# These are stored as they are, under their own names.
_PLAIN = (
    "accepted",
    "seen",
    "excluded",
    "strain_dropped",
    "reference_frame",
    "end_systolic_frame",
    "level",
    "bad_stretches",
    "pins",
    "anchors",
    "anchored_from",
)


class _Reason(BaseModel, extra="forbid"):
    code: str
    sentence: str


class _Slice(BaseModel, allow_inf_nan=False, extra="forbid"):
    accepted: bool
    seen: tuple[str, ...]
    excluded: bool
    strain_dropped: bool
    reference_frame: int | None
    end_systolic_frame: int | None
    level: Level | None
    bad_stretches: tuple[Stretch, ...]
    center_mm: Point | None
    insertion_mm: Point | None
    pins: tuple[Pin, ...]
    anchors: tuple[Anchor, ...]
    anchored_from: int | None
    reasons: tuple[_Reason, ...]
    scale: PositiveFloat
    closed_shares: list[float] | None
    expected_dice: list[float] | None
    septum_ends_mm: tuple[Point, Point] | None
    view: str | None
    sides: tuple[str, ...] | None
    contours_mm: list[_Points]
    uncarried_mm: _Points | None


class _File(BaseModel, extra="forbid"):
    format_version: int
    images_sha256: str
    slices: dict[int, _Slice]


def images_hash(study: Study) -> str:
    """Names the images that corrections belong to: their pixels, order and pixel size."""
    digest = hashlib.sha256()
    for cine in study.views:
        digest.update(np.array([*cine.frames.shape, *cine.spacing_mm], "<f4").tobytes())
        digest.update(np.ascontiguousarray(cine.frames, "<f4").data)
    return digest.hexdigest()


def read_corrections(directory: Path, study: Study) -> Corrections | None:
    """The corrections in a folder, if it has the file. They must have been made on these images."""
    path = directory / NAME
    if not path.is_file():
        return None
    with reading(path, "a file of corrections"):
        content = TypeAdapter(dict).validate_json(path.read_bytes())
        check_version(path, content["format_version"], FORMAT_VERSION)
        if content["format_version"] == 1:
            content = corrections_from_format_1(content)
        stored = _File.model_validate(content)
        # Corrections that were made without the long-axis views hold for the slices.
        digests = (images_hash(each) for each in (study, replace(study, long_axis=())))
        if stored.slices and stored.images_sha256 not in digests:
            raise InputError(
                f"{named(path)} holds corrections that were made on other images, or with another pixel "
                "size, so it is kept. Move that file away, or use another folder."
            )
        frames = {index: len(cine.frames) for index, cine in enumerate(study.views)}
        return {index: _decoded(each, frames[index]) for index, each in stored.slices.items()}


def same_corrections(first: Corrections, second: Corrections) -> bool:
    """Whether both would be stored alike."""
    return first.keys() == second.keys() and all(
        first[index] is second[index] or _encoded(first[index]) == _encoded(second[index]) for index in first
    )


def write_corrections(directory: Path, digest: str, corrections: Corrections) -> None:
    """Replace the file in one step, and return once it is on disk. `digest` is the `images_hash`."""
    content = _File(format_version=FORMAT_VERSION, images_sha256=digest, slices=_all_encoded(corrections))
    draft = directory / f".{NAME}.{os.getpid()}"
    try:
        with draft.open("wb") as file:
            file.write(content.model_dump_json().encode())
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
        with suppress(OSError):
            draft.unlink()
        cause = error.strerror or str(error)
        raise UnwritableError(f"Cannot write {named(directory / NAME)}: {cause}.", cause) from error


def _all_encoded(corrections: Corrections) -> dict[int, _Slice]:
    return {index: _encoded(corrections[index]) for index in sorted(corrections)}


def _encoded(correction: Correction) -> _Slice:
    drawing = correction.drawing or Segmentation()
    return _Slice(
        **{name: getattr(correction, name) for name in _PLAIN},
        center_mm=correction.center,
        insertion_mm=correction.insertion,
        reasons=tuple(_Reason(code=reason.code, sentence=reason) for reason in drawing.reasons),
        scale=drawing.walls[0].scale if drawing.walls else 1.0,
        closed_shares=None if drawing.closed_shares is None else drawing.closed_shares.tolist(),
        expected_dice=None if drawing.expected_dice is None else drawing.expected_dice.tolist(),
        septum_ends_mm=None if drawing.septum_ends is None else drawing.septum_ends.tolist(),
        view=drawing.view,
        sides=drawing.sides,
        contours_mm=[wall.points.tolist() for wall in drawing.walls],
        uncarried_mm=correction.uncarried.points.tolist() if correction.uncarried else None,
    )


def _decoded(stored: _Slice, frames: int) -> Correction:
    def wall(points: list[Point]) -> Wall:
        return replace(wall_through(np.array(points)), scale=stored.scale)

    contours = tuple(map(wall, stored.contours_mm))
    reasons = tuple(Reason(reason.code, reason.sentence) for reason in stored.reasons)
    if len(contours) not in (0, frames) or not all(is_valid(each.points / each.scale) for each in contours):
        raise ValueError("its contours do not fit the slice")
    if not all(
        0 <= pin.frame < len(contours) and 0 <= pin.point < len(contours[pin.frame].points)
        for pin in stored.pins
    ):
        raise ValueError("a pin lies on no contour")
    if not {stored.reference_frame, stored.end_systolic_frame} <= {None, *range(frames)}:
        raise ValueError("a frame does not exist")
    anchored = {anchor.frame for anchor in stored.anchors}
    if anchored and (
        stored.anchored_from in anchored or not {stored.anchored_from, *anchored} <= {*range(frames)}
    ):
        raise ValueError("an anchor lies on no frame that can have one")
    if stored.uncarried_mm and not stored.pins:
        raise ValueError("a pin is missing")
    shares, ends, dice = (
        None if each is None else np.array(each)
        for each in (stored.closed_shares, stored.septum_ends_mm, stored.expected_dice)
    )
    return Correction(
        **{name: getattr(stored, name) for name in _PLAIN},
        center=stored.center_mm,
        insertion=stored.insertion_mm,
        drawing=Segmentation(contours, reasons, shares, ends, stored.view, stored.sides, expected_dice=dice)
        if contours or reasons
        else None,
        uncarried=wall(stored.uncarried_mm) if stored.uncarried_mm else None,
    )
