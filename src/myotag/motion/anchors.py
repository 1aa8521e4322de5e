"""A person's word on where some tissue is in one frame, and the motion that follows from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from myotag._runtime.remembering import remembered
from myotag._runtime.threads import one_blas_thread
from myotag.core.arrays import Floats
from myotag.core.errors import InputError
from myotag.core.options import Point
from myotag.core.study import Slice
from myotag.motion.bending import bending
from myotag.motion.field import REACH_MM, WallMotion
from myotag.motion.joint import Joint
from myotag.motion.relocking import SNAP_TAGS, Relocking
from myotag.tags import TagPattern


@dataclass(frozen=True)
class Anchor:
    """The tissue that lies at `point_mm` in the reference frame is at `position_mm` in this frame."""

    point_mm: Point
    frame: int
    position_mm: Point


@one_blas_thread()
def anchored(cine: Slice, tags: TagPattern, motion: WallMotion, anchors: Sequence[Anchor]) -> WallMotion:
    """The motion solved again, in all frames. Give it as it was tracked, and all anchors, oldest first.

    An anchor within 0.3 of a spacing of the right place in clear tags snaps to it, and undoes a slip. Any
    other is met exactly, by bending the tracks, and the confidence there tells how well the tags agree.
    """
    if not anchors:
        return motion
    for anchor in anchors:
        _check(anchor, motion)
    scale, known = motion.chart.scale, _relockings(cine, tags, motion)
    cine, tags, motion = cine.scaled(1 / scale), tags.scaled(1 / scale), motion.scaled(1 / scale)
    latest = {(anchor.point_mm, anchor.frame): anchor for anchor in anchors}.values()
    frames = np.array([anchor.frame for anchor in latest])
    points = np.array([anchor.point_mm for anchor in latest]) / scale
    positions = np.array([anchor.position_mm for anchor in latest]) / scale

    wall = Relocking(cine, replace(tags, reference_frame=motion.reference_frame), motion)
    relocked, so_far = False, b""
    for point, frame, position in zip(points, frames, positions, strict=True):
        so_far += np.r_[point, frame, position].tobytes()
        if so_far not in known:
            known[so_far] = wall.relock(point, frame, position) or relocked, wall.unknowns
        relocked, wall.unknowns = known[so_far][0], known[so_far][1].copy()
    if relocked:
        joint = Joint(wall.count, wall.elasticity)
        for frame, unknowns in enumerate(wall.unknowns):
            joint.add(frame, wall.equations(frame, unknowns))
        motion = wall.motion(joint.solved(wall.reference), motion.bend, joint.fits())
    at = frames, np.arange(len(frames))
    misses = positions - motion.positions(points)[at]
    misses[np.linalg.norm(misses, axis=1) < SNAP_TAGS * tags.spacing_mm * motion.confidence(points)[at]] = 0
    if misses.any():
        unknowns = motion.coefficients.reshape(wall.count, -1)
        unknowns = unknowns + bending(wall.mesh, unknowns, wall.reference, points, frames, misses)
        motion = wall.motion(unknowns, motion.bend, wall.fit(wall.read(range(wall.count), unknowns)))
    return motion.scaled(scale)


@remembered(2)
def _relockings(cine: Slice, tags: TagPattern, motion: WallMotion) -> dict[bytes, tuple[bool, Floats]]:
    """By the anchors so far: whether any relocked, and the unknowns. So later drags are as quick."""
    return {}


def _check(anchor: Anchor, motion: WallMotion) -> None:
    count, chart = len(motion.coefficients), motion.chart
    if not 0 <= anchor.frame < count:
        raise InputError(f"There is no frame {anchor.frame}: they run from 0 to {count - 1}.")
    if anchor.frame == motion.reference_frame:
        raise InputError("Motion is measured from the reference frame. Place the anchor on another.")
    if not np.isfinite([anchor.point_mm, anchor.position_mm]).all():
        raise InputError("An anchor's place is not a number.")
    if chart.distance_mm(np.array([anchor.point_mm]))[0] > REACH_MM[1] * chart.scale:
        raise InputError("An anchor must hold a point of the wall.")
