"""CSV files as spreadsheets save them, and the points that they hold."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from os import PathLike
from pathlib import Path

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.io import limits
from myotag.io.files import list_files, reading

_DELIMITERS = ";\t,| "
# Titles and notes may stand above the header.
_HEADER_SEARCH_LINES = 30
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.I)
_PIXEL_UNIT = re.compile(r"_(px|pix|pixels?)$")


@dataclass(frozen=True)
class Row:
    """One row of a table. `where` names its file and line, for messages."""

    where: str
    cells: dict[str, str]
    delimiter: str

    def number(self, column: str) -> float:
        """A cell as a finite number, with a decimal point or comma."""
        text = self.cells.get(column, "").replace("\N{MINUS SIGN}", "-").removeprefix("'")
        if not _NUMBER.fullmatch(text) or not np.isfinite(value := float(text.replace(",", "."))):
            raise InputError(
                f"{self.where}: {column} is {named(text, 'text')[:30]!r}, which is not a number."
            )
        if self.delimiter != ";" and re.fullmatch(r"[+-]?[1-9],\d{3}", text):
            raise InputError(
                f"{self.where}: the comma in {text} could mark decimals or thousands. Use a point."
            )
        return value

    def numbers(self, column: str) -> tuple[float, ...]:
        """A cell as one number or several, such as ``1,4``, ``1.4,1.8`` or ``1,4 x 1,8``."""
        text = self.cells.get(column, "")
        parts = re.split(r",?\s*[\sx\N{MULTIPLICATION SIGN};]\s*", text)
        if len(parts) == 1 and not _NUMBER.fullmatch(text):
            parts = text.split(",")
        return tuple(replace(self, cells={column: part}).number(column) for part in parts)

    def integers(self, column: str) -> list[int]:
        """A cell as whole numbers that are not negative. A spreadsheet may have written 3 as 3.0."""
        parts = re.split(r"[ ,;]+", self.cells.get(column, "").removeprefix("'"))
        if not all(re.fullmatch(r"\d{1,12}(\.0+)?", part) for part in parts):
            raise InputError(f"{self.where}: {column} must be whole numbers with spaces between them.")
        return [int(float(part)) for part in parts]


class _NoHeader(InputError):
    """The table lacks the columns that were asked for."""


def read_table(
    path: str | PathLike[str], columns: Sequence[str], *, header_optional: bool = False
) -> list[Row]:
    """The rows that are not blank, under the first line that names all of `columns`.

    Names are matched in lower case with _ for spaces and brackets, so ``Frame time`` is ``frame_time``.
    With `header_optional`, a file of nothing but numbers is taken to hold just those columns.
    """
    path = Path(path)
    list_files(path)
    with reading(path, "CSV"):
        if path.stat().st_size > limits.MAX_TABLE_BYTES:
            raise InputError(
                f"{named(path.name)} is larger than the limit of {limits.MAX_TABLE_BYTES >> 20} MiB."
            )
        try:
            lines = io.StringIO(path.read_text(encoding="utf-8-sig")).readlines()
        except UnicodeDecodeError as error:
            raise InputError(f"{named(path.name)} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
        start, delimiter, names = _find_header(path, lines, columns, header_optional)
        reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
        rows = []
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            where = f"{named(path.name)}, line {start + reader.line_num}"
            if not any(cells) or list(map(column_name, cells)) == names:
                continue
            if any(cells[len(names) :]):
                raise InputError(
                    f"{where} has more cells than the header. Quote cells that hold a {delimiter!r}."
                )
            rows.append(Row(where, dict(zip(names, cells + [""] * len(names), strict=False)), delimiter))
    if not rows:
        raise InputError(f"{named(path.name)} has a header but no rows.")
    return rows


def read_points(path: str | PathLike[str]) -> Floats:
    """The columns x and y in pixels, shape (points, 2); or else x_mm, y_mm and z_mm, shape (points, 3)."""
    columns: tuple[str, ...] = ("x", "y")
    try:
        rows = read_table(path, columns, header_optional=True)
    except _NoHeader as error:
        columns = ("x_mm", "y_mm", "z_mm")
        try:
            rows = read_table(path, columns)
        except _NoHeader:
            raise InputError(f"{error} Points in 3D have the columns {', '.join(columns)}.") from error
    return np.array([[row.number(column) for column in columns] for row in rows])


def column_name(cell: str) -> str:
    """A header as `read_table` names its column."""
    return _PIXEL_UNIT.sub("", "_".join(re.findall(r"[^\W_]+", cell.lower())))


def _find_header(
    path: Path, lines: list[str], columns: Sequence[str], header_optional: bool
) -> tuple[int, str, list[str]]:
    """The index of the first line of data, the delimiter, and the column names."""
    filled = [(index, line) for index, line in enumerate(lines[:_HEADER_SEARCH_LINES]) if line.strip()]
    # A title that mentions the columns must not pass for a header, so spaces divide only bare numbers.
    for (index, line), delimiter in product(filled, _DELIMITERS):
        cells = next(csv.reader([line.rstrip()], delimiter=delimiter, skipinitialspace=True))
        names = list(map(column_name, cells))
        if set(columns) <= set(names) and (delimiter != " " or len(names) == len(columns)):
            if len(names) == 1 and delimiter != ",":
                continue
            if twice := [name for name in names if name and names.count(name) > 1]:
                raise InputError(
                    f"{named(path.name)} has two columns named {named(twice[0], 'alike')}. Remove one."
                )
            return index + 1, delimiter, names
        bare = len(cells) == len(columns) and all(_NUMBER.fullmatch(cell.strip()) for cell in cells)
        if header_optional and bare and index == filled[0][0]:
            return index, delimiter, list(columns)
    start = f"; it starts {named(filled[0][1], '...')[:40]!r}" if filled else ""
    raise _NoHeader(f"{named(path.name)} has no header with the columns {', '.join(columns)}{start}.")
