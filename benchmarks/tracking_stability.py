"""How far strain moves when real images are turned, mirrored, cropped or made noisier, with the same wall.

`benchmarks.tracking` runs it. Tags are found and tracked afresh each time.
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import myotag
from benchmarks.tables import print_header, print_row
from myotag.core.arrays import Floats
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.motion import track
from myotag.tags import find_tags

FOLDERS = [f"short-axis/00{n}" for n in range(51, 59)] + [f"long-axis/00{n}" for n in range(62, 68)]
SEGMENTS = 6
CROP_MARGIN_MM = 8.0
# Of the wall's mean brightness.
NOISE = 0.02


def variants(cine: Slice, wall: Wall) -> Iterator[tuple[str, Slice, Floats]]:
    """Changed images, each with the matrix of shape (2, 3) that takes pixels there."""
    frames, (rows, columns) = cine.frames.astype(np.float32), cine.frames.shape[1:]

    def of(images: np.ndarray) -> Slice:
        return Slice(np.ascontiguousarray(images, np.float32), cine.spacing_mm)

    yield "Turned by 90°", of(np.rot90(frames, axes=(1, 2))), np.array([[0, 1, 0], [-1, 0, columns - 1]])
    yield "Mirrored", of(frames[..., ::-1]), np.array([[-1, 0, columns - 1], [0, 1, 0]])
    for angle in (11, 33, 125):
        matrix = cv2.getRotationMatrix2D((columns / 2, rows / 2), angle, 1)
        turned = [cv2.warpAffine(each, matrix, (columns, rows), flags=cv2.INTER_LANCZOS4) for each in frames]
        yield "Turned by any angle", of(np.array(turned)), matrix
    for name, margin_mm in (("Cropped", 5 * CROP_MARGIN_MM), ("Cropped to 8 mm", CROP_MARGIN_MM)):
        left, top = np.maximum((wall.points.min(axis=0) - margin_mm) / cine.spacing_mm, 0).astype(int)
        right, bottom = ((wall.points.max(axis=0) + margin_mm) / cine.spacing_mm).astype(int)
        yield name, of(frames[:, top:bottom, left:right]), np.array([[1, 0, -left], [0, 1, -top]])
    brightness = frames[:, wall.labels((rows, columns), cine.spacing_mm) == 2].mean()
    noise = np.random.default_rng(0).normal(0, NOISE * brightness, frames.shape)
    yield "With noise", of(frames + noise), np.eye(2, 3)


def peaks(cine: Slice, wall: Wall, middle: Floats) -> Floats:
    """Peak strain along the whole mid-wall line, then along each sixth of it."""
    squares = np.square(np.diff(track(cine, find_tags(cine), wall).positions(middle), axis=1)).sum(axis=-1)
    strains = ((squares / np.square(np.diff(middle, axis=0)).sum(axis=-1) - 1) / 2).reshape(-1, SEGMENTS, 16)
    return np.r_[strains.mean(axis=(1, 2)).min(), strains.mean(axis=2).min(axis=0)]


def changes(cine: Slice, wall: Wall) -> Iterator[tuple[str, Floats]]:
    middle = wall.at(np.linspace(0, 2 * np.pi, 16 * SEGMENTS + 1), np.zeros(1))[:, 0]
    plain = peaks(cine, wall, middle)
    for name, changed, matrix in variants(cine, wall):
        inner, outer, line = (
            points @ matrix[:, :2].T + matrix[:, 2] * cine.spacing_mm
            for points in (wall.endocardium, wall.epicardium, middle)
        )
        way = int(np.sign(np.linalg.det(matrix[:, :2])))
        moved = Wall(inner[::way], outer[::way], wall.scale, wall.closed)
        yield name, np.abs(peaks(changed, moved, line) - plain)


def check_stability(data: Path) -> None:
    rows: dict[str, list[Floats]] = {}
    for folder in FOLDERS:
        study = myotag.load(data / "tagged" / "amrg" / folder)
        for name, change in changes(study.views[0], myotag.segment(study).views[0].wall):
            rows.setdefault(name, []).append(change)
    print("Change of peak strain in 8 short-axis slices and 6 long-axis views\n")
    print_header("Images", "View, mean", "Worst", "Segment, mean", "Worst")
    for name, found in rows.items():
        whole, segments = np.split(np.array(found), [1], axis=1)
        print_row(name, *(f"{x:.4f}" for x in (whole.mean(), whole.max(), segments.mean(), segments.max())))
