"""DICOM Segmentation objects, ours or another program's."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.pixels import pixel_array

from myotag.core.study import Study
from myotag.io import limits
from myotag.io.dicom.attributes import IMAGE_GROUPS, Attributes
from myotag.io.dicom.files import check_deflated, read_header
from myotag.io.dicom.headers import read_plane, read_spacing
from myotag.io.drawings import Drawing, meaning_of
from myotag.io.files import reading

_LABEL_MAP_STORAGE = "1.2.840.10008.5.1.4.1.1.66.7"
_OUR_PHASE = re.compile(r"myotag phase (\d+)")
_GROUPS = ("SegmentIdentificationSequence", "DerivationImageSequence", *IMAGE_GROUPS)

# The slice and frame of each image, by its UID and its place in its file. Anonymisers can repeat UIDs.
Places = dict[tuple[str, int], list[tuple[int, int]]]


def segmentation_objects(name: str, paths: Sequence[Path]) -> dict[Path, Dataset]:
    """The headers of those DICOM files that are segmentations."""
    check_deflated(name, paths)
    objects = {}
    for path in paths:
        with reading(path, "DICOM"):
            header = read_header(path)
            if Attributes(header).text("SOPClassUID") in (uid.SegmentationStorage, _LABEL_MAP_STORAGE):
                objects[path] = header
    return objects


def segment_drawings(name: str, objects: dict[Path, Dataset], study: Study) -> list[Drawing]:
    """Each segment of each frame, with the images of the study that it refers to."""
    places: Places = defaultdict(list)
    for index, cine in enumerate(study.slices):
        for frame, (header, position) in enumerate(cine.dicom_frames):
            places[Attributes(header).text("SOPInstanceUID"), position].append((index, frame))
    drawings: list[Drawing] = []
    total = 0
    for path, header in objects.items():
        with reading(path, "a DICOM segmentation"):
            file = Attributes(header)
            shape = (int(file.number("NumberOfFrames") or 1), int(header.Rows), int(header.Columns))
            layers = len(header.SegmentSequence) if file.text("SegmentationType") == "LABELMAP" else 1
            total += layers * math.prod(shape)
            limits.check_pixels(name, [total])
            drawings += _frames_of(file, pixel_array(header, raw=True).reshape(shape), places)
    return drawings


def _frames_of(file: Attributes, stored: NDArray, places: Places) -> Iterator[Drawing]:
    # By its label, else by what its code means: many programs leave the code at "Tissue".
    meanings = {
        int(segment.text("SegmentNumber")): meaning_of(
            segment.text("SegmentLabel"),
            *(code.text("CodeMeaning") for code in segment.items("SegmentedPropertyTypeCodeSequence")),
        )
        for segment in file.items("SegmentSequence")
    }
    phase = _OUR_PHASE.match(file.text("SeriesDescription"))
    for frame, pixels in zip(file.frames(len(stored), _GROUPS), stored, strict=True):
        if file.text("SegmentationType") == "LABELMAP":
            masks = {segment: pixels == segment for segment in meanings if segment and segment in pixels}
        else:
            mask = pixels >= (file.number("MaximumFractionalValue") or 1) / 2
            masks = {int(frame.text("ReferencedSegmentNumber")): mask} if mask.any() else {}
        sources = frozenset(
            place
            for source in frame.items("SourceImageSequence")
            for position in source.numbers("ReferencedFrameNumber") or [1]
            for place in places.get((source.text("ReferencedSOPInstanceUID"), int(position) - 1), [])
        )
        for segment, mask in masks.items():
            yield Drawing(
                segment,
                meanings.get(segment),
                mask,
                read_plane(frame),
                read_spacing(frame),
                int(phase[1]) if phase else None,
                frame.number("NominalCardiacTriggerDelayTime", "TriggerTime"),
                sources,
            )
