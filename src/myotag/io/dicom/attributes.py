"""Values of DICOM attributes, converted once however many files repeat them. Junk counts as absent."""

import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from pydicom import Dataset
from pydicom.datadict import dictionary_VR, keyword_dict
from pydicom.dataelem import RawDataElement, convert_raw_data_element
from pydicom.multival import MultiValue
from pydicom.tag import Tag

# The functional groups that hold what is read of a frame, and last those of a converted classic image.
IMAGE_GROUPS = (
    *("PixelMeasuresSequence", "PlanePositionSequence", "PlaneOrientationSequence", "FrameContentSequence"),
    *("CardiacSynchronizationSequence", "PixelValueTransformationSequence", "MRImageFrameTypeSequence"),
    "MREchoSequence",
    "UnassignedPerFrameConvertedAttributesSequence",
    "UnassignedSharedConvertedAttributesSequence",
)


class Attributes:
    """Those of a data set, and behind them those of the one that it lies in."""

    def __init__(self, dataset: Dataset, outer: "Attributes | None" = None) -> None:
        encoding = dataset.original_character_set
        self._encodings = (encoding,) if isinstance(encoding, str) else tuple(encoding)
        self._dataset, self._outer = dataset, outer
        # Plain numbers as keys: comparing pydicom's tags takes longer than all the rest.
        self._elements = {int(tag): element for tag, element in dataset.items()}

    def values(self, keyword: str | int) -> tuple[Any, ...]:
        """All values of an attribute, given by keyword or tag; none if it is absent, empty or garbled."""
        tag = keyword_dict[keyword] if isinstance(keyword, str) else keyword
        element = self._elements.get(tag)
        if isinstance(element, RawDataElement):
            stored = _converted(tag, element.VR, element.value, element.is_little_endian, self._encodings)
        else:
            stored = () if element is None else _several(element.value)
        return stored or (self._outer.values(tag) if self._outer else ())

    def text(self, *keywords: str) -> str:
        """The values of these attributes, joined by spaces."""
        return " ".join([str(value) for keyword in keywords for value in self.values(keyword)])

    def numbers(self, keyword: str, count: int | None = None) -> list[float] | None:
        """Finite numbers, exactly `count` of them if that is given, or None."""
        try:
            parsed = [float(value) for value in self.values(keyword)]
        except (TypeError, ValueError):
            return None
        fits = parsed and count in (None, len(parsed)) and all(abs(value) < 1e12 for value in parsed)
        return parsed if fits else None

    def number(self, *keywords: str) -> float | None:
        """The first of these attributes that holds one number."""
        for keyword in keywords:
            if parsed := self.numbers(keyword, 1):
                return parsed[0]
        return None

    def items(self, keyword: str) -> list["Attributes"]:
        """Those of a sequence, each on its own."""
        own = [Attributes(item) for item in self._sequence(keyword)]
        return own or (self._outer.items(keyword) if self._outer else [])

    def frames(self, count: int, keywords: Sequence[str] = IMAGE_GROUPS) -> Iterator["Attributes"]:
        """Each frame's own, from the functional groups of a multi-frame file."""
        shared = self
        for groups in self.items("SharedFunctionalGroupsSequence")[:1]:
            shared = groups._over(shared, keywords)
        per_frame = self._sequence("PerFrameFunctionalGroupsSequence")
        if 0 < len(per_frame) < count:
            raise ValueError("it describes fewer frames than it counts")
        for index in range(count):
            yield Attributes(per_frame[index])._over(shared, keywords) if per_frame else shared

    def _over(self, outer: "Attributes", keywords: Sequence[str]) -> "Attributes":
        # Some writers put attributes beside the groups that they belong in.
        outer = Attributes(self._dataset, outer)
        for keyword in reversed(keywords):
            for item in self._sequence(keyword)[:1]:
                outer = Attributes(item, outer)
        return outer

    def _sequence(self, keyword: str) -> list[Dataset]:
        return list(self._dataset[keyword].value or ()) if keyword_dict[keyword] in self._elements else []


# Conversion takes pydicom longer than reading the file does.
@lru_cache(maxsize=1024)
def _converted(
    tag: int, vr: str | None, stored: bytes | None, little_endian: bool, encodings: tuple[str, ...]
) -> tuple[Any, ...]:
    if not stored:
        return ()
    try:
        known = dictionary_VR(tag) if vr in (None, "UN") and not Tag(tag).is_private else vr
        if known in ("DS", "IS"):
            return _decimals(stored.decode("ascii").strip(" \0"))
        raw = RawDataElement(Tag(tag), known, len(stored), stored, 0, vr is None, little_endian)
        with warnings.catch_warnings(action="ignore"):
            return _several(convert_raw_data_element(raw, encoding=[*filter(None, encodings)] or None).value)
    except Exception:  # On junk, pydicom raises almost anything.
        return ()


def _decimals(text: str) -> tuple[float, ...]:
    r"""Programs that follow their user's locale write a decimal comma, and others put commas between values.

    >>> _decimals(r"1,25\1,5"), _decimals("1.25,1.5"), _decimals("37,5")
    ((1.25, 1.5), (1.25, 1.5), (37.5,))
    """
    text = text.replace(",", "\\" if "." in text else ".")
    return tuple(float(word) for word in text.split("\\") if word.strip())


def _several(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, MultiValue | list) else () if value in (None, "") else (value,)
