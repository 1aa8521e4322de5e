"""What was found in one slice or long-axis view. Positions are in image mm."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

import numpy as np

from myotag.core.estimate import Estimate
from myotag.core.labelled import Labelled
from myotag.core.polygons import area
from myotag.core.reasons import Reason
from myotag.core.wall import Wall
from myotag.correction import Correction
from myotag.measures import SliceStrain
from myotag.measures.mesh import TrackedWall, tracked_wall
from myotag.measures.strain import GLOBAL, Layout
from myotag.motion import WallMotion
from myotag.segmentation.walls import Segmentation
from myotag.tags import TagPattern
from myotag.uncertainty.estimates import NOT_FOLLOWED, Estimates, fault_among


class Status(StrEnum):
    """How far the result of a view, or of a study, can be relied on."""

    OK = "ok"
    REVIEW = "review"
    NO_VENTRICLE = "no-ventricle"


@dataclass(frozen=True, eq=False)
class SliceResult:
    """One slice or long-axis view. Without a ventricle it has no contours, and before `analyze` no strain.

    Attributes
    ----------
    strain_reasons
        Why the strain should be reviewed, or why there is none.
    accepted_reasons
        The doubts in spite of which a person accepted the slice.
    notes
        What was set aside without casting doubt on the rest, and doubts that the intervals cover.
    correction
        What a person did to it in review.
    given_end_systole
        The end-systolic frame, if an option or a correction gives it.
    """

    tags: TagPattern | None
    segmentation: Segmentation = field(default_factory=Segmentation)
    motion: WallMotion | None = None
    layout: Layout | None = None
    strain: SliceStrain | None = None
    strain_reasons: tuple[Reason, ...] = ()
    accepted_reasons: tuple[Reason, ...] = ()
    notes: tuple[Reason, ...] = ()
    correction: Correction | None = None
    given_end_systole: int | None = None

    @property
    def contours(self) -> tuple[Wall, ...]:
        """The wall in each frame."""
        return self.segmentation.walls

    @property
    def reasons(self) -> tuple[Reason, ...]:
        """Why the status is not `ok`."""
        doubts = self.segmentation.reasons + self.strain_reasons
        return tuple(reason for reason in doubts if reason not in self.accepted_reasons + self.notes)

    @property
    def status(self) -> Status:
        """`ok`, `review` or `no-ventricle`."""
        if not self.contours:
            return Status.NO_VENTRICLE
        return Status.REVIEW if self.reasons else Status.OK

    @property
    def strain_dropped(self) -> bool:
        """Whether a person kept its contours and left out its motion."""
        return bool(self.correction and self.correction.strain_dropped)

    @property
    def reference_frame(self) -> int:
        """The frame that was given, or else the first with fresh tags; 0 if there are none."""
        return self.tags.reference_frame if self.tags else 0

    @property
    def systolic_frame(self) -> int:
        """End-systole or, without strain, the frame with the smallest cavity."""
        if self.strain:
            return self.strain.end_systolic_frame
        if self.given_end_systole is not None:
            return self.given_end_systole
        return int(np.argmin([area(wall.endocardium) for wall in self.contours] or [0]))

    @property
    def wall(self) -> Wall | None:
        """The contours on the reference frame."""
        return self.contours[self.reference_frame] if self.contours else None

    @property
    def peak_ecc(self) -> float | None:
        """The most negative mid-wall mean circumferential strain, as a fraction."""
        return self.strain.peak_ecc if self.strain else None

    @property
    def peak_ell(self) -> float | None:
        """The same of longitudinal strain, in a long-axis view."""
        return self.strain.summary("peak", "ell") if self.strain else None

    @property
    def peak_ecc_error(self) -> float | None:
        """The half-width of the 95% interval of `peak_ecc`."""
        return self.estimate("peak", "ecc").error

    @property
    def peak_ell_error(self) -> float | None:
        """The same of `peak_ell`."""
        return self.estimate("peak", "ell").error

    @property
    def trusted_summaries(self) -> Labelled | None:
        """Whether each of the strain's `summaries` can be used."""
        return self._estimates.trusted if self._estimates else None

    def estimate(self, summary: str, measure: str, segment: str = GLOBAL, layer: str = "mid") -> Estimate:
        """One of the strain's `summaries`, such as ``("peak", "err")``, with its interval and its trust."""
        if self._estimates is None:
            return Estimate(None, None, False, next(iter(self.reasons), NOT_FOLLOWED))
        return self._estimates.at(summary, measure, segment, layer)

    @cached_property
    def _estimates(self) -> Estimates | None:
        if (strain := self.strain) is None:
            return None
        return Estimates(
            strain.summaries,
            strain.errors,
            strain.times_ms[strain.end_systolic_frame],
            fault_among(self.reasons),
            strain.definition,
        )

    @cached_property
    def mesh(self) -> TrackedWall | None:
        """The wall's points through the cycle, where it has strain."""
        if not (self.strain and self.motion and self.wall):
            return None
        return tracked_wall(self.motion, self.wall, self.strain.definition)
