"""The tracked wall as a mesh of points, for the exports that users ask for."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from myotag.core.arrays import Floats
from myotag.export.vtk import WallMesh, write_wall_series
from myotag.measures.strain import MEASURES, green_lagrange
from myotag.results import Findings, SliceResult

SPOKES = 48
# From the endocardium to the epicardium.
DEPTHS = np.linspace(-1, 1, 5)
POINT_COLUMNS = ("slice", "point", "frame", "x", "y", "depth", "confidence")


@dataclass(frozen=True, eq=False)
class TrackedWall:
    """`positions` in image mm has shape (frames, spokes, depths, 2); each of `values` lacks the last axis."""

    positions: Floats
    values: dict[str, Floats]


def tracked_wall(result: SliceResult) -> TrackedWall | None:
    """A slice's wall with its strain and confidence at each point, if it was tracked."""
    if result.motion is None or result.wall is None:
        return None
    ring, angles = result.wall.chart, np.arange(SPOKES) * (2 * np.pi / SPOKES)
    points, shape = ring.points(angles, DEPTHS).reshape(-1, 2), (-1, SPOKES, len(DEPTHS))
    strains = green_lagrange(
        result.motion.gradients(points).reshape(*shape, 2, 2), ring.tangents(angles)[:, None]
    )
    values = dict(zip(MEASURES, strains, strict=False)) | {
        "confidence": result.motion.confidence(points).reshape(shape)
    }
    return TrackedWall(result.motion.positions(points).reshape(*shape, 2), values)


def point_rows(findings: Findings) -> Iterator[list[object]]:
    """A row for each slice, point and frame, in pixels. Depth runs from 0 inside to 1 outside."""
    for index, (part, result) in enumerate(zip(findings.study.slices, findings.slices, strict=True)):
        if wall := tracked_wall(result):
            depths = np.broadcast_to((DEPTHS + 1) / 2, wall.positions.shape[:3])
            extra = np.stack([depths, wall.values["confidence"]], axis=-1)
            table = np.concatenate([wall.positions / part.spacing_mm, extra], axis=-1).round(3)
            for point, track in enumerate(table.reshape(len(table), -1, 4).swapaxes(0, 1).tolist()):
                yield from ([index, point, frame, *values] for frame, values in enumerate(track))


def write_meshes(directory: Path, findings: Findings) -> None:
    """The VTK series: in patient mm, or else in image mm with the slice's position as z."""
    positions = findings.study.positions_mm
    meshes, times = [], []
    for index, (part, result) in enumerate(zip(findings.study.slices, findings.slices, strict=True)):
        if wall := tracked_wall(result):
            z = index if positions is None else positions[index]
            flat = np.concatenate([wall.positions, np.full_like(wall.positions[..., :1], z)], axis=-1)
            meshes.append(
                WallMesh(part.plane.to_patient(wall.positions) if part.plane else flat, wall.values)
            )
            times += [] if part.times_ms is None else [part.times_ms]
    write_wall_series(directory, meshes, max(times, key=len) if times and len(times) == len(meshes) else None)
