"""DICOM Segmentation objects, ours or another program's, as values on the pixels of a study."""

import math
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.pixels import pixel_array

from myotag.core.arrays import Mask
from myotag.core.errors import InputError
from myotag.core.study import Plane, Slice, Study
from myotag.core.wall import Label
from myotag.io import limits
from myotag.io.dicom.attributes import number, numbers, text, values
from myotag.io.dicom.frames import check_deflated, functional_group, read_header, read_plane
from myotag.io.files import reading
from myotag.io.pairs import same_plane

_LABEL_MAP_STORAGE = "1.2.840.10008.5.1.4.1.1.66.7"
_GRID_TOLERANCE_PX = 0.1
_OUR_PHASE = re.compile(r"myotag phase (\d+)")
# The first that matches counts. A filled epicardium does for myocardium, as the cavity is laid over it.
_MEANINGS = tuple(
    (re.compile(rf"(?<![a-z])({words})(?![a-z])", re.I), label)
    for words, label in (
        (r"right|rv[a-z]*|[lr]a|atri[a-z]+|aort[a-z]+|papillary|scar|infarct[a-z]*", Label.BACKGROUND),
        (r"(lv)?(myo|epi)(cardium|cardial)?|lvm|wall", Label.MYOCARDIUM),
        (r"(lv)?endo(cardium|cardial)?|cavity|blood(pool)?|lumen|lv(c|bp)?|left[ _]ventricle", Label.CAVITY),
    )
)


@dataclass(frozen=True, eq=False)
class _Drawing:
    """One segment in one frame of an object, and all that the object says of its place."""

    segment: int
    meaning: Label | None
    pixels: Mask
    plane: Plane | None
    spacing_mm: tuple[float, float] | None
    sources: list[tuple[str, int]]
    time_ms: float | None
    phase: int | None


def segmentation_objects(name: str, paths: Sequence[Path]) -> dict[Path, Dataset]:
    """The headers of those DICOM files that are segmentations."""
    check_deflated(name, paths)
    objects = {}
    for path in paths:
        with reading(path, "DICOM"):
            header = read_header(path)
            if text(header, "SOPClassUID") in (uid.SegmentationStorage, _LABEL_MAP_STORAGE):
                objects[path] = header
    return objects


def read_segments(
    name: str, objects: dict[Path, Dataset], study: Study, chosen: tuple[int, int], frames: list[int] | None
) -> list[NDArray]:
    """One (frames, rows, columns) array a slice, with the values `chosen` for cavity and myocardium.

    Those are segment numbers, unless they are the usual 1 and 2 and the segments say what they are. What says
    nothing of its time goes on its slice's entry in `frames`.
    """
    drawings = _drawings(name, objects)
    by_meaning = chosen == (Label.CAVITY, Label.MYOCARDIUM) and any(
        drawing.meaning == Label.MYOCARDIUM for drawing in drawings
    )
    images = _images(study)
    layers = []
    for drawing in drawings:
        value = (drawing.meaning or 0) if by_meaning else drawing.segment
        sources = {place for source in drawing.sources for place in images.get(source, [])}
        if value and (index := _slice_of(drawing, study, sources)) is not None:
            frame = _frame_of(drawing, study.slices[index], [t for z, t in sources if z == index])
            if frame is None:
                if frames is None:
                    raise InputError(f"{name} does not say which frame it is drawn on. Give it with `frame`.")
                frame = frames[index]
            layers.append((value, index, frame, drawing))
    if drawings and not layers:
        raise InputError(f"{name} lies on none of the study's slices. Give the masks of these images.")
    if len({(*place, drawing.segment) for *place, drawing in layers}) < len(layers):
        raise InputError(
            f"{name} has a segment twice on one image, or does not say which frames they were drawn on. "
            "Give one object."
        )

    arrays = [np.zeros(cine.frames.shape, np.uint16) for cine in study.slices]
    # Segments may overlap: the cavity lies on top, and the myocardium under it.
    layers.sort(key=lambda layer: (layer[0] == chosen[0], layer[0] == chosen[1]))
    for value, index, frame, drawing in layers:
        arrays[index][frame][_on_grid(name, drawing, study.slices[index])] = value
    return arrays


def _images(study: Study) -> dict[tuple[str, int], list[tuple[int, int]]]:
    """The slice and frame of each image, by UID and place in its file. Anonymisers can repeat UIDs."""
    images = defaultdict(list)
    with warnings.catch_warnings(action="ignore"):  # A UID need not be valid to be matched.
        for index, cine in enumerate(study.slices):
            for frame, (header, position) in enumerate(cine.dicom_frames):
                images[text(header, "SOPInstanceUID"), position].append((index, frame))
    return images


