"""Reference masks, in whatever values they were drawn, as our labels."""

import re
from dataclasses import replace
from itertools import permutations
from os import PathLike
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from myotag.core.arrays import Labels, Mask
from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.core.study import Study
from myotag.core.wall import Label
from myotag.io.contours_json import contours_file, read_contours_json
from myotag.io.drawings import painted
from myotag.io.files import is_dicom, list_files
from myotag.io.formats import SCAN_SUFFIXES, suffix
from myotag.io.mask_grid import MAX_VALUES, Frames, checked_frames, occurring, read_on_grid, whole_numbers
from myotag.io.placed_masks import scan_drawings, with_planes
from myotag.io.sunnybrook import CONTOUR_NAME, read_contours

# Share of the cavity's rim that must touch myocardium. A right ventricle, or a swapped pair, has under half.
_MIN_ENCLOSURE = 0.65
# The hollow of a U-shaped wall is at least this share of the wall's area, and this much longer than wide.
# A filled mask has next to none, and a broken ring's is round.
_MIN_HOLLOW = 0.2
_MIN_ELONGATION = 1.25
_LONG_AXIS_FILE = re.compile(r"labels-long-axis-(\d{1,4})\.nii(\.gz)?", re.I)
_IN_PLANE = ndimage.generate_binary_structure(2, 1)[None]


def load_masks(
    path: str | PathLike[str],
    study: Study,
    *,
    cavity: int = 1,
    myocardium: int = 2,
    axes: str | None = None,
    frame: Frames | None = None,
) -> list[Labels]:
    """One label array of shape (frames, rows, columns) for each slice of the study.

    `path` is a label image, in which `cavity` and `myocardium` are the values to take; a binary image of the
    wall; a DICOM-SEG file or folder; a 3D Slicer segmentation; a folder of label images that their affines
    place; our contours.json, or a result's folder; a folder of Sunnybrook contour
    files; or a folder with two filled binary masks whose names hold "endo" and "epi". A frame with no label,
    or with a cavity but no wall, is all background.

    A mask that covers one frame goes on `frame`: one for all slices, or one for each. Other masks ignore it.
    """
    if not study.slices:
        return []
    stack = replace(study, long_axis=())
    return load_view_masks(path, stack, cavity=cavity, myocardium=myocardium, axes=axes, frame=frame)


def load_view_masks(
    path: str | PathLike[str],
    study: Study,
    *,
    cavity: int = 1,
    myocardium: int = 2,
    axes: str | None = None,
    frame: Frames | None = None,
) -> list[Labels]:
    """As `load_masks`, for each of `study.views`. A view that has no mask is all background.

    Long-axis masks come from contours.json, from DICOM-SEG, or from files named labels-long-axis-N.nii.gz,
    alone or in a folder with the slices' labels.nii.gz. `frame` is one for all views, or one for each.
    """
    path, views = Path(path), replace(study, slices=study.views, long_axis=())
    name, files = named(path.name, "the mask"), list_files(path)
    if contours := contours_file(path):
        labels = read_contours_json(contours, study)
    elif arrays := _placed(path, files, views, (cavity, myocardium), frame):
        labels = _from_image(name, arrays, cavity, myocardium)
    else:
        labels = [np.zeros(cine.frames.shape, np.uint8) for cine in study.views]
        frames = None if frame is None else checked_frames(frame, views)
        for source, first, part in _sources(path, files, study):
            span = slice(first, first + len(part.slices))
            labels[span] = _read(source, part, cavity, myocardium, axes, frames and frames[span])
    for array in labels:
        array[~(array == Label.MYOCARDIUM).any(axis=(1, 2))] = Label.BACKGROUND
    return labels


def _sources(path: Path, files: list[Path], study: Study) -> list[tuple[Path, int, Study]]:
    """Each file or folder of masks, the index of the first view that it covers, and those views."""
    stack = replace(study, slices=study.slices or study.long_axis, long_axis=())
    numbered = {file: int(match[1]) for file in files if (match := _LONG_AXIS_FILE.fullmatch(file.name))}
    if not numbered:
        return [(path, 0, stack)]
    volumes = [file for file in files if suffix(file) == ".nii" and file not in numbered]
    volumes = [file for file in volumes if file.name.lower().startswith("labels.")] or volumes
    if len(study.views) == len(numbered) == 1 and not (study.slices and volumes):
        return [(next(iter(numbered)), 0, stack)]
    if not study.long_axis and not volumes:
        raise InputError(
            f"{named(path.name, 'The mask')} holds only long-axis masks, and the images no such view."
        )
    sources = [(volumes[0] if len(volumes) == 1 else path, 0, stack)] if study.slices and volumes else []
    for file, index in numbered.items() if study.long_axis else ():
        if index >= len(study.long_axis):
            raise InputError(
                f"{named(file.name)} is for long-axis view {index}, but the images' run from 0 to "
                f"{len(study.long_axis) - 1}. Give the masks of these images."
            )
        sources.append((file, len(study.slices) + index, Study((study.long_axis[index],))))
    return sources


def _read(
    path: Path, study: Study, cavity: int, myocardium: int, axes: str | None, frame: Frames | None
) -> list[Labels]:
    """Masks that cover all the slices of `study`, and say nothing of other views."""
    name, files = named(path.name, "the mask"), list_files(path)
    endo, epi = (_side(path, word) for word in ("endo", "epi"))
    if any(CONTOUR_NAME.fullmatch(file.name) for file in files):
        return _from_filled(name, *read_contours(files, study))
    if endo and epi:
        inner, outer = (
            [array > 0 for array in _values(side, study, axes, frame, most=1)] for side in (endo, epi)
        )
        return _from_filled(name, inner, outer)
    return _from_image(name, _values(path, study, axes, frame, most=MAX_VALUES), cavity, myocardium)


