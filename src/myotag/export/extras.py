"""The exports that are written only on request."""

from collections.abc import Collection
from pathlib import Path

from myotag.core.errors import InputError
from myotag.core.study import Study
from myotag.export.table import write_table
from myotag.export.wall import POINT_COLUMNS, point_rows, write_meshes
from myotag.results import Findings

EXTRAS = ("seg", "points", "vtk")


def check_extras(extras: Collection[str], study: Study, *, analyzed: bool) -> None:
    """Refuse, before any long work, exports that could not be written."""
    for extra in extras:
        if extra not in EXTRAS:
            raise InputError(f"There is no export {extra!r}. Give any of {', '.join(EXTRAS)}.")
        if extra != "seg" and not analyzed:
            raise InputError(f"The {extra} export needs motion. Use analyze in place of segment.")
    if "seg" in extras:
        from myotag.export.dicom_seg import check_source

        check_source(study)


def write_extras(directory: Path, findings: Findings, extras: Collection[str]) -> None:
    """Write seg/, points.csv, or wall.pvd with wall/."""
    if "seg" in extras:
        from myotag.export.dicom_seg import write_segmentations

        labels = [findings.labels(index) for index in range(len(findings.slices))]
        write_segmentations(directory, findings.study, labels, corrected=bool(findings.corrections))
    if "points" in extras:
        write_table(directory / "points.csv", POINT_COLUMNS, point_rows(findings))
    if "vtk" in extras:
        write_meshes(directory, findings)
