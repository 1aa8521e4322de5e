"""Reviewed results as a data set to train on."""

from collections.abc import Iterator
from pathlib import Path

from myotag.core.errors import InputError
from myotag.core.names import printable
from myotag.core.study import Study
from myotag.io.dataset import LabelledStudy
from myotag.io.files import list_files
from myotag.result import labels_of
from myotag.store import archive, corrections


def result_folders(folder: Path | str) -> list[Path]:
    """The folder itself, or those at any depth under it, that hold a result. None if it has labels/."""
    if Path(folder, "labels").is_dir():
        return []
    return [path.parent for path in list_files(Path(folder)) if path.name == archive.NAME]


def load_reviewed(folder: Path | str) -> Iterator[LabelledStudy]:
    """From each result, the slices whose contours a person accepted or corrected, saved or not."""
    count = 0
    for directory in result_folders(folder):
        if not (directory / corrections.NAME).is_file():
            continue
        study = archive.load_result(directory).study
        parts, masks = [], []
        for index, correction in (corrections.read_corrections(directory, study) or {}).items():
            if not correction.excluded and correction.drawing and correction.drawing.walls:
                parts.append(cine := study.views[index])
                masks.append(labels_of(cine, correction.drawing.walls))
        if parts:
            count += 1
            name = directory.resolve().name
            yield LabelledStudy(name, Study(tuple(parts)), masks, name)
    if not count:
        raise InputError(
            f"{printable(folder)} holds no slice that a person accepted or corrected. Use myotag review."
        )
