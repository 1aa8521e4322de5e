"""A manifest's columns of options: every keyword of `load` and `analyze`, read as its annotation says."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import StrEnum
from functools import cache
from inspect import signature
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import myotag
from myotag.core.errors import InputError
from myotag.core.options import Point
from myotag.io.tables import Row

# A column called name is likely to hold a patient's. The study's is in the column study.
_NO_COLUMNS = ("name", "progress")
# The command's flags that give an option the opposite value.
OPPOSITES = {"apex_first": "base_first", "seen_from_base": "seen_from_apex"}
_YES, _NO = ("true", "t", "yes", "y", "1", "1.0"), ("false", "f", "no", "n", "0", "0.0")


@cache
def keywords(function: str) -> dict[str, tuple[Any, ...]]:
    """The options of "load" or "analyze", each with the types that it takes."""
    parameters = signature(getattr(myotag, function)).parameters.values()
    return {
        parameter.name: get_args(parameter.annotation | None)
        for parameter in parameters
        if parameter.kind == parameter.KEYWORD_ONLY and parameter.name not in _NO_COLUMNS
    }


def option_columns() -> list[str]:
    """The names of all the options that a manifest can give."""
    return [*keywords("load"), *keywords("analyze"), "export"]


def read_option(row: Row, column: str, folder: Path) -> Any:
    """A filled cell as the argument of its column. Paths are relative to `folder`."""
    if column in OPPOSITES:
        return not _truth(row, column)
    if column in _SPECIAL:
        return _SPECIAL[column](row, folder)
    types = (keywords("load") | keywords("analyze"))[column]
    if choices := [choice for kind in types for choice in _choices(kind)]:
        return _one_of(row, column, choices)
    if any(get_origin(kind) is os.PathLike for kind in types):
        return cell_path(row.cells[column], folder)
    return next((read(row, column) for kind, read in _READERS.items() if kind in types), row.cells[column])


def cell_path(cell: str, folder: Path) -> Path:
    """A path as any system writes it."""
    return (folder / os.path.expanduser(cell.replace("\\", "/"))).absolute()  # noqa: PTH111 (never raises)


def _choices(kind: Any) -> tuple[str, ...]:
    if get_origin(kind) is Literal:
        return get_args(kind)
    return tuple(map(str, kind)) if isinstance(kind, type) and issubclass(kind, StrEnum) else ()


def _one_of(row: Row, column: str, choices: Sequence[str]) -> str:
    if (choice := row.cells[column].lower()) not in choices:
        raise InputError(f"{row.where}: {column} must be {' or '.join(choices)}.")
    return choice


def _truth(row: Row, column: str) -> bool:
    if (word := row.cells[column].lower()) not in _YES + _NO:
        raise InputError(f"{row.where}: {column} must be true or false.")
    return word in _YES


def _whole(row: Row, column: str) -> int:
    if len(values := row.integers(column)) > 1:
        raise InputError(f"{row.where}: {column} must be one whole number.")
    return values[0]


def _wholes(row: Row, column: str) -> int | list[int]:
    values = row.integers(column)
    return values if len(values) > 1 else values[0]


def _point(row: Row, column: str) -> Point:
    # Where two numbers are needed, a lone comma divides them.
    text = re.sub(r"^(\d+),(\d+)$", r"\1 \2", row.cells[column].strip("()[] "))
    if len(values := replace(row, cells={column: text}).numbers(column)) != 2:
        raise InputError(f"{row.where}: {column} must be a pixel's x and y, such as 107 130.")
    return values[0], values[1]


def _spacing(row: Row, _: Path) -> tuple[float, ...]:
    sizes = row.numbers("spacing")
    return sizes * 2 if len(sizes) == 1 else sizes


def _model(row: Row, folder: Path) -> str | Path:
    from myotag.segmentation.model import BUNDLED_MODELS

    if (cell := row.cells["model"]).lower() in BUNDLED_MODELS:
        return cell.lower()
    if (path := cell_path(cell, folder)).suffix != ".npz" and not os.path.isfile(path):  # noqa: PTH113
        raise InputError(f"{row.where}: model must be {', '.join(BUNDLED_MODELS)} or a model's file.")
    return path


def _export(row: Row, _: Path) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\s,;]+", row.cells["export"].lower()))


_SPECIAL: dict[str, Callable[[Row, Path], Any]] = {"spacing": _spacing, "model": _model, "export": _export}
# The first whose type an option takes.
_READERS: dict[Any, Callable[[Row, str], Any]] = {
    bool: _truth,
    Point: _point,
    Sequence[int]: _wholes,
    int: _whole,
    float: Row.number,
}
