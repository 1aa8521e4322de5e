"""Examples from a real study, model-labelled by a network that has seen only phantoms.

Such a network takes the soft outer edge of a real apex for fat, and real trabeculae for wall. Its borders are
therefore moved outwards by rule before they are learned.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter

from myotag.analysis import segment
from myotag.core.study import Slice, Study
from myotag.core.wall import Label, Wall
from myotag.result import labels_of
from myotag.segmentation.model import Model
from myotag.segmentation.quality import OPEN_SHARE
from myotag.segmentation.spokes import spoke_radii
from myotag.training.examples import UNSPECIFIED_BACKGROUND, WallExample, wall_example

# Each in mm, at the widest slice and for each unit by which a slice is narrower than it.
# The epicardium goes to where the signal towards the lung has fallen to 70%, as it lies in phantoms.
EPICARDIUM_MM = (0.3, 3.5)
# Trabeculae count as cavity in diastole, and as wall in systole.
TRABECULAE_MM = (0.3, 9.0)
COMPACTED_MM = 0.5
# Slow blood beside them still carries tags, for about this share of the sequence.
TAGGED_BLOOD_MM, TAGGED_BLOOD_SHARE = 1.5, 0.15
# Detail finer than this blur is added again, so many times.
TAG_BLUR_MM, TAG_GAINS = 3.0, (0.0, 0.7, 1.6)


def self_labelled(study: Study, model: Model) -> list[WallExample]:
    """A healthy heart's closed rings, but for those at valve and tip; and the slices well beyond them."""
    views = segment(replace(study, long_axis=()), model=model).slices
    first, *rings, last = (
        index
        for index, view in enumerate(views)
        if (shares := view.segmentation.closed_shares) is not None and shares.min() > 1 - OPEN_SHARE
    )
    beyond = [index for index in range(len(views)) if not first - 1 <= index <= last + 1]
    widest = max(views[index].contours[0].diameter_mm for index in rings)
    examples = []
    for index in rings + beyond:
        cine, walls = study.slices[index], views[np.clip(index, first, last)].contours
        narrowing = 1 - walls[0].diameter_mm / widest if index in rings else 0
        labels = labels_of(cine, _widened(walls, narrowing) if index in rings else ())
        labels[labels == Label.BACKGROUND] = UNSPECIFIED_BACKGROUND
        for gain in TAG_GAINS if index in rings else TAG_GAINS[:1]:
            example = wall_example(
                _with_stronger_tags(cine, gain), labels, walls[0].center, np.arange(len(walls))
            )
            # Phantoms are least like real scans at the apex.
            examples += [example] * round(1 + 6 * narrowing)
    return examples


def _with_stronger_tags(cine: Slice, gain: float) -> Slice:
    """Nearer to what a higher field gives. The tags gain less at first, when they are at full depth."""
    sigma_px = TAG_BLUR_MM / np.array(cine.spacing_mm[::-1])
    smooth, fine = (gaussian_filter(cine.magnitudes, (0, *share * sigma_px)) for share in (1, 0.25))
    gains = np.linspace(0.3, 1, len(smooth), dtype=np.float32)[:, None, None] * gain
    return replace(cine, frames=np.maximum(cine.magnitudes + gains * (fine - smooth), 0))


def _widened(walls: Sequence[Wall], narrowing: float) -> list[Wall]:
    radii = np.array([spoke_radii(wall, wall.center) for wall in walls])
    cavity = radii[:, 0].mean(axis=1)
    relaxed = (cavity - cavity.min()) / np.ptp(cavity)
    young = np.exp(-((np.linspace(0, 1, len(walls)) / TAGGED_BLOOD_SHARE) ** 2))
    radii[:, 0] += (relaxed * np.dot(TRABECULAE_MM, (1, narrowing)) + TAGGED_BLOOD_MM * young)[
        :, None
    ] - COMPACTED_MM
    radii[:, 1] += np.dot(EPICARDIUM_MM, (1, narrowing))
    return [Wall.from_radii(wall.center, *borders) for wall, borders in zip(walls, radii, strict=True)]
