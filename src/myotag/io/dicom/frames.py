"""One record for each frame of a classic or enhanced DICOM file. Pixels stay on disk until asked for."""

import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np
from pydicom import Dataset, dcmread, uid

from myotag.core.errors import InputError
from myotag.core.names import named, printable
from myotag.core.study import Plane
from myotag.io import limits
from myotag.io.dicom.attributes import number, numbers, text, values
from myotag.io.files import reading

_HEAD_BYTES = 1024
_DEFERRED_BYTES = 8192
_MR_IMAGES = (uid.MRImageStorage, uid.EnhancedMRImageStorage, uid.LegacyConvertedEnhancedMRImageStorage)
_COMPONENTS = {
    "P": "phase",
    "PHASE": "phase",
    "PHASE MAP": "phase",
    "VELOCITY MAP": "phase",
    "R": "real",
    "REAL": "real",
    "I": "imaginary",
    "IMAGINARY": "imaginary",
}
# GE leaves ImageType alone and codes the component in a private element.
_GE_COMPONENT_TAG = 0x0043102F
_GE_COMPONENTS = {1: "phase", 2: "real", 3: "imaginary"}
_OTHER_ENCODING = re.compile(r"(?<![A-Z])(?:CINE|FAST|F)?(DENSE|SENC)(?![A-Z])")


@dataclass(frozen=True)
class Series:
    """What the frames of one series share. UIDs are left out: some anonymisers give each file its own."""

    patient: tuple[str, str]
    exam: str
    number: int | None
    description: str
    sequence: str

    @property
    def name(self) -> str:
        """How messages refer to it."""
        return "the unnumbered series" if self.number is None else f"series {self.number}"

    @property
    def other_encoding(self) -> str | None:
        """DENSE or SENC, if the header names one."""
        match = _OTHER_ENCODING.search(f"{self.description} {self.sequence}".upper())
        return match[1] if match else None


@dataclass(frozen=True, eq=False)
class Frame:
    """One image. `rescale` is (slope, intercept); `component` is magnitude, phase, real or imaginary."""

    path: Path
    header: Dataset
    index: int
    series: Series
    shape: tuple[int, int]
    component: str
    echo: float | None
    spacing_mm: tuple[float, float] | None
    thickness_mm: float | None
    plane: Plane | None
    time_ms: float | None
    temporal_index: float | None
    series_uid: str
    acquisition: float | None
    instance: float | None
    rescale: tuple[float, float]
    beat_ms: float | None


def read_frames(path: Path) -> list[Frame] | str:
    """The frames of a file, or what it is if not a greyscale MR image."""
    with reading(path, "DICOM"):
        header = read_header(path)
        kind = text(header, "SOPClassUID") or text(header.file_meta, "MediaStorageSOPClassUID")
        if not kind or (uid.MRImageStorage.startswith(kind.rstrip(".")) and kind not in _MR_IMAGES):
            raise ValueError("it does not say what it holds")
        if kind in _MR_IMAGES and "PixelData" not in header:
            raise ValueError("it has no pixel data")
        if "PixelData" not in header or kind == uid.SegmentationStorage:
            return "DICOM reports, indexes and other objects without MR images"
        if (kind not in _MR_IMAGES and header.get("Modality") != "MR") or (
            number(header, "SamplesPerPixel") or 1
        ) != 1:
            return "screenshots, colour images and other modalities"
        count, shape = (
            int(number(header, "NumberOfFrames") or 1),
            (int(text(header, "Rows")), int(text(header, "Columns"))),
        )
        limits.check_pixels(named(path.name), (count, *shape))
        if not 1 <= count <= limits.MAX_FILES:
            raise InputError(
                f"{named(path.name)} has {count} frames; the limit is {limits.MAX_FILES:,} in a file."
            )
        series = Series(
            (text(header, "PatientID"), text(header, "PatientName")),
            text(header, "StudyInstanceUID"),
            None if (label := number(header, "SeriesNumber")) is None else int(label),
            printable(text(header, "SeriesDescription")),
            text(header, "ProtocolName", "SequenceName", "PulseSequenceName"),
        )
        # Some classic files carry functional groups that mean nothing.
        enhanced = kind != uid.MRImageStorage and "PerFrameFunctionalGroupsSequence" in header
        return [_frame(path, header, index, series, shape, enhanced) for index in range(count)]


def check_deflated(name: str, paths: Iterable[Path]) -> None:
    """Refuse files that pydicom would inflate to too many bytes."""
    if any(size > limits.MAX_DEFLATED_BYTES for size in accumulate(map(_inflated_size, paths))):
        raise InputError(
            f"{name} unpacks to more than the limit of {limits.MAX_DEFLATED_BYTES >> 30} GiB for deflated "
            "DICOM. Give a part of it, or export it uncompressed."
        )


