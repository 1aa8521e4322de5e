"""One study of a cohort: whether it is up to date, and analyzing it."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import myotag
from myotag.cohort.listing import MANIFEST_COLUMNS, Entry
from myotag.core.errors import InputError, with_flags
from myotag.core.names import names_withheld
from myotag.io.files import input_files

# Beside a finished result: a digest of all that it was computed from.
STAMP = ".myotag-batch"


@dataclass(frozen=True)
class Settings:
    """What all studies share. `reading` and `analysis` are arguments to `load` and `analyze`."""

    reading: dict[str, Any]
    analysis: dict[str, Any]
    model_hash: str
    report: bool


@dataclass(frozen=True)
class Job:
    """A study, and the folder for its result."""

    entry: Entry
    settings: Settings
    directory: Path

    def is_done(self) -> bool:
        """Whether the folder holds a whole result of these very inputs and settings."""
        with suppress(OSError, InputError):
            needed = ("summary.json", "peaks.csv", *["report.html"] * self.settings.report)
            whole = all((self.directory / name).is_file() for name in needed)
            return whole and (self.directory / STAMP).read_bytes() == self._stamp()
        return False

    def run(self) -> str | None:
        """Analyze and save. Returns why that failed, if it did."""
        try:
            with names_withheld():
                stamp = self._stamp()
                (self.directory / STAMP).unlink(missing_ok=True)
                study = myotag.load(self.entry.paths, **self.settings.reading | self.entry.reading)
                result = myotag.analyze(study, **self.settings.analysis | self.entry.analysis)
                result.save(self.directory, report=self.settings.report, overwrite=True)
            (self.directory / STAMP).write_bytes(stamp)
        except Exception as error:
            return _reason(error)
        return None

    def _stamp(self) -> bytes:
        from myotag.store.corrections import NAME as CORRECTIONS

        files = [file for path in self.entry.paths for file in _fingerprints(path)]
        analysis = self.settings.analysis | self.entry.analysis | {"model": self.settings.model_hash}
        if masks := self.entry.analysis.get("masks"):
            try:
                analysis["masks"] = _fingerprints(masks)
            except InputError as error:
                raise InputError(f"Its masks: {error}") from error
        basis = [myotag.__version__, self.settings.reading | self.entry.reading, analysis, files]
        digest = hashlib.sha256(json.dumps(basis, sort_keys=True).encode())
        # Review writes this file at every edit, whether or not the result is saved again.
        if (self.directory / CORRECTIONS).is_file():
            digest.update((self.directory / CORRECTIONS).read_bytes())
        return digest.hexdigest().encode()


def _fingerprints(path: Path) -> list[tuple[str, int, int, int]]:
    """The name, size and times of each file of an input."""
    statuses = {str(file.relative_to(path.parent)): file.stat() for file in input_files(path)}
    return [
        (name, status.st_size, status.st_mtime_ns, status.st_ctime_ns) for name, status in statuses.items()
    ]


def _reason(error: Exception) -> str:
    """Why a study failed, for the tables. Other libraries' messages are left out, as they can hold paths."""
    if isinstance(error, InputError):
        message = with_flags(str(error), columns=MANIFEST_COLUMNS)
        return message[:1].upper() + message[1:]
    cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else type(error).__name__
    return f"The analysis stopped ({cause}). Run myotag analyze on this study to see more."
