"""Phantoms as files: a labelled data set, with the true tracks and the settings beside it."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from myotag.core.wall import Label
from myotag.export.nifti import write_images
from myotag.export.table import write_table
from myotag.simulation.stack import StackPhantom

FORMAT_VERSION = 1


def write_phantom(folder: Path, name: str, stack: StackPhantom) -> None:
    """Write images/NAME.nii.gz, labels/NAME.nii.gz, truth/NAME.json, and truth/NAME.csv.

    The last follows every other wall pixel of the reference frame, in pixels.
    """
    for part in ("images", "labels", "truth"):
        (folder / part).mkdir(exist_ok=True)
    write_images(folder / "images" / f"{name}.nii.gz", stack.study)
    labelled = tuple(replace(phantom.slice, frames=phantom.labels) for phantom in stack.phantoms)  # type: ignore[arg-type]
    write_images(folder / "labels" / f"{name}.nii.gz", replace(stack.study, slices=labelled))
    rows = []
    for index, phantom in enumerate(stack.phantoms):
        spacing = phantom.slice.spacing_mm
        wall = np.argwhere(phantom.labels[phantom.reference_frame] == Label.MYOCARDIUM)[::2, ::-1]
        tracks = (phantom.track(wall * spacing) / spacing).round(4).swapaxes(0, 1).tolist()
        rows += [
            [index, point, frame, *at] for point, track in enumerate(tracks) for frame, at in enumerate(track)
        ]
    write_table(folder / "truth" / f"{name}.csv", ("slice", "point", "frame", "x", "y"), rows)
    settings = [
        {
            "level": float(each.anatomy.level),
            "beat": asdict(each.deformation.beat),
            "protocol": asdict(each.protocol),
        }
        for each in stack.phantoms
    ]
    document = {"format_version": FORMAT_VERSION, "slices": settings}
    (folder / "truth" / f"{name}.json").write_text(json.dumps(document, indent=2), encoding="utf-8")
