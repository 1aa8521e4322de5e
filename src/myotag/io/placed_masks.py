"""Label volumes that their affines place: 3D Slicer's segmentations, and a file for each slice or phase."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from myotag.core.arrays import Floats
from myotag.core.errors import InputError
from myotag.core.study import Plane, Study
from myotag.core.wall import Label
from myotag.io import limits
from myotag.io.converted import phases_of
from myotag.io.drawings import Drawing, meaning_of
from myotag.io.grouping import grouped
from myotag.io.layout import planes_of
from myotag.io.mask_grid import occurring, whole_numbers
from myotag.io.pairs import parallel_planes
from myotag.io.scans import LPS_TO_RAS, Scan, open_scan


def with_planes(study: Study) -> Study:
    """A made-up affine is no patient geometry, but a mask that was drawn on the image shares it."""
    if study.affine is None or any(cine.plane for cine in study.slices):
        return study
    x, y = np.linalg.norm(study.affine[:3, :2], axis=0)
    if not (planes := planes_of(study.affine, (x, y), len(study.slices))):
        return study
    slices = zip(study.slices, planes, strict=True)
    return replace(
        study, slices=tuple(replace(cine, plane=plane, spacing_mm=(x, y)) for cine, plane in slices)
    )


def scan_drawings(name: str, paths: Sequence[Path], study: Study) -> list[Drawing] | None:
    """None for masks or images with no place, and for one label image that is to cover the whole stack."""
    scans = [open_scan(path) for path in paths]
    if not all(cine.plane for cine in study.slices) or any(scan.affine is None for scan in scans):
        return None
    placed = all(scan.is_placed for scan in scans)
    if not (_segments(scans[0]) or (placed and (len(scans) > 1 or _is_part(scans[0], study)))):
        return None
    limits.check_pixels(name, [sum(np.prod(scan.shape, dtype=float) for scan in scans)])
    phases = phases_of(scans)
    drawings: list[Drawing] = []
    lengths = {len(cine.frames) for cine in study.slices}
    for cine in grouped(scans, lambda scan: phases[scan].cine if scan in phases else scan):
        frames = sum(scan.frames for scan in cine)
        if frames not in (1, *lengths):
            raise InputError(
                f"{name} has {frames} frames, unlike the images' {max(lengths)}. Give one frame or all."
            )
        for first, scan in enumerate(
            sorted(cine, key=lambda scan: phases[scan].number if scan in phases else 0)
        ):
            drawings += _drawings(name, scan, study, first if frames > 1 else None)
    return drawings


def _is_part(scan: Scan, study: Study) -> bool:
    """Whether it may be of one view among several. 3D Slicer crops what it saves, too."""
    return len(study.slices) > 1 and (scan.kind == "NRRD" or 1 in (*scan.shape, 1)[:3])


def _segments(scan: Scan) -> list[tuple[int, Label | None, int, int]]:
    """The number, meaning, layer and value of each of 3D Slicer's. Older files give each its own layer."""
    keys = (f"Segment{index}_" for index in count())
    segments = []
    for index, key in enumerate(
        takewhile(lambda key: key + "Name" in scan.notes or key + "ID" in scan.notes, keys)
    ):
        layer, value = scan.notes.get(key + "Layer", str(index)), scan.notes.get(key + "LabelValue", "1")
        if not (str(layer) + str(value)).isdecimal():
            raise InputError(
                f"{scan.name} does not say where its segments are. Save it again from 3D Slicer."
            )
        number = index + 1 if len(scan.shape) > 4 else int(value)
        segments.append((number, meaning_of(scan.notes.get(key + "Name", "")), int(layer), int(value)))
    return segments


def _drawings(name: str, scan: Scan, study: Study, first_phase: int | None) -> Iterator[Drawing]:
    assert scan.affine is not None
    (voxels,) = whole_numbers(name, [scan.voxels])
    if voxels.ndim > 5:
        raise InputError(f"{name} has shape {scan.shape}, but a mask needs two to four axes.")
    voxels = voxels.reshape(voxels.shape + (1,) * (5 - voxels.ndim))
    segments = _segments(scan) or [(value, None, 0, value) for value in occurring([voxels])]
    # Whichever axis its slices lie along.
    for order in ([0, 1, 2], [0, 2, 1], [1, 2, 0]):
        affine = scan.affine[:, [*order, 3]]
        x, y = np.linalg.norm(affine[:3, :2], axis=0)
        planes = planes_of(affine, (x, y), voxels.shape[order[2]]) or []
        along = planes and any(cine.plane and parallel_planes(cine.plane, planes[0]) for cine in study.slices)
        if along and voxels.shape[order[0]] > 1 and voxels.shape[order[1]] > 1:
            break
    else:
        raise InputError(f"{name} lies on none of the study's slices. Give the masks of these images.")
    layers: NDArray = voxels.transpose(4, order[2], 3, order[1], order[0])
    if scan.frames == 1 and (in_time := _frames_as_slices(name, affine, planes, study)):
        layers, planes, first_phase = layers.swapaxes(1, 2), [in_time[0]], in_time[1]
    for number, meaning, layer, value in segments:
        for level, frame in np.ndindex(layers.shape[1:3]) if layer < len(layers) else ():
            if (pixels := layers[layer, level, frame] == value).any():
                phase = None if first_phase is None else first_phase + frame
                yield Drawing(number, meaning, pixels, planes[level], (x, y), phase)


def _frames_as_slices(
    name: str, affine: Floats, planes: list[Plane], study: Study
) -> tuple[Plane, int] | None:
    """The plane and the first frame of a mask that was drawn on a cine with time as its third axis."""
    *pixel_mm, step_mm = np.linalg.norm(affine[:3, :3], axis=0)
    timed_image = len(study.slices) == 1 and study.affine is not None and study.slice_step_mm is None
    # Programs give such an axis a step of 1, which is too thin for the slices of any but a rodent.
    if not (timed_image or (np.isclose(step_mm, 1) and limits.fineness(pixel_mm) == 1)):
        return None
    step = (LPS_TO_RAS @ affine)[:3, 2]
    fits = []
    for cine in study.slices:
        if cine.plane and parallel_planes(cine.plane, planes[0]):
            normal = cine.plane.normal
            first = float((planes[0].origin - cine.plane.origin) @ normal) / float(step @ normal)
            if abs(first - round(first)) < 0.1 and 0 <= round(first) <= len(cine.frames) - len(planes):
                fits.append(round(first))
    if len(planes) == 1 and min(fits, default=0) == 0:
        return None
    if not fits:
        raise InputError(f"{name} lies on other slices than these images. Resample it onto their grid.")
    return replace(planes[0], origin=planes[0].origin - min(fits) * step), min(fits)
