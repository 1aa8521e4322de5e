"""Which view a long-axis plane is, and which walls it cuts.

An azimuth is an angle about the long axis, from the patient's left-and-back side of it (the lateral wall)
towards the inferior wall.
"""

from enum import StrEnum

import numpy as np
from scipy.special import softmax

from myotag.core.arrays import Floats
from myotag.core.study import TOWARDS_BASE, Plane
from myotag.core.wall import Wall
from myotag.segmentation.evidence.network_inputs import AZIMUTHS
from myotag.segmentation.long_axis.pose import Pose


class LongAxisView(StrEnum):
    """The standard long-axis views, and any other."""

    TWO_CHAMBER = "two-chamber"
    THREE_CHAMBER = "three-chamber"
    FOUR_CHAMBER = "four-chamber"
    OBLIQUE = "oblique"


# Each view's first wall, the azimuth in degrees at which the network was taught it, and the wall opposite.
WALLS = {
    LongAxisView.FOUR_CHAMBER: ("anterolateral", -12.0, "inferoseptal"),
    LongAxisView.THREE_CHAMBER: ("inferolateral", 52.0, "anteroseptal"),
    LongAxisView.TWO_CHAMBER: ("inferior", 105.0, "anterior"),
}
# A plane further than this from every standard view is oblique. They lie about 60 degrees apart.
MAX_TURN_DEG = 26.0
# How far hearts are turned about their axis from the usual, as a standard deviation. The three standard
# views of the one real study with geometry lie 10, 14 and 37 degrees from the azimuths above.
USUAL_TURN_DEG = 30.0
# Geometry is ignored if it puts the base further than 60 degrees from its usual direction.
MIN_BASE_COSINE = 0.5
# A view, or its sides, are named only with this probability.
MIN_VIEW_PROBABILITY, MIN_SIDE_PROBABILITY = 0.5, 0.9

_DEGREES = np.arange(360)


def name_view(logits: Floats, wall: Wall, plane: Plane | None) -> tuple[LongAxisView, tuple[str, str] | None]:
    """The view, and the walls on which `wall` starts and ends, from each frame's logits and any geometry."""
    belief = np.interp(_DEGREES, np.arange(AZIMUTHS) * 360 / AZIMUTHS, logits.mean(axis=0), period=360)
    if plane is not None and (stated := _azimuth_deg(Pose.of(wall), plane)) is not None:
        # The images may be unlike any that the network knows, so they cannot overrule geometry by much.
        belief = np.maximum(belief, belief.max() - 4) - 0.5 * (_turn_deg(stated) / USUAL_TURN_DEG) ** 2
    shares = softmax(belief)
    near = {view: np.minimum(_turn_deg(at), _turn_deg(at + 180)) for view, (_, at, _) in WALLS.items()}
    view = max(near, key=lambda name: shares[near[name] <= MAX_TURN_DEG].sum())
    first, at, second = WALLS[view]
    in_order = shares[_turn_deg(at) < 90].sum()
    sides = (first, second) if in_order > 0.5 else (second, first)
    return (
        view if shares[near[view] <= MAX_TURN_DEG].sum() > MIN_VIEW_PROBABILITY else LongAxisView.OBLIQUE,
        sides if max(in_order, 1 - in_order) > MIN_SIDE_PROBABILITY else None,
    )


def _turn_deg(azimuth_deg: float) -> Floats:
    """From an azimuth to each whole degree."""
    return np.abs((_DEGREES - azimuth_deg + 180) % 360 - 180)


def _azimuth_deg(pose: Pose, plane: Plane) -> float | None:
    base, side = plane.to_patient(np.stack([-pose.along, pose.across])) - plane.origin
    if base @ TOWARDS_BASE < MIN_BASE_COSINE:
        return None
    lateral = np.cross([0, 0, -1], base)
    return float(np.degrees(np.arctan2(side @ np.cross(base, lateral), side @ lateral)))
