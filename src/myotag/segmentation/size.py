"""How large a heart is against an adult's, so that the models can be shown it at the size that they know.

The scale is in proportion to the stated spacing and otherwise rests on the pixels alone. The same pixels
therefore give the same contours and strain at any spacing.
"""

from collections.abc import Sequence

import numpy as np

from myotag.core.study import Study
from myotag.tags import TagPattern

# What a scale of 1 stands for: the ventricle's outer diameter, the tag spacing and the pixel size.
ADULT_DIAMETER_MM, ADULT_TAGS_MM, ADULT_PIXEL_MM = 68.0, 7.0, 1.4
# Tags are chosen to suit the wall, and pixels are often interpolated, so tags say more of the size.
TAG_WEIGHT = 0.75
# A heart that was measured at this many times the protocol's size, or less, may only be dilated.
MAX_SURPRISE = 1.55
# Untagged pixels of these sizes are taken to show an adult.
ADULT_PIXELS_MM = (0.6, 2.6)
# Diameters at which the models are left to work: those of adults' widest slices, which they learned from.
# The network draws a narrower ring further out, as an apex. In a child that costs 0.01 of strain.
MIN_DIAMETER_MM, MAX_DIAMETER_MM = 56.0, 88.0


def scale_of_protocol(study: Study, tags: Sequence[TagPattern | None]) -> float:
    """The scale of the heart that a scan with these tags and pixels is usually made for."""
    pixel_mm = float(np.median([np.sqrt(np.prod(cine.spacing_mm)) for cine in study.views]))
    if not any(tags):
        return 1.0 if ADULT_PIXELS_MM[0] <= pixel_mm <= ADULT_PIXELS_MM[1] else pixel_mm / ADULT_PIXEL_MM
    tags_mm = float(np.median([pattern.spacing_mm for pattern in tags if pattern]))
    scale: float = (tags_mm / ADULT_TAGS_MM) ** TAG_WEIGHT * (pixel_mm / ADULT_PIXEL_MM) ** (1 - TAG_WEIGHT)
    measured = study.heart_size_mm / ADULT_DIAMETER_MM if study.heart_size_mm else scale
    return scale if 1 / MAX_SURPRISE < measured / scale < MAX_SURPRISE else measured


def misfit(diameters_mm: Sequence[float]) -> float:
    """By what factor a scale must grow for rings of these outer diameters, seen at it, to suit the models."""
    widest = max(diameters_mm, default=ADULT_DIAMETER_MM)
    return widest / float(np.clip(widest, MIN_DIAMETER_MM, MAX_DIAMETER_MM))
