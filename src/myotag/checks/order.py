"""Whether the frames are one beat of one slice, in order."""

import numpy as np

from myotag.checks.jumps import find_jump
from myotag.checks.likeness import LARGE_RISE, LEAD_FRAMES, Likeness
from myotag.checks.patches import Patches
from myotag.core.arrays import Indices
from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.tags import TagPattern

NOT_ONE_CINE = frozenset(
    {"slices-end-to-end", "slices-interleaved", "several-beats", "frames-reversed", "frames-out-of-order"}
)

# Fewer frames have no order to check, and fewer patches no anatomy.
MIN_FRAMES, MIN_PATCHES = 6, 9

# The thresholds below lie between what `benchmarks/checks.py` finds in clean cines and in spoiled ones.
# Unlikeness of anatomy: of a blank frame to any other, and at most of one phase in two beats.
BLANK, SAME_SLICE = 0.6, 0.004
# Shuffled frames are typically this many times as unlike the next one as the second likest.
SHUFFLED = 2.5
# Interleaved frames are this many times as unlike the next one as the next of their own slice.
INTERLEAVED = 2.0
# Cines end to end fade alike: their log contrasts differ by under this share of their range.
FADING_ALIKE = 0.3


def sequence_reasons(part: Slice, tags: TagPattern | None, wall: Wall | None) -> tuple[Reason, ...]:
    """What the pixels show to be wrong with a cine. `wall` lies on the reference frame, if one was found."""
    if len(part.frames) < MIN_FRAMES:
        return ()
    patches = Patches.of(part, tags)
    if len(patches.centers_mm) < MIN_PATCHES:
        return ()
    likeness = Likeness.of(part, patches, wall)
    # Each fault also has the signs of those after it, so the first that fits is the cause.
    reason = _blank(likeness) or _interleaved(likeness) or _reversed(likeness)
    breaks = likeness.breaks
    in_order = len(breaks) <= 2 and 1 not in np.diff(breaks) and not _restarts(likeness)
    if not reason and wall and in_order:
        reason = find_jump(part, tags, wall, patches, likeness.fresh_frame)
    reason = reason or _stray(likeness) or _end_to_end(likeness) or _disordered(likeness)
    reason = reason or _repeated(part, likeness)
    return (reason,) if reason else ()


def _blank(likeness: Likeness) -> Reason | None:
    blank = np.flatnonzero(np.min(likeness.anatomy + np.eye(len(likeness)), axis=1) > BLANK)
    if not 0 < len(blank) < len(likeness):
        return None
    return Reason("blank-frame", f"{_frames_are(blank)} blank, or of something else.")


def _interleaved(likeness: Likeness) -> Reason | None:
    lags = range(1, len(likeness) // 3 + 1)
    apart = [np.sort(likeness.anatomy.diagonal(lag)) for lag in lags]
    upper_quartiles = [steps[3 * len(steps) // 4] for steps in apart]
    slices = int(np.argmin(upper_quartiles)) + 1
    if apart[0][len(likeness) // 4] < max(SAME_SLICE, INTERLEAVED * min(upper_quartiles)):
        return None
    return Reason("slices-interleaved", f"The frames seem to come from {slices} slices or series in turn.")


def _reversed(likeness: Likeness) -> Reason | None:
    contrast = np.exp(likeness.freshness[: likeness.freshness.argmax() + 1])
    if len(likeness) - len(contrast) > likeness.lead or np.mean(np.diff(contrast) > 0) < 0.75:
        return None
    # Inverted tags also sharpen as they unfold, but ever more slowly.
    first, middle, last = np.interp([0, 0.5, 1], np.linspace(0, 1, len(contrast)), contrast)
    if np.log(last / first) < LARGE_RISE or middle > (first + last) / 2:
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
    if len(lengths) == 2 and not _restarts(likeness) and np.ptp(lengths):
        return None
    runs = np.split(likeness.freshness, starts)
    fading = np.array([np.quantile(run, [0.1, 0.5, 1]) for run in runs])
    if np.ptp(fading, axis=0).max() > FADING_ALIKE * np.ptp(fading) + 1e-6:
        return None
    if np.any(breaks - starts[np.searchsorted(starts, breaks, "right") - 1] > LEAD_FRAMES):
        return None
    if np.median(likeness.anatomy[: starts[0], starts[0] :].min(axis=1)) < SAME_SLICE:
        return Reason("several-beats", f"The cine seems to be {len(runs)} beats in a row. Give one of them.")
    if np.ptp(lengths) == 1 and count % len(runs):
        sentence = f"Slices and frames are scrambled: this cine has frames of {len(runs)} slices."
        return Reason("frames-out-of-order", sentence)
    return Reason("slices-end-to-end", f"The cine seems to be {len(runs)} slices stored end to end.")


def _restarts(likeness: Likeness) -> bool:
    return bool(np.any(np.diff(likeness.freshness)[likeness.rises - 1] > LARGE_RISE))


def _stray(likeness: Likeness) -> Reason | None:
    """One frame without which the rest are in order."""
    breaks = likeness.breaks
    if not 0 < len(breaks) <= 2:
        return None
    for frame in sorted({*breaks, *breaks - 1}, key=lambda frame: -_detour(likeness, frame)):
        if not len(likeness.without(frame).breaks):
            sentence = f"Frame {frame} is out of place: it is from another time or slice, or the heart moved."
            return Reason("stray-frame", sentence)
    return None


def _detour(likeness: Likeness, frame: int) -> float:
    """How much longer the way through the frames is for this one."""
    way = np.sqrt(likeness.heart) + np.abs(likeness.freshness[:, None] - likeness.freshness)
    rest = np.delete(np.arange(len(way)), frame)
    return float(way.diagonal(1).sum() - way[rest[:-1], rest[1:]].sum())


def _disordered(likeness: Likeness) -> Reason | None:
    breaks, laid = likeness.breaks, int(likeness.freshness.argmax())
    second_likest = np.sort(likeness.heart + 2 * np.eye(len(likeness)))[1:, 1]
    shuffled = np.median(likeness.heart.diagonal(1) / (second_likest + 1e-3)) > SHUFFLED
    if not shuffled and _restarts(likeness) and np.abs(breaks - laid).max() <= LEAD_FRAMES:
        sentence = f"Tags are laid in frame {laid}, so the frames seem to be stored from mid-beat on."
        return Reason("starts-mid-beat", sentence)
    if shuffled or _restarts(likeness) or len(likeness.rises) > 1 or len(breaks) > 2:
        return Reason("frames-out-of-order", "The frames are out of order, or mixed with another slice's.")
    if len(breaks):
        sentence = f"The image changes abruptly at frame {breaks[0]}: frames may be missing there."
        return Reason("abrupt-change", sentence)
    return None


def _repeated(cine: Slice, likeness: Likeness) -> Reason | None:
    # A phantom without noise repeats itself, and most of it never changes.
    if likeness.body_steps.max() < 1e-3:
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
