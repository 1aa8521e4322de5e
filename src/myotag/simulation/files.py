"""Phantoms as files: a labelled data set, with the truth and the settings beside it."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.study import Study
from myotag.core.wall import Label
from myotag.export.nifti import write_images
from myotag.export.table import write_table
from myotag.simulation.dicom import write_dicom
from myotag.simulation.exam import Exam
from myotag.simulation.scan import Scan
from myotag.simulation.truth import AXES, Truth
from myotag.simulation.volumetric import VolumeExam

FORMAT_VERSION = 2
TRACKED_POINTS = 400


def write_phantom(folder: Path, name: str, exam: Exam, *, dicom: bool = False) -> None:
    """Write images/, labels/ and truth/ for NAME and each NAME-long-axis-N, and if asked dicom/NAME/."""
    _write_scans(folder, name, exam.phantoms)
    for index, scan in enumerate(exam.long_axis):
        _write_scans(folder, f"{name}-long-axis-{index}", [scan])
    slices = [
        {"level": scan.level, "peak_ecc": scan.peak_ecc if scan.closed_ring else None, **_settings(scan)}
        for scan in exam.phantoms
    ]
    views = [{"view": scan.name, "peak_ell": scan.peak_ell, **_settings(scan)} for scan in exam.long_axis]
    _write_truth(folder, name, exam.truth, {"slices": slices, "long_axis": views})
    if dicom:
        scans = exam.phantoms + exam.long_axis
        write_dicom(
            folder / "dicom" / name,
            exam.study.views,
            descriptions=[f"tagging {scan.name}" for scan in scans],
            beats_ms=[scan.subject.beat.cycle_ms / scan.pace for scan in scans],
        )


def write_volumes(folder: Path, name: str, exam: VolumeExam, *, dicom: bool = False) -> None:
    """Write images/NAME.nii.gz, or three volumes in images/NAME/; truth/; and if asked dicom/NAME/."""
    paths = [f"{name}/tags-{axis}" for axis in "xyz"] if len(exam.volumes) > 1 else [name]
    for path, volume in zip(paths, exam.volumes, strict=True):
        write_images(_prepared(folder / "images" / f"{path}.nii.gz"), volume)
    settings = {"tag_normals": exam.normals.tolist(), "shifts_mm": exam.shifts_mm.tolist()}
    _write_truth(folder, name, exam.truth, {**settings, "beat": asdict(exam.truth.subject.beat)})
    if dicom:
        cines = [(cine, number) for number, volume in enumerate(exam.volumes, 1) for cine in volume.slices]
        slices, numbers = zip(*cines, strict=True)
        write_dicom(folder / "dicom" / name, slices, series_numbers=numbers)


def _write_scans(folder: Path, name: str, scans: Sequence[Scan]) -> None:
    """The table follows every other wall pixel of the reference frame, in pixels."""
    cines = tuple(scan.slice for scan in scans)
    labelled = tuple(replace(scan.slice, frames=scan.labels) for scan in scans)  # type: ignore[arg-type]
    write_images(_prepared(folder / "images" / f"{name}.nii.gz"), Study(cines))
    write_images(_prepared(folder / "labels" / f"{name}.nii.gz"), Study(labelled))
    rows = []
    for index, scan in enumerate(scans):
        spacing = scan.slice.spacing_mm
        wall = np.argwhere(scan.labels[scan.reference_frame] == Label.MYOCARDIUM)[::2, ::-1]
        rows += [[index, *row] for row in _rows(scan.track(wall * spacing) / spacing)]
    write_table(_prepared(folder / "truth" / f"{name}.csv"), ("slice", "point", "frame", "x", "y"), rows)


def _write_truth(folder: Path, name: str, truth: Truth, settings: dict[str, object]) -> None:
    tracks = _rows(truth.track(truth.wall_points(TRACKED_POINTS)))
    write_table(
        _prepared(folder / "truth" / f"{name}-3d.csv"), ("point", "frame", "x_mm", "y_mm", "z_mm"), tracks
    )
    document = {
        "format_version": FORMAT_VERSION,
        **settings,
        "heart": truth.measures,
        "cavity_ml": truth.cavity_ml.round(3).tolist(),
        "strain": {measure: truth.strain(measure).round(5).tolist() for measure in AXES},
    }
    (folder / "truth" / f"{name}.json").write_text(json.dumps(document, indent=2), encoding="utf-8")


def _settings(scan: Scan) -> dict[str, object]:
    return {
        "beat": asdict(scan.subject.beat),
        "protocol": asdict(scan.protocol),
        "shift_mm": scan.shift_mm.tolist(),
        "pace": scan.pace,
    }


def _rows(tracks: Floats) -> list[list[float]]:
    paths = tracks.round(4).swapaxes(0, 1).tolist()
    return [[point, frame, *at] for point, path in enumerate(paths) for frame, at in enumerate(path)]


def _prepared(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
