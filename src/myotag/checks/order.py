"""Whether the frames are one beat of one slice, in order."""

import numpy as np

from myotag.checks.jumps import find_jump
from myotag.checks.likeness import ANATOMY_TEAR, LARGE_RISE, LEAD_FRAMES, SETTLING_TEAR, Likeness
from myotag.checks.patches import MIN_PATCHES, Patches
from myotag.core.arrays import Floats, Indices
from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.tags import TagPattern

NOT_ONE_CINE = frozenset(
    {"slices-end-to-end", "slices-interleaved", "several-beats", "frames-reversed", "frames-out-of-order"}
)

# Fewer frames have no order to check.
MIN_FRAMES = 6

# The thresholds below lie between what `benchmarks/checks.py` finds in clean cines and in spoiled ones.
# Unlikeness of anatomy: of a blank frame to any other, and at most of one phase in two beats.
BLANK, SAME_SLICE = 0.6, 0.004
# Shuffled frames' unlikeness to the next is this share of the way from their kin's to any other's.
# That shows only if any other is this many times as unlike them as their kin, and with this many frames.
SHUFFLED, HAS_KIN, MIN_FRAMES_TO_SHUFFLE = 0.65, 1.4, 10
# Of interleaved frames, this share are this many times as unlike the next as the next of their own slice.
INTERLEAVED_SHARE, INTERLEAVED = 0.85, 1.3
# Faded series of one slice differ by this much in the pixels about the heart.
OTHER_SERIES = 0.03
# Cines end to end fade alike: their log contrasts differ by under this share of their range.
FADING_ALIKE = 0.3


def sequence_reasons(cine: Slice, tags: TagPattern | None, wall: Wall | None) -> tuple[Reason, ...]:
    """What the pixels show to be wrong with a cine. `wall` lies on the reference frame, if one was found."""
    if len(cine.frames) < MIN_FRAMES:
        return ()
    patches = Patches.of(cine, tags)
    if len(patches.centers_mm) < MIN_PATCHES:
        return ()
    likeness = Likeness.of(cine, patches, wall)
    # Each fault also has the signs of those after it, so the first that fits is the cause.
    reason = _blank(likeness) or _interleaved(likeness) or _reversed(likeness)
    breaks = likeness.breaks
    in_order = len(breaks) <= 2 and 1 not in np.diff(breaks) and not _restarts(likeness)
    if not reason and wall and in_order:
        # A jump just after tagging can make the frame after it seem the fresher.
        first = min(likeness.fresh_frame, tags.reference_frame if tags else 0)
        reason = find_jump(cine, tags, wall, patches, first)
    reason = reason or _stray(likeness) or _end_to_end(likeness) or _disordered(likeness)
    reason = reason or _repeated(cine, likeness)
    return (reason,) if reason else ()


def _blank(likeness: Likeness) -> Reason | None:
    # In plain surroundings, the frame whose blood is still tagged has no anatomy. It has the heart's tags.
    pairs = np.minimum(likeness.anatomy, likeness.heart)
    blank = np.flatnonzero(np.min(pairs + np.eye(len(likeness)), axis=1) > BLANK)
    if not 0 < len(blank) < len(likeness):
        return None
    return Reason("blank-frame", f"{_frames_are(blank)} blank, or of something else.")


