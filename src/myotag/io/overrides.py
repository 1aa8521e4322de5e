"""What the user says about an input, where the files are silent or wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.errors import InputError
from myotag.io.limits import FRAME_TIME_RANGE_MS, MAX_SLICE_STEP_MM, SPACING_RANGE_MM

Spacing = float | Sequence[float] | Floats


@dataclass(frozen=True)
class Overrides:
    """The checked arguments of `load`."""

    spacing_mm: tuple[float, float] | None = None
    slice_step_mm: float | None = None
    frame_time_ms: float | None = None
    series: frozenset[int] = frozenset()
    axes: str | None = None

    @classmethod
    def parse(
        cls,
        spacing: Spacing | None,
        frame_time: float | None,
        series: int | Sequence[int] | None,
        axes: str | None,
    ) -> Self:
        """Check the values as a caller gives them."""
        try:
            sizes = [] if spacing is None else np.asarray(spacing, float).ravel().tolist()
        except (TypeError, ValueError):
            sizes = [np.nan]
        if len(sizes) > 3 or not all(0 < size < np.inf for size in sizes):
            raise InputError("`spacing` takes one to three positive numbers in mm, for example 1.4,1.8.")
        if len(sizes) == 3 and sizes[2] > MAX_SLICE_STEP_MM:
            raise InputError(
                f"`spacing` gives {sizes[2]:g} mm between slices; at most {MAX_SLICE_STEP_MM:g} is possible."
            )
        shortest, longest = FRAME_TIME_RANGE_MS
        if frame_time is not None and not shortest <= frame_time <= longest:
            raise InputError(f"`frame_time` is in ms, from {shortest:g} to {longest:g}; got {frame_time:g}.")
        return cls(
            (sizes[0], sizes[:2][-1]) if sizes else None,
            sizes[2] if len(sizes) == 3 else None,
            frame_time,
            frozenset(() if series is None else np.ravel(series).astype(int).tolist()),
            axes.lower() if axes else None,
        )

    def spacing(self, name: str, stated: tuple[float, float] | None) -> tuple[float, float]:
        """The pixel spacing to use, given what the file states."""
        spacing = self.spacing_mm or stated
        if spacing is None:
            raise InputError(
                f"{name} carries no pixel spacing. Give it with `spacing`, for example `spacing=1.4,1.8`."
            )
        finest, coarsest = SPACING_RANGE_MM
        if not all(finest <= size <= coarsest for size in spacing):
            raise InputError(
                f"A pixel spacing of {spacing[0]:g} x {spacing[1]:g} mm for {name} is outside {finest:g} to "
                f"{coarsest:g} mm. Give the true spacing in mm with `spacing`."
            )
        return float(spacing[0]), float(spacing[1])

    def times(self, frames: int, stated: Floats | None) -> Floats | None:
        """The frame times to use, given what the file states."""
        if self.frame_time_ms is None:
            return stated
        return (0.0 if stated is None else stated[0]) + float(self.frame_time_ms) * np.arange(frames)
