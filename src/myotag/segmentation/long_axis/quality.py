"""Reasons for a person to look at a long-axis view's contours."""

from collections.abc import Sequence

import numpy as np

from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.segmentation.long_axis.crossing import ShortAxis, misses_apex
from myotag.segmentation.long_axis.observing import Observation
from myotag.segmentation.long_axis.support import support
from myotag.segmentation.quality import AT_EDGE, POOR_BORDERS, reaches_edge
from myotag.tags import TagPattern

# A view that lacks this share of the cavity's length is foreshortened.
FORESHORTENED_SHARE = 0.08
# Without short-axis slices the images alone must say so, with this probability.
MIN_FORESHORTENED = 0.8
MIN_EXPECTED_DICE = 0.78
OPEN_SHARE = 0.15
OPEN_FRAMES = 0.25


def doubts(
    part: Slice, tags: TagPattern | None, seen: Observation, contours: Sequence[Wall], short_axis: ShortAxis
) -> list[Reason]:
    """What the evidence, the image's edge and the short-axis slices have against the final contours."""
    reasons = []
    supports = [support(*each) for each in zip(seen.evidence, contours, strict=True)]
    if np.mean([np.mean(each.wall < 0.3) > OPEN_SHARE for each in supports]) > OPEN_FRAMES:
        reasons.append(Reason("part-open", "Part of the outline shows no wall in some frames."))
    elif np.mean([each.expected_dice for each in supports]) < MIN_EXPECTED_DICE:
        reasons.append(POOR_BORDERS)
    if reaches_edge(part, np.concatenate([each.epicardium for each in contours])):
        reasons.append(AT_EDGE)
    reference = tags.reference_frame if tags else 0
    missed = misses_apex(part, short_axis, reference, contours[reference])
    if missed or (missed is None and seen.is_foreshortened.mean() > MIN_FORESHORTENED):
        sentence = "The plane seems to miss the apex, so the ventricle looks shorter than it is."
        reasons.append(Reason("foreshortened", sentence))
    return reasons
