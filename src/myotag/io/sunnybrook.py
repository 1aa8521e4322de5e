"""Contour files of the Sunnybrook Cardiac Data: one polygon a file, named by its image's instance number."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from myotag.core.arrays import Mask
from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.core.study import Study
from myotag.io import limits
from myotag.io.tables import read_points

CONTOUR_NAME = re.compile(r"IM-\d+-(\d+)-([io])contour.*\.txt", re.I)
# The files put the origin at a pixel's corner.
_ORIGIN_PX = 0.5


def read_contours(paths: Iterable[Path], study: Study) -> tuple[list[Mask], list[Mask]]:
    """The filled endocardium and epicardium of each slice, each of shape (frames, rows, columns)."""
    from myotag.core.polygons import fill

    images = [
        (header.get("InstanceNumber"), index, frame)
        for index, cine in enumerate(study.slices)
        for frame, (header, _) in enumerate(cine.dicom_frames)
    ]
    filled = {side: [np.zeros(cine.frames.shape, bool) for cine in study.slices] for side in "io"}
    for path in paths:
        if not (name := CONTOUR_NAME.fullmatch(path.name)):
            continue
        places = [place for number, *place in images if number == int(name[1])]
        if len(places) != 1:
            raise InputError(
                f"{named(path.name)} is drawn on DICOM image {int(name[1])}, but the study has "
                f"{len(places)} images with that instance number. Give the one series that they belong to."
            )
        polygon = read_points(path) - _ORIGIN_PX
        if len(polygon) < 3 or np.abs(polygon).max() > limits.MAX_SIDE_PX:
            raise InputError(f"{named(path.name)} holds no polygon in pixels.")
        index, frame = places[0]
        mask = filled[name[2].lower()][index][frame]
        if mask.any():
            raise InputError(
                f"There are two files for the contour {named(path.name)}. Give one subject's contours."
            )
        mask[:] = fill(polygon, *mask.shape)
    return filled["i"], filled["o"]
