"""One record for each frame of a classic, multi-frame or enhanced DICOM file."""

from collections.abc import Iterable
from functools import partial
from itertools import accumulate, repeat
from pathlib import Path

import numpy as np
from pydicom import uid
from pydicom.datadict import keyword_dict

from myotag.core.errors import InputError
from myotag.core.names import named, printable
from myotag.core.study import Plane
from myotag.io import limits
from myotag.io.dicom.attributes import Attributes
from myotag.io.dicom.files import PIXEL_DATA, read_header
from myotag.io.dicom.pixels import PixelSource, decoded
from myotag.io.dicom.repeating import HeaderReader
from myotag.io.files import reading
from myotag.io.series.frames import Frame, Identity, Series, component_of

_MR_IMAGES = (uid.MRImageStorage, uid.EnhancedMRImageStorage, uid.LegacyConvertedEnhancedMRImageStorage)
_NO_IMAGES = "DICOM reports, indexes and other objects without MR images"
_OTHER_IMAGES = "screenshots, colour images and other modalities"
# GE leaves ImageType alone and codes the component in a private element.
_GE_COMPONENT_TAG = 0x0043102F
_GE_COMPONENTS = {1: "phase", 2: "real", 3: "imaginary"}
_TIMES = ("NominalCardiacTriggerDelayTime", "TriggerTime", "ActualCardiacTriggerDelayTime")
_TIME_DIMENSIONS = {
    keyword_dict[keyword] for keyword in (*_TIMES, "NominalPercentageOfCardiacPhase", "TemporalPositionIndex")
}
# How far direction cosines that were rounded to two decimals can be from unit length and right angles.
_ROUNDED_COSINES = 0.02


def read_frames(path: Path, reader: HeaderReader) -> list[Frame] | str:
    """The frames of a file, or what it is if not a greyscale MR image."""
    with reading(path, "DICOM"):
        header = reader.read(path)
        file, meta = Attributes(header), Attributes(header.file_meta)
        kind, has_pixels = _kind(file, meta), PIXEL_DATA in header
        # A file that was cut short may end within its UID.
        if not has_pixels and any(image.startswith(kind) for image in _MR_IMAGES):
            raise ValueError("it has no pixel data")
        if not has_pixels or kind == uid.SegmentationStorage:
            return _NO_IMAGES
        if not _is_mr(kind, file) or (file.number("SamplesPerPixel") or 1) != 1:
            return _OTHER_IMAGES
        count = int(file.number("NumberOfFrames") or 1)
        shape = (int(file.text("Rows")), int(file.text("Columns")))
        limits.check_pixels(named(path.name), (count, *shape))
        if not 1 <= count <= limits.MAX_FILES:
            raise InputError(
                f"{named(path.name)} has {count} frames; the limit is {limits.MAX_FILES:,} in a file."
            )
        source = PixelSource(path, header, file, meta.text("TransferSyntaxUID"), shape, count)
        # Some classic files carry functional groups that mean nothing.
        own = repeat(file, count) if kind == uid.MRImageStorage and count == 1 else file.frames(count)
        return _frames(source, kind, own)


def what_is_left(path: Path) -> Series | str | None:
    """Of a file that `read_frames` refuses: its series, or what it is if no MR image, or None if unknown."""
    try:
        with reading(path, "DICOM"):
            header = read_header(path, keyword_dict["SeriesNumber"])
    except InputError:
        return None
    file = Attributes(header)
    kind, series = _kind(file, Attributes(header.file_meta)), _series(file)
    if kind in uid.UID_dictionary and not _is_mr(kind, file):
        if "Image" not in uid.UID(kind).name:
            return _NO_IMAGES
        if file.text("Modality"):
            return _OTHER_IMAGES
    return None if series.number is None else series


def _kind(file: Attributes, meta: Attributes) -> str:
    return file.text("SOPClassUID") or meta.text("MediaStorageSOPClassUID")


def _is_mr(kind: str, file: Attributes) -> bool:
    return kind in _MR_IMAGES or file.text("Modality") == "MR"


def _series(file: Attributes) -> Series:
    number = file.number("SeriesNumber")
    return Series(
        None if number is None else int(number),
        printable(file.text("SeriesDescription")),
        file.text("ProtocolName", "SequenceName", "PulseSequenceName"),
    )


