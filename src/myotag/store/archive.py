"""result.npz: findings in full, images included, so that a result reloads and can be reviewed.

It is a NumPy archive of plain arrays. One of them is a JSON tree of the dataclasses, in which each array
is replaced by its name. Class and field names are thus part of the format.
"""

import json
import zipfile
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from myotag.core.errors import InputError
from myotag.core.ring import Ring
from myotag.core.study import Plane, Slice, Study
from myotag.core.wall import Wall
from myotag.io import limits
from myotag.io.files import check_version, reading
from myotag.measures import Level, SegmentLayout, SliceStrain, Twist
from myotag.measures.volumes import Volumes
from myotag.motion.field import Profiles, WallMotion
from myotag.results import Correction, Drawing, Findings, Options, Pin, SliceResult
from myotag.store.folder import finish_interrupted
from myotag.tags import TagPattern

NAME = "result.npz"
FORMAT_VERSION = 1
STORED = (
    Findings,
    Options,
    SliceResult,
    Correction,
    Drawing,
    Pin,
    Study,
    Slice,
    Plane,
    TagPattern,
    Wall,
    WallMotion,
    Ring,
    Profiles,
    SegmentLayout,
    SliceStrain,
    Twist,
    Volumes,
)


def _motion_1(center: Any, middle_mm: Any, half_mm: Any, quality: Any, **rest: Any) -> WallMotion:
    chart, bend = Ring(center, middle_mm, half_mm), np.zeros_like(rest["coefficients"][0])
    # Format 1 kept the weaker direction's confidence alone, which then stands for any two.
    rest |= {"quality": np.stack([quality, quality], axis=1), "directions": np.eye(2)}
    return WallMotion(chart=chart, profiles=Profiles(3.0, 1.0, 4.0), bend=bend, **rest)


_FORMAT_1: dict[str, Any] = {"ContourPair": Wall, "Motion": _motion_1}
# Arrays up to this size stay in the JSON tree: a study has hundreds of small polygons.
MAX_INLINE = 64


def write_archive(path: Path, findings: Findings) -> None:
    """Store findings. The input's headers and file names are left out, as they can name the patient."""
    arrays: dict[str, np.ndarray] = {}
    slices = tuple(replace(part, dicom_frames=()) for part in findings.study.slices)
    study = replace(findings.study, slices=slices, files=())
    tree = _encoded(replace(findings, study=study, automatic=None), arrays)
    # The automatic findings share the study, which is stored once.
    automatic = findings.automatic and _encoded(replace(findings.automatic, study=Study(())), arrays)
    text = json.dumps({"format_version": FORMAT_VERSION, "findings": tree, "automatic": automatic})
    np.savez(path, tree=np.frombuffer(text.encode(), np.uint8), **arrays)  # type: ignore[arg-type]


def read_archive(directory: Path) -> Findings:
    """The findings that were saved in a folder."""
    path = directory / NAME
    with reading(path, "a myotag result"):
        finish_interrupted(directory)
        if not path.is_file():
            raise InputError(
                f"{directory} holds no {NAME}. Give a folder that myotag segment or analyze wrote."
            )
        with zipfile.ZipFile(path) as archive:
            limits.check_unzipped(NAME, sum(member.file_size for member in archive.infolist()))
        with np.load(path, allow_pickle=False) as arrays:
            stored = json.loads(arrays["tree"].tobytes())
            check_version(path, stored["format_version"], FORMAT_VERSION)
            findings, automatic = (_decoded(stored.get(key), arrays) for key in ("findings", "automatic"))
            return replace(findings, automatic=automatic and replace(automatic, study=findings.study))


def _encoded(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """The JSON tree of a value. Its large arrays are added to `arrays`."""
    if is_dataclass(value):
        kind = next(kind for kind in STORED if isinstance(value, kind))
        return {"class": kind.__name__} | {
            each.name: _encoded(getattr(value, each.name), arrays) for each in fields(kind)
        }
    if isinstance(value, np.ndarray):
        if value.size <= MAX_INLINE:
            return {"values": value.tolist(), "dtype": value.dtype.name}
        arrays[f"array{len(arrays)}"] = _compact(value)
        return {"array": f"array{len(arrays) - 1}", "dtype": value.dtype.name}
    if isinstance(value, Level):
        return {"level": value.value}
    if isinstance(value, tuple):
        return [_encoded(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _decoded(node: Any, arrays: Any) -> Any:
    if isinstance(node, list):
        return tuple(_decoded(item, arrays) for item in node)
    if not isinstance(node, dict):
        return node
    if "class" in node:
        kind = ({kind.__name__: kind for kind in STORED} | _FORMAT_1)[node.pop("class")]
        return kind(**{name: _decoded(value, arrays) for name, value in node.items()})
    if "dtype" in node:
        return np.array(arrays[node["array"]] if "array" in node else node["values"], node["dtype"])
    return Level(node["level"])


def _compact(array: np.ndarray) -> np.ndarray:
    """Scanners' pixels are whole numbers, which fit in half the space."""
    if array.dtype == np.float32 and array.min() >= 0 and array.max() < 2**16:
        whole = array.astype(np.uint16)
        return whole if np.array_equal(whole, array) else array
    return array
