"""Inputs without series: one volume, array or run of pictures, a pair, or a set of tagged volumes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.core.study import Study
from myotag.io import formats
from myotag.io.array_files import has_pages, hyperstack_in, read_array, read_pictures
from myotag.io.files import in_order
from myotag.io.formats import suffix
from myotag.io.inventory import Finding, Survey
from myotag.io.layout import layout_of
from myotag.io.overrides import Overrides
from myotag.io.paired_studies import PAIR_SIZES, paired
from myotag.io.scans import open_scan
from myotag.io.sidecars import Sidecar
from myotag.io.volume import check_array, study_from_array
from myotag.io.volumetric import SET_SIZES, USED_AS_VOLUME, may_hold_grid

if TYPE_CHECKING:
    from myotag.io.volumetric.volume import Volume

_OUR_OUTPUT = re.compile(r"labels.*\.nii\.gz|.*\.(npz|png|gif)")


def survey_volumes(listings: Sequence[tuple[Path, list[Path]]], name: str, overrides: Overrides) -> Survey:
    """Of each input's files. NIfTI or NRRD files that turn out to be series are passed on as such."""
    sequences = [
        sequence for path, files in listings for sequence in _sequences(named(path, "the study"), files)
    ]
    if len(scans := [files[0] for files in sequences if suffix(files[0]) in formats.SCAN_SUFFIXES]) > 1:
        from myotag.io.converted import survey_converted

        if contents := survey_converted(scans, overrides):
            return contents
    if all(len(sequence) == 1 and _is_still(sequence[0]) for sequence in sequences):
        sequences = [in_order(sequence[0] for sequence in sequences)]
    if overrides.series:
        raise InputError(f"`series` does not apply to {name}, which has no series numbers.")
    if len(sequences) not in (1, *PAIR_SIZES, *SET_SIZES):
        raise InputError(
            f"{name} holds {len(sequences)} volumes, and no patient geometry to assemble them by. Give one "
            "file, a pair, or three tagged volumes. For many subjects, use myotag batch."
        )
    files = [file for sequence in sequences for file in sequence]
    if len(sequences) in SET_SIZES:
        kinds, volumes = zip(*(_read_volume(sequence, overrides) for sequence in sequences), strict=True)
        return _lined(name, volumes, kinds[0], files)
    kinds, studies = zip(*(_read(sequence, overrides) for sequence in sequences), strict=True)
    return _whole(name, studies, kinds[0], files)


def _sequences(name: str, files: list[Path]) -> list[list[Path]]:
    """The files of each volume or sequence of pictures. An earlier result among them is no input."""
    results = {file.parent for file in files if file.name == "labels.json"}
    images = [
        file
        for file in files
        if not formats.is_segmentation(file)
        and not (_OUR_OUTPUT.fullmatch(file.name) and any(map(file.is_relative_to, results)))
    ]
    endings = (*formats.SCAN_SUFFIXES, *formats.ARRAY_SUFFIXES)
    for candidates in (images, files):
        if volumes := [file for file in candidates if suffix(file) in endings]:
            return [[file] for file in volumes]
        if pictures := [file for file in candidates if suffix(file) in formats.PICTURE_SUFFIXES]:
            return [[file] for file in pictures] if all(map(has_pages, pictures)) else [pictures]
    raise InputError(
        next(filter(None, map(formats.unread, files)), None)
        or f"{name} holds no image: expected DICOM, NIfTI, NRRD, PAR/REC, NumPy, MATLAB or pictures."
    )


def _is_still(path: Path) -> bool:
    return suffix(path) in formats.PICTURE_SUFFIXES and not has_pages(path)


def _read(files: list[Path], overrides: Overrides) -> tuple[str, Study]:
    """What kind of input one volume or sequence of pictures is, and its study."""
    name = named(files[0].name if len(files) == 1 else files[0].parent, "the study")
    if suffix(files[0]) in formats.SCAN_SUFFIXES:
        scan = open_scan(files[0])
        Sidecar(scan.notes).check_tagging(scan.name)
        return scan.kind, layout_of(scan, overrides).study()
    if suffix(files[0]) in formats.ARRAY_SUFFIXES:
        array = read_array(files[0], partial(check_array, name, overrides.axes))
        return "array", study_from_array(name, array, overrides)
    if len(files) == 1 and (stack := hyperstack_in(files[0])):
        stated = replace(
            overrides,
            spacing_mm=overrides.spacing_mm or stack.spacing_mm,
            slice_step_mm=overrides.slice_step_mm or stack.slice_step_mm,
            frame_time_ms=overrides.frame_time_ms or stack.frame_time_ms,
            axes=overrides.axes or stack.axes,
        )
        return "TIFF", study_from_array(name, stack.read(partial(check_array, name, stated.axes)), stated)
    return "pictures", study_from_array(name, read_pictures(name, files), overrides, "tyx")


def _read_volume(files: list[Path], overrides: Overrides) -> tuple[str, "Volume | Study"]:
    from myotag.io.volumetric.files import placed_volume

    if suffix(files[0]) in formats.SCAN_SUFFIXES and not (overrides.axes or overrides.spacing_mm):
        scan = open_scan(files[0])
        if volume := placed_volume(scan, overrides):
            return scan.kind, volume
    return _read(files, overrides)


def survey_arrays(name: str, arrays: Sequence[NDArray], overrides: Overrides) -> Survey:
    """Of arrays in memory."""
    studies = [study_from_array("The array", array, overrides) for array in arrays]
    return _lined(name, studies, "array") if len(studies) in SET_SIZES else _whole(name, studies, "array")


def _lined(name: str, parts: Sequence["Volume | Study"], kind: str, files: Sequence[Path] = ()) -> Survey:
    from myotag.io.volumetric.files import line_study

    study, volumes = line_study(name, parts)
    findings = tuple(
        Finding(None, kind, slices, frames, (columns, rows), True, USED_AS_VOLUME)
        for frames, columns, rows, slices in (volume.voxels.shape for volume in volumes)
    )
    return Survey(findings, study=replace(study, files=tuple(files)))


def _whole(name: str, studies: Sequence[Study], kind: str, files: Sequence[Path] = ()) -> Survey:
    study, role = (studies[0], "") if len(studies) == 1 else paired(name, studies)
    verdict = f"used, one of {role}" if role else "used"
    if len(studies) == 1 and may_hold_grid(len(study.slices), _step_mm(study), study.slices[0].spacing_mm):
        from myotag.io.volumetric.files import grid_study

        if views := grid_study(name, study, _step_mm(study) or 0):
            study, verdict = views, USED_AS_VOLUME
    findings = tuple(
        Finding(None, kind, len(given.slices), len(frames), (frames.shape[2], frames.shape[1]), True, verdict)
        for given in studies
        for frames in [given.slices[0].frames]
    )
    return Survey(findings, study=replace(study, files=tuple(files)))


def _step_mm(study: Study) -> float | None:
    """An affine's step of exactly 1 counts here: the pixels have yet to show that it is a volume."""
    return study.slice_step_mm if study.affine is None else float(np.linalg.norm(study.affine[:3, 2]))