def _side(folder: Path, word: str) -> Path | None:
    pattern = re.compile(rf"(?<![a-z]){word}(cardium|cardial)?(?![a-z])", re.I)
    matches = [path for path in folder.glob("[!.]*") if pattern.search(path.name)]
    return matches[0] if len(matches) == 1 else None


def _values(path: Path, study: Study, axes: str | None, frame: Frames | None, *, most: int) -> list[NDArray]:
    return whole_numbers(named(path.name, "the file"), read_on_grid(path, study, axes, frame), most=most)


def _placed(
    path: Path, files: list[Path], study: Study, chosen: tuple[int, int], frame: Frames | None
) -> list[NDArray] | None:
    """The values of masks that say where they lie, if the files are such. `study` has its views as slices."""
    name, scans = named(path.name, "the mask"), [file for file in files if suffix(file) in SCAN_SUFFIXES]
    ours = any(_LONG_AXIS_FILE.fullmatch(file.name) or file.name.startswith("labels.") for file in scans)
    if dicom := list(filter(is_dicom, files)):
        from myotag.io.dicom.segments import segment_drawings, segmentation_objects

        objects = segmentation_objects(name, dicom)
        drawings = segment_drawings(name, objects, study) if objects else None
    elif scans and not ours and not (_side(path, "endo") and _side(path, "epi")):
        study = with_planes(study)
        drawings = scan_drawings(name, scans, study)
    else:
        return None
    frames = None if frame is None else checked_frames(frame, study)
    return None if drawings is None else painted(name, drawings, study, chosen, frames)


def _labels(cavity: Mask, myocardium: Mask) -> Labels:
    labels = np.zeros(cavity.shape, np.uint8)
    labels[myocardium] = Label.MYOCARDIUM
    labels[cavity] = Label.CAVITY
    return labels


def _from_filled(name: str, inner: list[Mask], outer: list[Mask]) -> list[Labels]:
    labels = [_labels(*pair) for pair in zip(inner, outer, strict=True)]
    if _enclosure(labels, Label.CAVITY, Label.MYOCARDIUM) < _MIN_ENCLOSURE:
        raise InputError(f"The endocardium in {name} is not inside the epicardium. Are the two swapped?")
    return labels


def _from_wall(name: str, arrays: list[NDArray]) -> list[Labels]:
    walls = [array != 0 for array in arrays]
    labels = [_labels(ndimage.binary_fill_holes(wall, _IN_PLANE) & ~wall, wall) for wall in walls]
    for array, wall in zip(labels, walls, strict=True):
        for frame in np.flatnonzero(wall.any(axis=(1, 2)) & ~(array == Label.CAVITY).any(axis=(1, 2))):
            array[frame][_hollow(wall[frame])] = Label.CAVITY
    drawn, closed = (
        sum((array == label).any(axis=(1, 2)).sum() for array in labels)
        for label in (Label.MYOCARDIUM, Label.CAVITY)
    )
    if 2 * closed < drawn:
        raise InputError(
            f"{name} has one label, which is not a closed ring or a U. Give the wall, or a folder with both "
            "filled masks, named endo and epi."
        )
    return labels


def _hollow(wall: Mask) -> Mask:
    """The cavity of a U-shaped wall, up to the line across its ends. Nothing for any other shape."""
    hull = cv2.fillConvexPoly(
        np.zeros(wall.shape, np.uint8), cv2.convexHull(cv2.findNonZero(wall.astype(np.uint8))), [1]
    )
    pieces, _ = ndimage.label((hull > 0) & ~wall)
    hollow = pieces == 1 + np.bincount(pieces.ravel(), minlength=2)[1:].argmax()
    if hollow.sum() < max(_MIN_HOLLOW * wall.sum(), 3):
        return np.zeros_like(wall)
    narrow, long = np.linalg.eigvalsh(np.cov(np.nonzero(hollow)))
    return hollow & (long > _MIN_ELONGATION**2 * narrow)


def _from_image(name: str, arrays: list[NDArray], cavity: int, myocardium: int) -> list[Labels]:
    if len(values := occurring(arrays)) == 1:
        return _from_wall(name, arrays)
    if values and (cavity == myocardium or _enclosure(arrays, cavity, myocardium) < _MIN_ENCLOSURE):
        fits = [pair for pair in permutations(values[:6], 2) if _enclosure(arrays, *pair) >= _MIN_ENCLOSURE]
        remedy = "Give the right values with `cavity` and `myocardium`"
        if len(fits) == 1:
            remedy = "It looks like `cavity={}` `myocardium={}`".format(*fits[0])
        raise InputError(
            f"In {name}, with labels {', '.join(map(str, values))}, the cavity ({cavity}) is not inside the "
            f"myocardium ({myocardium}). {remedy}."
        )
    return [_labels(array == cavity, array == myocardium) for array in arrays]


def _enclosure(arrays: list[NDArray], cavity: int, myocardium: int) -> float:
    """Share of the pixel edges around the cavity that meet myocardium, in the frames that have some."""
    rim = touching = 0
    for array in arrays:
        walled = array[(array == myocardium).any(axis=(1, 2))]
        for a, b in ((walled[:, 1:], walled[:, :-1]), (walled[..., 1:], walled[..., :-1])):
            edge = (a == cavity) != (b == cavity)
            rim += int(edge.sum())
            touching += int(np.sum((a[edge] == myocardium) | (b[edge] == myocardium)))
    return touching / max(rim, 1)
