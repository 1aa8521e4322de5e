"""A cine: one acquisition of one slice, in time order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from statistics import mode
from typing import TYPE_CHECKING

import numpy as np

from myotag.core.arrays import Floats, Images
from myotag.core.errors import InputError
from myotag.core.reasons import Reason
from myotag.core.study import Plane, Slice
from myotag.io import limits
from myotag.io.grouping import distinct
from myotag.io.overrides import Overrides
from myotag.io.series.frames import Frame, Series, read_pixels

if TYPE_CHECKING:
    from myotag.tags import TagPattern


# Against the usual time step, a longer one means that a frame is missing.
LONGEST_STEP = 1.6
# Tags show early, so the many untagged series of an examination need not be decoded in full.
PROBED_FRAMES = 6
# A position that changes by less, in pixels, has only been rounded.
_ROUNDED_PX = 1.0


@dataclass(frozen=True, eq=False)
class Cine:
    """Frames in time order, unless `problem` says why they cannot be."""

    frames: Sequence[Frame]
    overrides: Overrides
    times_ms: Floats | None = None
    problem: str | None = None
    _failures: list[str] = field(default_factory=list, init=False)

    @property
    def series(self) -> Series:
        """The series that it belongs to."""
        return self.frames[0].series

    @property
    def plane(self) -> Plane | None:
        """Patient geometry, if the files have it."""
        return next(filter(None, (frame.plane for frame in self.frames)), None)

    @property
    def numbers(self) -> set[int | None]:
        """Of its series: an export may have made one of each phase."""
        return {frame.series.number for frame in self.frames}

    @property
    def derivation(self) -> int:
        """0 for the scanner's own images, and higher for copies."""
        return min(frame.derivation for frame in self.frames)

    @property
    def damage(self) -> str | None:
        """What is wrong with its files, if the search for tags could read none of its frames."""
        return self._failures[0] if len(self._failures) == len(self.frames) else None

    @property
    def acquired(self) -> tuple[float, ...]:
        """Sorts cines in the order in which they were acquired."""
        first = self.frames[0]
        return self.series.number or 0, first.acquisition or 0, first.level or 0, *first.order

    @cached_property
    def beat_ms(self) -> float | None:
        """The length of a heartbeat while it was acquired, if the headers state it."""
        beats = [frame.beat_ms for frame in self.frames if frame.beat_ms]
        return float(np.median(beats)) if beats else None

    @cached_property
    def frame_of_reference(self) -> str | None:
        """Its UID, unless that is absent or an anonymiser has given each file its own."""
        first, *others = {frame.frame_of_reference for frame in self.frames}
        return first if first and not others else None

    @cached_property
    def stated_spacing_mm(self) -> tuple[float, float] | None:
        """That of most frames: some may have it rounded, or garbled."""
        return mode([frame.spacing_mm for frame in self.frames if frame.spacing_mm] or [None])

    @cached_property
    def slice(self) -> Slice:
        """With its pixels, which are read now."""
        first, count = self.frames[0], len(self.frames)
        limits.check_shape(self.series.name, 1, count, *first.shape)
        spacing = self.overrides.spacing(self.series.name, self.stated_spacing_mm)
        true_to_header = np.allclose(spacing, self.stated_spacing_mm or 0, rtol=1e-3)
        return Slice(
            read_pixels(self.frames),
            spacing,
            self.overrides.times(count, self.times_ms),
            self.plane if true_to_header else None,
            first.thickness_mm,
            self.series.number,
            warnings=tuple(self._warnings(spacing)),
            dicom_frames=tuple(
                (frame.header, frame.index) for frame in self.frames if frame.header is not None
            ),
        )

    @cached_property
    def tags(self) -> "TagPattern | None":
        """The tag pattern in the first frames, if any."""
        from myotag.tags import find_tags

        spacing = self.overrides.spacing(self.series.name, self.stated_spacing_mm)
        limits.check_shape(self.series.name, 1, 1, *self.frames[0].shape)
        early = list(islice(self._readable(), PROBED_FRAMES))
        return find_tags(Slice(np.concatenate(early), spacing)) if early else None

    def _readable(self) -> Iterator[Images]:
        """A damaged frame stops a study only if its cine turns out to be used."""
        for frame in self.frames:
            try:
                yield read_pixels([frame])
            except InputError as error:
                self._failures.append(str(error))

    def _warnings(self, spacing_mm: tuple[float, float]) -> Iterator[Reason]:
        origins = np.array([frame.plane.origin for frame in self.frames if frame.plane]).reshape(-1, 3)
        moved_mm = np.linalg.norm(origins - origins[:1], axis=1).max(initial=0)
        if moved_mm > _ROUNDED_PX * max(spacing_mm):
            yield Reason(
                "position-varies",
                f"The stated position of the slice moves by {moved_mm:.2g} mm during the cine. The first "
                "frame's is used; check that the images do not jump.",
            )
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
        gaps = np.flatnonzero(steps > LONGEST_STEP * (np.median(steps) if len(steps) else 0))
        expected = self.frames[0].expected_frames
        if len(gaps):
            yield Reason("missing-frame", f"A frame is missing after frame {', '.join(map(str, gaps))}.")
        elif len(self.frames) < expected:
            yield Reason(
                "missing-frame",
                f"Frames are missing: the header counts {expected}, and {len(self.frames)} were found.",
            )


def series_names(cines: Sequence[Cine]) -> str:
    """How messages refer to the series of these cines."""
    numbers = sorted({number for cine in cines for number in cine.numbers if number is not None})
    return f"series {','.join(map(str, numbers))}" if numbers else cines[0].series.name
