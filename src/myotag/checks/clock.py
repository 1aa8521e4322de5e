"""Whether a cine's times can be those of this heart, and whether its tags were fresh in time."""

from collections.abc import Sequence

import numpy as np

from myotag.core.polygons import area
from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.segmentation.size import ADULT_DIAMETER_MM

# From the trigger to end-systole, in an adult: about half of that under dobutamine, and over twice that at
# rest.
SHORTEST_SYSTOLE_MS, LONGEST_SYSTOLE_MS = 110.0, 900.0
# The limits go with these powers of the diameter. A mouse's 6 mm, with its systole of 55 ms, gets 20 to 490.
SHORTEST_POWER, LONGEST_POWER = 0.7, 0.25
# A cavity that loses this share of its area shows when systole ends.
CLEAR_EMPTYING = 0.15
# Without that, a cine of this many frames is still taken to last as long as a systole.
MIN_FRAMES_OF_A_BEAT = 8
# By this share of systole the wall has made about a tenth of its contraction; 80 ms in an adult at rest.
LATE_SHARE_OF_SYSTOLE = 0.26
# The same without times, as a share of the frames.
LATE_SHARE_OF_FRAMES = 0.12


def impossible_times(cines: Sequence[Slice], walls: Sequence[Sequence[Wall]]) -> dict[int, Reason]:
    """For each cine whose times no heart of this size can have: why. `walls` has each cine's, by frame."""
    outlined = [frames for frames in walls if frames]
    if not outlined:
        return {}
    diameter_mm = max(frames[0].diameter_mm for frames in outlined)
    shortest = SHORTEST_SYSTOLE_MS * (diameter_mm / ADULT_DIAMETER_MM) ** SHORTEST_POWER
    longest = LONGEST_SYSTOLE_MS * (diameter_mm / ADULT_DIAMETER_MM) ** LONGEST_POWER
    cavities = [np.array([area(wall.endocardium) for wall in frames]) for frames in outlined]
    ends = [
        cavity.argmin() / (len(cavity) - 1)
        for cavity in cavities
        if cavity.min() < (1 - CLEAR_EMPTYING) * cavity[: cavity.argmin() + 1].max()
    ]
    reasons = {}
    for index, cine in enumerate(cines):
        if (times := cine.times_ms) is None or len(times) < 2:
            continue
        earliest, latest = times[1], times[-1] if len(times) >= MIN_FRAMES_OF_A_BEAT else np.inf
        if ends:
            earliest = latest = np.interp(np.median(ends), np.linspace(0, 1, len(times)), times)
        if latest < shortest:
            cause = f"end by {latest:.0f} ms, so the time step may be the repetition time"
        elif earliest > longest:
            cause = f"last until {earliest:.0f} ms, so they may be a clock's and not delays after the trigger"
        else:
            continue
        reasons[index] = Reason(
            "impossible-times",
            f"The frame times were dropped, so there are no times or rates. In a ventricle "
            f"{diameter_mm:.0f} mm wide they make systole {cause}. "
            "Check the pixel spacing, or give the true frame time.",
        )
    return reasons


def late_reference(cine: Slice, reference: int, end_systole: int) -> tuple[Reason, ...]:
    """Whether contraction had begun by the reference frame."""
    if cine.times_ms is None:
        late = reference > max(1, LATE_SHARE_OF_FRAMES * len(cine.frames))
    else:
        late = cine.times_ms[reference] > LATE_SHARE_OF_SYSTOLE * cine.times_ms[end_systole]
    if not late or end_systole <= reference:
        return ()
    sentence = f"Strain counts from frame {reference}, after contraction has begun, so it may be too small."
    return (Reason("late-reference", sentence),)
