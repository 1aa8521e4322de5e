"""Reasons for a person to look at a long-axis view's contours."""

from collections.abc import Sequence

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.segmentation.long_axis.crossing import ShortAxis, misses_apex
from myotag.segmentation.long_axis.observing import Observation
from myotag.segmentation.quality import AT_EDGE, POOR_BORDERS
from myotag.segmentation.support import Support
from myotag.tags import TagPattern

# A view that lacks this share of the cavity's length is foreshortened.
FORESHORTENED_SHARE = 0.08
# Without short-axis slices the images alone must say so, with this probability. Good real views
# reach 0.45, as slow blood thickens the apex.
MIN_FORESHORTENED = 0.6
# For the Dice that the network expects, and for its agreement with itself in the mirror. On 65 degraded
# phantoms, all with a Dice under 0.75 fell below it in both. Good real views give 0.89 to 0.94.
MIN_EXPECTED_DICE = 0.85
# A frame is open when this share of its outline has no wall; a view, when this share of frames are.
OPEN_SHARE = 0.15
OPEN_FRAMES = 0.25


def dice_to_expect(seen: Observation, supports: Sequence[Support]) -> Floats:
    """For each frame. It is no more than the network's agreement with itself in the mirror."""
    return np.minimum([frame_support.expected_dice for frame_support in supports], seen.agreement.mean())


def doubts(
    cine: Slice,
    tags: TagPattern | None,
    seen: Observation,
    contours: Sequence[Wall],
    supports: Sequence[Support],
    short_axis: ShortAxis,
) -> list[Reason]:
    """What the evidence, the image's edge and the short-axis slices have against the final contours."""
    reasons = []
    if np.mean([np.mean(each.wall < 0.3) > OPEN_SHARE for each in supports]) > OPEN_FRAMES:
        reasons.append(Reason("part-open", "Part of the outline shows no wall in some frames."))
    elif dice_to_expect(seen, supports).mean() < MIN_EXPECTED_DICE:
        reasons.append(POOR_BORDERS)
    if cine.share_outside(np.concatenate([each.epicardium for each in contours])):
        reasons.append(AT_EDGE)
    reference = tags.reference_frame if tags else 0
    missed = misses_apex(cine, short_axis, reference, contours[reference])
    if missed or (missed is None and seen.is_foreshortened.mean() > MIN_FORESHORTENED):
        sentence = "The plane seems to miss the apex, so the ventricle looks shorter than it is."
        reasons.append(Reason("foreshortened", sentence))
    return reasons
