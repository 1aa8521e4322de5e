"""Which studies a cohort holds."""

import os
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from myotag.core.errors import InputError
from myotag.io.array_files import ARRAY_SUFFIXES
from myotag.io.files import printable, reading, suffix
from myotag.io.tables import Row, read_table

STUDY_SUFFIXES = (".zip", ".nii", ".dcm", ".tif", ".tiff", *ARRAY_SUFFIXES)
MANIFEST_COLUMNS = ("path", "study", "spacing", "spacing_x", "spacing_y", "frame_time", "series", "axes")
# A name becomes a folder, on any system.
_FOLDER_NAME = re.compile(r'(?![. ])[^\\/:*?"<>|\x00-\x1f]{1,120}(?<![. ])')


@dataclass(frozen=True)
class Entry:
    """A study's name in the tables, where it is, and its own arguments to `myotag.load`."""

    name: str
    path: Path
    reading: dict[str, Any] = field(default_factory=dict)


def list_studies(cohort: Path, output: Path) -> list[Entry]:
    """The folders, zips and image files directly in a folder, or the rows of a manifest."""
    if not cohort.is_dir():
        entries = [_entry(row, cohort.parent) for row in read_table(cohort, ("path",))]
    else:
        with reading(cohort, "a folder"):
            paths = sorted(path for path in cohort.iterdir() if not path.name.startswith((".", "__MACOSX")))
            paths = [path for path in paths if path.is_dir() or suffix(path) in STUDY_SUFFIXES]
        entries = [
            Entry(_name_of(path), path.absolute()) for path in paths if path.resolve() != output.resolve()
        ]
        if not entries:
            raise InputError(
                f"{printable(cohort)} holds no studies. Give a folder of them, or a manifest CSV."
            )
    name, count = Counter(entry.name.casefold() for entry in entries).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} studies are named {name!r}. Tell them apart in a manifest's study column.")
    return entries


def _name_of(path: Path) -> str:
    name = os.fsencode(path.name).decode(errors="replace")
    if suffix(path) in STUDY_SUFFIXES:
        name = name[: name.lower().rindex(suffix(path))]
    return re.sub(r'[\\/:*?"<>|]', "_", printable(name))[:120].strip(". ") or "_"


def _entry(row: Row, folder: Path) -> Entry:
    cells = {column: row.cells.get(column, "") for column in MANIFEST_COLUMNS}
    if not cells["path"]:
        raise InputError(f"{row.where} has no path.")
    path = (folder / os.path.expanduser(cells["path"].replace("\\", "/"))).absolute()  # noqa: PTH111 (never raises)
    name = cells["study"] or _name_of(path)
    if not _FOLDER_NAME.fullmatch(name):
        raise InputError(
            f"{row.where}: the study {printable(name)[:40]!r} cannot be a folder's name. Simplify it."
        )
    options: dict[str, Any] = {}
    if row.cells.get("spacing"):
        options["spacing"] = (row.number("spacing"),) * 2
    if cells["spacing_x"] or cells["spacing_y"]:
        options["spacing"] = (row.number("spacing_x"), row.number("spacing_y"))
    if cells["frame_time"]:
        options["frame_time"] = row.number("frame_time")
    if cells["series"]:
        if not re.fullmatch(r"\d+([ ,;]+\d+)*", cells["series"]):
            raise InputError(f"{row.where}: series must be whole numbers with spaces between them.")
        options["series"] = list(map(int, re.findall(r"\d+", cells["series"])))
    if cells["axes"]:
        options["axes"] = cells["axes"]
    return Entry(name, path, options)
