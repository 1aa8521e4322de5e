"""overlay.png: every slice's contours on its first, end-systolic and last frame."""

from pathlib import Path

import cv2
import numpy as np

from myotag.core.study import Slice
from myotag.export import palette
from myotag.result import Result
from myotag.view_result import SliceResult, Status

TILE_PX = 200
# Around a ring, and around a U.
FIELD_MM = {True: 125.0, False: 150.0}
SLICES_IN_ROW = 8
# OpenCV's colours are blue, green, red.
ENDOCARDIUM, EPICARDIUM = (
    tuple(bytes.fromhex(each[1:])[::-1]) for each in (palette.ENDOCARDIUM, palette.EPICARDIUM)
)
STATUS_COLOURS = {
    Status.OK: (255, 255, 255),
    Status.REVIEW: (66, 228, 240),
    Status.NO_VENTRICLE: (170, 170, 170),
}


def write_overlay(path: Path, result: Result) -> None:
    """Draw a column for each slice."""
    columns = [
        _column(result.study.name_of(index), cine, view)
        for index, (cine, view) in enumerate(zip(result.study.views, result.views, strict=True))
    ]
    width = min(len(columns), SLICES_IN_ROW)
    columns += [np.zeros_like(columns[0])] * (-len(columns) % width)
    sheet = np.vstack([np.hstack(columns[start : start + width]) for start in range(0, len(columns), width)])
    path.write_bytes(cv2.imencode(".png", sheet)[1].tobytes())


def _column(name: str, cine: Slice, view: SliceResult) -> np.ndarray:
    count, rows, columns = cine.frames.shape
    extent = np.array([columns, rows]) * cine.spacing_mm
    center, zoom, systole = extent / 2, TILE_PX / extent.max(), count // 3
    if view.wall:
        center, zoom = view.wall.center, TILE_PX / (FIELD_MM[view.wall.closed] * view.wall.scale)
        systole = view.systolic_frame
    matrix = np.c_[zoom * np.diag(cine.spacing_mm), TILE_PX / 2 - zoom * center]
    tiles = [np.zeros((24, TILE_PX, 3), np.uint8)]
    _write(tiles[0], f"{name}: {view.status}", STATUS_COLOURS[view.status])
    for frame in (0, systole, count - 1):
        image = cv2.warpAffine(cine.frames[frame], matrix, (TILE_PX, TILE_PX), flags=cv2.INTER_CUBIC)
        grey = np.clip(255 * image / (np.percentile(image[::4, ::4], 99) + 1e-20), 0, 255).astype(np.uint8)
        tile = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
        if view.contours:
            pair = view.contours[frame]
            for line, colour in ((pair.endocardium, ENDOCARDIUM), (pair.epicardium, EPICARDIUM)):
                corners = (16 * (TILE_PX / 2 + zoom * (line - center))).astype(np.int32)
                cv2.polylines(tile, [corners], pair.closed, colour, 1, cv2.LINE_AA, shift=4)
        tile[:22, :72] //= 3
        _write(tile, f"frame {frame}", STATUS_COLOURS[Status.OK])
        tiles.append(tile)
    return np.vstack(tiles)


def _write(tile: np.ndarray, text: str, colour: tuple[int, int, int]) -> None:
    cv2.putText(tile, text, (4, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA)
