"""The segments of a long-axis view, and the descent of its valve plane."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from myotag.core.arrays import Floats, Indices
from myotag.core.motion import Motion
from myotag.core.options import Level
from myotag.core.wall import Wall
from myotag.measures.segments import FOUR_WALLS, SIX_WALLS

# The apical cap takes this share of each side's length, and the three levels share the rest.
CAP_SHARE = 0.14


@dataclass(frozen=True)
class ArchLayout:
    """How a U is divided: three levels on each side, and the apex between them.

    Attributes
    ----------
    apex_along
        Where the apex lies; see `Wall`.
    sides
        Which of the six walls the U starts in, and which it ends in, if that is known.
    """

    apex_along: float
    sides: tuple[str, ...] | None = None
    start_angle: ClassVar[float] = 0.0
    turn: ClassVar[int] = 1

    @property
    def names(self) -> tuple[str, ...]:
        """From the first hinge to the second: for example "mid anterior", or "mid side 1"."""
        first, second = (
            [_name(level, side) for level in Level] for side in self.sides or ("side 1", "side 2")
        )
        return (*first, "apex", *second[::-1])

    @property
    def aha_numbers(self) -> tuple[int, ...] | None:
        """From 1 to 17."""
        if self.sides is None:
            return None
        walls = zip(Level, (SIX_WALLS, SIX_WALLS, FOUR_WALLS), strict=True)
        names = [f"{level} {wall}" for level, own in walls for wall in own]
        return tuple([*names, "apex"].index(name) + 1 for name in self.names)

    @property
    def note(self) -> str | None:
        """Why the sides are only numbered."""
        return (
            None
            if self.sides
            else "The sides are numbered, because the input does not show which wall is which. "
            "Short-axis slices with the same patient geometry name them."
        )

    @property
    def borders(self) -> Floats:
        """Where along the wall each segment starts, and where the last one ends."""
        shares = np.linspace(0, 1 - CAP_SHARE, len(Level) + 1)
        return np.r_[self.apex_along * shares, 2 * np.pi - (2 * np.pi - self.apex_along) * shares[::-1]]

    def segment_of(self, along: Floats) -> Indices:
        """The index into `names` at places along the wall."""
        return np.digitize(along, self.borders[1:-1])


def _name(level: Level, side: str) -> str:
    if level == Level.APICAL and side in SIX_WALLS:
        side = side.removeprefix("antero").removeprefix("infero")
    return f"{level} {side}"


def lay_out_arch(wall: Wall, sides: tuple[str, ...] | None) -> ArchLayout:
    """The segments of an open wall. Its apex is the point furthest from the middle of the valve."""
    along = np.linspace(0, 2 * np.pi, 129)
    middle = wall.at(along, np.zeros(1))[:, 0]
    reach = np.linalg.norm(middle - (middle[0] + middle[-1]) / 2, axis=1)
    # A blunt apex has no one furthest point, so the middle of what is within 2% of it is taken.
    return ArchLayout(float(along[reach > 0.98 * reach.max()].mean()), sides)


def valve_descent_mm(motion: Motion, wall: Wall, layout: ArchLayout) -> Floats:
    """For each frame, how far the middle of the wall's two ends has moved towards the apex."""
    first, second, apex = wall.at(np.array([0, 2 * np.pi, layout.apex_along]), np.zeros(1))[:, 0]
    axis = apex - (first + second) / 2
    ends = np.stack([first, second])
    return (motion.positions(ends) - ends).mean(axis=1) @ axis / np.linalg.norm(axis)
