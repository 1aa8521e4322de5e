"""Open an input of any kind."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.core.study import Study
from myotag.io import formats
from myotag.io.archives import Listing, opened
from myotag.io.files import companions, is_dicom
from myotag.io.formats import suffix
from myotag.io.inventory import Survey
from myotag.io.overrides import Overrides, Spacing
from myotag.io.volume_files import survey_arrays, survey_volumes

Part = str | PathLike[str] | NDArray
Source = Part | Sequence[Part]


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
        Pixel size in mm: one number, (x, y), or (x, y, step between slices). It overrides the files', but
        DICOM slices keep their positions.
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
        contents = survey_arrays(name, [np.asarray(cine) for cine in parts], overrides)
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
        contents = _survey_files(paths, listings, name, overrides)
    # What was unpacked from an archive is gone by now.
    for listing in listings:
        findings = (replace(finding, verdict=listing.shown(finding.verdict)) for finding in contents.findings)
        problem = contents.problem and listing.shown(contents.problem)
        contents = replace(contents, findings=tuple(findings), problem=problem)
    if contents.study is None:
        return contents
    read = [*paths, *(file for listing in listings for file in listing.packed), *contents.study.files]
    inputs = [file for path in read if path.is_file() for file in (path, *companions(path))]
    return replace(
        contents, study=replace(contents.study, files=tuple(dict.fromkeys(map(Path.absolute, inputs))))
    )


def _survey_files(paths: list[Path], listings: list[Listing], name: str, overrides: Overrides) -> Survey:
    """DICOM is preferred to what may have been made from it, and NIfTI or NRRD to PAR/REC."""
    files = [file for listing in listings for file in listing.files]
    dicom = [file for file in files if is_dicom(file)]
    tables = [file for file in files if suffix(file) in formats.PAR.suffixes]
    if not dicom and (not tables or any(suffix(file) in formats.SCAN_SUFFIXES for file in files)):
        inputs = [(path, listing.files) for path, listing in zip(paths, listings, strict=True)]
        return survey_volumes(inputs, name, overrides)
    if overrides.axes:
        raise InputError(f"`axes` does not apply to {name}: its headers state its order.")
    if not dicom:
        from myotag.io.parrec import survey_parrec

        return survey_parrec(tables, overrides)
    from myotag.io.dicom.reader import survey_dicom

    if any(set(dicom).isdisjoint(listing.files) for listing in listings):
        raise InputError("Only some of the inputs are DICOM. Give one study, all in one format.")
    contents = survey_dicom(name, dicom, overrides)
    others = {"files that are not DICOM": len(files) - len(dicom)} if len(dicom) < len(files) else {}
    return replace(contents, ignored=contents.ignored | others)
