"""The shape of a left ventricle at end-diastole."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d

from myotag._runtime.compiling import kernel
from myotag.core.arrays import Floats
from myotag.simulation.prolate import (
    ANGLES,
    RISES,
    Foci,
    cell_at,
    from_prolate,
    mm_per_girth,
    radius_and_z,
    read,
    rise_and_girth,
)

# The foci lie this far inside the cavity's tip and the atrium's roof, which leaves the wall room to thicken.
FOCUS_INSET_MM = 12.0
ROOF_MM = 50.0
# The anteroseptal wall, where the outflow tract leaves.
OUTFLOW_ANGLE = np.radians(232)


class Build(StrEnum):
    """Kinds of ventricle."""

    NORMAL = "normal"
    DILATED = "dilated"
    HYPERTROPHIC = "hypertrophic"
    THIN = "thin"


# Ranges, in mm, of the cavity's radius, its length, and the wall's thickness.
SIZES_MM = {
    Build.NORMAL: ((21, 29), (76, 102), (6.5, 11)),
    Build.DILATED: ((29, 39), (88, 114), (5, 9)),
    Build.HYPERTROPHIC: ((17, 26), (70, 98), (11, 17)),
    Build.THIN: ((20, 30), (72, 100), (4.2, 6.5)),
}


@dataclass(frozen=True, eq=False)
class Ventricle:
    """The wall, in the coordinates of `myotag.simulation.prolate`.

    Attributes
    ----------
    girths
        A table of the endocardium and the epicardium. They go on past the valve, in the atrium's place.
    rim_mm
        At each angle, the z at which the wall ends: the valve plane, or below it at the outflow tract.
    """

    foci: Foci
    girths: Floats
    rim_mm: Floats

    @classmethod
    def of_revolution(cls, radius_mm: Floats, z_mm: Floats, thickness_mm: Floats) -> Self:
        """From the endocardium's outline and the wall's thickness, from the tip to the valve at z = 0."""
        foci = _foci(z_mm[0])
        rises, girths = _roofed(radius_mm, z_mm, ROOF_MM, foci)
        inner = gaussian_filter1d(np.interp(RISES, rises, girths), 1.5, mode="mirror")
        thickness = np.interp(RISES, rises[: len(z_mm)], thickness_mm)
        outer = inner + thickness / mm_per_girth(RISES, inner + thickness / 2, foci)
        girths = np.tile(np.stack([inner, outer], axis=-1), (len(ANGLES), 1, 1))
        return cls(foci, girths, np.zeros(len(ANGLES)))

    @classmethod
    def through(cls, endocardium: tuple[Floats, Floats], epicardium: tuple[Floats, Floats]) -> Self:
        """From each border's radii, shape (rings, `ANGLES`), and its rings' z from the tip to the valve."""
        foci = _foci(endocardium[1][0])
        inner, outer = (
            gaussian_filter1d(
                [np.interp(RISES, *_roofed(radii, z, roof, foci)) for radii in rings.T], 1.0, mode="mirror"
            )
            for (rings, z), roof in ((endocardium, ROOF_MM), (epicardium, ROOF_MM + 5))
        )
        return cls(foci, np.stack([inner, np.maximum(outer, inner + 2)], axis=-1), np.zeros(len(ANGLES)))

    @property
    def length_mm(self) -> float:
        """From the valve plane to the epicardial tip."""
        return float(-radius_and_z(0.0, self.girths[0, 0, 1], self.foci)[1])

    @property
    def cavity_length_mm(self) -> float:
        """From the valve plane to the endocardial tip."""
        return float(-radius_and_z(0.0, self.girths[0, 0, 0], self.foci)[1])

    @cached_property
    def levels(self) -> Floats:
        """A table of the mid-wall's level: 0 at the valve plane and 1 at the tip."""
        return -self._heights(0.0) / self.length_mm

    def points(self, angles: ArrayLike, rises: ArrayLike, depths: ArrayLike) -> Floats:
        """Places in the wall, shape (..., 3). Depth runs from -1 (endocardium) to 1 (epicardium)."""
        places = np.stack(np.broadcast_arrays(angles, rises, depths), axis=-1).astype(np.float64)
        return _points(places.reshape(-1, 3), self.girths, self.foci).reshape(places.shape)  # type: ignore[no-any-return]

    def rises_at(self, z_mm: ArrayLike, depth: float) -> Floats:
        """At each of `ANGLES`, the rise at which a layer of the wall reaches a z, or that angle's z."""
        pairs = zip(np.broadcast_to(z_mm, ANGLES.shape), self._heights(depth), strict=True)
        return np.array([np.interp(z, heights, RISES) for z, heights in pairs])

    def _heights(self, depth: float) -> Floats:
        girths = self.girths @ [(1 - depth) / 2, (1 + depth) / 2]
        return radius_and_z(RISES[None], girths, self.foci)[1]  # type: ignore[no-any-return]


def _foci(tip_mm: float) -> Foci:
    return Foci(float(tip_mm + ROOF_MM) / 2, float(ROOF_MM - tip_mm) / 2 - FOCUS_INSET_MM)


def _roofed(radius_mm: Floats, z_mm: Floats, roof_mm: float, foci: Foci) -> Floats:
    """Rises and girths along an outline, which goes on from the valve as a dome."""
    turn = np.linspace(0, np.pi / 2, 40)[1:]
    return _outline(np.r_[radius_mm, radius_mm[-1] * np.cos(turn)], np.r_[z_mm, roof_mm * np.sin(turn)], foci)  # type: ignore[no-any-return]


