"""Contours for all frames of a slice, from a network's evidence."""

from collections.abc import Sequence

import numpy as np

from myotag._runtime.threads import in_parallel
from myotag.core.arrays import Floats
from myotag.core.wall import Wall
from myotag.motion import WallMotion
from myotag.mrf import Solver
from myotag.segmentation.energy import Guide
from myotag.segmentation.evidence.maps import Evidence
from myotag.segmentation.model import Model
from myotag.segmentation.pooling import DICE_POWER, pool
from myotag.segmentation.search import FROM_BLEND, FROM_GUESS, search
from myotag.segmentation.shape.control_points import wall_through
from myotag.segmentation.spokes import cavity_center, first_guess
from myotag.segmentation.support import support
from myotag.segmentation.validity import is_valid

# Cost for each mm² of distance from the pooled border, and each mm of contour. The network's own evidence
# is worth about 0.5.
STIFFNESS = 0.5
# At this shortfall in expected Dice, a frame's own evidence and the others' count about equally.
EVEN_DOUBT = 0.14
# Blood keeps its tags for about this share of a sequence. Until then the network is surer of the
# endocardium than it should be, by this much Dice.
TAGGED_BLOOD_SHARE = 0.06
TAGGED_BLOOD_DOUBT = 0.07


def guesses(evidence: Sequence[Evidence], center_mm: Floats) -> tuple[list[Wall], Floats]:
    """Rough contours from each frame's own evidence, and the Dice that each can be expected to have."""
    contours = [first_guess(maps, cavity_center(maps, center_mm)) for maps in evidence]
    return contours, np.array([support(*pair).expected_dice for pair in zip(evidence, contours, strict=True)])


def refined(evidence: Sequence[Evidence], model: Model, solver: Solver, starts: Sequence[Wall]) -> list[Wall]:
    """Each frame on its own, from a close start."""
    return [
        search(model.energy(maps), start, FROM_GUESS, solver=solver)
        for maps, start in zip(evidence, starts, strict=True)
    ]


def first_wall(own: Sequence[Wall], expected_dice: Floats, reference_frame: int) -> Wall:
    """The wall to track. Blood is still tagged in the reference frame, so the next frames count too."""
    early = slice(reference_frame, reference_frame + 1 + round(0.1 * len(own)))
    weights = np.maximum(expected_dice[early], 0.05) ** DICE_POWER
    return blended(own[early], weights / np.arange(1, len(weights) + 1))


def along_tracks(
    evidence: Sequence[Evidence], expected_dice: Floats, motion: WallMotion, wall: Wall
) -> tuple[list[Wall], Floats]:
    """Each frame's contours as the frames around it show them, and its `guide_strengths`."""
    expected_dice = less_while_blood_is_tagged(expected_dice, motion.reference_frame)
    pooled, tracked = pool(evidence, np.maximum(expected_dice, 0.05), motion, wall)
    return pooled, guide_strengths(expected_dice, tracked)


def guided(
    evidence: Sequence[Evidence],
    model: Model,
    solver: Solver,
    own: Sequence[Wall],
    pooled: Sequence[Wall],
    strengths: Floats,
) -> list[Wall]:
    """Each frame drawn towards what the others show: more so, the less sure it is and the better tracked."""

    def solve(frame: int) -> Wall:
        energy = model.energy(evidence[frame], Guide.towards(pooled[frame], STIFFNESS * strengths[frame]))
        # The energy is nearly quadratic, so its minimum lies close to this mean.
        start = blended([own[frame], pooled[frame]], np.array([1, strengths[frame]]))
        return search(energy, start, FROM_BLEND, solver=solver)

    return in_parallel(solve, range(len(evidence)))


def blended(walls: Sequence[Wall], weights: Floats) -> Wall:
    """The weighted mean of control points that lie at even angles, or the weightiest wall if that tangles."""
    points = np.dot(weights / weights.sum(), [wall.points.ravel() for wall in walls]).reshape(-1, 2)
    return wall_through(points) if is_valid(points) else walls[int(weights.argmax())]


def less_while_blood_is_tagged(expected_dice: Floats, reference_frame: int) -> Floats:
    """Each frame's expected Dice, lowered where the network is known to overrate it."""
    young = np.arange(len(expected_dice)) <= reference_frame + TAGGED_BLOOD_SHARE * len(expected_dice)
    return expected_dice - TAGGED_BLOOD_DOUBT * young


def guide_strengths(expected_dice: Floats, tracked: Floats) -> Floats:
    """How much the other frames count in each, against its own evidence."""
    return (0.2 + tracked) * ((1 - expected_dice) / EVEN_DOUBT) ** 2
