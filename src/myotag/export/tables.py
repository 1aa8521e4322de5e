"""All of a result's tables, as CSV files and as pandas DataFrames."""

from io import StringIO
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from myotag.core.errors import InputError
from myotag.export.heart import heart_tables
from myotag.export.strain_tables import view_tables
from myotag.export.table import Table, write_rows, write_table
from myotag.result import Result

if TYPE_CHECKING:
    from pandas import DataFrame


def write_tables(folder: Path, result: Result) -> None:
    """NAME.csv for each table."""
    for name, (columns, rows) in _tables(result).items():
        write_table(folder / f"{name}.csv", columns, rows)


def data_frame(result: Result, name: str) -> "DataFrame":
    """See `Result.table`. It is read from the text of the file, so the two cannot differ."""
    import pandas as pd

    if not result.analyzed:
        raise InputError("Tables need motion. Use analyze in place of segment.")
    if name not in (tables := _tables(result)):
        raise InputError(f"This result has no table {name!r}. Give one of {', '.join(tables)}.")
    (columns, rows), text = tables[name], StringIO(newline="")
    write_rows(text, columns, chain([columns], rows))
    text.seek(0)
    marks = {column: "boolean" for column in columns if column.endswith("trusted")}
    return pd.read_csv(text, dtype=marks | {"aha_segment": "Int64"})


def _tables(result: Result) -> dict[str, Table]:
    return heart_tables(result) | view_tables(result)
