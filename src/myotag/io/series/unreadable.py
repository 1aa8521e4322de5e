"""Whether a file that cannot be read may be part of the study. If so it stops it, and else it is left out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from myotag.io.series.cines import Cine
from myotag.io.series.frames import Series, without_numbers

_TAGGED_NAME = re.compile(r"tag|grid|spamm|line(?!vf)", re.I)


@dataclass(frozen=True)
class Unreadable:
    """A file, the message that says what is wrong with it, and its series if that much could be read."""

    path: Path
    problem: str
    series: Series | None = None


def may_be_needed(file: Unreadable, used: Sequence[Cine], unused: Sequence[Cine], *, chosen: bool) -> bool:
    """`chosen` says that the user named the series that are used."""
    if file.series is None:
        if any(frame.path.parent == file.path.parent for cine in used for frame in cine.frames):
            return not all(map(_is_complete, used))
        return not any(frame.path.parent == file.path.parent for cine in unused for frame in cine.frames)
    if _has(used, file.series):
        return True
    if chosen or _has(unused, file.series):
        return False
    name = without_numbers(file.series.description)
    alike = any(name == without_numbers(cine.series.description) for cine in used)
    return alike or not name or bool(_TAGGED_NAME.search(name))


def _has(cines: Sequence[Cine], series: Series) -> bool:
    name = without_numbers(series.description)
    return any(
        series.number in cine.numbers and without_numbers(cine.series.description) == name for cine in cines
    )


def _is_complete(cine: Cine) -> bool:
    """With a file for each frame, and as many as its headers count. No one file is then a whole slice."""
    return (
        len({frame.path for frame in cine.frames}) == len(cine.frames) == cine.frames[0].expected_frames > 1
    )
