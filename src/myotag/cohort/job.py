"""One study of a cohort: whether it is up to date, and analyzing it."""

import hashlib
import json
import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import myotag
from myotag.cohort.columns import option_columns
from myotag.cohort.entry import Entry
from myotag.core.errors import InputError, with_flags
from myotag.core.names import names_withheld
from myotag.io.files import input_files
from myotag.store.folder import result_folder
from myotag.store.swap import RECORD, SUMMARY, matches, read_record

# Beside a finished result: a digest of all that it was computed from.
STAMP = ".myotag-batch"
# Within the folder of a study that failed: the result that it had before.
EARLIER = "earlier"


@dataclass(frozen=True)
class Settings:
    """What all studies share. `reading` and `analysis` are arguments to `load` and `analyze`."""

    reading: dict[str, Any]
    analysis: dict[str, Any]
    model_hash: str
    report: bool
    export: tuple[str, ...] = ()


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
                result = myotag.analyze(study, **self._analysis)
                result.save(self.directory, export=self._export, report=self.settings.report, overwrite=True)
            (self.directory / STAMP).write_bytes(stamp)
        except Exception as error:
            return stopped_by(error)
        return None

    def set_aside(self) -> bool:
        """After a failure, move the folder's result to where it cannot pass for this run's.

        It is not deleted, as the input may be gone for good. The next result replaces it. Returns whether
        there is one.
        """
        with suppress(OSError, InputError):
            ours = read_record(self.directory / RECORD)
            if SUMMARY in ours:
                with result_folder(self.directory, inputs=self.entry.paths) as folder:
                    for name in (name for name in ours if matches(self.directory / name, ours[name])):
                        (folder / EARLIER / name).parent.mkdir(parents=True, exist_ok=True)
                        shutil.copyfile(self.directory / name, folder / EARLIER / name)
            return (self.directory / EARLIER).is_dir()
        return False

    @property
    def _analysis(self) -> dict[str, Any]:
        return self.settings.analysis | self.entry.analysis | {"name": self.entry.name}

    @property
    def _export(self) -> tuple[str, ...]:
        return self.entry.export or self.settings.export

    def _stamp(self) -> bytes:
        from myotag.store.corrections import NAME as CORRECTIONS

        files = [file for path in self.entry.paths for file in _fingerprints(path)]
        analysis = self._analysis | {"model": self.entry.analysis.get("model", self.settings.model_hash)}
        for option, path in analysis.items():
            if isinstance(path, Path):
                try:
                    analysis[option] = _fingerprints(path)
                except InputError as error:
                    raise InputError(f"Its {option}: {error}") from error
        basis = [
            myotag.__version__,
            self.settings.reading | self.entry.reading,
            analysis,
            self._export,
            files,
        ]
        digest = hashlib.sha256(json.dumps(basis, sort_keys=True, default=_as_plain).encode())
        # Review writes this file at every edit, whether or not the result is saved again.
        if (self.directory / CORRECTIONS).is_file():
            digest.update((self.directory / CORRECTIONS).read_bytes())
        return digest.hexdigest().encode()


def _as_plain(value: Any) -> Any:
    """NumPy's arrays and numbers, which `load` and `analyze` take too."""
    return value.tolist()


def _fingerprints(path: Path) -> list[tuple[str, int, int, int]]:
    """The name, size and times of each file of an input."""
    statuses = {str(file.relative_to(path.parent)): file.stat() for file in input_files(path)}
    return [
        (name, status.st_size, status.st_mtime_ns, status.st_ctime_ns) for name, status in statuses.items()
    ]


def stopped_by(error: BaseException) -> str:
    """Why a study failed, for the tables. Other libraries' messages are left out, as they can hold paths."""
    if isinstance(error, InputError):
        message = with_flags(str(error), columns=option_columns())
        return message[:1].upper() + message[1:]
    cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else type(error).__name__
    return f"The analysis stopped ({cause}). Run myotag analyze on this study to see more."