def _interleaved(likeness: Likeness) -> Reason | None:
    """Slices differ in their anatomy, and two series of one slice in their tags."""
    for pairs, least in ((likeness.anatomy, ANATOMY_TEAR[1]), (likeness.heart, OTHER_SERIES)):
        steps = pairs.diagonal(1)
        if np.mean(steps > least) < 0.5:
            continue
        for lag in range(2, len(likeness) // 3 + 1):
            if np.mean(steps[: 1 - lag] > INTERLEAVED * pairs.diagonal(lag)) >= INTERLEAVED_SHARE:
                sentence = f"The frames seem to come from {lag} slices or series in turn."
                return Reason("slices-interleaved", sentence)
    return None


def _reversed(likeness: Likeness) -> Reason | None:
    contrast = np.exp(likeness.freshness[: likeness.freshness.argmax() + 1])
    if len(likeness) - len(contrast) > likeness.lead or np.mean(np.diff(contrast) > 0) < 0.75:
        return None
    # Inverted tags also sharpen as they unfold, but ever more slowly.
    first, middle, last = np.interp([0, 0.5, 1], np.linspace(0, 1, len(contrast)), contrast)
    if np.log(last / first) < LARGE_RISE + likeness.noise or middle > (first + last) / 2:
        return None
    return Reason("frames-reversed", "The tags sharpen instead of fading, so the frames run backwards.")


def _end_to_end(likeness: Likeness) -> Reason | None:
    """Runs of about equal length, each a cine of its own."""
    count, breaks = len(likeness), likeness.breaks
    starts = breaks[np.diff(breaks, prepend=-count) > LEAD_FRAMES]
    lengths = np.diff(starts, prepend=0, append=count)
    if len(lengths) < 2 or lengths.min() < max(3, 0.75 * lengths.max() - 1):
        return None
    # Two runs with no fresh tags between them may be one cine with a fault near its middle.
    other_slice = likeness.anatomy[starts[0] - 1, starts[0]] > SETTLING_TEAR
    if len(lengths) == 2 and not _restarts(likeness) and (np.ptp(lengths) or not other_slice):
        return None
    runs = np.split(likeness.freshness, starts)
    if not _fade_alike(runs):
        return None
    if np.any(breaks - starts[np.searchsorted(starts, breaks, "right") - 1] > LEAD_FRAMES):
        return None
    if np.median(likeness.anatomy[: starts[0], starts[0] :].min(axis=1)) < SAME_SLICE:
        return Reason("several-beats", f"The cine seems to be {len(runs)} beats in a row. Give one of them.")
    if np.ptp(lengths) == 1 and count % len(runs):
        sentence = f"Slices and frames are scrambled: this cine has frames of {len(runs)} slices."
        return Reason("frames-out-of-order", sentence)
    return Reason("slices-end-to-end", f"The cine seems to be {len(runs)} slices stored end to end.")


def _fade_alike(runs: list[Floats]) -> bool:
    """Whether runs of log tag contrast each fall steadily over one range, or none falls at all."""
    levels = np.array([np.quantile(run, [0.1, 0.5, 1]) for run in runs])
    regained = max(np.maximum(np.diff(run[LEAD_FRAMES:]), 0).sum() for run in runs)
    fading = np.ptp(levels)
    return bool(
        fading < LARGE_RISE or max(np.ptp(levels, axis=0).max(), 2 * regained) < FADING_ALIKE * fading
    )


def _restarts(likeness: Likeness) -> bool:
    return bool(np.any(np.diff(likeness.freshness)[likeness.rises - 1] > LARGE_RISE))


def _stray(likeness: Likeness) -> Reason | None:
    """One frame without which the rest are in order."""
    breaks = likeness.breaks
    if not 0 < len(breaks) <= 2:
        return None
    for frame in sorted({*breaks, *breaks - 1}, key=lambda frame: -_detour(likeness, frame)):
        if not len(likeness.without(frame).breaks):
            sentence = f"Frame {frame} is out of place: from another time or slice, or spoiled by motion."
            return Reason("stray-frame", sentence)
    return None


def _detour(likeness: Likeness, frame: int) -> float:
    """How much longer the way through the frames is for this one."""
    way = np.sqrt(likeness.heart) + np.abs(likeness.freshness[:, None] - likeness.freshness)
    rest = np.delete(np.arange(len(way)), frame)
    return float(way.diagonal(1).sum() - way[rest[:-1], rest[1:]].sum())


def _disordered(likeness: Likeness) -> Reason | None:
    breaks, laid = likeness.breaks, int(likeness.freshness.argmax())
    shuffled = _shuffled(likeness)
    one_restart = _restarts(likeness) and np.abs(breaks - laid).max() <= LEAD_FRAMES
    if one_restart and not shuffled and _fade_alike([np.roll(likeness.freshness, -laid)[:-1]]):
        sentence = f"Tags are laid in frame {laid}, so the frames seem to be stored from mid-beat on."
        return Reason("starts-mid-beat", sentence)
    if shuffled or _restarts(likeness) or len(likeness.rises) > 1 or len(breaks) > 2:
        return Reason("frames-out-of-order", "The frames are out of order, or mixed with another slice's.")
    if len(breaks):
        sentence = f"The image changes abruptly at frame {breaks[0]}: frames may be missing there."
        return Reason("abrupt-change", sentence)
    return None


def _shuffled(likeness: Likeness) -> bool:
    """Whether frames have close kin, yet the next one is no liker than any other."""
    # The likest may be the frame of the same size on the way back, and the second likest is then a neighbour.
    others = np.sort(likeness.heart)[:, 1:]
    kin, next_one, any_other = others[:, 1].mean(), likeness.heart.diagonal(1).mean(), others.mean()
    telling = len(likeness) >= MIN_FRAMES_TO_SHUFFLE and any_other > HAS_KIN * kin
    return bool(telling and next_one - kin > SHUFFLED * (any_other - kin))


def _repeated(cine: Slice, likeness: Likeness) -> Reason | None:
    # A phantom without noise repeats itself, and much of it never changes.
    if np.mean(np.ptp(cine.frames[:, ::8, ::8], axis=0) == 0) > 0.3:
        return None
    twins = zip(*np.nonzero(np.triu(likeness.heart < 1e-5, 1)), strict=True)
    copies = np.unique(
        [b for a, b in twins if b - a < len(likeness) - 1 and np.array_equal(*cine.frames[[a, b]])]
    )
    return (
        Reason("repeated-frame", f"{_frames_are(copies)} copied from an earlier one.")
        if len(copies)
        else None
    )


def _frames_are(frames: Indices) -> str:
    return f"Frame {frames[0]} is" if len(frames) == 1 else f"Frames {', '.join(map(str, frames))} are"
