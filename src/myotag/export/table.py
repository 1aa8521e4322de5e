"""CSV tables that spreadsheets and R open safely."""

import csv
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from io import StringIO
from itertools import chain
from pathlib import Path
from typing import TextIO

import numpy as np
import orjson


class Line(str):
    """A row as text, joined from what `cells` and `number_cells` give. Large tables are written faster so."""


Row = Sequence[object] | Mapping[str, object] | Line
# Its columns, and its rows.
Table = tuple[Sequence[str], Iterable[Row]]
SIGNIFICANT_DIGITS = 8
_FORMULA_STARTS = ("=", "+", "-", "@")
_FLOATS, _INTEGERS = (float, np.floating), (int, np.integer)


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """Write rows, each a sequence in the order of `columns` or a mapping from their names.

    None, NaN and infinities are empty cells, and floats keep eight significant digits. Text that a
    spreadsheet would run as a formula gets a leading apostrophe.
    """
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        write_rows(file, columns, chain([columns], rows))


def write_rows(file: TextIO, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """Some rows of a table, as `write_table` writes them."""
    writer = csv.writer(file)
    for row in rows:
        if isinstance(row, Line):
            file.write(row + writer.dialect.lineterminator)
            continue
        values = [row.get(name) for name in columns] if isinstance(row, Mapping) else row
        writer.writerow([_cell(value) for _, value in zip(columns, values, strict=True)])


def cells(*values: object) -> str:
    """These values as a part of a `Line`."""
    text = StringIO()
    csv.writer(text, lineterminator="").writerow(map(_cell, values))
    return text.getvalue()


def number_cells(values: np.ndarray, decimals: int) -> list[str]:
    """The same for each row of an array, whose last axis has the columns."""
    rows = np.ascontiguousarray(values, np.float64).reshape(-1, values.shape[-1]).round(decimals) + 0.0
    return (
        orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY).decode().replace("null", "")[2:-2].split("],[")
    )


def _cell(value: object) -> object:
    if isinstance(value, _FLOATS):
        return f"{value:.{SIGNIFICANT_DIGITS}g}" if math.isfinite(value) else ""
    return value if value is None or isinstance(value, _INTEGERS) else _as_text(value)


@lru_cache(maxsize=1024)
def _as_text(value: Hashable) -> str:
    text = str(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
