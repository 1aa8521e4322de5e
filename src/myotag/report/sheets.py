"""A slice's frames as one picture, which a browser loads and decodes once."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from myotag.core.arrays import Floats, Images
from myotag.core.study import Slice
from myotag.view_result import SliceResult

# The view of a ventricle is this many times its width, so that the right ventricle shows beside it.
# In long axis it is the second number times its length.
VIEW_WIDTHS = 1.75
VIEW_LENGTHS = 1.45
MIN_VIEW_MM = 100.0
# A crop fills a stage this much wider and taller than the view, and keeps values this far above white for
# windowing.
SURROUNDINGS = (1.4, 1.1)
HEADROOM = 1.6
# Larger frames are shrunk, to keep a sheet of the most frames within what browsers decode.
MAX_TILE_PX = 512
# At this quality tags 4 px apart show no ringing.
JPEG_QUALITY = 92
# An image with no contours is shown whole, only to tell whether a ventricle was missed.
SEARCH_QUALITY = 65


@dataclass(frozen=True, eq=False)
class Sheet:
    """Frames in rows of `across`. Each covers `box_mm`: left, top, width and height in image mm.

    `white` is the share of the picture's full scale to show as white.
    """

    picture: bytes
    across: int
    down: int
    box_mm: Floats
    white: float


def view_box(cine: Slice, view: SliceResult) -> Floats:
    """The square that shows the ventricle, or else the whole image: left, top and side in image mm."""
    if view.contours:
        points = np.concatenate([wall.epicardium for wall in view.contours])
        center = (points.min(axis=0) + points.max(axis=0)) / 2
        side = max(
            MIN_VIEW_MM * view.contours[0].scale,
            (VIEW_WIDTHS if view.contours[0].closed else VIEW_LENGTHS) * np.ptp(points, axis=0).max(),
        )
    else:
        size = np.array(cine.frames.shape[:0:-1])
        center, side = (size - 1) / 2 * cine.spacing_mm, (size * cine.spacing_mm).max()
    return np.array([*(center - side / 2), side])


def cropped(
    cine: Slice, view_mm: Floats | None, scale: float | tuple[float, float] = 1.0
) -> tuple[Images, Floats]:
    """The pixels under a `view_box` scaled about its middle, or all, and the box that they cover."""
    size, spacing = np.array(cine.frames.shape[:0:-1]), np.array(cine.spacing_mm)
    low, high = np.zeros(2, int), size
    if view_mm is not None:
        center, half = view_mm[:2] + view_mm[2] / 2, np.multiply(scale, view_mm[2] / 2)
        low = np.clip(np.floor((center - half) / spacing).astype(int), 0, size - 1)
        high = np.clip(np.ceil((center + half) / spacing).astype(int) + 1, low + 1, size)
    box = np.concatenate([(low - 0.5) * spacing, (high - low) * spacing])
    return cine.frames[:, low[1] : high[1], low[0] : high[0]], box


def white_level(cine: Slice, view_mm: Floats) -> float:
    """The pixel value to show as white, set by the ventricle and not by the bright fat around it."""
    middle, _ = cropped(cine, view_mm, 1 / VIEW_WIDTHS)
    return 1.1 * float(np.percentile(middle[::2, ::2, ::2], 99.5)) or 1.0


def sheet(cine: Slice, view: SliceResult, *, whole: bool) -> Sheet:
    """The surroundings of the ventricle as JPEG, or the `whole` frames as PNG."""
    square = view_box(cine, view)
    frames, box_mm = cropped(cine, None if whole else square, SURROUNDINGS)
    gain = 255 / (HEADROOM * white_level(cine, square))
    tiles = cv2.addWeighted(strip := frames.reshape(-1, frames.shape[2]), gain, strip, 0, 0, dtype=cv2.CV_8U)
    tiles = tiles.reshape(frames.shape)
    if (shrink := MAX_TILE_PX / max(frames.shape[1:])) < 1:
        tiles = np.stack([cv2.resize(tile, None, None, shrink, shrink, cv2.INTER_AREA) for tile in tiles])
    across = math.ceil(math.sqrt(len(tiles)))
    tiles = np.pad(tiles, ((0, -len(tiles) % across), (0, 0), (0, 0)))
    rows = tiles.reshape(-1, across, *tiles.shape[1:]).swapaxes(1, 2)
    jpeg = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY if view.contours else SEARCH_QUALITY]
    suffix, quality = (".png", []) if whole else (".jpg", jpeg)
    encoded = cv2.imencode(suffix, rows.reshape(-1, across * tiles.shape[2]), quality)[1]
    return Sheet(encoded.tobytes(), across, len(rows), box_mm, 1 / HEADROOM)
