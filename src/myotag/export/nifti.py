"""Label and image volumes as NIfTI, axes (column, row, slice, frame)."""

import gzip
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import nibabel as nib
import numpy as np
from numpy.typing import NDArray

from myotag.core.arrays import Labels
from myotag.core.errors import InputError
from myotag.core.study import Slice, Study
from myotag.core.wall import Label
from myotag.io.nifti import study_affine

LEGEND_VERSION = 1
# Scanners round trigger times to 2.5 ms.
_TIME_TOLERANCE_MS = 2.5


def write_labels(directory: Path, study: Study, labels: Sequence[Labels]) -> None:
    """Write labels.nii.gz and its legend, labels.json, from one (frames, rows, columns) array per view.

    Smaller slices are padded with background at the far end of each axis. If the slices have patient
    geometry but form no regular volume, labels.nii.gz claims none, and each slice is also written with its
    own as labels-slice-N.nii.gz. Each long-axis view has its own labels-long-axis-N.nii.gz.
    """
    if [array.shape for array in labels] != [cine.frames.shape for cine in study.views]:
        raise ValueError("The labels must have the shapes of the study's views.")
    count, entries = len(study.slices), list(map(_entry, study.views))
    files = write_volumes(directory, "labels", study, dict(enumerate(labels)))
    for index, name in files.items():
        entries[index]["file"] = name
    placed = count > 0 and study_affine(study) is not None
    legend = {
        "format_version": LEGEND_VERSION,
        "labels": {label.value: label.name.lower() for label in Label},
        "axes": ["column", "row", "slice", "frame"],
        "patient_geometry": placed and study.slices[0].plane is not None,
        "slices": entries[:count],
        "long_axis": entries[count:],
    }
    (directory / "labels.json").write_text(json.dumps(legend, indent=1) + "\n", encoding="utf-8")


def write_volumes(
    directory: Path, stem: str, study: Study, arrays: Mapping[int, NDArray], *, description: str = ""
) -> dict[int, str]:
    """Write arrays of some views in the files that `write_labels` describes. Floats are padded with NaN.

    Returns the names of the files that views have to themselves.
    """
    count, files = len(study.slices), {}
    slices = {index: array for index, array in arrays.items() if index < count}
    placed = bool(slices) and _write(directory / f"{stem}.nii.gz", study, slices, description)
    for index, array in arrays.items():
        cine = study.views[index]
        if index >= count:
            files[index] = f"{stem}-long-axis-{index - count}.nii.gz"
            alone = Study((cine,), affine=study.affine if len(study.views) == 1 else None)
            _write(directory / files[index], alone, {0: array}, description)
        elif cine.plane is not None and not placed:
            files[index] = f"{stem}-slice-{index}.nii.gz"
            _write(directory / files[index], Study((cine,)), {0: array}, description)
    return files


def _entry(cine: Slice) -> dict[str, object]:
    entry = dict[str, object](zip(("frames", "rows", "columns"), cine.frames.shape, strict=True))
    entry["spacing_mm"] = [float(size) for size in cine.spacing_mm]
    entry["times_ms"] = None if cine.times_ms is None else cine.times_ms.tolist()
    return entry


def write_images(path: Path, study: Study) -> None:
    """Write the frames of a study that forms one regular volume, so that `load` gives it back."""
    alike = len({(cine.frames.shape, cine.spacing_mm) for cine in study.slices}) == 1
    if not alike or (study.slices[0].plane is not None and study_affine(study) is None):
        raise InputError("The slices do not form one regular volume. Write each slice to its own file.")
    _write(Path(path), study, dict(enumerate(cine.frames for cine in study.slices)))


def _write(path: Path, study: Study, arrays: Mapping[int, NDArray], description: str = "") -> bool:
    """`arrays` are by slice. Returns whether the file was given an affine."""
    frames, rows, columns = np.max([cine.frames.shape for cine in study.slices], axis=0)
    dtype = next(iter(arrays.values())).dtype
    volume = np.full((frames, len(study.slices), rows, columns), np.nan if dtype.kind == "f" else 0, dtype)
    for index, array in arrays.items():
        volume[: len(array), index, : array.shape[1], : array.shape[2]] = array
    affine = study_affine(study)
    image = nib.Nifti1Image(volume.T, None)
    header = image.header
    header["descrip"] = description
    if affine is not None:
        header.set_sform(affine, "scanner" if study.slices[0].plane is not None else "aligned")
    step = study.slice_step_mm or (len(study.slices) == 1 and study.slices[0].thickness_mm) or 1.0
    if affine is not None and study.slices[0].plane is not None:
        header.set_qform(affine, "scanner")
        step = float(np.linalg.norm(affine[:3, 2]))
    timing = _timing(study.slices)
    header["toffset"], frame_time = timing or (0.0, 1.0)
    header.set_zooms((*study.slices[0].spacing_mm, step, frame_time))
    header.set_xyzt_units("mm", "msec" if timing else "unknown")
    content = image.to_bytes()
    path.write_bytes(gzip.compress(content, 1, mtime=0) if path.suffix == ".gz" else content)
    return affine is not None


def _timing(slices: Sequence[Slice]) -> tuple[float, float] | None:
    """First time and time step in ms, if every slice keeps to them."""
    times = max(slices, key=lambda cine: len(cine.frames)).times_ms
    if times is None or len(times) < 2:
        return None
    even, step = np.linspace(times[0], times[-1], len(times), retstep=True)
    for cine in slices:
        if (
            cine.times_ms is None
            or np.ptp([cine.times_ms, even[: len(cine.frames)]], axis=0).max() > _TIME_TOLERANCE_MS
        ):
            return None
    return float(times[0]), float(step)
