"""Which studies a cohort holds."""

import logging
import os
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from myotag.core.errors import InputError
from myotag.core.names import printable
from myotag.io.array_files import ARRAY_SUFFIXES
from myotag.io.files import is_dicom, reading, suffix
from myotag.io.tables import Row, read_table

STUDY_SUFFIXES = (".zip", ".nii", ".dcm", ".ima", ".tif", ".tiff", ".gif", *ARRAY_SUFFIXES)
MANIFEST_COLUMNS = (
    *("path", "path2", "study", "spacing", "spacing_x", "spacing_y", "frame_time", "series", "axes"),
    *("masks", "mask_frame", "cavity", "myocardium", "heart_size"),
)
# Other headers for these columns, as `read_table` gives them: "Spacing (mm)" is spacing_mm.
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
}
_OTHER_UNIT = re.compile(
    r"((pixel_?)?spacing(_?[xy])?|pixel_?size|heart_?size|frame_?time)(_in)?_(c?m|[uµμ]m|s|sec|seconds)"
)
# A name becomes a folder, on any system.
_FOLDER_NAME = re.compile(r'(?![. ])[^\\/:*?"<>|\x00-\x1f]{1,120}(?<![. ])')

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """A study's name in the tables, where it is, and its own arguments to `load` and `analyze`."""

    name: str
    path: Path
    reading: dict[str, Any] = field(default_factory=dict)
    partner: Path | None = None
    analysis: dict[str, Any] = field(default_factory=dict)

    @property
    def paths(self) -> list[Path]:
        """Its one path, or the two of a pair."""
        return [self.path] if self.partner is None else [self.path, self.partner]


def list_studies(cohort: Path, output: Path) -> list[Entry]:
    """The folders, zips and image files directly in a folder, or the rows of a manifest."""
    if not cohort.is_dir():
        entries = _read_manifest(cohort)
    else:
        paths = [path for path in _visible(cohort) if _is_study(path) and path.resolve() != output.resolve()]
        entries = [Entry(_name_of(path), path.absolute()) for path in paths]
        if not entries:
            raise InputError(
                f"{printable(cohort)} holds no studies. Give a folder of them, or a manifest CSV."
            )
    name, count = Counter(entry.name.casefold() for entry in entries).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} studies are named {name!r}. Tell them apart in a manifest's study column.")
    return entries


def other_files(cohort: Path) -> list[str]:
    """The names of the files in a folder of studies that are no study."""
    paths = _visible(cohort) if cohort.is_dir() else []
    return [printable(path.name) for path in paths if not _is_study(path)]


def _visible(folder: Path) -> list[Path]:
    with reading(folder, "a folder"):
        return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))


def _is_study(path: Path) -> bool:
    """What cannot be opened counts, so that it fails with its cause. A DICOMDIR would stand for all."""
    try:
        named_so = suffix(path) in STUDY_SUFFIXES
        return named_so or not path.is_file() or (path.name.upper() != "DICOMDIR" and is_dicom(path))
    except (InputError, OSError):
        return True


def _name_of(path: Path) -> str:
    name = os.fsencode(path.name).decode(errors="replace")
    if suffix(path) in STUDY_SUFFIXES:
        name = name[: name.lower().rindex(suffix(path))]
    return re.sub(r'[\\/:*?"<>|]', "_", printable(name))[:120].strip(". ") or "_"


def _read_manifest(path: Path) -> list[Entry]:
    rows = read_table(path, ("path",))
    columns = {}
    for header in rows[0].cells:
        column = next((name for name, form in _SPELLINGS.items() if re.fullmatch(form, header)), header)
        if column in MANIFEST_COLUMNS and (column == header or column not in rows[0].cells):
            if column in columns:
                raise InputError(f"{printable(path.name)} has two columns for {column}. Remove one.")
            columns[column] = header
        elif _OTHER_UNIT.fullmatch(header):
            raise InputError(
                f"The column {header} of {printable(path.name)} is in another unit. Give lengths in mm and "
                "times in ms."
            )
    if unused := [header for header in rows[0].cells if header and header not in columns.values()]:
        _log.warning("Manifest columns that are not used: %s.", ", ".join(unused))
    rows = [_under(columns, row) for row in rows]
    if unnamed := sum(not row.cells["study"] for row in rows):
        _log.warning("%d studies have no study cell, so their files' names go into the tables.", unnamed)
    return [_entry(row, path.parent) for row in rows]


def _under(columns: dict[str, str], row: Row) -> Row:
    """The row with a cell for each of our columns, from the one of that header. R writes NA for no value."""
    cells = dict.fromkeys(MANIFEST_COLUMNS, "")
    for column, header in columns.items():
        if row.cells[header] != "NA" or column in ("path", "study"):
            cells[column] = row.cells[header]
    return replace(row, cells=cells)


def _entry(row: Row, folder: Path) -> Entry:
    cells = row.cells
    if not cells["path"]:
        raise InputError(f"{row.where} has no path.")
    path = _path(cells["path"], folder)
    name = cells["study"] or _name_of(path)
    if not _FOLDER_NAME.fullmatch(name):
        raise InputError(
            f"{row.where}: the study {printable(name)[:40]!r} cannot be a folder's name. Simplify it."
        )
    partner = _path(cells["path2"], folder) if cells["path2"] else None
    return Entry(name, path, _reading(row), partner, _analysis(row, folder))


def _reading(row: Row) -> dict[str, Any]:
    cells = row.cells
    reading: dict[str, Any] = {}
    if cells["spacing"]:
        sizes = row.numbers("spacing")
        reading["spacing"] = sizes * 2 if len(sizes) == 1 else sizes
    if cells["spacing_x"] or cells["spacing_y"]:
        reading["spacing"] = (row.number("spacing_x"), row.number("spacing_y"))
    if cells["frame_time"]:
        reading["frame_time"] = row.number("frame_time")
    if cells["series"]:
        reading["series"] = row.integers("series")
    if cells["axes"]:
        reading["axes"] = cells["axes"]
    return reading


def _analysis(row: Row, folder: Path) -> dict[str, Any]:
    analysis: dict[str, Any] = {}
    if row.cells["heart_size"]:
        analysis["heart_size"] = row.number("heart_size")
    if not row.cells["masks"]:
        return analysis
    analysis["masks"] = _path(row.cells["masks"], folder)
    for column in filter(row.cells.get, ("mask_frame", "cavity", "myocardium")):
        values = row.integers(column)
        if len(values) > 1 and column != "mask_frame":
            raise InputError(f"{row.where}: {column} must be one whole number.")
        analysis[column] = values if len(values) > 1 else values[0]
    return analysis


def _path(cell: str, folder: Path) -> Path:
    return (folder / os.path.expanduser(cell.replace("\\", "/"))).absolute()  # noqa: PTH111 (never raises)