def _inflated_size(path: Path) -> int:
    """Bytes that a deflated file takes in memory from when it is opened; 0 for any other file."""
    size = 0
    with reading(path, "DICOM"), path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        if uid.DeflatedExplicitVRLittleEndian.encode() in head:
            # Bytes 140-143 hold the length of the file meta group.
            file.seek(144 + int.from_bytes(head[140:144], "little"))
            inflater = zlib.decompressobj(-zlib.MAX_WBITS)
            while size <= limits.MAX_DEFLATED_BYTES and (chunk := file.read(2**14)):
                size += len(inflater.decompress(chunk))
    return size


def read_header(path: Path) -> Dataset:
    """A file's data set, whose pixels are read when they are asked for."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head[128:132] != b"DICM" and head[:2] not in (b"\x02\x00", b"\x08\x00"):
        raise ValueError("it has no DICOM header" if head else "it is empty")
    header = dcmread(path, defer_size=_DEFERRED_BYTES, force=True)
    if "TransferSyntaxUID" not in header.file_meta:
        implicit = header.original_encoding[0]
        header.file_meta.TransferSyntaxUID = (
            uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
        )
    return header


def functional_group(header: Dataset, index: int, keyword: str) -> Dataset:
    """Where a multi-frame file keeps a group of attributes for one frame, or else the top of the file."""
    groups = [
        header.PerFrameFunctionalGroupsSequence[index],
        *header.get("SharedFunctionalGroupsSequence", []),
    ]
    return next((group[keyword][0] for group in groups if group.get(keyword)), header)


def _frame(
    path: Path, header: Dataset, index: int, series: Series, shape: tuple[int, int], enhanced: bool
) -> Frame:
    def macro(keyword: str) -> Dataset:
        return functional_group(header, index, keyword) if enhanced else header

    spacing = numbers(macro("PixelMeasuresSequence"), "PixelSpacing", 2)
    thickness = number(macro("PixelMeasuresSequence"), "SliceThickness") or number(header, "SliceThickness")
    content, scaling = macro("FrameContentSequence"), macro("PixelValueTransformationSequence")
    time = number(macro("CardiacSynchronizationSequence"), "NominalCardiacTriggerDelayTime", "TriggerTime")
    return Frame(
        path,
        header,
        index,
        series,
        shape,
        _component(macro("MRImageFrameTypeSequence"), header),
        number(macro("MREchoSequence"), "EffectiveEchoTime", "EchoNumbers"),
        # PixelSpacing gives the distance between rows first.
        None if spacing is None else (spacing[1], spacing[0]),
        thickness if thickness and thickness > 0 else None,
        read_plane(macro("PlanePositionSequence"), macro("PlaneOrientationSequence")),
        time,
        number(content, "TemporalPositionIndex", "TemporalPositionIdentifier"),
        text(header, "SeriesInstanceUID"),
        number(content, "FrameAcquisitionNumber") or number(header, "AcquisitionNumber"),
        number(header, "InstanceNumber"),
        (number(scaling, "RescaleSlope") or 1.0, number(scaling, "RescaleIntercept") or 0.0),
        _beat_ms(macro("CardiacSynchronizationSequence"), header),
    )


def _beat_ms(synchronization: Dataset, header: Dataset) -> float | None:
    try:
        interval = number(synchronization, "RRIntervalTimeNominal", "NominalInterval")
        rate = number(header, "HeartRate")
    except ValueError:  # No study is refused over these.
        return None
    if interval and interval > 0:
        return interval
    return 60_000 / rate if rate and rate > 0 else None


def _component(frame_type: Dataset, header: Dataset) -> str:
    words = [
        text(frame_type, "ComplexImageComponent"),
        *(values(frame_type, "FrameType") or values(header, "ImageType")),
    ]
    if _GE_COMPONENT_TAG in header and text(header, "Manufacturer").startswith("GE"):
        code = header[_GE_COMPONENT_TAG].value
        return _GE_COMPONENTS.get(code[0] if isinstance(code, bytes) else code, "magnitude")
    return next((_COMPONENTS[word] for word in words if word in _COMPONENTS), "magnitude")


def read_plane(position: Dataset, orientation: Dataset) -> Plane | None:
    """Patient geometry, if both parts are there and sound."""
    origin = numbers(position, "ImagePositionPatient", 3)
    cosines = numbers(orientation, "ImageOrientationPatient", 6)
    if origin is None or cosines is None:
        return None
    axes = np.reshape(cosines, (2, 3))
    products = axes @ axes.T
    if np.abs(products - np.eye(2)).max() > 0.01:
        return None
    return Plane(np.array(origin), *(axes / np.sqrt(products.diagonal())[:, None]))
