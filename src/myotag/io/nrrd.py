"""NRRD files, as ITK writes images and 3D Slicer writes sequences and segmentations."""

import bz2
import gzip
import io
import math
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import nrrd
import numpy as np
from numpy.typing import NDArray

from myotag.core.arrays import Floats
from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.io import limits
from myotag.io.files import reading
from myotag.io.scans import Scan, in_ms, sound_affine

Header = Mapping[str, Any]

_MM_PER_UNIT = {"m": 1000.0, "cm": 10.0, "mm": 1.0, "um": 0.001, "microns": 0.001}
_MS_PER_UNIT = {"s": 1000.0, "sec": 1000.0, "ms": 1.0, "msec": 1.0}
_DECOMPRESSORS: dict[str, Any] = {"gzip": gzip, "gz": gzip, "bzip2": bz2, "bz2": bz2}
_IN_SPACE = ("domain", "space")
_WIDEST_TYPE_BYTES = 8


def open_nrrd(path: Path) -> Scan:
    """With the axes x, y, z, frame and, for a segmentation whose segments overlap, layer."""
    with reading(path, "NRRD"):
        with path.open("rb") as file:
            text = io.BytesIO(file.read(limits.MAX_TABLE_BYTES))
        header = nrrd.read_header(text)
        sizes = [int(size) for size in header["sizes"]]
        space, time, layer = _axes(named(path.name), header)
        order = [*space, *[None] * (3 - len(space)), time, layer]
        while order[-1] is None:
            order.pop()
        units = header.get("space units") or [header.get("units", [""] * len(sizes))[space[0]]]
        unit_mm, affine = _MM_PER_UNIT.get(units[0]), _affine(header, space)
        voxel = np.nan_to_num(header.get("spacings", np.ones(len(sizes))), nan=1)[space]
        if affine is not None:
            voxel = np.linalg.norm(affine[:3, :3], axis=0)
            affine = sound_affine(np.diag([unit_mm or 1] * 3 + [1]) @ affine)
        return Scan(
            path,
            "NRRD",
            tuple(1 if axis is None else sizes[axis] for axis in order),
            partial(_voxels, path, header, text.tell(), order),
            affine,
            np.round(np.abs([*voxel, 1][:3]) * (unit_mm or 1), 6),
            unit_mm,
            None if time is None else _times_ms(header, time),
            header,
        )


def _axes(name: str, header: Header) -> tuple[list[int], int | None, int | None]:
    """The numbers of those in space, of the one in time, and of a segmentation's layers."""
    count = len(header["sizes"])
    kinds = header.get("kinds", ["domain"] * count)
    if any(kind.endswith("color") for kind in kinds):
        raise InputError(f"{name} holds colours, not grey levels.")
    directions = header.get("space directions", np.zeros((count, 1)))
    pointed = [axis for axis in range(count) if np.isfinite(np.asarray(directions[axis], float)).all()]
    space = [axis for axis in pointed if kinds[axis] in (*_IN_SPACE, "???", "none")][:3]
    others = [axis for axis in range(count) if axis not in space]
    if "Segment0_ID" in header or "Segment0_Name" in header:
        timed = [axis for axis in others if f"axis {axis} index type" in header or kinds[axis] == "time"]
    else:
        timed = others[-1:]
    layers = [axis for axis in others if axis not in timed]
    if len(space) < 2 or len(timed) > 1 or len(layers) > 1:
        raise InputError(
            f"{name} has {count} axes, {len(space)} in space, but an image needs x, y, z and time."
        )
    return space, next(iter(timed), None), next(iter(layers), None)


def _affine(header: Header, space: list[int]) -> Floats | None:
    """Voxel to RAS. A file that names no space is in ITK's, which is LPS."""
    if "space directions" not in header:
        return None
    affine = np.eye(4)
    for column, axis in enumerate(space):
        direction = header["space directions"][axis][:3]
        affine[:3, column] = np.pad(direction, (0, 3 - len(direction)))
    if len(space) == 2:
        normal = np.cross(affine[:3, 0], affine[:3, 1])
        affine[:3, 2] = normal / np.linalg.norm(normal)
    origin = header.get("space origin", np.zeros(3))[:3]
    affine[: len(origin), 3] = origin
    words = header.get("space", "LPS").upper()
    right, anterior = words[0] == "R", ("ANTERIOR" in words or words[1] == "A")
    return np.diag([1 if right else -1, 1 if anterior else -1, 1, 1]) @ affine


def _times_ms(header: Header, axis: int) -> Floats | None:
    count = header["sizes"][axis]
    unit = header.get("units", [""] * (axis + 1))[axis] or "".join(header.get("space units", [])[3:])
    listed = header.get(f"axis {axis} index values", "")
    if header.get("MultiVolume.FrameIdentifyingDICOMTagName") == "TriggerTime":
        listed, unit = header.get("MultiVolume.FrameLabels", ""), "ms"
    if listed:
        words = re.split(r"[,\s]+", listed)
        numeric = len(words) == count and all(re.fullmatch(r"-?\d+\.?\d*", word) for word in words)
        return in_ms(np.array(words, float), _MS_PER_UNIT.get(unit)) if numeric else None
    step = header.get("spacings", [np.nan] * (axis + 1))[axis]
    if "space directions" in header and np.size(direction := header["space directions"][axis]) > 3:
        step = direction[3]
    return in_ms(abs(step) * np.arange(min(count, limits.MAX_FRAMES)), _MS_PER_UNIT.get(unit))


def _voxels(path: Path, header: Header, start: int, order: list[int | None]) -> NDArray:
    """pynrrd gets only as many bytes as the header accounts for, and opens no file itself."""
    fields = dict(header)
    if data_name := fields.pop("data file", None) or fields.pop("datafile", None):
        data = path.parent / data_name
        if data.parent != path.parent or not data.is_file():
            raise InputError(
                f"{named(path.name)} keeps its data in a file that is not beside it, or in several. Put the "
                "two together, or save it as one .nrrd file."
            )
        path, start = data, 0
    most = _WIDEST_TYPE_BYTES * math.prod(map(int, fields["sizes"])) + 1
    with path.open("rb") as file:
        file.seek(start)
        if decompressor := _DECOMPRESSORS.get(fields["encoding"]):
            content, fields["encoding"] = io.BytesIO(), "raw"
            with decompressor.open(file) as stream:
                while content.tell() < most and (chunk := stream.read(2**22)):
                    content.write(chunk)
            content.seek(0)
        else:
            content = io.BytesIO(file.read())
    array = nrrd.read_data(fields, content).transpose([axis for axis in order if axis is not None])
    return np.expand_dims(array, [place for place, axis in enumerate(order) if axis is None])
