"""The moving wall as a series of VTK surfaces, for ParaView and 3D Slicer."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

import numpy as np
from numpy.typing import NDArray

from myotag.core.arrays import Floats, Indices

_TYPES = {"Float32": "<f4", "Int32": "<i4"}


@dataclass(frozen=True, eq=False)
class WallMesh:
    """The wall of one slice, as rows of points, which are rings if `closed`.

    Attributes
    ----------
    points
        In mm, shape (frames, spokes, layers, 3), with at least two layers.
    point_data
        By name, each of shape (frames, spokes, layers), or with a last axis of components. NaN is unknown.
    """

    points: Floats
    point_data: Mapping[str, Floats]
    closed: bool = True


def write_wall_series(directory: Path, walls: Sequence[WallMesh], times_ms: Floats | None = None) -> None:
    """Write wall.pvd, which lists wall/frame-N.vtp. Each frame holds the walls that last until it.

    Without `times_ms`, a time for each frame of the longest wall, the time steps are frame numbers.
    """
    frames = max((len(wall.points) for wall in walls), default=0)
    (directory / "wall").mkdir(exist_ok=True)
    series = Element("VTKFile", type="Collection", version="1.0")
    collection = SubElement(series, "Collection")
    for frame in range(frames):
        name = f"wall/frame-{frame:03}.vtp"
        _save(directory / name, _surface([wall for wall in walls if frame < len(wall.points)], frame))
        time = frame if times_ms is None else times_ms[frame]
        SubElement(collection, "DataSet", timestep=f"{time:g}", file=name)
    _save(directory / "wall.pvd", series)


def _surface(walls: list[WallMesh], frame: int) -> Element:
    points = [wall.points[frame].reshape(-1, 3) for wall in walls]
    counts = [len(part) for part in points]
    starts = np.cumsum([0, *counts[:-1]])
    quads = np.concatenate([start + _quads(wall) for start, wall in zip(starts, walls, strict=True)])

    root = Element("VTKFile", type="PolyData", version="1.0", byte_order="LittleEndian", header_type="UInt32")
    piece = SubElement(
        SubElement(root, "PolyData"), "Piece", NumberOfPoints=str(sum(counts)), NumberOfPolys=str(len(quads))
    )
    _add_array(SubElement(piece, "Points"), "points", "Float32", np.concatenate(points))
    polygons = SubElement(piece, "Polys")
    _add_array(polygons, "connectivity", "Int32", quads.reshape(-1, 1))
    _add_array(polygons, "offsets", "Int32", 4 * np.arange(1, len(quads) + 1)[:, None])
    data = SubElement(piece, "PointData")
    for name in dict.fromkeys(name for wall in walls for name in wall.point_data):
        values = [
            wall.point_data[name][frame].reshape(count, -1)
            if name in wall.point_data
            else np.full((count, 1), np.nan)
            for wall, count in zip(walls, counts, strict=True)
        ]
        _add_array(data, name, "Float32", np.concatenate(values))
    return root


def _quads(wall: WallMesh) -> Indices:
    spokes, layers = wall.points.shape[1:3]
    here = np.arange(spokes * layers).reshape(spokes, layers)
    here, ahead = (here, np.roll(here, -1, axis=0)) if wall.closed else (here[:-1], here[1:])
    return np.stack([here[:, :-1], here[:, 1:], ahead[:, 1:], ahead[:, :-1]], axis=-1).reshape(-1, 4)


def _add_array(parent: Element, name: str, kind: str, values: NDArray) -> None:
    """In binary, as VTK's text reader does not take NaN everywhere."""
    content = values.astype(_TYPES[kind]).tobytes()
    array = SubElement(
        parent, "DataArray", Name=name, type=kind, NumberOfComponents=str(values.shape[1]), format="binary"
    )
    array.text = b64encode(len(content).to_bytes(4, "little") + content).decode()


def _save(path: Path, root: Element) -> None:
    ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
