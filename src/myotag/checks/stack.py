"""Whether a stack's order and geometry are those of the anatomy that it shows."""

from collections.abc import Sequence

import cv2
import numpy as np

from myotag.core.arrays import Floats
from myotag.core.motion import Motion
from myotag.core.options import Options
from myotag.core.reasons import Reason
from myotag.core.study import Study
from myotag.core.wall import Wall
from myotag.measures import Twist
from myotag.measures.levels import base_first_by_geometry, base_first_by_taper
from myotag.measures.orientation import typical_septum

# A ventricle widens once and narrows once. No ring is under this share of rings on both sides.
DEEPEST_WAIST = 0.9
# Slices are out of order if moving a run of them shortens the way through their pictures by this many steps.
# On 25 real stacks in their order it was at most 0.18.
MIN_DETOUR = 0.2
THUMBNAIL_PX = 24
# Widths that differ by under this share of the widest say nothing of the order: contours err by as much.
WIDTH_NOISE = 0.015
# Septa lie within about 30 degrees of the typical one.
MAX_SEPTUM_DEG = 65.0
# Less twist than this, of either sign, occurs in failing hearts.
CLEAR_TWIST_DEG = 3.0

SHUFFLED = Reason(
    "slices-out-of-order",
    "The slices are not in the order of the anatomy, as when files are sorted as text, so there are no "
    "levels and no twist. Put them in order.",
)
REVERSED = Reason(
    "slices-reversed",
    "The ventricle narrows towards what is stated to be its base, so the slices may be stored in reverse. "
    "There are no levels and no twist.",
)
MIRRORED = Reason(
    "mirrored",
    "The septum is not on the side that the patient geometry implies, so the images may be mirrored or "
    "turned. Segment names and the sign of rotation may be wrong.",
)
TWISTS_BACKWARDS = Reason(
    "twists-backwards",
    "The ventricle twists backwards, so the images may be mirrored or the slices reversed. "
    "Segment names and the sign of rotation may be wrong.",
)

Walls = Sequence[Wall | None]


def order_reasons(
    study: Study, walls: Walls, motions: Sequence[Motion | None], options: Options
) -> tuple[Reason, ...]:
    """Why the slices cannot run from one end of the ventricle to the other as stated."""
    rings = {index: wall for index, wall in enumerate(walls) if wall}
    if len(rings) < 2:
        return ()
    positions = np.arange(len(walls)) if study.positions_mm is None else study.positions_mm
    in_space = sorted(rings, key=positions.__getitem__)
    widths = np.array([rings[index].diameter_mm for index in in_space])
    outline = np.minimum(np.maximum.accumulate(widths), np.maximum.accumulate(widths[::-1])[::-1])
    waisted = np.any(widths < DEEPEST_WAIST * outline)
    # Three pictures say little of their order, but the middle slice turns by an amount between the others'.
    turns = [_turn_deg(rings[index], motions[index]) for index in in_space] if len(rings) == 3 else [0, 0, 0]
    turns_back = abs(turns[1] - np.median(turns)) > CLEAR_TWIST_DEG
    resliced = study.slices[0].tag_waves is not None
    if not resliced and (waisted or turns_back or _detour(study, in_space, widths) > MIN_DETOUR):
        return (SHUFFLED,)
    stated = base_first_by_geometry(study, rings) if options.base_first is None else options.base_first
    tapered = base_first_by_taper(rings)
    return (REVERSED,) if None not in (stated, tapered) and stated != tapered else ()


def mirror_reasons(
    study: Study, walls: Walls, septum_ends: Sequence[Floats | None], twist: Twist | None, options: Options
) -> tuple[Reason, ...]:
    """Why the view that was taken from the geometry may be the mirror image of the true one."""
    if options.seen_from_apex is not None or (twist and twist.peak_deg > CLEAR_TWIST_DEG):
        return ()
    misses = [
        abs(np.angle(_middle(ends - wall.center) / np.exp(1j * typical), deg=True))
        for cine, wall, ends in zip(study.slices, walls, septum_ends, strict=True)
        if wall and ends is not None and (typical := typical_septum(cine.plane)) is not None
    ]
    if misses and np.median(misses) > MAX_SEPTUM_DEG:
        return (MIRRORED,)
    return (TWISTS_BACKWARDS,) if twist and twist.peak_deg < -CLEAR_TWIST_DEG else ()


def _turn_deg(wall: Wall, motion: Motion | None) -> float:
    """How far the wall has turned when it is smallest; 0 if it was not tracked."""
    if motion is None:
        return 0.0
    spots = motion.positions(wall.points) @ [1, 1j]
    spots -= spots.mean(axis=1, keepdims=True)
    return float(
        np.angle(np.vdot(spots[motion.reference_frame], spots[np.abs(spots).sum(axis=1).argmin()]), deg=True)
    )


def _middle(ends: Floats) -> complex:
    directions = ends @ [1, 1j]
    return complex(np.sum(directions / np.abs(directions)))


def _detour(study: Study, order: Sequence[int], widths: Floats) -> float:
    """How much of the way from picture to picture could be saved, in usual steps between true neighbours.

    Only changes that also make the ventricle's taper smoother count.
    """
    if len(order) < 3 or len({cine.frames.shape[1:] for cine in study.slices}) > 1:
        return 0.0
    size = (THUMBNAIL_PX, THUMBNAIL_PX)
    pictures = [study.slices[index].frames[-1] for index in order]
    small = np.array(
        [cv2.resize(picture, size, interpolation=cv2.INTER_AREA).ravel() for picture in pictures]
    )
    small = small - small.mean(axis=1, keepdims=True)
    small /= np.linalg.norm(small, axis=1, keepdims=True) + 1e-30
    apart = np.sqrt(np.maximum(2 - 2 * small @ small.T, 0))
    step = np.median(np.sort(apart, axis=1)[:, 1])
    smoother = _savings(np.abs(widths[:, None] - widths)) > WIDTH_NOISE * widths.max()
    return float((_savings(apart) * smoother).max() / (step + 1e-6))


def _savings(distances: Floats) -> Floats:
    """By how much the way through all stops, in order, is shortened by reversing each run of them."""
    # With one more stop, at no distance from any, the way is a loop, and a run lies between two of its links.
    loop = np.pad(distances, (0, 1))
    following = np.roll(np.arange(len(loop)), -1)
    links = loop[np.arange(len(loop)), following]
    return np.triu(links[:, None] + links - loop - loop[following][:, following], 2)