def _drawings(name: str, objects: dict[Path, Dataset]) -> list[_Drawing]:
    drawings: list[_Drawing] = []
    total = 0
    for path, header in objects.items():
        with reading(path, "a DICOM segmentation"):
            shape = (int(number(header, "NumberOfFrames") or 1), int(header.Rows), int(header.Columns))
            layers = len(header.SegmentSequence) if text(header, "SegmentationType") == "LABELMAP" else 1
            total += layers * math.prod(shape)
            limits.check_pixels(name, [total])
            drawings += _frames_of(header, pixel_array(header, raw=True).reshape(shape))
    return drawings


def _frames_of(header: Dataset, stored: NDArray) -> Iterator[_Drawing]:
    meanings = {int(segment.SegmentNumber): _meaning(segment) for segment in header.SegmentSequence}
    phase = _OUR_PHASE.match(text(header, "SeriesDescription"))
    for index, pixels in enumerate(stored):
        macro = partial(functional_group, header, index)
        if text(header, "SegmentationType") == "LABELMAP":
            masks = {segment: pixels == segment for segment in meanings if segment and segment in pixels}
        else:
            segment = int(macro("SegmentIdentificationSequence").ReferencedSegmentNumber)
            mask = pixels >= (number(header, "MaximumFractionalValue") or 1) / 2
            masks = {segment: mask} if mask.any() else {}
        spacing = numbers(macro("PixelMeasuresSequence"), "PixelSpacing", 2)
        sources = [
            (text(source, "ReferencedSOPInstanceUID"), int(position) - 1)
            for source in macro("DerivationImageSequence").get("SourceImageSequence", [])
            for position in values(source, "ReferencedFrameNumber") or [1]
        ]
        for segment, mask in masks.items():
            yield _Drawing(
                segment,
                meanings.get(segment),
                mask,
                read_plane(macro("PlanePositionSequence"), macro("PlaneOrientationSequence")),
                None if spacing is None else (spacing[1], spacing[0]),
                sources,
                number(
                    macro("CardiacSynchronizationSequence"), "NominalCardiacTriggerDelayTime", "TriggerTime"
                ),
                int(phase[1]) if phase else None,
            )


def _meaning(segment: Dataset) -> Label | None:
    """By its label, else by what its code means: many programs leave the code at "Tissue"."""
    codes = segment.get("SegmentedPropertyTypeCodeSequence", [])
    for words in (text(segment, "SegmentLabel"), *(text(code, "CodeMeaning") for code in codes)):
        for pattern, label in _MEANINGS:
            if pattern.search(words):
                return label
    return None


def _slice_of(drawing: _Drawing, study: Study, sources: set[tuple[int, int]]) -> int | None:
    """By geometry where there is any: an object may list all its sources at once, not frame by frame."""
    indices = {index for index, _ in sources}
    if drawing.plane and all(cine.plane for cine in study.slices):
        indices = {
            index
            for index, cine in enumerate(study.slices)
            if cine.plane and same_plane(cine.plane, drawing.plane, drawing.pixels.shape, drawing.spacing_mm)
        }
    return indices.pop() if len(indices) == 1 else None


def _frame_of(drawing: _Drawing, cine: Slice, referenced: list[int]) -> int | None:
    """By the one image that it refers to, else by its phase in our own export, else by its trigger time."""
    if len(cine.frames) == 1:
        return 0
    if len(referenced) == 1:
        return referenced[0]
    if drawing.phase is not None and drawing.phase < len(cine.frames):
        return drawing.phase
    if drawing.time_ms is not None and cine.times_ms is not None:
        apart = np.abs(cine.times_ms - drawing.time_ms)
        if apart.min() <= np.median(np.diff(cine.times_ms)) / 2:
            return int(apart.argmin())
    return None


def _on_grid(name: str, drawing: _Drawing, cine: Slice) -> Mask:
    """Its pixels may be the slice's flipped, transposed or cropped, but not resampled."""
    shape, placed = cine.frames.shape[1:], np.zeros(cine.frames.shape[1:], bool)
    if drawing.plane is None or drawing.spacing_mm is None or cine.plane is None:
        if drawing.pixels.shape == shape:
            return drawing.pixels
    else:
        drawn = np.argwhere(drawing.pixels)[:, ::-1]
        points = np.vstack([[[0, 0], [1, 0], [0, 1]], drawn]) * drawing.spacing_mm
        exact = cine.plane.to_image(drawing.plane.to_patient(points)) / cine.spacing_mm
        nearest = np.rint(exact).astype(int)
        unit_steps = (np.abs(nearest[1:3] - nearest[0]).sum(axis=1) == 1).all()
        if unit_steps and np.abs(exact - nearest).max() < _GRID_TOLERANCE_PX:
            x, y = nearest[3:][((nearest[3:] >= 0) & (nearest[3:] < shape[::-1])).all(axis=1)].T
            placed[y, x] = True
            return placed
    raise InputError(f"{name} was drawn on other pixels than these images'. Resample it onto their grid.")
