"""The Sunnybrook cine images (Radau et al., MIDAS Journal 2009), as anatomy to simulate tags over."""

import re
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from myotag.core.errors import InputError
from myotag.core.wall import Label, Wall
from myotag.simulation.cine import CineSlice, cine_slices

SPACING_MM = 1.37
# The masks are this much larger in radius than the polygons they were made from, and offset.
MASK_EXCESS_PX = 0.55
MASK_SHIFT_PX = -0.25


def load_sunnybrook(folder: Path) -> dict[str, list[CineSlice]]:
    """Each subject's end-diastolic slices with a closed ring, from images/, endo/ and epi/."""
    names = sorted(path.name for path in (folder / "epi").glob("*.png"))
    if not names:
        raise InputError(f"{folder} holds no epi/*.png masks. Give the folder with images/, endo/ and epi/.")
    subjects = {}
    for subject, group in groupby(names, key=lambda name: re.sub(r"-IM-.*", "", name)):
        files = [name for name in group if (folder / "endo" / name).exists()]
        images, inner, outer = (
            np.stack(
                [
                    cv2.imdecode(np.fromfile(folder / kind / name, np.uint8), cv2.IMREAD_GRAYSCALE)
                    for name in files
                ]
            )
            for kind in ("images", "endo", "epi")
        )
        labels = np.where(inner > 0, Label.CAVITY, (outer > 0) * Label.MYOCARDIUM).astype(np.uint8)
        slices = cine_slices(images.astype(np.float32), labels, (SPACING_MM, SPACING_MM))
        subjects[subject] = [_corrected(cine) for cine in slices if cine.closed]
    return subjects


def _corrected(cine: CineSlice) -> CineSlice:
    center = cine.contours.center
    lines = []
    for line in (cine.contours.endocardium, cine.contours.epicardium):
        outward = (line - center) / np.linalg.norm(line - center, axis=1, keepdims=True)
        lines.append(line + (MASK_SHIFT_PX - MASK_EXCESS_PX * outward) * SPACING_MM)
    return replace(cine, contours=Wall(*lines))
