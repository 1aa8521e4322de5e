"""One study of a cohort: whether it is up to date, and analyzing it."""

import hashlib
import json
import re
import shutil
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import myotag
from myotag.cohort.listing import MANIFEST_COLUMNS, Entry
from myotag.core.errors import InputError, with_flags
from myotag.io.files import input_files, printable
from myotag.store.folder import STAGING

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
            stamp = self._stamp()
            (self.directory / STAMP).unlink(missing_ok=True)
            for leftover in self.directory.glob(f"{STAGING}*"):
                shutil.rmtree(leftover)
            study = myotag.load(self.entry.path, **self.settings.reading | self.entry.reading)
            myotag.analyze(study, **self.settings.analysis).save(self.directory, report=self.settings.report)
            (self.directory / STAMP).write_bytes(stamp)
        except Exception as error:
            return self._anonymous(
                with_flags(str(error), columns=MANIFEST_COLUMNS)
                if isinstance(error, InputError)
                else f"{type(error).__name__}: {error}"
            )
        return None

    def _stamp(self) -> bytes:
        path = self.entry.path
        files = [
            (
                str(file.relative_to(path.parent)),
                (status := file.stat()).st_size,
                status.st_mtime_ns,
                status.st_ctime_ns,
            )
            for file in input_files(path)
        ]
        analysis = self.settings.analysis | {"model": self.settings.model_hash}
        basis = [myotag.__version__, self.settings.reading | self.entry.reading, analysis, files]
        return hashlib.sha256(json.dumps(basis, sort_keys=True).encode()).hexdigest().encode()

    def _anonymous(self, message: str) -> str:
        """The message without paths or file names: scanners put the patient's name in them."""
        message, path = printable(message), self.entry.path
        for folder, name in ((self.directory, "its result"), (path, "the study")):
            message = message.replace(printable(folder), name)
        names = {path.name}
        with suppress(OSError, InputError, zipfile.BadZipFile):
            names |= {part for file in input_files(path) for part in file.relative_to(path.parent).parts[1:]}
            if path.is_file():
                with zipfile.ZipFile(path) as archive:
                    names |= {part for member in archive.namelist() for part in member.split("/")}
        # Short numbers and plain words are more likely the message's own than a folder's name.
        telling = [name for name in map(printable, names) if not re.fullmatch(r"\d{0,4}|[a-z]+|DICOM", name)]
        for name in sorted((name for name in telling if name in message), key=len, reverse=True):
            message = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "a file", message)
        return message[:1].upper() + message[1:]
