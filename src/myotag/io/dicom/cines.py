"""A cine: one acquisition of one slice, in time order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.reasons import Reason
from myotag.core.study import Plane, Slice
from myotag.io import limits
from myotag.io.dicom.attributes import text
from myotag.io.dicom.frames import Frame, Series
from myotag.io.dicom.grouping import distinct
from myotag.io.dicom.pixels import read_pixels
from myotag.io.files import reading
from myotag.io.overrides import Overrides

if TYPE_CHECKING:
    from myotag.tags import TagPattern


# Against the usual time step, a longer one means that a frame is missing.
_LONGEST_STEP = 1.6
# Tags show early, so the many untagged series of an examination need not be decoded in full.
PROBED_FRAMES = 6


@dataclass(frozen=True, eq=False)
class Cine:
    """Frames in time order, unless `problem` says why they cannot be."""

    frames: Sequence[Frame]
    overrides: Overrides
    times_ms: Floats | None = None
    problem: str | None = None

    @property
    def series(self) -> Series:
        """The series that it belongs to."""
        return self.frames[0].series

    @property
    def plane(self) -> Plane | None:
        """Patient geometry, if the files have it."""
        return self.frames[0].plane

    @property
    def acquired(self) -> tuple[float, ...]:
        """Sorts cines in the order in which they were acquired."""
        first = self.frames[0]
        return self.series.number or 0, first.acquisition or 0, first.instance or 0, first.index

    @cached_property
    def beat_ms(self) -> float | None:
        """The length of a heartbeat while it was acquired, if the headers state it."""
        beats = [frame.beat_ms for frame in self.frames if frame.beat_ms]
        return float(np.median(beats)) if beats else None

    @cached_property
    def frame_of_reference(self) -> str | None:
        """Its UID, unless that is absent or an anonymiser has given each file its own."""
        with reading(self.frames[0].path, "DICOM"):
            first, *others = {text(frame.header, "FrameOfReferenceUID") for frame in self.frames}
        return first if first and not others else None

    @cached_property
    def slice(self) -> Slice:
        """With its pixels, which are read now."""
        first, count = self.frames[0], len(self.frames)
        limits.check_shape(self.series.name, 1, count, *first.shape)
        spacing = self.overrides.spacing(self.series.name, first.spacing_mm)
        true_to_header = first.spacing_mm is not None and np.allclose(spacing, first.spacing_mm, rtol=1e-3)
        with reading(first.path, "DICOM"):
            warnings = tuple(self._warnings())
        return Slice(
            read_pixels(self.frames),
            spacing,
            self.overrides.times(count, self.times_ms),
            self.plane if true_to_header else None,
            first.thickness_mm,
            self.series.number,
            warnings=warnings,
            dicom_frames=tuple((frame.header, frame.index) for frame in self.frames),
        )

    @cached_property
    def tags(self) -> "TagPattern | None":
        """The tag pattern in the first frames, if any."""
        from myotag.tags import find_tags

        return find_tags(Cine(self.frames[:PROBED_FRAMES], self.overrides).slice)

    def _warnings(self) -> Iterator[Reason]:
        clock = self.times_ms
        if clock is None and len(self.frames) > 1:
            indexed = distinct(frame.temporal_index for frame in self.frames)
            clock = np.array(
                [(frame.temporal_index if indexed else frame.instance) or 0 for frame in self.frames]
            )
            if not indexed:
                yield Reason(
                    "no-trigger-times",
                    "There are no trigger times, so frames are in the order of their instance numbers.",
                )
        steps = np.diff(clock) if clock is not None else np.empty(0)
        gaps = np.flatnonzero(steps > _LONGEST_STEP * (np.median(steps) if len(steps) else 0))
        expected = self.frames[0].header.get("CardiacNumberOfImages") or 0
        if len(gaps):
            yield Reason("missing-frame", f"A frame is missing after frame {', '.join(map(str, gaps))}.")
        elif len(self.frames) < expected:
            yield Reason(
                "missing-frame",
                f"Frames are missing: the header counts {expected}, and {len(self.frames)} were found.",
            )


def series_names(cines: Sequence[Cine]) -> str:
    """How messages refer to the series of these cines."""
    numbers = sorted({cine.series.number for cine in cines if cine.series.number is not None})
    return f"series {','.join(map(str, numbers))}" if numbers else cines[0].series.name
