"""A breath in mid-sequence: the heart and its neighbours move at once, and stay there."""

import cv2
import numpy as np

from myotag.checks.likeness import heart_box, spikes, unlikeness
from myotag.checks.patches import MIN_PATCHES, Patches
from myotag.core.arrays import Floats, Images
from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.tags import TagPattern

# Lengths are in tag spacings. Untagged images take this one, times the heart's scale.
USUAL_SPACING_MM = 7.0
# Patches count as near the heart up to this far beyond the epicardium's bounds.
NEAR = 2.0
# Only a step this many times those around it is searched for a jump, and as far as this.
SUSPECT_RATIO = 1.8
SEARCH = 2.2
# A jump is at least this long in a cine of so many frames: in fewer, the heart's own swing is more abrupt.
MIN_JUMPS, FRAMES = (0.9, 0.55, 0.33), (6, 9, 17)
# Undoing a jump leaves at most this share of the frames' unlikeness.
MAX_LEFT = 0.6


def find_jump(
    cine: Slice, tags: TagPattern | None, wall: Wall, patches: Patches, first: int
) -> Reason | None:
    """A jump at any step from frame `first` on."""
    unit_mm = tags.spacing_mm if tags else USUAL_SPACING_MM * wall.scale
    low, high = wall.epicardium.min(axis=0) - NEAR * unit_mm, wall.epicardium.max(axis=0) + NEAR * unit_mm
    near = patches.within(low, high)
    if near.sum() < MIN_PATCHES:
        return None
    ratios = spikes(unlikeness(patches.brightness[:, near]).diagonal(1))
    least = np.interp(len(cine.frames), FRAMES, MIN_JUMPS)
    for step in first + np.argsort(-ratios[first:])[:2]:
        if ratios[step] > SUSPECT_RATIO:
            jump_mm, left = _shift(cine, wall, step, unit_mm)
            if jump_mm > least * unit_mm and left < MAX_LEFT:
                return Reason(
                    "breath-jump",
                    f"The heart and the tissue around it jump by {jump_mm:.2g} mm at frame {step + 1}, as "
                    "with a breath, so segments may be wrong from there on.",
                )
    return None


def _shift(cine: Slice, wall: Wall, step: int, unit_mm: float) -> tuple[float, float]:
    """How far the heart's box moves to the next frame, and the share of unlikeness that this leaves."""
    unit_px = unit_mm / np.array(cine.spacing_mm)
    reach_x, reach_y = np.ceil(SEARCH * unit_px).astype(int)
    rows, columns = heart_box(cine, wall)
    down, across = (
        np.clip(np.arange(span.start - reach, span.stop + reach), 0, size - 1)
        for span, reach, size in zip((rows, columns), (reach_y, reach_x), cine.frames.shape[1:], strict=True)
    )
    sharp = cine.frames[step : step + 2, down][..., across].astype(np.float32)
    blurred = [cv2.GaussianBlur(image, (0, 0), 0.4 * unit_px[0], sigmaY=0.4 * unit_px[1]) for image in sharp]

    def misfit(before: Images, after: Images) -> Floats:
        match = cv2.matchTemplate(after, before[reach_y:-reach_y, reach_x:-reach_x], cv2.TM_CCOEFF_NORMED)
        return np.maximum(1 - match, 1e-4)

    # Tags alone cannot show a jump by a whole spacing, and the anatomy under them is too blurred to be exact.
    misfits = np.sqrt(misfit(*sharp) * misfit(*blurred))
    y, x = np.ogrid[-reach_y : reach_y + 1, -reach_x : reach_x + 1]
    lengths_mm = np.hypot(x * cine.spacing_mm[0], y * cine.spacing_mm[1])
    return float(lengths_mm.flat[misfits.argmin()]), float(misfits.min() / misfits[reach_y, reach_x])
