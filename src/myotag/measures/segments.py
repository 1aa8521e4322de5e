"""The segments of a slice, and their names (Cerqueira et al., Circulation 2002).

Seen from the apex, the segments follow each other counter-clockwise: anterior, septal, inferior, lateral.
"""

from dataclasses import dataclass

import numpy as np

from myotag.core.arrays import Floats, Indices
from myotag.core.options import Level

SIX_WALLS = ("anterior", "anteroseptal", "inferoseptal", "inferior", "inferolateral", "anterolateral")
FOUR_WALLS = ("anterior", "septal", "inferior", "lateral")


@dataclass(frozen=True)
class SegmentLayout:
    """How one slice is divided.

    Attributes
    ----------
    start_angle
        Where the first segment begins: radians about the cavity's centroid, from x towards y.
    seen_from_apex
        Whether the image, with row 0 on top, is the view from the apex. Segments and rotation run
        counter-clockwise seen from the apex or, if this is unknown, as displayed.
    level
        Set only when the segments have their AHA names.
    order, depth_mm
        The slice's rank and distance from the most basal one with a ventricle, if known.
    source
        What placed the anterior insertion point: "given", "image" or "patient geometry".
    note
        Why the sectors are only numbered, and what would name them.
    """

    start_angle: float = -np.pi / 3
    seen_from_apex: bool | None = None
    level: Level | None = None
    order: int | None = None
    depth_mm: float | None = None
    source: str | None = None
    note: str | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """For example "mid anteroseptal", or "sector 2"."""
        if self.level is None:
            return tuple(f"sector {number}" for number in range(1, 7))
        return tuple(
            f"{self.level} {wall}" for wall in (FOUR_WALLS if self.level == Level.APICAL else SIX_WALLS)
        )

    @property
    def aha_numbers(self) -> tuple[int, ...] | None:
        """From 1 to 16."""
        if self.level is None:
            return None
        first = 1 + 6 * list(Level).index(self.level)
        return tuple(range(first, first + len(self.names)))

    @property
    def turn(self) -> int:
        """The sign that makes a change of image angle counter-clockwise."""
        return turn_sign(self.seen_from_apex)

    @property
    def borders(self) -> Floats:
        """The angle at which each segment starts, and that at which the last one ends."""
        return self.start_angle + self.turn * np.linspace(0, 2 * np.pi, len(self.names) + 1)

    @property
    def insertion_angle(self) -> float:
        """Where the anterior right-ventricular insertion point lies, if there is a `source` for it."""
        return self.start_angle + self.turn * insertion_lead(self.level)

    def segment_of(self, angles: Floats) -> Indices:
        """The index into `names` at image angles about the cavity's centroid."""
        count = len(self.names)
        return np.floor(self.turn * (angles - self.start_angle) * count / (2 * np.pi)).astype(np.intp) % count


def turn_sign(seen_from_apex: bool | None) -> int:
    """With y pointing down, counter-clockwise on the screen lowers the angle."""
    return 1 if seen_from_apex is False else -1


def insertion_lead(level: Level | None) -> float:
    """The insertion point ends the anterior segment; the four apical ones keep the septum's middle."""
    return float(np.radians(75 if level == Level.APICAL else 60))
