"""How well a network's evidence bears out a pair of contours, and where it puts the right ventricle."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Images
from myotag.core.wall import Label, Wall
from myotag.segmentation.evidence.maps import Evidence
from myotag.segmentation.spokes import DIRECTIONS, RADII_MM, SPOKES, fan, spoke_radii

# The right ventricle is looked for this far outside the wall.
BESIDE_MM = 3.0
# A septum spans more of the wall than this; less is a right ventricle that barely reaches the slice.
MIN_SEPTUM_SPOKES = 8
# Over this share of a sequence the wall has hardly turned.
RESTING_SHARE = 0.15


@dataclass(frozen=True, eq=False)
class Support:
    """One frame's evidence, held against its contours.

    Attributes
    ----------
    wall
        On each spoke, the highest probability of myocardium between the contours.
    expected_dice
        The myocardial Dice to expect, if the evidence's probabilities are right.
    """

    wall: Floats
    expected_dice: float


def support(evidence: Evidence, contours: Wall) -> Support:
    """Hold contours against a network's evidence."""
    center = contours.center
    shares = evidence.shares[Label.MYOCARDIUM, None]
    # Outside the image the classes tie exactly. That is no sign of wall, and would count against every crop.
    wall = evidence.sample(shares * (shares != evidence.shares[Label.CAVITY]), fan(center))
    return Support(*_overlap(wall[0], spoke_radii(contours, center)))


@kernel(fastmath=FAST)
def _overlap(wall: Images, radii_mm: Floats) -> tuple[Floats, float]:
    highest = np.zeros(SPOKES)
    both = either = 0.0
    for spoke in range(SPOKES):
        for sample in range(len(RADII_MM)):
            radius = RADII_MM[sample]
            within = min(max(min(radius - radii_mm[0, spoke], radii_mm[1, spoke] - radius) + 0.5, 0.0), 1.0)
            highest[spoke] = max(highest[spoke], wall[spoke, sample] * within)
            both += radius * wall[spoke, sample] * within
            either += radius * (wall[spoke, sample] + within)
    return highest, 2 * both / (either + 1e-9)


def septum_ends(
    evidence: Sequence[Evidence], contours: Sequence[Wall], reference_frame: int
) -> Floats | None:
    """Where the right ventricle starts and ends on the reference frame's epicardium, shape (2, 2)."""
    resting = slice(reference_frame, reference_frame + 1 + round(RESTING_SHARE * len(contours)))
    evidence, contours = evidence[resting], contours[resting]
    beside = np.mean([*map(_right_ventricle_beside, evidence, contours)], axis=0)
    middle = round(np.angle(beside @ DIRECTIONS @ [1, 1j]) * SPOKES / (2 * np.pi))
    reach = [beside[(middle + way * np.arange(SPOKES // 3)) % SPOKES].sum() - 0.5 for way in (-1, 1)]
    if sum(reach) < MIN_SEPTUM_SPOKES:
        return None
    return contours[0].on_epicardium(np.array([middle - reach[0], middle + reach[1]]) * (2 * np.pi / SPOKES))


def _right_ventricle_beside(evidence: Evidence, contours: Wall) -> Images:
    center = contours.center
    points = center + DIRECTIONS * (spoke_radii(contours, center)[1, :, None] + BESIDE_MM)
    return evidence.sample(evidence.right_ventricle, points[None])[0, 0]
