"""CSV tables that spreadsheets and R open safely."""

import csv
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

_FORMULA_STARTS = ("=", "+", "-", "@")
_FLOATS, _INTEGERS = (float, np.floating), (int, np.integer)


def write_table(
    path: Path, columns: Sequence[str], rows: Iterable[Sequence[object] | Mapping[str, object]]
) -> None:
    """Write rows, each a sequence in the order of `columns` or a mapping from their names.

    None, NaN and infinities are empty cells, and floats keep eight significant digits. Text that a
    spreadsheet would run as a formula gets a leading apostrophe.
    """
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, columns))
        for row in rows:
            values = [row.get(name) for name in columns] if isinstance(row, Mapping) else row
            writer.writerow([_cell(value) for _, value in zip(columns, values, strict=True)])


def _cell(value: object) -> object:
    if isinstance(value, _FLOATS):
        return f"{value:.8g}" if math.isfinite(value) else ""
    return value if value is None or isinstance(value, _INTEGERS) else _as_text(value)


@lru_cache(maxsize=1024)
def _as_text(value: Hashable) -> str:
    text = str(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
