"""Open an input of any kind."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from myotag.core.errors import InputError
from myotag.core.study import Study
from myotag.io.array_files import ARRAY_SUFFIXES, PICTURE_SUFFIXES, read_array, read_pictures
from myotag.io.files import is_dicom, opened, printable, suffix
from myotag.io.inventory import Finding, Survey
from myotag.io.overrides import Overrides, Spacing
from myotag.io.volume import study_from_array

Source = str | PathLike[str] | NDArray


def load(
    source: Source,
    *,
    spacing: Spacing | None = None,
    frame_time: float | None = None,
    series: int | Sequence[int] | None = None,
    axes: str | None = None,
) -> Study:
    """Read the tagged short-axis slices of a study.

    Parameters
    ----------
    source
        DICOM (a file, folder, zip or DICOMDIR), a NIfTI, NumPy or MATLAB file, a folder of numbered
        pictures, or an array.
    spacing
        Pixel size in mm: one number, (x, y), or (x, y, step between slices). It overrides the files'.
    frame_time
        Time between frames in ms. It overrides the files'.
    series
        DICOM series numbers to use, in place of our choice.
    axes
        One letter for each axis of an array or NIfTI file, such as "tyx": x column, y row, z slice, t frame.
    """
    found = survey(source, spacing=spacing, frame_time=frame_time, series=series, axes=axes)
    if found.study is None:
        raise InputError(found.problem)
    return found.study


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
    if isinstance(source, str | PathLike):
        name = printable(source)
        found = _survey_path(Path(source), name, overrides)
    else:
        name = "The array"
        found = _whole(study_from_array(name, np.asarray(source), overrides), "array")
    if found.study is not None and all(np.ptp(part.frames) == 0 for part in found.study.slices):
        return replace(found, study=None, problem=f"{name} is blank: all its pixels have the same value.")
    return found


def _survey_path(path: Path, name: str, overrides: Overrides) -> Survey:
    with opened(path) as files:
        if dicom := [file for file in files if is_dicom(file)]:
            from myotag.io.dicom.reader import survey_dicom

            if overrides.axes:
                raise InputError(f"`axes` does not apply to {name}: DICOM states its own order.")
            found = survey_dicom(name, dicom, overrides)
            if len(dicom) < len(files):
                found = replace(
                    found, ignored=found.ignored | {"files that are not DICOM": len(files) - len(dicom)}
                )
        else:
            found = _survey_other(files, name, overrides)
    if found.study is None:
        return found
    # What was unpacked from an archive is gone by now.
    inputs = dict.fromkeys(file.absolute() for file in (path, *found.study.files) if file.is_file())
    return replace(found, study=replace(found.study, files=tuple(inputs)))


def _survey_other(files: list[Path], name: str, overrides: Overrides) -> Survey:
    volumes = [file for file in files if suffix(file) in (".nii", *ARRAY_SUFFIXES)]
    pictures = [file for file in files if suffix(file) in PICTURE_SUFFIXES]
    if not volumes and not pictures:
        raise InputError(f"{name} holds no image: expected DICOM, NIfTI, NumPy, MATLAB or numbered pictures.")
    if overrides.series:
        raise InputError(f"`series` does not apply to {name}, which is not DICOM.")
    if len(volumes) > 1:
        raise InputError(
            f"{name} holds {len(volumes)} volumes, such as {printable(volumes[0].name)}. Give one file."
        )
    if not volumes:
        return _whole(
            study_from_array(name, read_pictures(name, pictures), overrides, "tyx"), "pictures", pictures
        )
    if suffix(volumes[0]) == ".nii":
        from myotag.io.nifti import read_nifti

        return _whole(read_nifti(volumes[0], overrides), "NIfTI", volumes)
    return _whole(study_from_array(volumes[0].name, read_array(volumes[0]), overrides), "array", volumes)


def _whole(study: Study, description: str, files: Sequence[Path] = ()) -> Survey:
    study = replace(study, files=tuple(files))
    frames, rows, columns = study.slices[0].frames.shape
    return Survey(
        (Finding(None, description, len(study.slices), frames, (columns, rows), True, "used"),), study=study
    )
