"""The moving wall as series of VTK surfaces and volumes, for ParaView and 3D Slicer."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

import numpy as np
from numpy.typing import NDArray

from myotag.core.arrays import Floats, Indices
from myotag.core.options import StrainDefinition

_TYPES = {"Float32": "<f4", "Int32": "<i4", "UInt8": "u1"}
_HEXAHEDRON, _WEDGE = 12, 13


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


def write_wall_series(
    directory: Path,
    walls: Sequence[WallMesh],
    times_ms: Floats | None = None,
    strain: StrainDefinition = StrainDefinition.GREEN_LAGRANGE,
) -> None:
    """Write wall.pvd, which lists wall/frame-N.vtp. Each frame holds the walls that last until it.

    Without `times_ms`, a time for each frame of the longest wall, the time steps are frame numbers.
    """
    frames = max((len(wall.points) for wall in walls), default=0)
    surfaces = (
        _surface([wall for wall in walls if frame < len(wall.points)], frame) for frame in range(frames)
    )
    _write_series(directory, "wall", "vtp", surfaces, times_ms, strain)


def write_volume_series(
    directory: Path,
    points: Floats,
    point_data: Mapping[str, NDArray],
    times_ms: Floats | None,
    strain: StrainDefinition,
) -> None:
    """Write heart.pvd, which lists heart/frame-N.vtu.

    `points` has shape (frames, around, along, depths, 3), and each of `point_data` lacks the last axis. The
    grid is closed around, and its last row along is the tip, where the hexahedra become wedges.
    """
    here = np.arange(points[0, ..., 0].size).reshape(points.shape[1:4])
    here[:, -1] = here[0, -1]
    ahead = np.roll(here, -1, axis=0)
    faces = np.stack([here[:, :-1], here[:, 1:], ahead[:, 1:], ahead[:, :-1]], axis=-1)
    a, b, _, d = points[0].reshape(-1, 3)[faces[0, 0, 0]]
    if np.cross(b - a, d - a) @ (points[0, 0, 0, 1] - a) < 0:
        faces = faces[..., ::-1]
    # A hexahedron's first face turns about the way to its second, and a wedge's about the other way.
    sides, tips = faces[:, :-1], faces[:, -1][..., [3, 1, 0]]
    cells = {
        _HEXAHEDRON: np.concatenate([sides[:, :, :-1], sides[:, :, 1:]], axis=-1).reshape(-1, 8),
        _WEDGE: np.concatenate([tips[:, :-1], tips[:, 1:]], axis=-1).reshape(-1, 6),
    }
    grids = (
        _grid(own, cells, {name: values[frame] for name, values in point_data.items()})
        for frame, own in enumerate(points)
    )
    _write_series(directory, "heart", "vtu", grids, times_ms, strain)


def _write_series(
    directory: Path,
    stem: str,
    suffix: str,
    files: Iterable[Element],
    times_ms: Floats | None,
    strain: StrainDefinition,
) -> None:
    (directory / stem).mkdir(exist_ok=True)
    series = Element("VTKFile", type="Collection", version="1.0")
    collection = SubElement(series, "Collection")
    for frame, root in enumerate(files):
        name = f"{stem}/frame-{frame:03}.{suffix}"
        # A number under a telling name, since not every reader takes text.
        fields = Element("FieldData")
        _add_array(fields, f"strain is {strain}", "UInt8", np.ones((1, 1)))
        fields[0].set("NumberOfTuples", "1")
        root[0].insert(0, fields)
        _save(directory / name, root)
        time = frame if times_ms is None else times_ms[frame]
        SubElement(collection, "DataSet", timestep=f"{time:g}", file=name)
    _save(directory / f"{stem}.pvd", series)


def _piece(kind: str, points: Floats, **counts: int) -> tuple[Element, Element]:
    root = Element("VTKFile", type=kind, version="1.0", byte_order="LittleEndian", header_type="UInt32")
    sizes = {f"NumberOf{name}": str(count) for name, count in {"Points": len(points), **counts}.items()}
    piece = SubElement(SubElement(root, kind), "Piece", sizes)
    _add_array(SubElement(piece, "Points"), "points", "Float32", points)
    return root, piece


def _grid(points: Floats, cells: Mapping[int, Indices], point_data: Mapping[str, NDArray]) -> Element:
    counts = [len(corners) for corners in cells.values()]
    root, piece = _piece("UnstructuredGrid", points.reshape(-1, 3), Cells=sum(counts))
    listing, sizes = SubElement(piece, "Cells"), [corners.shape[1] for corners in cells.values()]
    _add_array(
        listing,
        "connectivity",
        "Int32",
        np.concatenate([corners.reshape(-1, 1) for corners in cells.values()]),
    )
    _add_array(listing, "offsets", "Int32", np.repeat(sizes, counts).cumsum()[:, None])
    _add_array(listing, "types", "UInt8", np.repeat(list(cells), counts)[:, None])
    data = SubElement(piece, "PointData")
    for name, values in point_data.items():
        _add_array(data, name, "Float32", values.reshape(-1, 1))
    return root


def _surface(walls: list[WallMesh], frame: int) -> Element:
    points = [wall.points[frame].reshape(-1, 3) for wall in walls]
    counts = [len(part) for part in points]
    starts = np.cumsum([0, *counts[:-1]])
    quads = np.concatenate([start + _quads(wall) for start, wall in zip(starts, walls, strict=True)])

    root, piece = _piece("PolyData", np.concatenate(points), Polys=len(quads))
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
