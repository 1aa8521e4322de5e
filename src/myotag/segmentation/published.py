"""A slice by the method of Xiang et al.: mixtures, and each frame on its own evidence."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.polygons import area
from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.motion import WallMotion, track
from myotag.mrf import Solver
from myotag.segmentation import quality
from myotag.segmentation.locate import SURE, Detection
from myotag.segmentation.model import Model
from myotag.segmentation.observing import observe
from myotag.segmentation.pooling import shows_all_motion, taken_back
from myotag.segmentation.search import FROM_AFAR, FROM_DETECTION, FROM_NEIGHBOUR, Schedule, search
from myotag.segmentation.shape.control_points import circles
from myotag.segmentation.spokes import spoke_radii, valid_contours
from myotag.segmentation.walls import Segmentation
from myotag.tags import TagPattern

# The paper's start: two circles, the same for every image.
START_RADII_MM = (20.0, 30.0)
# Gabor features are relative to the window's middle, so a window this far off the cavity is moved onto it.
MAX_OFF_CENTER_MM = 6.0
# By this share of a sequence, blood has lost its tags.
BLOOD_CLEARED = 0.2
# Tagged blood can only shrink the earlier cavity. A later one under this share of it was carried wrongly.
MIN_CAVITY_SHARE = 0.85
UNMENDED = Reason(
    "tagged-blood",
    "This model takes tagged blood for wall, and the tags do not show the motion that would mend that.",
)


def from_start(
    cine: Slice,
    tags: TagPattern | None,
    model: Model,
    solver: Solver,
    first: int,
    start: Wall,
    schedule: Schedule,
) -> tuple[list[Wall], Floats]:
    """The paper's method from `start` on frame `first`: each frame's contours, and the window's centre.

    Every other frame starts from its neighbour's result.
    """
    for _ in range(2):
        center = start.center
        [evidence] = observe(cine, tags, model.source, center, [first])
        start = search(model.energy(evidence), start, schedule, solver=solver)
        if np.linalg.norm(start.center - center) < MAX_OFF_CENTER_MM:
            break
    everywhere, walls = observe(cine, tags, model.source, center), {first: start}
    for frame in (*range(first + 1, len(everywhere)), *range(first - 1, -1, -1)):
        neighbour = walls[frame - 1 if frame > first else frame + 1]
        walls[frame] = search(model.energy(everywhere[frame]), neighbour, FROM_NEIGHBOUR, solver=solver)
    return [walls[frame] for frame in range(len(everywhere))], center


def with_mixtures(
    cine: Slice, tags: TagPattern | None, detection: Detection, model: Model, solver: Solver
) -> Segmentation:
    """The paper's method from a detection, with the first frames mended."""
    first, radii_mm, schedule = max(detection.contours), START_RADII_MM, FROM_AFAR
    if detection.confidence > SURE:
        # The fixed circles can miss the wall of a dilated cavity, and take in the liver at the apex.
        seen = detection.contours[first]
        radii_mm, schedule = spoke_radii(seen, seen.center).mean(axis=1), FROM_DETECTION
    start = circles(detection.center_mm, *radii_mm)
    contours, center = from_start(cine, tags, model, solver, first, start, schedule)
    reasons = quality.mixture_reasons(contours, detection) + quality.shape_reasons(cine, contours, center)
    if not (tags and shows_all_motion(cine, tags)):
        return Segmentation(tuple(contours), tuple(reasons or [UNMENDED]))
    walls, motion = _with_early_frames_carried_back(cine, tags, contours)
    reasons = reasons or quality.shortening_reasons(walls[tags.reference_frame], motion, detection)
    return Segmentation(walls, tuple(reasons), motion=motion)


def _with_early_frames_carried_back(
    cine: Slice, tags: TagPattern, contours: Sequence[Wall]
) -> tuple[tuple[Wall, ...], WallMotion]:
    """Replace the contours of the first frames by a later frame's, moved with the tissue.

    Mixtures take tagged blood for wall, and strain measured on such a reference frame is 0.05 too large.
    """
    reference = tags.reference_frame
    latest = reference + max(1, round(BLOOD_CLEARED * (len(contours) - 1 - reference)))
    # The cavity seems to grow until its blood has cleared, and then shrinks.
    clear = max(range(reference + 1, latest + 1), key=lambda frame: area(contours[frame].endocardium))
    # Too early a frame has tagged blood in its wall, and too late a one may be badly tracked. The true wall
    # tracks better.
    trials = [_carried_back(cine, tags, contours[frame], frame) for frame in sorted({clear, latest})]
    least = MIN_CAVITY_SHARE * area(trials[0][0].endocardium)
    trials = [trial for trial in trials if area(trial[0].endocardium) >= least]
    wall, motion = max(trials, key=lambda trial: trial[1].quality.min(axis=1).mean())
    carried = map(wall.through, motion.positions(wall.points)[:clear])
    early = [valid_contours(moved.center, spoke_radii(moved, moved.center)) for moved in carried]
    return (*early, *contours[clear:]), motion


def _carried_back(cine: Slice, tags: TagPattern, later: Wall, frame: int) -> tuple[Wall, WallMotion]:
    sources = tuple(source[: frame + 1] for source in cine.tag_sources)
    early = replace(cine, frames=cine.frames[: frame + 1], tag_sources=sources)
    motion = track(cine, tags, taken_back(track(early, tags, later), {frame: later}))
    return taken_back(motion, {frame: later}), motion
