"""What a cohort's folder remembers, so that its tables can be written again without the manifest."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson

from myotag.cohort.entry import is_folder_name
from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.io.files import reading
from myotag.store.swap import RECORD, SUMMARY, finish_interrupted, matches, read_record
from myotag.version import __version__

NAME = ".myotag-cohort.json"
STUDIES = "studies"
MAIN_TABLE = "cohort.csv"


@dataclass(frozen=True)
class Member:
    """A row of a cohort. Its result, unless it failed or was skipped, is in ``studies/`` under its name.

    Attributes
    ----------
    kept
        Its cells in the columns that were copied from the manifest.
    status, corrected
        As in cohort.csv.
    seen, sizes, shown
        From when the tables were last written: the size and time of its summary.json, its bytes in each
        table, and its entry on the index page.
    """

    name: str
    kept: Mapping[str, str] = field(default_factory=dict)
    failure: str | None = None
    skipped: bool = False
    status: str = ""
    corrected: bool = False
    seen: list[int] | None = None
    sizes: Mapping[str, int] = field(default_factory=dict)
    shown: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Roster:
    """The members in the tables' order, and each table's columns that come from the studies."""

    members: list[Member]
    columns: dict[str, list[str]] = field(default_factory=dict)
    version: str = __version__


def is_cohort(folder: Path | str) -> bool:
    """Whether `batch`, of any version, wrote this folder."""
    folder = Path(folder)
    finish_interrupted(folder)
    return MAIN_TABLE in read_record(folder / RECORD)


def check_cohort(folder: Path) -> None:
    """Refuse any other folder."""
    if not is_cohort(folder):
        raise InputError(f"{named(folder)} holds no cohort. Give a folder that myotag batch wrote.")


def cohort_of(directory: Path | str) -> Path | None:
    """The cohort's folder, if this is the folder of one of its studies."""
    studies = Path(directory).resolve().parent
    return studies.parent if studies.name == STUDIES and is_cohort(studies.parent) else None


def members(folder: Path | str) -> list[Member]:
    """A cohort's rows, as of when its tables were last written."""
    return read_roster(Path(folder)).members


def last_seen(directory: Path) -> list[int]:
    """What changes when a study is saved. It is empty if there is no result."""
    try:
        status = (directory / SUMMARY).stat()
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns, status.st_ino]


def write_roster(folder: Path, roster: Roster) -> None:
    """Store it beside the tables that it describes."""
    (folder / NAME).write_bytes(orjson.dumps(roster))


def read_roster(folder: Path) -> Roster:
    """Version 0.1 kept none, so its members come from cohort.csv."""
    check_cohort(folder)
    with reading(folder / MAIN_TABLE, "a cohort's table"):
        if NAME not in (record := read_record(folder / RECORD)):
            with (folder / MAIN_TABLE).open(encoding="utf-8", newline="") as file:
                roster = Roster([_listed(row, folder) for row in csv.DictReader(file)])
        elif matches(folder / NAME, record[NAME]):
            stored = orjson.loads((folder / NAME).read_bytes())
            roster = Roster(**stored | {"members": [Member(**member) for member in stored["members"]]})
        else:
            raise InputError(f"The list of studies in {named(folder)} is damaged. Run myotag batch again.")
    if not all(member.skipped or is_folder_name(member.name) for member in roster.members):
        raise InputError(f"{named(folder)} lists a study outside itself. Run myotag batch again.")
    return roster


def _listed(row: Mapping[str, str], folder: Path) -> Member:
    name, status = row["study"], row["status"]
    # The table has an apostrophe before a name that looks like a formula.
    if not (folder / STUDIES / name).is_dir():
        name = name.removeprefix("'")
    failure = row["reason"] if status == "failed" else None
    return Member(name, failure=failure, skipped=status == "skipped", status=status)
