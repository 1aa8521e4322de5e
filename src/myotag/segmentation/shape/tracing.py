"""Contours from label images."""

import cv2
import numpy as np

from myotag.core.arrays import Labels
from myotag.core.polygons import spokes
from myotag.core.wall import Label, Wall
from myotag.segmentation.shape.control_points import ENDOCARDIAL_POINTS, EPICARDIAL_POINTS

STEP_MM = 0.2
# A wall may be missing on this share of spokes, as where two drawn outlines touch, and still be a ring.
MAX_GAP = 0.1
MIN_WALL_MM = 1.0


def trace_contours(
    labels: Labels,
    spacing_mm: tuple[float, float],
    *,
    inner: int = ENDOCARDIAL_POINTS,
    outer: int = EPICARDIAL_POINTS,
) -> Wall | None:
    """Points at even angles about the cavity's centroid, or None if the labels hold no closed ring."""
    ring = trace_ring(labels, spacing_mm, inner=inner, outer=outer)
    return ring[0] if ring and ring[1] >= 1 - MAX_GAP else None


def trace_ring(
    labels: Labels, spacing_mm: tuple[float, float], *, inner: int = 96, outer: int = 96
) -> tuple[Wall, float] | None:
    """The borders of a wall around a cavity, and the share of the way round that it goes."""
    cavity = np.argwhere(labels == Label.CAVITY)
    if len(cavity) < 3 or not np.any(labels == Label.MYOCARDIUM):
        return None
    center = cavity.mean(axis=0)[::-1] * spacing_mm
    reach = np.linalg.norm(np.argwhere(labels)[:, ::-1] * spacing_mm - center, axis=1).max() + 3
    radii = np.arange(STEP_MM / 2, reach, STEP_MM)
    x, y = np.moveaxis((center + spokes(360)[:, None] * radii[:, None]) / spacing_mm, -1, 0).astype(
        np.float32
    )
    # The length of a spoke that a region covers places its edge to a fraction of a pixel.
    inner_mm, outer_mm = (
        cv2.remap(region.astype(np.float32), x, y, cv2.INTER_LINEAR).sum(axis=1) * STEP_MM
        for region in (labels == Label.CAVITY, (labels == Label.CAVITY) | (labels == Label.MYOCARDIUM))
    )
    closed_share = float(np.mean(outer_mm - inner_mm >= MIN_WALL_MM))
    outer_mm = np.maximum(outer_mm, inner_mm + MIN_WALL_MM)

    def smoothed(profile: np.ndarray, count: int) -> np.ndarray:
        # Harmonics above the tenth are the pixels' staircase.
        profile = np.fft.irfft(np.fft.rfft(profile)[:11], 360)
        return np.interp(np.arange(count) * 360 / count, np.arange(360), profile)

    return Wall.from_radii(center, smoothed(inner_mm, inner), smoothed(outer_mm, outer)), closed_share
