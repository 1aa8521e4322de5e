"""Whether the frames caught the beat: its start, and its peak."""

import numpy as np

from myotag.checks.patches import Patches
from myotag.core.arrays import Floats
from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.motion import WallMotion
from myotag.tags import TagPattern
from myotag.uncertainty.view import bend_shows_lateness, head_start

# Share of its length that the mid-wall may have lost between tagging and the reference frame. Whole real
# cines show up to 0.014, and 0.018 costs about 0.012 of peak strain.
MAX_HEAD_START = 0.018
# The same for an open wall, whose free ends make it less sure, and for a cine with frames from before the
# tags, which lacks none. Whole real cines of both kinds show up to 0.021, which the intervals cover.
MAX_UNSURE_HEAD_START = 0.028
# Where little but the wall is tagged, the spacing as laid is unsure by this share, as phantoms show.
MAX_SPACING_ERROR = 0.04
# The strain to which the wall may stretch once it has relaxed. Whole real cines show up to 0.04.
MAX_OVERSHOOT = 0.06
# Strain that the frames may miss at the peak. In thinned real cines and phantoms they miss at most this
# share of the steepest step's square over the peak.
MAX_MISSED, MISSED_SHARE = 0.0125, 0.25
# A peak later than this many frames was sampled well enough, and a steep step has another cause.
FEW_FRAMES = 4
# A frame's strain is read only with this mean confidence, and a wall beats if it shortens by this strain.
MIN_CONFIDENCE, MIN_PEAK = 0.5, 0.04


def motion_reasons(cine: Slice, tags: TagPattern, wall: Wall, motion: WallMotion) -> tuple[Reason, ...]:
    """Why the peak strain of a tracked wall may be too small. No trigger time is used: they can be false."""
    middle = wall.at(np.linspace(0, 2 * np.pi, 49), np.zeros(1))[:, 0]
    reference = motion.reference_frame
    steps = np.diff(motion.positions(middle)[reference:], axis=1)
    lengths = np.linalg.norm(steps, axis=-1).sum(axis=-1)
    followed = motion.confidence(middle)[reference:].mean(axis=1) >= MIN_CONFIDENCE
    if not followed[0]:
        return ()
    shortening = np.where(followed, (1 - (lengths / lengths[0]) ** 2) / 2, np.nan)
    lost = head_start(wall, motion)
    bent = lost > (MAX_HEAD_START if bend_shows_lateness(wall, motion) else MAX_UNSURE_HEAD_START)
    bent = bent and (lost > MAX_SPACING_ERROR or _shows_still_tags(cine, tags, wall))
    reasons = (_late_start(lost if bent else None, shortening, reference), _too_few_frames(shortening))
    return tuple(reason for reason in reasons if reason)


def _shows_still_tags(cine: Slice, tags: TagPattern, wall: Wall) -> bool:
    """Whether enough of the tags lie away from the heart to show the grid as it was laid."""
    patches = Patches.of(cine, tags)
    power = np.sum(np.abs(patches.phasors[tags.reference_frame]) ** 2, axis=0)
    return bool(power @ patches.beyond(wall) > power.sum() / 4)


def _late_start(lost: float | None, shortening: Floats, reference: int) -> Reason | None:
    peak = int(np.nanargmax(shortening))
    if lost is not None:
        sign = f"its tags show that the wall had shortened by {lost:.0%} before frame {reference}"
    # A tight crop has no still tissue, so the tags' spacing is taken from the wall and they seem unbent.
    elif shortening[peak] > MIN_PEAK and np.nanmin(shortening[peak:]) < -MAX_OVERSHOOT:
        sign = f"the wall relaxes to well beyond its length in frame {reference}"
    else:
        return None
    sentence = (
        f"The cine starts late: {sign}, so strain is too small. Check that no first frames are missing."
    )
    return Reason("late-start", sentence)


def _too_few_frames(shortening: Floats) -> Reason | None:
    peak = int(np.nanargmax(shortening))
    if peak > FEW_FRAMES or shortening[peak] < MIN_PEAK:
        return None
    steepest = np.nanmax(np.diff(shortening[: peak + 1]), initial=shortening[peak] / peak)
    missed = MISSED_SHARE * steepest**2 / shortening[peak]
    if missed < MAX_MISSED:
        return None
    sentence = (
        f"The frames are too far apart to catch end-systole: peak strain may be {missed:.2f} too small."
    )
    return Reason("too-few-frames", sentence)