@kernel
def _outline(radius_mm: Floats, z_mm: Floats, foci: Foci) -> Floats:
    outline = np.zeros((2, len(z_mm)))
    for i in range(len(z_mm)):
        rise, outline[1, i] = rise_and_girth(radius_mm[i], z_mm[i], foci)
        outline[0, i] = max(rise, outline[0, i - 1])
    return outline


@kernel
def _points(places: Floats, girths: Floats, foci: Foci) -> Floats:
    points = np.empty_like(places)
    for i in range(len(places)):
        angle, rise, depth = places[i]
        cell = cell_at(angle, rise)
        girth = (read(girths, cell, 0) * (1 - depth) + read(girths, cell, 1) * (1 + depth)) / 2
        points[i] = from_prolate(angle, rise, girth, foci)
    return points


def draw_ventricle(rng: np.random.Generator, build: Build) -> Ventricle:
    """A bullet or a cone with a thin tip, bent and dented as no two are alike."""
    radius, length, thickness = (rng.uniform(*sizes) for sizes in SIZES_MM[build])
    levels = np.cos(np.linspace(0, np.pi / 2, 90))
    widest = rng.uniform(0.15, 0.36)
    bluntness = rng.uniform(2.0, 3.0) if build == Build.DILATED else rng.uniform(1.45, 2.9)
    pointedness = 0.5 + (0.1 if build == Build.DILATED else 0.3) * rng.random() ** 2
    outline = (1 - np.clip((levels - widest) / (1 - widest), 0, 1) ** bluntness) ** pointedness
    outline *= 1 - rng.uniform(0.05, 0.36) * np.clip(1 - levels / widest, 0, 1) ** 2
    tip = rng.uniform(2.5, 3.5 + 0.35 * thickness)
    if rng.random() < 0.2:
        tip = thickness * rng.uniform(0.8, 1.05)
    wall = thickness + (tip - thickness) * levels ** rng.uniform(2.5, 9)
    wall *= 1 - rng.uniform(0.1, 0.68) * np.exp(-((levels / rng.uniform(0.06, 0.14)) ** 2))
    even = Ventricle.of_revolution(radius * outline, -length * levels, wall)

    inner, walls = even.girths[..., 0], np.diff(even.girths)[..., 0]
    inner = inner * (1 + ripples(rng, 0.05, 0.055, 0.025, 0.012))
    inner *= 1 - rng.uniform(0, 0.12) * patch(np.pi, 1.2)
    walls = walls * np.exp(ripples(rng, 0.1, 0.07, 0.05, 0.035))
    bulge = np.exp(-(((even.levels - rng.uniform(0.15, 0.5)) / rng.uniform(0.15, 0.5)) ** 2))
    septal = walls * patch(rng.normal(3.4, 0.3), 1.8) * bulge * rng.uniform(0, 0.7) ** 2
    inner, walls = inner - np.minimum(0.6 * septal, 0.25 * inner), walls + septal
    if rng.random() < 0.15:
        scar = patch(rng.uniform(0, 7), rng.uniform(1, 2.2)) * walls * rng.uniform(0.2, 0.5)
        inner, walls = inner + 0.7 * scar, walls - scar
    walls *= 1 - rng.uniform(0, 0.5) * patch(OUTFLOW_ANGLE, 1.2) * np.exp(-((even.levels / 0.18) ** 2))
    walls = np.hypot(walls, 2.0)
    rim = -rng.uniform(0, 9) * sector(OUTFLOW_ANGLE, rng.uniform(0.8, 1.3))
    rim += rng.normal(0, 1.5) * np.cos(ANGLES + rng.uniform(0, 7))
    return Ventricle(even.foci, np.stack([inner, inner + walls], axis=-1), rim)


def sector(middle: float, width: float) -> Floats:
    """At `ANGLES`, 1 within a sector (radians) and 0 away from it, with soft edges."""
    offset = np.abs((ANGLES - middle + np.pi) % (2 * np.pi) - np.pi)
    return 0.5 - 0.5 * np.tanh((offset - width / 2) / 0.22)


def off_axis(order: int = 1) -> Floats:
    """At `RISES`, 1 but for the poles, where whatever depends on the angle must vanish."""
    return np.tanh(2 * RISES * np.sqrt(1 - RISES**2) / 0.45) ** order


def patch(middle: float, width: float) -> Floats:
    """A table of a sector, which gives way to its mean at the poles."""
    around = sector(middle, width)[:, None]
    return around.mean() + (around - around.mean()) * off_axis(2)


def ripples(rng: np.random.Generator, *amplitudes: float) -> Floats:
    """A smooth random table, with these standard amplitudes for harmonics 1, 2, ... of the angle."""
    table = np.zeros((len(ANGLES), len(RISES)))
    for order, amplitude in enumerate(amplitudes, 1):
        for waves, share in ((0, 0.85), (rng.uniform(5, 12), 0.7)):
            along = np.cos(waves * RISES + rng.uniform(0, 7) * bool(waves)) * off_axis(order)
            table += rng.normal(0, amplitude * share) * np.outer(
                np.cos(order * ANGLES + rng.uniform(0, 7)), along
            )
    return table
