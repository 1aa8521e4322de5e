"""A CSV that lists a cohort's studies, with their options and the user's own columns."""

import logging
import os
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from myotag.cohort.columns import OPPOSITES, cell_path, keywords, option_columns, read_option
from myotag.cohort.entry import Entry, is_folder_name, name_of
from myotag.core.errors import InputError
from myotag.core.names import printable
from myotag.io.tables import Row, column_name, read_table

# How R, pandas and spreadsheets write that there is no value.
NO_VALUE = ("", "NA", "N/A", "#N/A", "NAN", "NULL")
_PLACES = ("path", "path2", "study", "spacing_x", "spacing_y")
# Other headers for some columns, as `read_table` gives them: "Spacing (mm)" is spacing_mm.
_SPELLINGS = {
    "path2": r"path_2|second_path",
    "study": r"study_?(id|name|code|label|number|no)",
    "spacing": r"(pixel_?)?spacing(_in)?(_mm)?|pixel_?size(_in)?(_mm)?",
    "spacing_x": r"(pixel_?)?(spacing_?x|x_?spacing)(_in)?(_mm)?",
    "spacing_y": r"(pixel_?)?(spacing_?y|y_?spacing)(_in)?(_mm)?",
    "frame_time": r"frame_?time(_in)?(_ms|_msec)?",
    "masks": r"masks?(_?(path|file|folder))?",
    "mask_frame": r"masks?_?frames?",
    "heart_size": r"heart_?size(_in)?(_mm)?",
    "series": r"series_?(numbers?|no)",
    "center": r"centre",
}
_OTHER_UNIT = re.compile(
    r"((pixel_?)?spacing(_?[xy])?|pixel_?size|heart_?size|frame_?time)(_in)?_(c?m|[uµμ]m|s|sec|seconds)"
)
# These also head a trial's site, a dose, a scanner and a breed of mice.
_COMMON_WORDS = ("center", "level", "model", "strain")
_OF_MASKS = ("mask_frame", "cavity", "myocardium")
# How a line that is no study starts: one that sums up those above it, or a remark.
_FOOTER = re.compile(
    r"(.* )?(sub-? ?)?totals?\b|(sum|summe|gesamt|totaal|totale|mean|average|median|sd|std|min|max|count|"
    r"notes?|source)\b|n\s*=|\d+ (rows|records|studies|subjects|patients)\b|\(\d+ rows|[#*]|[-=`]{3}",
    re.I,
)
_THOUSANDS = re.compile(r"\D*[1-9]\d{0,2},\d{3}")

_log = logging.getLogger(__name__)


def read_manifest(path: Path, keep: Sequence[str] = ()) -> list[Entry]:
    """An entry for each row that is a study. `keep` names the columns to copy."""
    rows, folder = read_table(path, ("path",)), path.parent
    headers = [header for header in rows[0].cells if header]
    columns = _our_columns(headers, printable(path.name))
    kept = {name: column_name(name) for name in keep if column_name(name) != "study"}
    if missing := [name for name, header in kept.items() if header not in headers]:
        raise InputError(
            f"{printable(path.name)} has no column {printable(missing[0])!r} for `keep`. "
            f"Its columns are {', '.join(headers)}."
        )
    rows = [row for row in rows if not _is_footer(row, columns, folder)]
    ours = [_under(columns, row) for row in rows]
    for column in _COMMON_WORDS:
        if column in columns and _holds_no_option(ours, column, folder):
            del columns[column]
    if unused := [header for header in headers if header not in (*columns.values(), *kept.values())]:
        _log.warning("Manifest columns that are not used: %s.", ", ".join(unused))
    if unnamed := sum(not row.cells.get("study") for row in ours):
        count = "1 study has" if unnamed == 1 else f"{unnamed} studies have"
        _log.warning("%s no study cell, so files' names go into the tables.", count)
    copied = {name: _copied(rows, header) for name, header in kept.items()}
    return [
        replace(_entry(_under(columns, row), folder), kept={name: copied[name][index] for name in copied})
        for index, row in enumerate(rows)
    ]


