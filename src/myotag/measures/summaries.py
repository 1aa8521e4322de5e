"""What is read from each curve, and the reasons to doubt it."""

import numpy as np

from myotag.core.arrays import Floats, Mask
from myotag.core.reasons import Reason

SUMMARIES = (
    "end_systolic",
    "peak",
    "time_to_peak_ms",
    "systolic_rate",
    "early_diastolic_rate",
    "late_diastolic_rate",
    "post_systolic_index",
)
# A wall whose mid-line shortens less than this has no systole to find.
MIN_SHORTENING = 0.02
# The wall counts as contracted while its shortening is over this share of that at end-systole.
CONTRACTED_SHARE = 0.7
# A segment may be lost after end-systole if, at its last rate, it could shorten by no more than this. It is
# about the error of a segment's strain.
MAX_MISSED_SHORTENING = 0.015
# No look at a page can vouch for what these reasons doubt.
SEGMENTS_LOST = "segments-lost"
LOST_TAGS = frozenset({"tags-lost", SEGMENTS_LOST, "tags-lost-before-relaxing"})


def systole_reasons(
    trusted: Mask, curves: Floats, names: tuple[str, ...], reference: int, end: int
) -> tuple[Reason, ...]:
    """`trusted` and the `curves` of shortening are by frame and segment, with the global one first."""
    whole, sound, shortening, segmental = trusted[:, 0], trusted[:, 1:], curves[:, 0], curves[:, 1:]
    if not whole[reference + 1 :].any():
        return (
            Reason(
                "tags-lost", "The tags could not be followed in the wall, so there is no strain to trust."
            ),
        )
    reasons = []
    # One blurred frame early in systole does no harm. Two may hide a slip, and any near the end the peak.
    relaxed = np.flatnonzero(shortening[end:] > CONTRACTED_SHARE * shortening[end])
    systole = slice(reference, end + (relaxed[0] if len(relaxed) else 1))
    gaps, contracted = ~sound[systole], shortening[systole] <= CONTRACTED_SHARE * shortening[end]
    gaps &= ~_past_peak(segmental[: systole.stop], sound[: systole.stop], end)[systole]
    harmed = gaps[contracted].any(axis=0) | (gaps[1:] & gaps[:-1]).any(axis=0)
    if lost := [names[index] for index in np.flatnonzero(harmed)]:
        reasons.append(
            Reason(SEGMENTS_LOST, f"Tags faded or were lost during systole in: {', '.join(lost)}.")
        )
    if shortening[end] > -MIN_SHORTENING:
        sentence = "The wall hardly shortens. Check that the contours lie on the left ventricle."
        reasons.append(Reason("hardly-shortens", sentence))
    elif end == len(whole) - 1:
        sentence = "The wall is still shortening in the last frame, so peaks may be too small."
        reasons.append(Reason("still-shortening", sentence))
    elif not whole[end + 1]:
        sentence = (
            f"Tags faded or were lost after frame {end}, before the wall relaxed, so peaks may be too small."
        )
        reasons.append(Reason("tags-lost-before-relaxing", sentence))
    return tuple(reasons)


def _past_peak(curves: Floats, sound: Mask, end: int) -> Mask:
    """By frame and segment: whether it had been seen to pass its peak, or to level off, after frame `end`.

    Such a segment may blur as it relaxes. The frames are those in which the wall is still contracted.
    """
    frames = np.arange(len(curves))[:, None]
    seen = sound & (frames > end)
    turned = np.maximum.accumulate(seen & (curves > np.minimum.accumulate(curves)))
    still_to_come = -np.diff(curves, axis=0, prepend=0) * (len(curves) - 1 - frames)
    level = seen & np.roll(sound, 1, axis=0) & (still_to_come < MAX_MISSED_SHORTENING)
    last_sound = np.maximum.accumulate(np.where(sound, frames, 0))
    return turned | np.take_along_axis(level, last_sound, axis=0)
