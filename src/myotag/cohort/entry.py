"""One study of a cohort, as a folder or a manifest lists it."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from myotag.core.names import printable
from myotag.core.options import MAX_NAME
from myotag.io.formats import STUDY_SUFFIXES, stem, suffix

# A name becomes a folder, on any system.
_FOLDER_NAME = re.compile(rf'(?![. ])[^\\/:*?"<>|\x00-\x1f]{{1,{MAX_NAME}}}(?<![. ])')


@dataclass(frozen=True)
class Entry:
    """A study's name in the tables, where it is, and its own arguments to `load`, `analyze` and `save`.

    `kept` are its cells in the manifest's columns that go into the tables.
    """

    name: str
    path: Path
    reading: dict[str, Any] = field(default_factory=dict)
    partner: Path | None = None
    analysis: dict[str, Any] = field(default_factory=dict)
    export: tuple[str, ...] = ()
    kept: dict[str, str] = field(default_factory=dict)

    @property
    def paths(self) -> list[Path]:
        """Its one path, or the two of a pair."""
        return [self.path] if self.partner is None else [self.path, self.partner]


def is_folder_name(name: str) -> bool:
    """Whether a study can be called this."""
    return bool(_FOLDER_NAME.fullmatch(name))


def name_of(path: Path) -> str:
    """What a study is called if no manifest says."""
    name = os.fsencode(path.name).decode(errors="replace")
    if suffix(path) in STUDY_SUFFIXES:
        name = stem(Path(name))
    return re.sub(r'[\\/:*?"<>|]', "_", printable(name))[:MAX_NAME].strip(". ") or "_"
