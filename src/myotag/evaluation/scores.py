"""How well one label image agrees with a reference."""

from dataclasses import dataclass, fields

import cv2
import numpy as np
from scipy.spatial import KDTree

from myotag.core.arrays import Floats, Labels, Mask
from myotag.core.wall import Label
from myotag.segmentation.long_axis import trace_open_wall


@dataclass(frozen=True)
class Scores:
    """Agreement on one image. The epicardial region is cavity and myocardium together.

    A Dice is NaN if neither image has the region, and a distance if either lacks it. In a long-axis view,
    distances leave out the line that closes the cavity across the valve, as it is no border of the wall.
    """

    dice_cavity: float
    dice_epicardial: float
    dice_myocardium: float
    endocardium_mean_mm: float
    endocardium_hd95_mm: float
    epicardium_mean_mm: float
    epicardium_hd95_mm: float


MEASURES = tuple(field.name for field in fields(Scores))


def score(drawn: Labels, reference: Labels, spacing_mm: tuple[float, float]) -> Scores:
    """Compare two label images of shape (rows, columns)."""
    left, top, width, height = cv2.boundingRect(((drawn > 0) | (reference > 0)).astype(np.uint8))
    drawn, reference = (labels[top : top + height, left : left + width] for labels in (drawn, reference))
    cavities, hearts, walls = (
        (drawn == Label.CAVITY, reference == Label.CAVITY),
        (drawn > 0, reference > 0),
        (drawn == Label.MYOCARDIUM, reference == Label.MYOCARDIUM),
    )
    openings = (drawn, reference) if trace_open_wall(reference, spacing_mm) else None
    return Scores(
        dice(*cavities),
        dice(*hearts),
        dice(*walls),
        *contour_distances(*cavities, spacing_mm, openings),
        *contour_distances(*hearts, spacing_mm, openings),
    )


def dice(first: Mask, second: Mask) -> float:
    """Twice the overlap, over the sum of the areas."""
    total = np.count_nonzero(first) + np.count_nonzero(second)
    return float(2 * np.count_nonzero(first & second) / total) if total else np.nan


def contour_distances(
    first: Mask, second: Mask, spacing_mm: tuple[float, float], labels: tuple[Labels, Labels] | None = None
) -> tuple[float, float]:
    """Mean distance and HD95 in mm between two regions' outlines.

    Each outline's distances to the other give a mean and a 95th percentile. The result is the average of the
    two means, and the larger percentile. With `labels`, only the edges of their myocardium are measured from.
    """
    if not (first.any() and second.any()):
        return np.nan, np.nan
    ours, theirs = (_outline_px(region) for region in (first, second))
    both = [
        KDTree(end * spacing_mm).query(start * spacing_mm)[0]
        for start, end in ((ours, theirs), (theirs, ours))
    ]
    if labels is not None:
        both = [both[0][_beside_wall(ours, labels[0])], both[1][_beside_wall(theirs, labels[1])]]
        if not all(map(len, both)):
            return np.nan, np.nan
    return float(np.mean([way.mean() for way in both])), float(max(np.percentile(way, 95) for way in both))


def _beside_wall(edges_px: Floats, labels: Labels) -> Mask:
    """Which pixel edges have myocardium on one side."""
    wall = np.pad(labels == Label.MYOCARDIUM, 1)
    before, after = (wall[*(way(edges_px).astype(int) + 1).T[::-1]] for way in (np.floor, np.ceil))
    return before | after


def _outline_px(region: Mask) -> Floats:
    """The middle of each pixel edge that has the region on one side only."""
    upright = np.argwhere(np.diff(np.pad(region, ((0, 0), (1, 1))), axis=1)) - (0, 0.5)
    level = np.argwhere(np.diff(np.pad(region, ((1, 1), (0, 0))), axis=0)) - (0.5, 0)
    return np.concatenate([upright, level])[:, ::-1]
