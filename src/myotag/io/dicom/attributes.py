"""Values of DICOM attributes, converted once however many files repeat them."""

from functools import lru_cache
from typing import Any

from pydicom import Dataset
from pydicom.dataelem import RawDataElement, convert_raw_data_element
from pydicom.multival import MultiValue
from pydicom.tag import Tag

_tag = lru_cache(Tag)


def values(dataset: Dataset, keyword: str) -> tuple[Any, ...]:
    """All values of an attribute; none if it is absent or empty."""
    element = dataset.get_item(_tag(keyword))
    if isinstance(element, RawDataElement):
        encoding = dataset.original_character_set
        return _converted(
            element._replace(value_tell=0), (encoding,) if isinstance(encoding, str) else tuple(encoding)
        )
    return () if element is None else _several(element.value)


def text(dataset: Dataset, *keywords: str) -> str:
    """The values of these attributes, joined by spaces."""
    return " ".join(str(value) for keyword in keywords for value in values(dataset, keyword))


def numbers(dataset: Dataset, keyword: str, count: int) -> list[float] | None:
    """Exactly `count` finite numbers, or None."""
    parsed = [float(value) for value in values(dataset, keyword)]
    return parsed if len(parsed) == count and all(abs(value) < 1e12 for value in parsed) else None


def number(dataset: Dataset, *keywords: str) -> float | None:
    """The first of these attributes that holds one number."""
    return next((parsed[0] for keyword in keywords if (parsed := numbers(dataset, keyword, 1))), None)


# Conversion takes pydicom longer than reading the file does.
@lru_cache(maxsize=1024)
def _converted(raw: RawDataElement, encodings: tuple[str, ...]) -> tuple[Any, ...]:
    return _several(convert_raw_data_element(raw, encoding=list(filter(None, encodings)) or None).value)


def _several(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, MultiValue | list) else () if value in (None, "") else (value,)
