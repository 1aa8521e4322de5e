"""Reasons for a person to look at a slice's contours."""

from collections.abc import Sequence

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.segmentation.evidence.window import SIZE, STEP_MM
from myotag.segmentation.locate import SURE, Sighting
from myotag.segmentation.spokes import SPOKES, spoke_radii
from myotag.segmentation.support import Support
from myotag.tags import TagPattern

# The network's own estimate of myocardial Dice: for the sequence, and for its worst quarter.
# Chosen on degraded phantoms over Sunnybrook anatomy; good scans give 0.90 to 0.93.
MIN_EXPECTED_DICE = 0.865
MIN_EXPECTED_DICE_OF_WORST = 0.85
# A frame's ring is open when it lacks this share of its wall; the slice's, when this share of frames are.
OPEN_SHARE = 0.06
OPEN_FRAMES = 0.15
# Mean distance, over the wall's thickness, between mixtures' contours and the network's rough ones.
MAX_DISAGREEMENT = 0.3
# Short-axis cavities stay below this ratio of their longest to their shortest diameter.
MAX_ELONGATION = 1.75


def closed_shares(supports: Sequence[Support]) -> Floats:
    """For each frame, the share of the ring that has wall."""
    return np.array([np.mean(each.wall > 0.3) for each in supports])


def network_reasons(supports: Sequence[Support]) -> list[str]:
    """Doubts that the network's evidence casts on the final contours."""
    expected = np.array([each.expected_dice for each in supports])
    if np.mean(closed_shares(supports) < 1 - OPEN_SHARE) > OPEN_FRAMES:
        return ["Part of the ring shows no wall in some frames, as at the outflow tract or the tip."]
    if expected.mean() < MIN_EXPECTED_DICE or np.quantile(expected, 0.25) < MIN_EXPECTED_DICE_OF_WORST:
        return ["The images show the wall's borders poorly, so the contours are uncertain."]
    return []


def mixture_reasons(contours: Sequence[Wall], sighting: Sighting) -> list[str]:
    """Mixtures cannot tell when they are wrong, so their contours are held against the locator's."""
    if sighting.sureness < SURE:
        return ["No clear, closed ring of wall was found here."]
    for frame, rough in sighting.contours.items():
        ours, theirs = (spoke_radii(each, rough.center) for each in (contours[frame], rough))
        if np.abs(ours - theirs).mean() > MAX_DISAGREEMENT * np.diff(theirs, axis=0).mean():
            return [f"In frame {frame} the contours are far from where the locator saw the wall."]
    return []


def shape_reasons(part: Slice, contours: Sequence[Wall], window_center_mm: Floats) -> list[str]:
    """Doubts from the contours alone."""
    reasons = []
    outline = np.concatenate([each.epicardium for each in contours])
    if outline.min() < 0 or np.any(outline / part.spacing_mm > np.array(part.frames.shape[:0:-1]) - 1):
        reasons.append("The wall reaches the edge of the image.")
    elif np.abs(outline - window_center_mm).max() > STEP_MM * (SIZE / 2 - 2):
        reasons.append("The ventricle is larger than myotag can outline. Check the pixel spacing.")
    radii = np.array([spoke_radii(each, each.center)[1] for each in contours])
    diameters = radii[:, : SPOKES // 2] + radii[:, SPOKES // 2 :]
    if np.median(diameters.max(axis=1) / diameters.min(axis=1)) > MAX_ELONGATION:
        reasons.append("The ventricle is elongated, as in a long-axis or oblique view.")
    return reasons


def input_reasons(part: Slice, tags: TagPattern | None, sighting: Sighting) -> list[str]:
    """Doubts that were there before any contour."""
    reasons = list(part.warnings)
    if sighting.off_axis:
        reasons.append(
            "This ring is not in line with the other slices', so it may not be the left ventricle."
        )
    if tags is None:
        reasons.append("No tags were found, and the models are made for tagged images.")
    return reasons
