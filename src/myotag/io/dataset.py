"""A folder of images with their masks, to train or measure on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from myotag.core.arrays import Labels
from myotag.core.errors import InputError
from myotag.core.names import printable
from myotag.core.study import Study
from myotag.io.files import list_files
from myotag.io.formats import ARCHIVE_SUFFIXES, ARRAY_SUFFIXES, SCAN_SUFFIXES, TIFF, stem, suffix
from myotag.io.loading import load
from myotag.io.masks import load_view_masks
from myotag.io.overrides import Spacing

_MASK_ENDING = "_seg"


@dataclass(frozen=True, eq=False)
class LabelledStudy:
    """A study, named as its file is, with one (frames, rows, columns) label array for each of its views."""

    subject: str
    study: Study
    masks: list[Labels]
    name: str = ""


def load_dataset(
    folder: str | PathLike[str],
    *,
    spacing: Spacing | None = None,
    cavity: int = 1,
    myocardium: int = 2,
    axes: str | None = None,
) -> Iterator[LabelledStudy]:
    """Pair images with masks at once, then read one pair at a time, in the order of their names.

    The folder holds ``images/`` and ``labels/`` with matching names, or ``X.nii.gz`` beside ``X_seg.nii.gz``.
    The subject is the name up to its first underscore, in lower case.
    """
    pairs = _pair(Path(folder))

    def read(name: str, image: Path, mask: Path) -> LabelledStudy:
        study = load(image, spacing=spacing, axes=axes)
        masks = load_view_masks(mask, study, cavity=cavity, myocardium=myocardium, axes=axes)
        return LabelledStudy(name.split("_")[0].lower(), study, masks, name)

    return (read(name, *paths) for name, paths in pairs.items())


def _pair(folder: Path) -> dict[str, tuple[Path, Path]]:
    files = list_files(folder)
    if (folder / "images").is_dir() and (folder / "labels").is_dir():
        images, masks = (
            _by_name(
                path for path in sorted((folder / part).glob("[!.]*")) if path.is_dir() or _is_volume(path)
            )
            for part in ("images", "labels")
        )
    else:
        volumes = [file for file in files if _is_volume(file)]
        images = _by_name(file for file in volumes if not _stem(file).endswith(_MASK_ENDING))
        masks = _by_name(file for file in volumes if _stem(file).endswith(_MASK_ENDING))
    if not images or not masks:
        raise InputError(
            f"{printable(folder)} holds no labelled images. It needs images/ and labels/ of the same names, "
            "or X.nii.gz beside X_seg.nii.gz."
        )
    for name in sorted(images.keys() ^ masks.keys()):
        path, lack = (images[name], "mask") if name in images else (masks[name], "image")
        raise InputError(f"{printable(path)} has no {lack} of the same name. Add one, or move it out.")
    return {name: (image, masks[name]) for name, image in images.items()}


def _is_volume(path: Path) -> bool:
    return suffix(path) in (*SCAN_SUFFIXES, *ARCHIVE_SUFFIXES, *TIFF.suffixes, *ARRAY_SUFFIXES)


def _stem(path: Path) -> str:
    return path.name if path.is_dir() else stem(path)


def _by_name(paths: Iterable[Path]) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for path in paths:
        other = named.setdefault(_stem(path).removesuffix(_MASK_ENDING), path)
        if other != path:
            raise InputError(f"{printable(other)} and {printable(path)} have the same name. Rename one.")
    return named
