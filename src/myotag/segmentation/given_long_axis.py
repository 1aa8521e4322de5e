"""Open walls from the user's masks, carried with the tissue to the frames that have none."""

import numpy as np

from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.motion import carry_wall, track
from myotag.segmentation.given import MISPLACED, NOT_CARRIED, ROUNDS, between_frames, fits_another_frame
from myotag.segmentation.long_axis.borders import untangled
from myotag.segmentation.long_axis.naming import name_view
from myotag.segmentation.long_axis.observing import observe
from myotag.segmentation.long_axis.pose import Pose
from myotag.segmentation.long_axis.support import support
from myotag.segmentation.model import Model, long_axis_model
from myotag.segmentation.pooling import shows_all_motion
from myotag.segmentation.walls import Segmentation
from myotag.tags import TagPattern


def open_walls_of_masks(
    cine: Slice, tags: TagPattern | None, drawn: dict[int, Wall], model: Model
) -> Segmentation:
    """A long-axis view's walls, from those of some frames."""
    reference, count = tags.reference_frame if tags else 0, len(cine.frames)
    nearest = [min(drawn, key=lambda own: abs(own - frame)) for frame in range(count)]
    walls, motion, reasons = [drawn[frame] for frame in nearest], None, []
    if len(drawn) < count and tags and shows_all_motion(cine, tags):
        source, wall = nearest[reference], walls[reference]
        motion = track(cine, tags, wall)
        for _ in range(ROUNDS if source != reference else 0):
            wall = _valid(wall, motion.origins(drawn[source].points, source))
            motion = track(cine, tags, wall)
        carried, known = carry_wall(cine, tags, motion, wall), {reference: wall} | drawn
        gaps = between_frames(
            {frame: own.points - carried[frame].points for frame, own in known.items()}, count
        )
        walls = [
            known.get(frame) or _valid(moved, moved.points + gaps[frame])
            for frame, moved in enumerate(carried)
        ]
    elif len(drawn) < count:
        reasons.append(NOT_CARRIED)
    seen = observe(cine, long_axis_model(model), Pose.of(walls[reference]))
    if fits_another_frame(seen.evidence, drawn, nearest[reference], support):
        reasons.append(MISPLACED)
    view, sides = name_view(seen.azimuth_logits, walls[reference], cine.plane)
    return Segmentation(
        tuple(walls), tuple(reasons), view=str(view), sides=sides, drawn=tuple(drawn), motion=motion
    )


def _valid(wall: Wall, points: np.ndarray) -> Wall:
    return untangled(points, Pose.of(wall.through(points)))
