"""The wall on the reference frame, in local coordinates."""

from dataclasses import dataclass

import numpy as np

from myotag.core.arrays import Floats
from myotag.heart.basis import Basis

# The polar angles at which borders are tabled. The valve lies near 2.
_POLAR = np.linspace(0, 2.6, 40)
# Whatever the contours say, a wall is this thick in mm, and its cavity keeps this share of its middle's
# radius.
MIN_THICKNESS_MM, MIN_CAVITY = 1.5, 0.2


@dataclass(frozen=True, eq=False)
class Shape:
    """Two surfaces, cut off by a plane.

    Attributes
    ----------
    borders
        Coefficients of the radius of the endocardium and of the epicardium, shape (2, surface functions).
    valve
        The plane is z = valve[0] + valve[1] x + valve[2] y.
    """

    borders: Floats
    valve: Floats

    def below_valve(self, points: Floats) -> Floats:
        """How far points lie from the valve towards the apex, shape (...)."""
        return points[..., 2] - self.valve[0] - points[..., :2] @ self.valve[1:]

    def tips(self, basis: Basis) -> Floats:
        """The z at which the cavity, and the wall, ends."""
        return (
            _radii(basis, self.borders, basis.on_ellipsoid(np.zeros(1), np.zeros(1)))[:, 0]
            * basis.radii_mm[2]
        )

    def places(self, basis: Basis, points: Floats) -> Floats:
        """From 0 at the valve to 1 level with the cavity's tip, shape (...)."""
        below = self.below_valve(points)
        return below / np.maximum(below + self.tips(basis)[0] - points[..., 2], 1e-6)

    def lattice(self, basis: Basis, around: Floats, along: Floats, depths: Floats) -> Floats:
        """Points of the wall, shape (around, along, depths, 3).

        `along` is the place of the wall's middle up to 1, and goes on to 2 at the tip. Depth runs from -1 at
        the endocardium to 1 at the epicardium.
        """
        rays = basis.on_ellipsoid(around[:, None], _POLAR)
        inner, outer = _radii(basis, self.borders, rays)
        radii = (outer + inner) / 2 + np.r_[0, depths][:, None, None] * (outer - inner) / 2
        surfaces = radii[..., None] * rays
        rims = _crossings(self.below_valve(surfaces), np.zeros(1))
        polar = _crossings(self.places(basis, surfaces[0]), np.minimum(along, 1)) * np.minimum(2 - along, 1)
        polar = polar * rims[1:] / np.maximum(rims[0], 1e-6)
        steps = np.minimum(polar / _POLAR[1], len(_POLAR) - 1.001)
        before, after = (np.take_along_axis(radii[1:], steps.astype(np.intp) + k, axis=2) for k in (0, 1))
        radius = before + steps % 1 * (after - before)
        return np.moveaxis(radius[..., None] * basis.on_ellipsoid(around[:, None], polar), 0, 2)

    def wall_axes(self, basis: Basis, points: Floats) -> Floats:
        """Unit vectors around the wall, towards the base and outwards, as rows: shape (..., 3, 3)."""
        flat = points.reshape(-1, 3)
        outwards = basis.outside(flat, basis.surfaces.at(flat), self.borders.mean(axis=0))[1]
        # At the tip the normal is the axis, and the direction around comes from the position instead.
        angles = basis.angles(flat)[0]
        leaning = outwards + 0.02 * np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
        along = np.cross(np.cross([0, 0, 1], leaning), outwards)
        along /= np.linalg.norm(along, axis=1, keepdims=True)
        return np.stack([np.cross(outwards, along), along, outwards], axis=1).reshape(*points.shape, 3)


def enclosed_ml(basis: Basis, borders: Floats, valves: Floats) -> Floats:
    """The volumes within borders (..., 2, functions), up to valves (..., 3): shape (..., 2)."""
    polar = (np.arange(48) + 0.5) * np.pi / 48
    rays = basis.on_ellipsoid(np.arange(16)[:, None] * np.pi / 8, polar).reshape(-1, 3)
    rising = valves[..., 1:] @ rays[:, :2].T - rays[:, 2]
    to_valve = np.maximum(-valves[..., :1], 0) / np.maximum(rising, 1e-9)
    radii = np.minimum(_radii(basis, borders, rays), to_valve[..., None, :])
    solid_angles = np.tile(np.sin(polar), 16) * (np.pi / 48) * (np.pi / 8)
    return radii**3 @ solid_angles * basis.radii_mm.prod() * basis.scale**3 / 3000


def _radii(basis: Basis, borders: Floats, rays: Floats) -> Floats:
    """Of both borders, shape (..., 2, *rays)."""
    inner, outer = np.moveaxis(borders @ basis.surfaces.at(rays.reshape(-1, 3))[:, 0].T, -2, 0)
    middle = np.maximum((inner + outer) / 2, 0.2)
    half = np.maximum((outer - inner) / 2, MIN_THICKNESS_MM / 2 / np.linalg.norm(rays, axis=-1).ravel())
    radii = np.stack([np.maximum(middle - half, MIN_CAVITY * middle), middle + half], axis=-2)
    return radii.reshape(*borders.shape[:-1], *rays.shape[:-1])


def _crossings(values: Floats, levels: Floats) -> Floats:
    """The polar angles at which tabled values first fall to each level, shape (..., levels)."""
    falling = np.minimum.accumulate(values, axis=-1)
    after = np.clip((falling[..., None, :] > levels[:, None]).sum(axis=-1), 1, len(_POLAR) - 1)
    high, low = (np.take_along_axis(falling, index, axis=-1) for index in (after - 1, after))
    return _POLAR[1] * (after - 1 + np.clip((high - levels) / np.maximum(high - low, 1e-9), 0, 1))
