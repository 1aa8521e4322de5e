"""What was found in a study. Positions are in image mm."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

import numpy as np

from myotag.core.arrays import Floats, Labels
from myotag.core.polygons import area
from myotag.core.study import Slice, Study
from myotag.core.wall import Wall
from myotag.measures import Level, SegmentLayout, SliceStrain, Twist
from myotag.measures.volumes import Volumes
from myotag.motion import WallMotion
from myotag.tags import TagPattern

Point = tuple[float, float]


class Status(StrEnum):
    """How far a slice's result can be relied on."""

    OK = "ok"
    REVIEW = "review"
    NO_VENTRICLE = "no-ventricle"


@dataclass(frozen=True)
class Options:
    """What was asked for. Points are in pixels; see `myotag.analyze`."""

    model: str = "default"
    solver: str = "trws"
    center: tuple[float, float] | None = None
    insertion: tuple[float, float] | None = None
    insertion_slice: int | None = None
    base_first: bool | None = None
    seen_from_apex: bool | None = None
    level: Level | None = None


@dataclass(frozen=True)
class Pin:
    """A control point that a person placed. Points 0 to 15 are endocardial, and 16 to 39 epicardial."""

    frame: int
    point: int


@dataclass(frozen=True, eq=False)
class Drawing:
    """A slice's contours as a person last saw them. The fields are those of `SliceResult`."""

    contours: tuple[Wall, ...]
    reasons: tuple[str, ...]
    closed_shares: Floats | None = None
    septum_ends: Floats | None = None


@dataclass(frozen=True, eq=False)
class Correction:
    """What a person did to one slice.

    Attributes
    ----------
    saw_strain
        Whether strain had been measured when the slice was accepted.
    center, insertion
        The centre of the ventricle, and the anterior right-ventricular insertion point, where given.
    drawing
        The contours that were accepted or corrected. They outrank those of any later analysis.
    uncarried
        Until the last pin has been carried to the other frames: its frame's contours before it.
    """

    verdict: Literal["accepted", "excluded"] | None = None
    saw_strain: bool = False
    center: Point | None = None
    insertion: Point | None = None
    pins: tuple[Pin, ...] = ()
    drawing: Drawing | None = None
    uncarried: Wall | None = None

    @property
    def redrawn(self) -> bool:
        """Whether a person changed the contours."""
        return bool(self.pins) or self.center is not None


# By slice index.
Corrections = Mapping[int, Correction]


@dataclass(frozen=True, eq=False)
class SliceResult:
    """One slice. Without a ventricle it has no contours, and before `analyze` no strain.

    Attributes
    ----------
    contours
        One pair for each frame.
    contour_reasons
        Why the contours should be reviewed, or why there are none.
    closed_shares
        For each frame, the share of the ring that has wall.
    septum_ends
        Where the right ventricle meets the wall on the reference frame, shape (2, 2), in any order.
    strain_reasons
        Why the strain should be reviewed, or why there is none.
    correction
        What a person did to it in review.
    """

    tags: TagPattern | None
    contours: tuple[Wall, ...] = ()
    contour_reasons: tuple[str, ...] = ()
    closed_shares: Floats | None = None
    septum_ends: Floats | None = None
    motion: WallMotion | None = None
    layout: SegmentLayout | None = None
    strain: SliceStrain | None = None
    strain_reasons: tuple[str, ...] = ()
    correction: Correction | None = None

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why the status is not `ok`."""
        return (self.contour_reasons + self.strain_reasons)[len(self.accepted_reasons) :]

    @property
    def accepted_reasons(self) -> tuple[str, ...]:
        """The doubts in spite of which a person accepted the slice."""
        if not (self.contours and self.correction and self.correction.verdict == "accepted"):
            return ()
        return self.contour_reasons + (self.strain_reasons if self.correction.saw_strain else ())

    @property
    def status(self) -> Status:
        """`ok`, `review` or `no-ventricle`."""
        if not self.contours:
            return Status.NO_VENTRICLE
        return Status.REVIEW if self.reasons else Status.OK

    @property
    def reference_frame(self) -> int:
        """The first frame with fresh tags; 0 if there are none."""
        return self.tags.reference_frame if self.tags else 0

    @property
    def systolic_frame(self) -> int:
        """End-systole or, without strain, the frame with the smallest cavity."""
        if self.strain:
            return self.strain.end_systolic_frame
        return int(np.argmin([area(each.endocardium) for each in self.contours] or [0]))

    @property
    def wall(self) -> Wall | None:
        """The contours on the reference frame."""
        return self.contours[self.reference_frame] if self.contours else None

    @property
    def peak_ecc(self) -> float | None:
        """The most negative mid-wall mean Green-Lagrange circumferential strain, as a fraction."""
        return self.strain.peak_ecc if self.strain else None


@dataclass(frozen=True, eq=False)
class Findings:
    """A study and all that was found in it.

    Attributes
    ----------
    slices
        One for each of the study's.
    analyzed
        Whether motion and strain were asked for.
    volumes
        Or a sentence on why the stack gives none.
    automatic
        Once a person has made corrections: what was found without them.
    """

    study: Study
    slices: tuple[SliceResult, ...]
    options: Options
    model_hash: str
    version: str
    volumes: Volumes | str
    analyzed: bool = False
    twist: Twist | None = None
    automatic: "Findings | None" = None

    @property
    def corrections(self) -> Corrections:
        """What a person did in review."""
        return {index: each.correction for index, each in enumerate(self.slices) if each.correction}

    def to_review(self, indices: Iterable[int] | None = None) -> list[int]:
        """Which of these slices, by default all, have the status `review`."""
        chosen = range(len(self.slices)) if indices is None else indices
        return [index for index in chosen if self.slices[index].status == Status.REVIEW]

    def labels(self, index: int) -> Labels:
        """One slice's labels, shape (frames, rows, columns): 0 background, 1 cavity, 2 myocardium."""
        return labels_of(self.study.slices[index], self.slices[index].contours)


def labels_of(part: Slice, contours: Sequence[Wall]) -> Labels:
    """The labels of a slice's frames; all background if there are no contours."""
    labels = np.zeros(part.frames.shape, np.uint8)
    for frame, pair in enumerate(contours):
        labels[frame] = pair.labels(part.frames[frame].shape, part.spacing_mm)
    return labels
