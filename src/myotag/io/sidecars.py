"""The JSON file that dcm2niix writes beside a NIfTI file."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from myotag.core.errors import InputError
from myotag.io import limits
from myotag.io.files import beside
from myotag.io.series.frames import Series, component_of


@dataclass(frozen=True)
class Sidecar:
    """Its fields. One of the wrong type counts as absent."""

    fields: Mapping[str, Any]

    @classmethod
    def of(cls, image: Path) -> Self:
        """Empty if there is none, or if it is no JSON object: the image is of use without it."""
        if (path := beside(image, ".json")) is None or path.stat().st_size > limits.MAX_TABLE_BYTES:
            return cls({})
        try:
            fields = json.loads(path.read_bytes().decode("utf-8-sig", "replace"), strict=False)
        except (OSError, ValueError, RecursionError):
            return cls({})
        return cls(fields if isinstance(fields, dict) else {})

    def numbers(self, key: str) -> list[float]:
        """The finite numbers in a field."""
        return [
            float(value) for value in self._values(key) if type(value) in (int, float) and abs(value) < 1e12
        ]

    def number(self, *keys: str) -> float | None:
        """The first of these fields that holds one number."""
        return next((numbers[0] for key in keys if len(numbers := self.numbers(key)) == 1), None)

    def text(self, *keys: str) -> str:
        """The words in these fields, joined by spaces."""
        return " ".join(value for key in keys for value in self._values(key) if isinstance(value, str))

    def check_tagging(self, name: str) -> None:
        """Refuse a lone image that it shows to be of no use. In a folder, such a series is just left out."""
        names = Series(None, self.text("SeriesDescription"), self.text("ProtocolName", "SequenceName"))
        if names.other_encoding:
            raise InputError(
                f"The sidecar of {name} names {names.other_encoding}, which encodes motion in another way. "
                "Only tagged images (SPAMM, CSPAMM) can be analysed."
            )
        if (component := component_of(self.text("ImageType").split())) in ("phase", "imaginary"):
            raise InputError(
                f"The sidecar of {name} says that it holds {component} images. Give the magnitude."
            )

    def _values(self, key: str) -> list[Any]:
        value = self.fields.get(key)
        return value if isinstance(value, list) else [value]
