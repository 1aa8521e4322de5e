"""A view's walls, wherever they came from: a model, a mask or a person."""

from dataclasses import dataclass, replace
from typing import Self

from myotag.core.arrays import Floats
from myotag.core.reasons import Reason
from myotag.core.wall import Wall
from myotag.motion import WallMotion


@dataclass(frozen=True, eq=False)
class Segmentation:
    """A wall for each frame, or none at all. Positions are in image mm.

    Attributes
    ----------
    reasons
        Why the walls should be reviewed, or why there are none.
    closed_shares
        For each frame, the share of the ring that has wall.
    septum_ends
        Where the right ventricle meets the wall on the reference frame, shape (2, 2), in any order.
    view, sides
        Of a long-axis view: its name, such as "four-chamber", and the walls that its U starts and ends in.
    drawn
        The frames that the user gave masks for.
    motion
        The motion of this wall, if it was tracked in finding it. A result takes it over, and measures it.
    expected_dice
        For each frame, the myocardial Dice that the network which drew these walls expects of them.
    """

    walls: tuple[Wall, ...] = ()
    reasons: tuple[Reason, ...] = ()
    closed_shares: Floats | None = None
    septum_ends: Floats | None = None
    view: str | None = None
    sides: tuple[str, ...] | None = None
    drawn: tuple[int, ...] = ()
    motion: WallMotion | None = None
    expected_dice: Floats | None = None

    def doubted(self, *reasons: Reason) -> Self:
        """The same walls, with these reasons too."""
        return replace(self, reasons=(*self.reasons, *reasons))

    def scaled(self, factor: float) -> Self:
        """This segmentation in an image whose pixels are `factor` times as large."""
        return replace(
            self,
            walls=tuple(wall.scaled(factor) for wall in self.walls),
            septum_ends=None if self.septum_ends is None else self.septum_ends * factor,
            motion=self.motion and self.motion.scaled(factor),
        )
