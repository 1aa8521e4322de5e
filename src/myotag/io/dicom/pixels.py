"""Decode the pixels of frames."""

import struct
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from pydicom import uid
from pydicom.encaps import get_frame
from pydicom.pixels import pixel_array

from myotag.core.arrays import Images
from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.io.dicom.attributes import number, text
from myotag.io.dicom.frames import Frame
from myotag.io.files import reading
from myotag.io.volume import as_images

# Decoded by imagecodecs: pydicom's own plug-in for lossless JPEG is under the GPL.
_CODECS = (
    dict.fromkeys(uid.JPEGTransferSyntaxes, "jpeg8_decode")
    | dict.fromkeys(uid.JPEGLSTransferSyntaxes, "jpegls_decode")
    | dict.fromkeys(uid.JPEG2000TransferSyntaxes, "jpeg2k_decode")
)
# Markers of baseline, extended, progressive and lossless JPEG, and of JPEG-LS.
_START_OF_FRAME = (0xC0, 0xC1, 0xC2, 0xC3, 0xF7)
_PLAIN = (uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian)


def read_pixels(frames: Sequence[Frame]) -> Images:
    """Rescaled values, bright where the signal is strong, shape (frames, rows, columns)."""
    images = np.empty((len(frames), *frames[0].shape), np.float32)
    for path, group in groupby(enumerate(frames), lambda item: item[1].path):
        with reading(path, "DICOM"):
            for position, frame in group:
                header, (slope, intercept) = frame.header, frame.rescale
                stored = _stored(frame).reshape(frame.shape)
                if text(header, "PhotometricInterpretation") == "MONOCHROME1":
                    top = -1 if header.PixelRepresentation else 2**header.BitsStored - 1
                    stored = top - stored.astype(np.float32)
                images[position] = (
                    stored if frame.rescale == (1, 0) else stored * np.float32(slope) + intercept
                )
    return as_images(frames[0].series.name, images)


def _stored(frame: Frame) -> NDArray:
    header, pixels = frame.header, frame.shape[0] * frame.shape[1]
    syntax = uid.UID(text(header.file_meta, "TransferSyntaxUID"))
    if syntax in _CODECS:
        words = _decompressed(frame, _CODECS[syntax])
    elif syntax in _PLAIN and number(header, "BitsAllocated") == 16:
        # Nearly every scanner's format; pydicom's general decoder takes five times as long over it.
        words = np.frombuffer(header.PixelData, "<u2", pixels, 2 * pixels * frame.index)
    elif syntax in (*uid.UncompressedTransferSyntaxes, uid.RLELossless):
        return pixel_array(header, index=frame.index, raw=True)
    else:
        raise InputError(
            f"The DICOM transfer syntax {named(syntax.name, 'of a file')} is not supported. "
            "Export uncompressed."
        )
    spare_bits = 16 - int(text(header, "BitsStored"))
    if not 0 <= spare_bits < 16:
        raise ValueError("BitsStored is not from 1 to 16")
    return (
        words.astype(np.int16 if number(header, "PixelRepresentation") else np.uint16)
        << spare_bits
        >> spare_bits
    )


def _decompressed(frame: Frame, codec: str) -> NDArray:
    import imagecodecs

    count = int(number(frame.header, "NumberOfFrames") or 1)
    encoded = get_frame(frame.header.PixelData, frame.index, number_of_frames=count)
    # The stream has a size of its own, which would otherwise decide how much memory is taken.
    if codec == "jpeg2k_decode":
        start = encoded.index(b"\xff\x4f\xff\x51") + 8
        size = struct.unpack_from(">II", encoded, start)[::-1]
    else:
        start = 2
        while encoded[start + 1] not in _START_OF_FRAME:
            start += 2 + int.from_bytes(encoded[start + 2 : start + 4])
        size = struct.unpack_from(">HH", encoded, start + 5)
    if size != frame.shape or b"\xff\xd9" not in encoded[-16:]:
        raise ValueError("its compressed image is incomplete or of another size")
    return getattr(imagecodecs, codec)(encoded)
