"""Reasons for a person to look at a slice's contours."""

from collections.abc import Sequence

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.motion import WallMotion
from myotag.segmentation.evidence.window import SIZE, STEP_MM
from myotag.segmentation.locate import SURE, Detection
from myotag.segmentation.pooling import taken_back
from myotag.segmentation.spokes import SPOKES, spoke_radii
from myotag.segmentation.support import Support
from myotag.segmentation.walls import Segmentation

# The network's own estimate of myocardial Dice: for the sequence, and for its worst quarter.
# Chosen on degraded phantoms over Sunnybrook anatomy; good scans give 0.90 to 0.93.
MIN_EXPECTED_DICE = 0.875
MIN_EXPECTED_DICE_OF_WORST = 0.85
# A frame's ring is open when it lacks this share of its wall; the slice's, when this share of frames are.
OPEN_SHARE = 0.06
OPEN_FRAMES = 0.15
# Mean distance, over the wall's thickness, between mixtures' contours and the network's rough ones.
MAX_DISAGREEMENT = 0.3
# The same in peak Ecc: about three times the default model's mean error on phantoms.
MAX_STRAIN_DISAGREEMENT = 0.012
# Short-axis cavities stay below this ratio of their longest to their shortest diameter.
MAX_ELONGATION = 1.75

AT_EDGE = Reason("at-edge", "The wall reaches the edge of the image.")
POOR_BORDERS = Reason(
    "poor-borders", "The images show the wall's borders poorly, so the contours are uncertain."
)


def closed_shares(supports: Sequence[Support]) -> Floats:
    """For each frame, the share of the ring that has wall."""
    return np.array([np.mean(support.wall > 0.3) for support in supports])


def network_reasons(supports: Sequence[Support]) -> list[Reason]:
    """Doubts that the network's evidence casts on the final contours."""
    expected = np.array([frame_support.expected_dice for frame_support in supports])
    if np.mean(closed_shares(supports) < 1 - OPEN_SHARE) > OPEN_FRAMES:
        return [
            Reason(
                "part-open",
                "Part of the ring shows no wall in some frames, as at the outflow tract or the tip.",
            )
        ]
    if expected.mean() < MIN_EXPECTED_DICE or np.quantile(expected, 0.25) < MIN_EXPECTED_DICE_OF_WORST:
        return [POOR_BORDERS]
    return []


def end_reasons(stack: Sequence[Segmentation], index: int) -> list[Reason]:
    """Beside a slice with no ventricle, poor borders mean that the valve or the tip passes through."""
    own, around = stack[index], stack[max(index - 1, 0) : index + 2]
    if POOR_BORDERS not in own.reasons or all(other.walls for other in around):
        return []
    return [Reason("part-open", "This last ring before the valve or the tip may be open in some frames.")]


def mixture_reasons(contours: Sequence[Wall], detection: Detection) -> list[Reason]:
    """Mixtures cannot tell when they are wrong, so their contours are held against the locator's."""
    if detection.confidence < SURE:
        return [Reason("no-clear-ring", "No clear, closed ring of wall was found here.")]
    for frame, rough in detection.contours.items():
        ours, theirs = (spoke_radii(wall, rough.center) for wall in (contours[frame], rough))
        if np.abs(ours - theirs).mean() > MAX_DISAGREEMENT * np.diff(theirs, axis=0).mean():
            return [
                Reason(
                    "far-from-locator",
                    f"In frame {frame} the contours are far from where the locator saw the wall.",
                )
            ]
    return []


def shortening_reasons(wall: Wall, motion: WallMotion, detection: Detection) -> list[Reason]:
    """A wall that takes in its surroundings shortens less. It is held against the locator's in that too."""
    ours, theirs = peak_strain(motion, wall), peak_strain(motion, taken_back(motion, detection.contours))
    if abs(ours - theirs) <= MAX_STRAIN_DISAGREEMENT:
        return []
    sentence = f"Peak Ecc is {ours:+.3f} in these contours, but {theirs:+.3f} where the locator saw the wall."
    return [Reason("strain-hangs-on-contours", sentence)]


def peak_strain(motion: WallMotion, wall: Wall) -> float:
    """The most negative mean Green-Lagrange strain along the middle of the wall."""
    middle = motion.positions(wall.at(np.linspace(0, 2 * np.pi, SPOKES + 1), np.zeros(1))[:, 0])
    lengths = np.linalg.norm(np.diff(middle, axis=1), axis=-1)
    return float(np.mean((lengths / lengths[motion.reference_frame]) ** 2 - 1, axis=1).min() / 2)


def shape_reasons(cine: Slice, contours: Sequence[Wall], window_center_mm: Floats) -> list[Reason]:
    """Doubts from the contours alone."""
    reasons = []
    outline = np.concatenate([wall.epicardium for wall in contours])
    if cine.share_outside(outline):
        reasons.append(AT_EDGE)
    elif np.abs(outline - window_center_mm).max() > STEP_MM * (SIZE / 2 - 2):
        reasons.append(
            Reason(
                "too-large",
                "The ventricle is larger than myotag can outline. Give its size with `heart_size`.",
            )
        )
    radii = np.array([spoke_radii(wall, wall.center)[1] for wall in contours])
    diameters = radii[:, : SPOKES // 2] + radii[:, SPOKES // 2 :]
    if np.median(diameters.max(axis=1) / diameters.min(axis=1)) > MAX_ELONGATION:
        reasons.append(Reason("elongated", "The ventricle is elongated, as in a long-axis or oblique view."))
    return reasons