def _our_columns(headers: Sequence[str], file: str) -> dict[str, str]:
    """The header of each column that says something about a study."""
    known = {name.replace("_", ""): name for name in (*_PLACES, *option_columns(), *OPPOSITES)}
    columns = {}
    for header in headers:
        spelled = (name for name, form in _SPELLINGS.items() if re.fullmatch(form, header))
        column = next(spelled, known.get(header.replace("_", "")))
        if column and (column == header or column not in headers):
            if column in columns or OPPOSITES.get(column) in headers:
                raise InputError(f"{file} has two columns for {OPPOSITES.get(column, column)}. Remove one.")
            columns[column] = header
        elif _OTHER_UNIT.fullmatch(header):
            raise InputError(
                f"The column {header} of {file} is in another unit. Give lengths in mm and times in ms."
            )
    return columns


def _is_footer(row: Row, columns: dict[str, str], folder: Path) -> bool:
    """A study may be called Total, but then it exists. One that is missing still has a path's shape."""
    path, first = row.cells["path"], next(filter(None, row.cells.values()), "")
    labels = (first, path, row.cells.get(columns.get("study", "path"), ""))
    if not any(map(_FOOTER.match, labels)) or re.search(r"[\\/]\S|\w\.[a-zA-Z]", path):
        return False
    if path and os.path.lexists(cell_path(path, folder)):
        return False
    _log.warning("%s is a total or a remark, not a study, and is left out.", row.where)
    return True


def _under(columns: dict[str, str], row: Row) -> Row:
    """The row's filled cells, by our names for their columns. NA may be a study's name."""
    cells = {column: row.cells[header] for column, header in columns.items() if row.cells[header]}
    filled = [
        column for column in cells if column in ("path", "study") or cells[column].upper() not in NO_VALUE
    ]
    return replace(row, cells={column: cells[column] for column in filled})


def _holds_no_option(rows: Sequence[Row], column: str, folder: Path) -> bool:
    """Whether a column has cells, none of which is a value of the option that shares its name."""
    filled = [row for row in rows if column in row.cells]
    for row in filled:
        try:
            read_option(row, column, folder)
        except InputError:
            continue
        return False
    return bool(filled)


def _copied(rows: Sequence[Row], header: str) -> list[str]:
    """A column as it is written, except that one of mostly numbers gets decimal points and plain signs."""
    cells = [unicodedata.normalize("NFC", printable(row.cells[header])) for row in rows]
    numbers = {}
    for row, cell in zip(rows, cells, strict=True):
        with suppress(InputError):
            row.number(header)
            numbers[cell] = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-").lstrip("'+")
    filled = [cell for cell in cells if cell.upper() not in NO_VALUE]
    with_comma = [cell for cell in numbers if "," in cell]
    if with_comma and rows[0].delimiter != ";" and all(map(_THOUSANDS.fullmatch, with_comma)):
        _log.warning("The commas in %s could mark decimals or thousands, so it is copied as written.", header)
        return cells
    if 2 * sum(cell in numbers for cell in filled) > len(filled):
        return [numbers.get(cell, cell) for cell in cells]
    if len({cell.casefold() for cell in filled}) < len(set(filled)):
        _log.warning("Some values of %s differ only in their capitals, and so make different groups.", header)
    return cells


def _entry(row: Row, folder: Path) -> Entry:
    cells = row.cells
    if "path" not in cells:
        raise InputError(f"{row.where} has no path. Give it one, or remove the line.")
    path = cell_path(cells["path"], folder)
    name = printable(cells.get("study", "")) or name_of(path)
    if not is_folder_name(name):
        raise InputError(f"{row.where}: the study {name[:40]!r} cannot be a folder's name. Simplify it.")
    options: dict[str, Any] = {
        OPPOSITES.get(column, column): read_option(row, column, folder)
        for column in cells
        if column not in _PLACES and (column not in _OF_MASKS or "masks" in cells)
    }
    if "spacing_x" in cells or "spacing_y" in cells:
        options["spacing"] = (row.number("spacing_x"), row.number("spacing_y"))
    reading, analysis = (
        {key: value for key, value in options.items() if key in keywords(function)}
        for function in ("load", "analyze")
    )
    partner = cell_path(cells["path2"], folder) if "path2" in cells else None
    return Entry(name, path, reading, partner, analysis, options.get("export", ()))
