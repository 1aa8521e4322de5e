"""The tracked wall as a mesh of points, for the exports that users ask for."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from myotag.core.study import Slice
from myotag.export.strain_tables import LONG_AXIS, SHORT_AXIS
from myotag.export.table import write_table
from myotag.export.vtk import WallMesh, write_wall_series
from myotag.measures.mesh import DEPTHS
from myotag.result import Result
from myotag.view_result import SliceResult

POINT_COLUMNS = ("point", "frame", "x", "y", "depth", "confidence")


def write_points(directory: Path, result: Result) -> None:
    """points.csv and, if there are long-axis views, points-long-axis.csv."""
    groups = [(SHORT_AXIS, result.study.slices, result.slices)]
    if result.long_axis:
        groups.append((LONG_AXIS, result.study.long_axis, result.long_axis))
    for (counter, ending), cines, views in groups:
        write_table(directory / f"points{ending}", (counter, *POINT_COLUMNS), _point_rows(cines, views))


def _point_rows(cines: Sequence[Slice], views: Sequence[SliceResult]) -> Iterator[list[object]]:
    """A row for each slice, point and frame, in pixels. Depth runs from 0 inside to 1 outside."""
    for index, (cine, view) in enumerate(zip(cines, views, strict=True)):
        if wall := view.mesh:
            depths = np.broadcast_to((DEPTHS + 1) / 2, wall.positions.shape[:3])
            extra = np.stack([depths, wall.values["confidence"]], axis=-1)
            table = np.concatenate([wall.positions / cine.spacing_mm, extra], axis=-1).round(3)
            for point, track in enumerate(table.reshape(len(table), -1, 4).swapaxes(0, 1).tolist()):
                yield from ([index, point, frame, *values] for frame, values in enumerate(track))


def write_meshes(directory: Path, result: Result) -> None:
    """The VTK series: in patient mm, or else in image mm with the slice's position as z."""
    positions = result.study.positions_mm
    meshes, times = [], []
    for index, (cine, view) in enumerate(zip(result.study.views, result.views, strict=True)):
        if wall := view.mesh:
            z = index if positions is None or index >= len(positions) else positions[index]
            flat = np.concatenate([wall.positions, np.full_like(wall.positions[..., :1], z)], axis=-1)
            meshes.append(
                WallMesh(
                    cine.plane.to_patient(wall.positions) if cine.plane else flat, wall.values, wall.closed
                )
            )
            times += [] if cine.times_ms is None else [cine.times_ms]
    times_ms = max(times, key=len) if times and len(times) == len(meshes) else None
    write_wall_series(directory, meshes, times_ms, result.options.strain)
