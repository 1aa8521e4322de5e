"""The myocardium of one image."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np

from myotag.core.arch import Arch
from myotag.core.arrays import Floats, Labels
from myotag.core.polygons import area, centroid, fill, headings, radii_along, spokes
from myotag.core.ring import Ring

# A wall's coordinates. The two have the same methods.
Chart = Ring | Arch


class Label(IntEnum):
    """Values in a label image."""

    BACKGROUND = 0
    CAVITY = 1
    MYOCARDIUM = 2


@dataclass(frozen=True, eq=False)
class Wall:
    """The tissue between two borders.

    A place in it is (along, depth). `along` runs from 0 to 2 pi: it is the angle about the centre of a closed
    wall, and grows evenly with the length of an open wall's middle, from the first hinge to the second.
    `depth` runs from -1 at the endocardium to 1 at the epicardium.

    Attributes
    ----------
    endocardium, epicardium
        Polygons of any number of points, shape (points, 2), in image mm. They are ordered by increasing
        ``atan2(y, x)`` about the cavity, so that their signed area is positive.
    scale
        The size of this heart against an adult's. Lengths that were tuned on adults are multiplied by it.
    closed
        False for the U of a long-axis view. Both borders then run from one mitral hinge over the apex to the
        other, and their area is positive once a chord closes them across the base.
    """

    endocardium: Floats
    epicardium: Floats
    scale: float = 1.0
    closed: bool = True

    @classmethod
    def from_radii(cls, center: Floats, inner_mm: Floats, outer_mm: Floats) -> Self:
        """Borders through points on evenly spaced spokes, the first along x."""
        inner, outer = (center + radii[:, None] * spokes(len(radii)) for radii in (inner_mm, outer_mm))
        return cls(inner, outer)

    @property
    def points(self) -> Floats:
        """All points of the borders, endocardium first."""
        return np.concatenate([self.endocardium, self.epicardium])

    @property
    def center(self) -> Floats:
        """Centroid of the cavity."""
        return centroid(self.endocardium)

    @property
    def diameter_mm(self) -> float:
        """Of a circle as large as the epicardium."""
        return float(2 * np.sqrt(abs(area(self.epicardium)) / np.pi))

    @cached_property
    def chart(self) -> Chart:
        """The wall smoothed, with its coordinates."""
        return (Ring if self.closed else Arch).between(self.endocardium, self.epicardium, self.scale)

    def at(self, along: Floats, depths: Floats) -> Floats:
        """Points in the wall, shape (along, depths, 2)."""
        return self.chart.points(along, depths)

    def tangents(self, along: Floats) -> Floats:
        """Unit vectors along the middle of the wall, shape (along, 2). Across is at right angles to them."""
        return self.chart.tangents(along)

    def on_epicardium(self, angles: Floats) -> Floats:
        """The points at these angles about the cavity's centroid, shape (angles, 2)."""
        center, outward = self.center, headings(angles)
        return center + radii_along(self.epicardium, center, outward)[:, None] * outward

    def through(self, points: Floats) -> Self:
        """This wall with its `points` moved to these."""
        inner, outer = np.split(points, [len(self.endocardium)])
        return replace(self, endocardium=inner, epicardium=outer)

    def scaled(self, factor: float) -> Self:
        """This wall in an image whose pixels are `factor` times as large."""
        return replace(self.through(self.points * factor), scale=self.scale * factor)

    def labels(self, shape: tuple[int, int], spacing_mm: tuple[float, float]) -> Labels:
        """Label image of shape (rows, columns); a pixel belongs to the region that holds its centre."""
        labels = np.zeros(shape, np.uint8)
        inner, outer = self.endocardium / spacing_mm, self.epicardium / spacing_mm
        if self.closed:
            labels[fill(outer, *shape)] = Label.MYOCARDIUM
            labels[fill(inner, *shape)] = Label.CAVITY
        else:
            labels[fill(inner, *shape)] = Label.CAVITY
            labels[fill(np.concatenate([outer, inner[::-1]]), *shape)] = Label.MYOCARDIUM
        return labels
