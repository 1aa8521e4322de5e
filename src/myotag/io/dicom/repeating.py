"""The headers of many small files, which repeat most of their elements byte for byte.

Parsing is half the time that a study takes to load, so pydicom is asked for each distinct element only once.
"""

import io
from pathlib import Path

from pydicom import Dataset, FileDataset, FileMetaDataset, uid
from pydicom.charset import convert_encodings
from pydicom.dataelem import DataElement, RawDataElement
from pydicom.filereader import data_element_generator
from pydicom.tag import BaseTag

from myotag.io.dicom.files import DEFERRED_BYTES, PIXEL_DATA, read_header

# A single image. In a larger file there is nothing to gain.
_SMALL_BYTES = 2**20
_META_START, _META_GROUP = 132, b"\x02\x00"
_SYNTAX, _CHARACTER_SET = 0x00020010, 0x00080005
_IS_IMPLICIT = {uid.ImplicitVRLittleEndian.encode(): True, uid.ExplicitVRLittleEndian.encode(): False}


class HeaderReader:
    """Gives what `read_header` does, for one file after another."""

    def __init__(self) -> None:
        # By whether its VR is implicit, then by its tag's bytes: the last such element, and all its bytes.
        self._seen: dict[bool, dict[bytes, tuple[bytes, int, RawDataElement]]] = {True: {}, False: {}}

    def read(self, path: Path) -> Dataset:
        """Only an uncompressed image whose elements are in order takes the short way."""
        header = None
        if path.stat().st_size < _SMALL_BYTES and (content := path.read_bytes())[128:132] == b"DICM":
            header = self._assembled(path, content)
        return read_header(path) if header is None else header

    def _assembled(self, path: Path, content: bytes) -> Dataset | None:
        stream, position, last = io.BytesIO(content), _META_START, 0
        meta: dict[BaseTag, DataElement | RawDataElement] = {}
        elements, implicit, syntax, encodings = meta, False, b"", convert_encodings(None)
        seen = self._seen[False]
        while last < PIXEL_DATA:
            key = content[position : position + 4]
            if elements is meta and not key.startswith(_META_GROUP):
                if syntax not in _IS_IMPLICIT:
                    return None
                elements, implicit = {}, _IS_IMPLICIT[syntax]
                seen = self._seen[implicit]
            element: DataElement | RawDataElement
            if (known := seen.get(key)) and content.startswith(known[0], position):
                stored, tag, element = known
                position += len(stored)
            else:
                stream.seek(position)
                try:
                    element = next(
                        data_element_generator(stream, implicit, True, None, DEFERRED_BYTES, encodings)
                    )
                except Exception:  # `read_header` will mend it, or say what is wrong.
                    return None
                tag, end = int(element.tag), stream.tell()
                if isinstance(element, RawDataElement) and element.value is not None and end < len(content):
                    seen[key] = content[position:end], tag, element
                position = end
            if tag <= last:
                return None
            if tag == _SYNTAX:
                syntax = (element.value or b"").rstrip(b"\0 ")
            elif tag == _CHARACTER_SET:
                encodings = convert_encodings(
                    (element.value or b"").decode("latin-1").strip(" \0").split("\\")
                )
            elements[element.tag], last = element, tag
        if last != PIXEL_DATA:
            return None
        header = FileDataset(str(path), elements, content[:128], FileMetaDataset(meta), implicit)
        header.set_original_encoding(implicit, True, encodings)
        return header