def _frames(source: PixelSource, kind: str, own: Iterable[Attributes]) -> list[Frame]:
    file = source.attributes
    series = _series(file)
    identity = Identity(
        *map(file.text, ("PatientID", "PatientName", "StudyInstanceUID", "StudyDate", "StudyTime"))
    )
    pointers = [item.values("DimensionIndexPointer") for item in file.items("DimensionIndexSequence")]
    time_axes = [axis for axis, tags in enumerate(pointers) if _TIME_DIMENSIONS.intersection(map(int, tags))]
    steps_ms = file.numbers("FrameTimeVector", source.count) if source.count > 1 else None
    offsets_ms = list(accumulate(steps_ms or ()))
    frames = []
    for index, frame in enumerate(own):
        image_type = frame.values("FrameType") or frame.values("ImageType")
        thickness, time = frame.number("SliceThickness"), _time_ms(frame)
        if offsets_ms and time == _time_ms(file):
            time = (time or 0) + offsets_ms[index]
        dimensions = tuple(map(int, frame.numbers("DimensionIndexValues", len(pointers)) or ()))
        frames.append(
            Frame(
                source.path,
                "DICOM",
                index,
                partial(decoded, source, index, frame),
                series,
                identity,
                source.shape,
                read_spacing(frame),
                thickness if thickness and thickness > 0 else None,
                read_plane(frame),
                time,
                dimensions[time_axes[-1]]
                if dimensions and time_axes
                else frame.number("TemporalPositionIndex", "TemporalPositionIdentifier"),
                file.text("SeriesInstanceUID"),
                frame.number("FrameAcquisitionNumber", "AcquisitionNumber"),
                _component(frame, image_type),
                frame.number("EffectiveEchoTime", "EchoNumbers"),
                derivation=("DERIVED" in image_type)
                + ("SECONDARY" in image_type)
                + (kind not in _MR_IMAGES)
                + (file.text("BurnedInAnnotation") == "YES"),
                frame_time_ms=frame.number("FrameTime"),
                instance=file.number("InstanceNumber"),
                beat_ms=_beat_ms(frame),
                stack=frame.text("StackID"),
                level=frame.number("InStackPositionNumber"),
                dimensions=dimensions,
                location=frame.number("SliceLocation"),
                expected_frames=int(frame.number("CardiacNumberOfImages") or 0),
                frame_of_reference=file.text("FrameOfReferenceUID"),
                is_2d=frame.text("MRAcquisitionType") == "2D",
                header=source.header,
            )
        )
    return frames


def _time_ms(frame: Attributes) -> float | None:
    time = frame.number(*_TIMES, "FrameDelay")
    if time is None and (percent := frame.number("NominalPercentageOfCardiacPhase")) is not None:
        return None if (beat_ms := _beat_ms(frame)) is None else percent / 100 * beat_ms
    return time


def _beat_ms(frame: Attributes) -> float | None:
    interval = frame.number("RRIntervalTimeNominal", "NominalInterval")
    if interval and interval > 0:
        return interval
    rate = frame.number("HeartRate")
    return 60_000 / rate if rate and rate > 0 else None


def _component(frame: Attributes, image_type: Iterable[str]) -> str:
    if (codes := frame.values(_GE_COMPONENT_TAG)) and frame.text("Manufacturer").startswith("GE"):
        return _GE_COMPONENTS.get(codes[0][0] if isinstance(codes[0], bytes) else codes[0], "magnitude")
    return component_of([frame.text("ComplexImageComponent"), *image_type])


def read_spacing(frame: Attributes) -> tuple[float, float] | None:
    """Along x and y. PixelSpacing gives the distance between rows first."""
    spacing = frame.numbers("PixelSpacing", 2)
    return None if spacing is None else (spacing[1], spacing[0])


def read_plane(frame: Attributes) -> Plane | None:
    """Patient geometry, if both parts are there and sound."""
    origin = frame.numbers("ImagePositionPatient", 3)
    cosines = frame.numbers("ImageOrientationPatient", 6)
    if origin is None or cosines is None:
        return None
    x_axis, y_axis = np.array(cosines[:3]), np.array(cosines[3:])
    xx, yy, xy = float(x_axis @ x_axis), float(y_axis @ y_axis), float(x_axis @ y_axis)
    if max(abs(xx - 1), abs(yy - 1), abs(xy)) > _ROUNDED_COSINES:
        return None
    return Plane(np.array(origin), x_axis / xx**0.5, y_axis / yy**0.5)
