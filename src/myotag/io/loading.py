"""Open an input of any kind."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial, reduce
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.core.study import Study
from myotag.io import formats
from myotag.io.archives import opened
from myotag.io.array_files import has_pages, hyperstack_in, read_array, read_pictures
from myotag.io.files import in_order, input_files, is_dicom, suffix
from myotag.io.inventory import Finding, Survey
from myotag.io.layout import layout_of
from myotag.io.overrides import Overrides, Spacing
from myotag.io.paired_studies import PAIR_SIZES, paired
from myotag.io.scans import open_scan
from myotag.io.volume import check_array, study_from_array
from myotag.io.volumetric import SET_SIZES, USED_AS_VOLUME, may_hold_grid

if TYPE_CHECKING:
    from myotag.io.volumetric.volume import Volume

Part = str | PathLike[str] | NDArray
Source = Part | Sequence[Part]

_OUR_OUTPUT = re.compile(r"labels.*\.nii\.gz|.*\.(npz|png|gif)")


def load(
    source: Source,
    *,
    spacing: Spacing | None = None,
    frame_time: float | None = None,
    series: int | Sequence[int] | None = None,
    axes: str | None = None,
) -> Study:
    """Read the tagged short-axis slices and long-axis views of a study.

    Parameters
    ----------
    source
        A file, folder or archive of DICOM, NIfTI, NRRD or PAR/REC; a NumPy, MATLAB or TIFF file; a folder
        of numbered pictures; or an array. A list of two such is a pair: line tags in two directions, or
        complementary tags. Four are a complementary pair in each direction. Three are volumes with tag
        planes along three axes; they are resliced, as one volume with a 3D grid is. DICOM folders in a list
        are read as one, and so are files whose affines place them in different planes.
    spacing
        Pixel size in mm: one number, (x, y), or (x, y, step between slices). It overrides the files'.
    frame_time
        Time between frames in ms. It overrides the files'.
    series
        Series numbers to use, in place of our choice.
    axes
        One letter for each axis of an array or NIfTI file, such as "tyx": x column, y row, z slice, t frame.
    """
    contents = survey(source, spacing=spacing, frame_time=frame_time, series=series, axes=axes)
    if contents.study is None:
        raise InputError(contents.problem)
    return contents.study


def survey(
    source: Source,
    *,
    spacing: Spacing | None = None,
    frame_time: float | None = None,
    series: int | Sequence[int] | None = None,
    axes: str | None = None,
) -> Survey:
    """What `load` finds, and why it uses each series or not. Raises only if there is nothing to list."""
    overrides = Overrides.parse(spacing, frame_time, series, axes)
    parts = _parts(source, overrides.axes)
    paths = [Path(cine) for cine in parts if isinstance(cine, str | PathLike)]
    if len(paths) == len(parts):
        name = named(paths[0], "the study") if len(paths) == 1 else "The input"
        contents = _survey_paths(paths, name, overrides)
    elif paths:
        raise InputError("The input mixes paths and arrays. Give a pair as two of either.")
    else:
        name = "The array" if len(parts) == 1 else "The input"
        studies = [study_from_array("The array", np.asarray(cine), overrides) for cine in parts]
        contents = (
            _lined(name, studies, "array") if len(studies) in SET_SIZES else _whole(name, studies, "array")
        )
    if contents.study is not None and all(np.ptp(cine.frames) == 0 for cine in contents.study.views):
        return replace(contents, study=None, problem=f"{name} is blank: all its pixels have the same value.")
    return contents


def _parts(source: Source, axes: str | None) -> list[Any]:
    """The paths or arrays. A list of frames, or of slices that `axes` counts as an axis, is one array."""
    if not isinstance(source, list | tuple) or not source:
        return [source]
    if any(isinstance(part, str | PathLike) for part in source):
        return list(source)
    dimensions = np.ndim(source[0])
    return list(source) if dimensions >= 3 and len(axes or "") <= dimensions else [source]


def _survey_paths(paths: list[Path], name: str, overrides: Overrides) -> Survey:
    with ExitStack() as stack:
        listings = [stack.enter_context(opened(path)) for path in paths]
        files = [file for listing in listings for file in listing.files]
        dicom = [file for file in files if is_dicom(file)]
        tables = [file for file in files if suffix(file) in formats.PAR.suffixes]
        if overrides.axes and (dicom or tables):
            raise InputError(f"`axes` does not apply to {name}: its headers state its order.")
        if dicom:
            from myotag.io.dicom.reader import survey_dicom

            if any(set(dicom).isdisjoint(listing.files) for listing in listings):
                raise InputError("Only some of the inputs are DICOM. Give one study, all in one format.")
            contents = survey_dicom(name, dicom, overrides)
            if len(dicom) < len(files):
                contents = replace(
                    contents, ignored=contents.ignored | {"files that are not DICOM": len(files) - len(dicom)}
                )
        elif tables and not any(suffix(file) in formats.SCAN_SUFFIXES for file in files):
            from myotag.io.parrec import survey_parrec

            contents = survey_parrec(tables, overrides)
            if contents.study:
                contents = replace(
                    contents, study=replace(contents.study, files=(*tables, *contents.study.files))
                )
        else:
            sequences = [
                sequence
                for path, listing in zip(paths, listings, strict=True)
                for sequence in _sequences(named(path, "the study"), listing.files)
            ]
            contents = _survey_scans(sequences, overrides) or _survey_other(sequences, name, overrides)
    if contents.study is None:
        return replace(
            contents,
            problem=reduce(lambda text, listing: listing.shown(text), listings, contents.problem or ""),
        )
    # What was unpacked from an archive is gone by now.
    read = [*paths, *(file for listing in listings for file in listing.packed), *contents.study.files]
    companions = (
        file
        for path in read
        if suffix(path) in formats.SCAN_SUFFIXES and path.is_file()
        for file in input_files(path)
    )
    inputs = dict.fromkeys(file.absolute() for file in (*read, *companions) if file.is_file())
    return replace(contents, study=replace(contents.study, files=tuple(inputs)))


def _survey_scans(sequences: list[list[Path]], overrides: Overrides) -> Survey | None:
    """Of NIfTI or NRRD files that are the series of an examination, if they are."""
    paths = [sequence[0] for sequence in sequences if suffix(sequence[0]) in formats.SCAN_SUFFIXES]
    if len(paths) < 2:
        return None
    from myotag.io.converted import survey_converted

    return survey_converted(paths, overrides)


def _survey_other(sequences: list[list[Path]], name: str, overrides: Overrides) -> Survey:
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
