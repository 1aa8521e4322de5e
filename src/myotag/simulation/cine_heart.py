"""A heart and a chest in three dimensions, put together from sections of an untagged scan.

The sections' cavities are lined up on the long axis. Between and beyond them the wall follows a bullet's
outline, and the rest is the nearest section's, moved in or out with the wall. Atria and arteries are drawn.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import atan2, cos, pi, sin, sqrt

import numpy as np

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Images, Labels
from myotag.simulation.canvas import Canvas, rotation
from myotag.simulation.cine import CHEST_STEP_MM, HEART_STEP_MM, SPOKES, Section
from myotag.simulation.heart import Heart, Part, draw_heart, wall_distances
from myotag.simulation.prolate import ANGLE_STEPS, ANGLES, Foci
from myotag.simulation.ventricle import Ventricle

TIP_MM = 6.0
# Tables of radii have a row for each mm below the valve.
DEPTHS_MM = np.arange(200.0)


@dataclass(frozen=True, eq=False)
class CineHeart:
    """As `myotag.simulation.heart.Heart`.

    Attributes
    ----------
    drawn
        A random heart about the same ventricle, which gives what lies above the valve.
    pictures, parts
        Of each section: the density of each `Tissue` and then mm outside the heart, and the `Part`.
    depths_mm
        How far each section lies below the valve.
    radii_mm
        Of both borders, shape (`DEPTHS_MM`, `ANGLES`, 2).
    turn
        The angle of the heart's x in the pictures.
    """

    drawn: Heart
    pictures: Images
    parts: Labels
    depths_mm: Floats
    radii_mm: Floats
    turn: float

    @property
    def ventricle(self) -> Ventricle:
        """The wall that passes through the sections' rings."""
        return self.drawn.ventricle

    def tissues(self, points: Floats, activation: float, pools: Floats) -> tuple[Images, Images, Labels]:
        """What lies at points of shape (n, 3): each `Tissue`'s density, mm outside the heart, the `Part`."""
        shape, nearest = self.ventricle, _nearest(self.depths_mm, points)
        rows, columns, parts, beyond_wall = _look_up(
            points, shape.girths, shape.rim_mm, shape.foci, self.radii_mm, self.depths_mm[nearest], self.turn
        )
        rows, columns = (
            np.clip(index + self.parts.shape[1] // 2, 0, self.parts.shape[1] - 1) for index in (rows, columns)
        )
        picture, shown = self.pictures[nearest, rows, columns], self.parts[nearest, rows, columns]
        density, outside = picture[:, :4], np.minimum(picture[:, 4], beyond_wall)
        outside = np.maximum(outside, -points[:, 2] - shape.length_mm, dtype=np.float32)
        density[parts == Part.MYOCARDIUM] = 1, 0, 0, 0
        density[(parts == Part.CAVITY) & (shown != Part.CAVITY)] = 0, 0, 0, 1
        parts[(parts == Part.OUTSIDE) & (shown == Part.RIGHT_VENTRICLE) & (outside < 0)] = (
            Part.RIGHT_VENTRICLE
        )
        above = points[:, 2] >= 0
        density[above], outside[above], parts[above] = self.drawn.tissues(points[above], activation, pools)
        return density, outside, parts


@dataclass(frozen=True, eq=False)
class CineChest:
    """As `myotag.simulation.chest.Chest`. The columns of `axes` are the pictures' x, y and normal."""

    pictures: Images
    depths_mm: Floats
    valve: Floats
    axes: Floats

    def tissues(self, points: Floats) -> Images:
        """The density of each `Tissue` at points of shape (n, 3)."""
        points, size = (points - self.valve) @ self.axes, self.pictures.shape[1]
        columns, rows = np.clip(np.rint(points[:, :2].T / CHEST_STEP_MM).astype(int) + size // 2, 0, size - 1)
        return self.pictures[_nearest(self.depths_mm, points), rows, columns]  # type: ignore[no-any-return]


def stack_sections(
    sections: Sequence[Section],
    depths_mm: Floats,
    length_mm: float,
    valve: Floats,
    axes: Floats,
    rng: np.random.Generator,
) -> tuple[CineHeart, CineChest]:
    """From sections at rising depths below the valve, of a cavity this long, which lies so in the patient."""
    offsets = [np.argwhere(each.parts == Part.RIGHT_VENTRICLE) - each.heart.size // 2 for each in sections]
    down, across = np.concatenate(offsets).sum(axis=0)
    turn = atan2(-down, -across) if down or across else 0.0
    rings = [index for index, section in enumerate(sections) if section.closed]
    known = np.array(
        [
            [
                np.interp(ANGLES + turn, np.arange(SPOKES) * (2 * pi / SPOKES), radii, period=2 * pi)
                for radii in sections[index].radii_mm
            ]
            for index in rings
        ]
    )

    def radii_at(depths: Floats, border: int) -> Floats:
        reach = length_mm + border * TIP_MM
        sizes = known[:, border] / _bullet(depths_mm[rings] / reach)[:, None]
        sizes = np.stack([np.interp(depths, depths_mm[rings], spoke) for spoke in sizes.T], axis=1)
        return sizes * _bullet(depths / reach)[:, None]  # type: ignore[no-any-return]

    levels = np.cos(np.linspace(0, pi / 2, 60))
    outlines = [
        (radii_at(levels * reach, border), -levels * reach)
        for border, reach in enumerate((length_mm, length_mm + TIP_MM))
    ]
    heart = CineHeart(
        draw_heart(rng, Ventricle.through(*outlines)),
        np.stack(
            [np.dstack([each.heart.density, _outside_mm(each.heart, each.beating)]) for each in sections]
        ),
        np.stack([each.parts for each in sections]),
        depths_mm,
        np.stack([radii_at(DEPTHS_MM, border) for border in (0, 1)], axis=-1),
        turn,
    )
    in_pictures = np.c_[axes[:, :2] @ rotation(-turn), axes[:, 2]]
    return heart, CineChest(
        np.stack([each.chest.density for each in sections]), depths_mm, valve, in_pictures
    )


def _bullet(levels: Floats) -> Floats:
    return np.sqrt(1 - np.clip((levels - 0.2) / 0.8, 0, 1) ** 2.4)


def _outside_mm(canvas: Canvas, beating: Images) -> Images:
    return canvas.distance_from(beating) - beating


def _nearest(depths_mm: Floats, points: Floats) -> np.ndarray:
    return np.searchsorted((depths_mm[1:] + depths_mm[:-1]) / 2, -points[:, 2])


@kernel(fastmath=FAST, inline="always")
def _radius(radii_mm: Floats, depth: float, angle: float, border: int) -> float:
    depth = min(max(depth, 0.0), len(radii_mm) - 2.0)
    row, column = int(depth), int(angle * (ANGLE_STEPS / (2 * pi)) + ANGLE_STEPS + 0.5) % ANGLE_STEPS
    above, below = radii_mm[row, column, border], radii_mm[row + 1, column, border]
    return above + (depth - row) * (below - above)  # type: ignore[no-any-return]


@kernel(fastmath=FAST, nogil=True)
def _look_up(
    points: Floats,
    girths: Floats,
    rim_mm: Floats,
    foci: Foci,
    radii_mm: Floats,
    sections_mm: Floats,
    turn: float,
) -> tuple[np.ndarray, np.ndarray, Labels, Images]:
    """Where each point's section is read, in pixels from its middle; its part; its mm outside the wall."""
    rows, columns = np.empty(len(points), np.int64), np.empty(len(points), np.int64)
    parts, beyond = np.zeros(len(points), np.uint8), np.empty(len(points), np.float32)
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        inner, outer, above = wall_distances(x, y, z, girths, rim_mm, foci)
        angle, radius, border = atan2(y, x), sqrt(x * x + y * y), int(inner >= 0)
        here, there = _radius(radii_mm, -z, angle, border), _radius(radii_mm, sections_mm[i], angle, border)
        radius = max(radius + there - here, 0.0) if border else radius * there / max(here, radius, 1e-3)
        if above < 0 and outer < 0:
            parts[i] = Part.MYOCARDIUM if border else Part.CAVITY
        radius, beyond[i] = radius / HEART_STEP_MM, outer
        rows[i], columns[i] = round(radius * sin(angle + turn)), round(radius * cos(angle + turn))
    return rows, columns, parts, beyond
