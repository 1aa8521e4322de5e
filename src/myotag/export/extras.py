"""The exports that are written only on request."""

from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path

from myotag.core.errors import InputError
from myotag.core.study import Study
from myotag.export.heart import write_heart_cells
from myotag.export.maps import write_maps
from myotag.export.wall import write_meshes, write_points
from myotag.result import Result

EXTRAS = ("seg", "points", "vtk", "maps", "animation")


def check_export_names(extras: Collection[str]) -> None:
    """Refuse a name that is none of `EXTRAS`."""
    if isinstance(extras, str) and extras:
        raise InputError(f"`export` takes a list of names, such as [{extras!r}].")
    for extra in extras:
        if extra not in EXTRAS:
            raise InputError(f"There is no export {extra!r}. Give any of {', '.join(EXTRAS)}.")


def check_extras(extras: Collection[str], study: Study, *, analyzed: bool) -> None:
    """Refuse, before any long work, exports that could not be written."""
    check_export_names(extras)
    for extra in extras:
        if extra != "seg" and not analyzed:
            raise InputError(f"The {extra} export needs motion. Use analyze in place of segment.")
    if "seg" in extras:
        if not find_spec("highdicom"):
            raise InputError("The seg export needs highdicom. Run: pip install --no-deps highdicom")
        from myotag.export.dicom_seg import check_source

        check_source(study)


def write_extras(directory: Path, result: Result, extras: Collection[str]) -> None:
    """Write seg/, points.csv, the VTK series or maps/. The animation is drawn as the report is."""
    if "seg" in extras:
        from myotag.export.dicom_seg import write_segmentations

        labels = [result.labels(index) for index in range(len(result.views))]
        write_segmentations(directory, result.study, labels, corrected=bool(result.corrections))
    if "points" in extras:
        write_points(directory, result)
    if "vtk" in extras:
        write_meshes(directory, result)
        write_heart_cells(directory, result)
    if "maps" in extras:
        write_maps(directory, result)
