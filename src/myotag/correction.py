"""What a person does to a view in review. Positions are in image mm."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from myotag.core.options import Point
from myotag.core.wall import Wall
from myotag.segmentation.walls import Segmentation

Verdict = Literal["accepted", "excluded"]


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
    seen
        The codes of the doubts about strain that were on the page when the view was accepted.
    center, insertion
        The centre of the ventricle, and the anterior right-ventricular insertion point, where given.
    drawing
        The walls that were accepted or corrected. They outrank those of any later analysis.
    uncarried
        Until the last pin has been carried to the other frames: its frame's wall before it.
    """

    verdict: Verdict | None = None
    seen: tuple[str, ...] = ()
    center: Point | None = None
    insertion: Point | None = None
    pins: tuple[Pin, ...] = ()
    drawing: Segmentation | None = None
    uncarried: Wall | None = None

    @property
    def redrawn(self) -> bool:
        """Whether a person changed the contours."""
        return bool(self.pins) or self.center is not None


# By the view's index.
Corrections = Mapping[int, Correction]
