"""Volumetric tags, resliced into the short- and long-axis views that every later stage takes.

This module holds only what a header can tell, so that ordinary studies do not wait for SciPy and Numba.
"""

from collections.abc import Sequence

USED_AS_VOLUME = "used as a tagged volume"
# One volume for each set of tag planes, or a complementary pair for each.
SET_SIZES = (3, 6)
# Fewer slices cannot cover a ventricle.
MIN_SLICES = 8
# A grid's third set shows only in many slices that are not much thicker than their pixels are wide.
_MIN_GRID_SLICES = 16
_THICKEST_GRID_STEP_PX = 3.2


def may_hold_grid(slices: int, step_mm: float | None, spacing_mm: Sequence[float] | None) -> bool:
    """Whether a stack is fine enough to show tag planes that lie along its slices."""
    return slices >= _MIN_GRID_SLICES and 0 < (step_mm or 0) <= _THICKEST_GRID_STEP_PX * max(
        spacing_mm or [0]
    )
