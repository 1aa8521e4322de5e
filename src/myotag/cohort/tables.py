"""A cohort's tables and index, gathered from the studies' saved results.

Each table is a header and then a stretch of bytes for each study. When the tables are written again, the
stretches of the studies that have not changed are copied.
"""

import csv
import io
import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from myotag.cohort import index
from myotag.cohort.roster import MAIN_TABLE, STUDIES, Member, Roster, last_seen, write_roster
from myotag.cohort.rows import COLUMNS, study_cells
from myotag.export.table import Row, write_rows
from myotag.store.folder import result_folder
from myotag.version import __version__

# Each of these stacks one file of every study.
STACKED = {
    "heart-segments.csv": "heart-segments.csv",
    "segments.csv": "peaks.csv",
    "segments-long-axis.csv": "peaks-long-axis.csv",
}
TABLES = (MAIN_TABLE, *STACKED)
NAMES = (*TABLES, index.NAME)

_log = logging.getLogger(__name__)


def write_tables(output: Path, roster: Roster, inputs: Iterable[Path] = ()) -> Counter[str]:
    """Write them all, and count the studies of each status."""
    studies = output / STUDIES
    members = [_as_it_stands(member, studies) for member in roster.members]
    columns = _columns(roster.columns, [member for member in members if not member.sizes], studies)
    whole = all((output / table).is_file() for table in TABLES)
    if roster.columns and not (whole and columns == roster.columns and roster.version == __version__):
        return write_tables(output, Roster([replace(member, sizes={}) for member in members]), inputs)
    taken = {name for names in columns.values() for name in names}
    kept = [f"manifest_{name}" if name in taken else name for name in (members[0].kept if members else ())]
    with result_folder(output, inputs=inputs) as folder, ExitStack() as stack:
        new = {table: stack.enter_context((folder / table).open("wb")) for table in TABLES}
        old = {table: stack.enter_context((output / table).open("rb")) for table in roster.columns}
        for table, file in new.items():
            header = ["study", *kept, *columns[table]]
            file.write(_text(header, [header]).encode())
        for earlier in old.values():
            earlier.readline()
        for place, (before, member) in enumerate(zip(roster.members, members, strict=True)):
            stretches = {table: earlier.read(before.sizes[table]) for table, earlier in old.items()}
            if not member.sizes:
                members[place], stretches = _gathered(member, studies / member.name, columns)
            for table, stretch in stretches.items():
                new[table].write(stretch)
        stack.close()
        index.write_index(folder, members, kept, TABLES)
        write_roster(folder, Roster(members, columns))
    return Counter(member.status for member in members)


def _as_it_stands(member: Member, studies: Path) -> Member:
    """If its folder has changed, it forgets its stretches; and its failure, if there is now a result."""
    if member.skipped or (seen := last_seen(studies / member.name)) == member.seen:
        return member
    mended = member.seen == [] and bool(seen)
    return replace(member, seen=seen, sizes={}, failure=None if mended else member.failure)


def _columns(
    known: Mapping[str, list[str]], members: Sequence[Member], studies: Path
) -> dict[str, list[str]]:
    """Each table's columns: for a stacked one, those known and any more that these members' files have."""
    columns = {MAIN_TABLE: list(COLUMNS)}
    for table, file in STACKED.items():
        headers = dict.fromkeys(
            _header(studies / member.name / file)
            for member in members
            if not (member.failure or member.skipped)
        )
        names = (name for header in sorted(headers, key=len, reverse=True) for name in header)
        columns[table] = list(dict.fromkeys([*known.get(table, ()), *names]))
    return columns


def _header(path: Path) -> tuple[str, ...]:
    """Empty if there is no such table, or if a spreadsheet has saved it in another form."""
    with suppress(OSError, ValueError), path.open(encoding="utf-8", newline="") as file:
        names = tuple(file.readline().rstrip().split(","))
        return names if all(map(str.isidentifier, names)) else ()
    return ()


def _gathered(
    member: Member, directory: Path, columns: Mapping[str, list[str]]
) -> tuple[Member, dict[str, bytes]]:
    """The member as its folder now shows it, and its stretch of each table."""
    cells = study_cells(member, directory)
    own = [member.name, *map(_signed, member.kept.values())]
    start = _text([""] * len(own), [own]).removesuffix("\r\n") + ","
    stretches = {MAIN_TABLE: (start + _text(COLUMNS, [cells])).encode()}
    for table, file in STACKED.items():
        lines = [] if cells["status"] in ("failed", "skipped") else _lines(directory / file, columns[table])
        stretches[table] = "".join(start + line for line in lines).encode()
    return replace(
        member,
        status=cells["status"],
        corrected=cells.get("corrected") == "true",
        sizes={table: len(stretch) for table, stretch in stretches.items()},
        shown=index.shown(cells, directory),
    ), stretches


def _lines(path: Path, columns: Sequence[str]) -> list[str]:
    """A study's table without its header, under these columns."""
    if not (header := _header(path)):
        if path.exists():
            _log.warning("%s of %s is not as myotag wrote it, and is left out.", path.name, path.parent.name)
        return []
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        if list(header) == columns:
            return [line.rstrip("\r\n") + "\r\n" for line in file][1:]
        rows = [
            {name: _signed(cell or "") for name, cell in row.items() if name} for row in csv.DictReader(file)
        ]
    return _text(columns, rows).splitlines(keepends=True)


def _signed(cell: str) -> str | float:
    """A negative number must not be taken for a formula, and an identifier such as 007 keeps its zeros."""
    with suppress(ValueError):
        if cell.startswith("-"):
            return float(cell)
    return cell


def _text(columns: Sequence[str], rows: Iterable[Row]) -> str:
    write_rows(text := io.StringIO(newline=""), columns, rows)
    return text.getvalue()
