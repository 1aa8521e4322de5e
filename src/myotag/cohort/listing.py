"""Which studies a cohort holds."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from myotag.cohort.entry import Entry, name_of
from myotag.cohort.manifest import read_manifest
from myotag.core.errors import InputError
from myotag.core.names import printable
from myotag.io.files import companions, is_dicom, is_hidden, reading
from myotag.io.formats import STUDY_SUFFIXES, is_segmentation, suffix


def list_studies(cohort: Path, output: Path, keep: Sequence[str] = ()) -> list[Entry]:
    """The folders, archives and image files directly in a folder, or the rows of a manifest."""
    if not cohort.is_dir():
        entries = read_manifest(cohort, keep)
    elif keep:
        raise InputError(
            f"`keep` copies a manifest's columns, but {printable(cohort)} is a folder. List its studies in a "
            "CSV with the columns path, study and your own."
        )
    else:
        paths = [path for path in _visible(cohort) if _is_study(path) and path.resolve() != output.resolve()]
        entries = [Entry(name_of(path), path.absolute()) for path in paths]
    if not entries:
        raise InputError(f"{printable(cohort)} holds no studies. Give a folder of them, or a manifest CSV.")
    name, count = Counter(entry.name.casefold() for entry in entries).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} studies are named {name!r}. Tell them apart in a manifest's study column.")
    return entries


def other_files(cohort: Path) -> list[str]:
    """The names of the files in a folder of studies that are no study, nor part of one."""
    paths = _visible(cohort) if cohort.is_dir() else []
    studies = list(filter(_is_study, paths))
    read = {*studies, *(file for study in studies for file in companions(study))}
    return [printable(path.name) for path in paths if path not in read]


def _visible(folder: Path) -> list[Path]:
    with reading(folder, "a folder"):
        return sorted(path for path in folder.iterdir() if not is_hidden(path.name))


def _is_study(path: Path) -> bool:
    """What cannot be opened counts, so that it fails with its cause. A DICOMDIR would stand for all."""
    try:
        named_so = suffix(path) in STUDY_SUFFIXES and not is_segmentation(path)
        return named_so or not path.is_file() or (path.name.upper() != "DICOMDIR" and is_dicom(path))
    except (InputError, OSError):
        return True
