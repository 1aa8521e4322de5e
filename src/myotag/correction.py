"""What a person does to a view in review. Positions are in image mm."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

from myotag.core.options import Level, Point
from myotag.core.reasons import Reason
from myotag.core.wall import Wall
from myotag.motion import Anchor
from myotag.segmentation.walls import Segmentation

# From one value of a wall's `along` to a higher one.
Stretch = tuple[float, float]

NOT_CARRIED = Reason(
    "drag-unfinished", "Review stopped before a drag had reached the other frames. Review again, and save."
)
# The codes of doubts that a drag itself raises. They can come after the page was drawn.
OFF_MUSCLE = "off-muscle"
OF_A_DRAG = frozenset({OFF_MUSCLE, NOT_CARRIED.code})


@dataclass(frozen=True)
class Pin:
    """A control point that a person placed, by its index in `Wall.points`."""

    frame: int
    point: int


@dataclass(frozen=True, eq=False)
class Correction:
    """What a person did to one view.

    Attributes
    ----------
    accepted, seen
        Whether the view was accepted, and the codes of the doubts that were then on the page.
    excluded, strain_dropped
        Whether the view is left out of everything, or only its motion is.
    center, insertion
        The centre of the ventricle, and the anterior right-ventricular insertion point, where given.
    drawing
        The walls that were accepted or corrected. They outrank those of any later analysis.
    uncarried
        Until the last pin has been carried to the other frames: its frame's wall before it.
    anchors, anchored_from
        Grid nodes that were dragged, oldest first, and the reference frame on which their points lie.
    reference_frame, end_systolic_frame, level
        They outrank the options of the same names.
    bad_stretches
        Where the segments lay that were marked as bad. The marks stay with the tissue when borders move.
    """

    accepted: bool = False
    seen: tuple[str, ...] = ()
    excluded: bool = False
    strain_dropped: bool = False
    center: Point | None = None
    insertion: Point | None = None
    pins: tuple[Pin, ...] = ()
    drawing: Segmentation | None = None
    uncarried: Wall | None = None
    anchors: tuple[Anchor, ...] = ()
    anchored_from: int | None = None
    reference_frame: int | None = None
    end_systolic_frame: int | None = None
    level: Level | None = None
    bad_stretches: tuple[Stretch, ...] = ()

    @property
    def redrawn(self) -> bool:
        """Whether a person changed the contours."""
        return bool(self.pins) or self.center is not None

    @property
    def is_empty(self) -> bool:
        """Whether it leaves the view as it was found."""
        return all(getattr(self, field.name) == field.default for field in fields(self))


# By the view's index.
Corrections = Mapping[int, Correction]
