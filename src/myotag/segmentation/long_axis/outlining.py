"""One long-axis view, from the detection of its ventricle to its contours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from myotag._runtime.threads import in_parallel
from myotag.core.arrays import Floats
from myotag.core.polygons import nearest_on
from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.motion import WallMotion, track
from myotag.mrf import Solver
from myotag.segmentation.energy import Guide
from myotag.segmentation.evidence.maps import Evidence
from myotag.segmentation.long_axis.borders import first_guess, untangled
from myotag.segmentation.long_axis.crossing import ShortAxis, ring_offsets
from myotag.segmentation.long_axis.naming import LongAxisView, name_view
from myotag.segmentation.long_axis.observing import observe
from myotag.segmentation.long_axis.pose import Pose
from myotag.segmentation.long_axis.quality import dice_to_expect, doubts
from myotag.segmentation.long_axis.steadying import steadied
from myotag.segmentation.long_axis.support import support
from myotag.segmentation.model import Model, long_axis_model
from myotag.segmentation.outline import MAX_WALL_CHANGE_MM
from myotag.segmentation.pooling import shows_all_motion
from myotag.segmentation.search import FROM_GUESS, search
from myotag.segmentation.sequence import STIFFNESS, guide_strengths, less_while_blood_is_tagged
from myotag.tags import TagPattern

# The share of the way to the short-axis walls that a border is drawn, where they cross the view. On 24
# phantom views Dice is flat from 0 to 0.7; the two networks are about equally good, so it is nearly half.
RING_SHARE = 0.4


@dataclass(frozen=True, eq=False)
class LongAxisOutline:
    """An open wall for each frame, and what was learned on the way.

    Attributes
    ----------
    sides
        The wall on which the borders start, and that on which they end, if they can be told.
    motion
        The motion of this wall, if it was tracked in finding it.
    """

    contours: tuple[Wall, ...]
    view: LongAxisView
    sides: tuple[str, str] | None
    reasons: tuple[Reason, ...]
    expected_dice: Floats
    motion: WallMotion | None = None


def outline_long_axis(
    cine: Slice,
    tags: TagPattern | None,
    detection: Pose,
    model: Model,
    solver: Solver,
    short_axis: ShortAxis = (),
) -> LongAxisOutline:
    """Segment every frame, with the long-axis part of `model`. `short_axis` holds the study's rings."""
    model, reference = long_axis_model(model), tags.reference_frame if tags else 0
    seen = observe(cine, model, detection)
    own = [first_guess(*each, detection) for each in zip(seen.evidence, seen.ends_mm, strict=True)]
    expected_dice = np.array([support(*each).expected_dice for each in zip(seen.evidence, own, strict=True)])
    own = [_towards_rings(cine, short_axis, frame, wall) for frame, wall in enumerate(own)]
    motion, targets = None, own
    strengths: Floats = np.ones(len(own))
    if tags and shows_all_motion(cine, tags):
        expected_dice, wall = less_while_blood_is_tagged(expected_dice, reference), own[reference]
        for _ in range(2):
            motion = track(cine, tags, wall)
            targets, tracked = steadied(own, np.maximum(expected_dice, 0.05), motion, wall)
            before, wall = wall, targets[reference]
            if _distance_mm(before, wall) < MAX_WALL_CHANGE_MM:
                break
        strengths = guide_strengths(expected_dice, tracked)
    contours = _solved(seen.evidence, model, solver, targets, strengths)
    view, sides = name_view(seen.azimuth_logits, contours[reference], cine.plane)
    supports = [support(*pair) for pair in zip(seen.evidence, contours, strict=True)]
    reasons = doubts(cine, tags, seen, contours, supports, short_axis)
    return LongAxisOutline(
        tuple(contours), view, sides, tuple(reasons), dice_to_expect(seen, supports), motion
    )


def _towards_rings(cine: Slice, short_axis: ShortAxis, frame: int, wall: Wall) -> Wall:
    if not short_axis:
        return wall
    pose, (offsets, says) = Pose.of(wall), ring_offsets(cine, short_axis, frame, wall)
    return untangled(wall.points + (RING_SHARE * says * offsets)[:, None] * pose.across, pose)


def _solved(
    evidence: Sequence[Evidence], model: Model, solver: Solver, targets: Sequence[Wall], strengths: Floats
) -> list[Wall]:
    def solve(frame: int) -> Wall:
        energy = model.energy(evidence[frame], Guide.towards(targets[frame], STIFFNESS * strengths[frame]))
        return search(energy, targets[frame], FROM_GUESS, solver=solver)

    return in_parallel(solve, range(len(evidence)))


def _distance_mm(first: Wall, second: Wall) -> float:
    inner = nearest_on(second.endocardium, first.endocardium)
    outer = nearest_on(second.epicardium, first.epicardium)
    return float(np.linalg.norm(np.r_[inner, outer] - first.points, axis=1).mean())
