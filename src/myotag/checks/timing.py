"""Whether the frames caught the beat: its start, and its peak."""

from dataclasses import replace

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.motion import WallMotion
from myotag.tags import TagPattern

# Shortening of the mid-wall between tagging and the reference frame. Whole real cines show up to 0.014;
# 0.018 costs about 0.012 of peak Ecc.
MAX_HEAD_START = 0.018
# Frames from the reference to the peak.
MIN_SYSTOLIC_FRAMES = 3


def motion_reasons(part: Slice, tags: TagPattern, wall: Wall, motion: WallMotion) -> tuple[Reason, ...]:
    """Why the peak strain of a tracked wall may be too small."""
    middle = wall.at(np.linspace(0, 2 * np.pi, 49), np.zeros(1))[:, 0]
    moved = replace(motion, coefficients=np.concatenate([-motion.bend[None], motion.coefficients]))
    lengths = _length(moved.positions(middle)) / _length(middle)
    head_start, ecc = 1 - 1 / lengths[0], (lengths[1 + motion.reference_frame :] ** 2 - 1) / 2
    reasons = []
    if head_start > MAX_HEAD_START:
        sentence = (
            f"The cine starts late: its tags show that the wall had shortened by {head_start:.0%} before "
            f"frame {motion.reference_frame}, so strain is too small. Check that no first frames are missing."
        )
        reasons.append(Reason("late-start", sentence))
    if ecc.min() < -0.08 and ecc.argmin() < MIN_SYSTOLIC_FRAMES:
        sentence = "The frames are too far apart to catch end-systole, so peak strain may be too small."
        reasons.append(Reason("too-few-frames", sentence))
    return tuple(reasons)


def _length(lines: Floats) -> Floats:
    return np.linalg.norm(np.diff(lines, axis=-2), axis=-1).sum(axis=-1)
