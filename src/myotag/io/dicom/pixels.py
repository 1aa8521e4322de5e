"""Decode the pixels of frames."""

import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.dataelem import RawDataElement
from pydicom.encaps import get_frame
from pydicom.pixels import pixel_array

from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.io.dicom.attributes import Attributes
from myotag.io.dicom.files import PIXEL_DATA

# Decoded by imagecodecs: pydicom's own plug-in for lossless JPEG is under the GPL.
_CODECS: dict[str, str] = {
    **dict.fromkeys(uid.JPEGTransferSyntaxes, "jpeg8_decode"),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, "jpegls_decode"),
    **dict.fromkeys(uid.JPEG2000TransferSyntaxes, "jpeg2k_decode"),
}
# Markers of baseline, extended, progressive and lossless JPEG, and of JPEG-LS.
_START_OF_FRAME = (0xC0, 0xC1, 0xC2, 0xC3, 0xF7)
_END_OF_IMAGE = b"\xff\xd9"
_PLAIN = (uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian)


@dataclass(frozen=True, eq=False)
class PixelSource:
    """A file of `count` images, in the transfer syntax `syntax`."""

    path: Path
    header: Dataset
    attributes: Attributes
    syntax: str
    shape: tuple[int, int]
    count: int


def decoded(source: PixelSource, index: int, frame: Attributes) -> NDArray:
    """One frame's rescaled values, bright where the signal is strong."""
    file = source.attributes
    allocated = int(file.number("BitsAllocated") or 16)
    bits, signed = int(file.number("BitsStored") or allocated), bool(file.number("PixelRepresentation"))
    stored: NDArray
    if source.syntax in _CODECS or (source.syntax in _PLAIN and allocated == 16):
        if not 1 <= bits <= 16:
            raise ValueError("BitsStored is not from 1 to 16")
        words = (_plain if source.syntax in _PLAIN else _decompressed)(source, index)
        stored = words.astype(np.int16 if signed else np.uint16, copy=False) << 16 - bits >> 16 - bits
    elif source.syntax in (*uid.UncompressedTransferSyntaxes, uid.RLELossless):
        stored = pixel_array(source.header, index=index, raw=True)
    else:
        name = named(uid.UID(source.syntax).name, "of a file")
        raise InputError(f"The DICOM transfer syntax {name} is not supported. Export uncompressed.")
    stored = stored.reshape(source.shape)
    if file.text("PhotometricInterpretation") == "MONOCHROME1":
        stored = (-1 if signed else 2**bits - 1) - stored.astype(np.float32)
    slope, intercept = frame.number("RescaleSlope") or 1.0, frame.number("RescaleIntercept") or 0.0
    return stored if (slope, intercept) == (1, 0) else stored * np.float32(slope) + intercept


def _plain(source: PixelSource, index: int) -> NDArray:
    """Nearly every scanner's format, straight from the file: pydicom's decoder takes five times as long."""
    size = 2 * source.shape[0] * source.shape[1]
    element = source.header.get_item(PIXEL_DATA, keep_deferred=True)
    if isinstance(element, RawDataElement) and element.value is None:
        with source.path.open("rb") as file:
            file.seek(element.value_tell + index * size)
            content = file.read(min(size, max(element.length - index * size, 0)))
    else:
        content = element.value[index * size : (index + 1) * size]
    if len(content) < size:
        raise ValueError("its pixel data ends early")
    return np.frombuffer(content, "<u2")


def _decompressed(source: PixelSource, index: int) -> NDArray:
    import imagecodecs

    codec = _CODECS[source.syntax]
    encoded = get_frame(source.header.PixelData, index, number_of_frames=source.count)
    # Some writers pad the stream, by any number of bytes.
    encoded, end, _ = encoded.rpartition(_END_OF_IMAGE)
    if not end:
        raise ValueError("its compressed image is incomplete")
    # The stream has a size of its own, which would otherwise decide how much memory is taken.
    if codec == "jpeg2k_decode":
        right, bottom, left, top = struct.unpack_from(
            ">IIII", encoded, encoded.index(b"\xff\x4f\xff\x51") + 8
        )
        size = (bottom - top, right - left)
    else:
        start = 2
        while encoded[start + 1] not in _START_OF_FRAME:
            is_fill = encoded[start + 1] == 0xFF
            start += 1 if is_fill else 2 + int.from_bytes(encoded[start + 2 : start + 4])
        size = struct.unpack_from(">HH", encoded, start + 5)
    if size != source.shape:
        raise ValueError("its compressed image is of another size than its header says")
    return getattr(imagecodecs, codec)(encoded + end)
