"""Coordinates about the ventricle, and the smooth functions that its shape and motion are sums of.

Local coordinates are in an adult's mm. Their z runs from base to apex, and the angle `around` from x towards
y is counter-clockwise seen from the apex. Dividing by the radii of an ellipsoid that roughly fits the wall
gives a `radius` near 1 and a `polar` angle, 0 at the apex.

A surface function of orders (m, n) is tanh(polar / bend)^|m| cos(n wave polar), times cos(m around), or the
sine for negative m. It is smooth at the apex. A motion function is a surface function times one of four
profiles across the wall.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Indices

# For each profile across the wall: how many orders n go with |m| = 0, 1, 2 and so on. The first also serves
# the shape.
ORDER_COUNTS = ((8, 7, 5, 4, 3, 2), (6, 6, 4, 3, 2), (4, 4, 2), (2, 2))


@dataclass(frozen=True, eq=False)
class Basis:
    """A heart keeps its own, so that a stored one never changes.

    Attributes
    ----------
    center, axes, scale
        The origin and, as rows, the unit vectors of the local coordinates in the patient; the heart's size.
    orders, terms
        (m, n) of each surface function; (surface function, profile) of each motion function.
    middle, half_mm
        The surface from which depth is measured, as coefficients of its radius, and the unit of depth.
    """

    center: Floats
    axes: Floats
    radii_mm: Floats
    orders: Indices
    terms: Indices
    middle: Floats
    half_mm: float
    wave: float = 1.25
    bend: float = 0.8
    scale: float = 1.0

    @classmethod
    def about(cls, center: Floats, axes: Floats, radii_mm: Floats, half_mm: float, scale: float) -> Self:
        """The basis whose middle is the ellipsoid."""
        by_profile = [
            [
                (m, n)
                for m in sorted(range(1 - len(counts), len(counts)), key=abs)
                for n in range(counts[abs(m)])
            ]
            for counts in ORDER_COUNTS
        ]
        orders = by_profile[0]
        terms = [(orders.index(order), profile) for profile, own in enumerate(by_profile) for order in own]
        middle = np.eye(len(orders))[0]
        return cls(center, axes, radii_mm, np.array(orders), np.array(terms), middle, half_mm, scale=scale)

    @cached_property
    def surfaces(self) -> Self:
        """Just the surface functions, which are the first motion functions."""
        return replace(self, terms=self.terms[: len(self.orders)])

    def to_local(self, points: Floats) -> Floats:
        """From patient mm, shape (..., 3)."""
        return (points - self.center) @ self.axes.T / self.scale

    def to_patient(self, points: Floats) -> Floats:
        """From local coordinates, shape (..., 3)."""
        return self.center + self.scale * points @ self.axes

    def on_ellipsoid(self, around: Floats, polar: Floats) -> Floats:
        """Local points of radius 1. The angles are broadcast."""
        around, polar = np.broadcast_arrays(around, polar)
        unit = [np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around), np.cos(polar)]
        return np.stack(unit, axis=-1) * self.radii_mm

    def angles(self, points: Floats) -> tuple[Floats, Floats]:
        """`around` and `polar` of local points."""
        x, y, z = np.moveaxis(points / self.radii_mm, -1, 0)
        return np.arctan2(y, x), np.arctan2(np.hypot(x, y), z)

    def at(self, points: Floats) -> Floats:
        """Values at local points, then slopes along x, y and z: shape (n, 4, functions)."""
        constants = (self.half_mm, self.wave, self.bend)
        points = np.ascontiguousarray(points, np.float64)
        return _functions(points, self.radii_mm, self.orders, self.terms, self.middle, constants)

    def outside(self, points: Floats, functions: Floats, radius: Floats) -> tuple[Floats, Floats, Floats]:
        """How far local points lie outside a surface; its unit normal; and mm for each unit of radius there.

        `functions` are those `at` the points. `radius` has the surface's coefficients, for all or for each
        point.
        """
        surface = np.vecdot(functions[..., : len(self.orders)], radius.astype(np.float32)[..., None, :])
        own = np.maximum(np.linalg.norm(points / self.radii_mm, axis=1), 1e-6)
        # The normal is that where each point's ray meets the surface.
        to_surface = own / np.maximum(surface[:, 0], 0.1)
        slope = points / (self.radii_mm**2 * own[:, None]) - surface[:, 1:] * to_surface[:, None]
        gain = 1 / np.maximum(np.linalg.norm(slope, axis=1), 1e-9)
        return (own - surface[:, 0]) * gain, slope * gain[:, None], gain


def deformation(functions: Floats, coefficients: Floats) -> tuple[Floats, Floats]:
    """Displacements (..., n, 3) and gradients F (..., n, 3, 3) for coefficients (..., functions, 3)."""
    count, lead = len(functions), coefficients.shape[:-2]
    columns = np.moveaxis(coefficients, -2, 0).reshape(functions.shape[2], -1).astype(np.float32)
    sums = (functions.reshape(4 * count, functions.shape[2]) @ columns).reshape(count, 4, *lead, 3)
    sums = np.moveaxis(sums, (0, 1), (-3, -1)).astype(np.float64, order="C")
    return sums[..., 0], sums[..., 1:] + np.eye(3)


@kernel(nogil=True, fastmath=FAST)
def _functions(
    points: Floats,
    radii: Floats,
    orders: Indices,
    terms: Indices,
    middle: Floats,
    constants: tuple[float, float, float],
) -> Floats:
    """See `Basis.at`."""
    half_mm, wave, bend = constants
    top_m, top_n = np.abs(orders[:, 0]).max(), orders[:, 1].max()
    functions = np.empty((len(points), 4, len(terms)), np.float32)
    # Each holds values, then derivatives.
    rounds, waves = np.empty((3, 2 * top_m + 1)), np.empty((2, top_n + 1))
    surfaces, profiles, slopes = np.empty((3, len(orders))), np.empty((2, 4)), np.empty((3, 3))
    for point in range(len(points)):
        x, y, z = points[point, 0] / radii[0], points[point, 1] / radii[1], points[point, 2] / radii[2]
        if abs(x) + abs(y) < 1e-6:
            x = 1e-6
        off_axis = np.sqrt(x * x + y * y)
        radius, polar = np.sqrt(off_axis**2 + z * z), np.arctan2(off_axis, z)
        turn, sine, cosine = complex(x, y) / off_axis, off_axis / radius, z / radius

        envelope = np.tanh(polar / bend)
        power, growth = 1 + 0j, (1 / envelope - envelope) / bend
        for m in range(top_m + 1):
            rounds[0, top_m - m], rounds[1, top_m - m] = power.imag, m * power.real
            rounds[0, top_m + m], rounds[1, top_m + m] = power.real, -m * power.imag
            rounds[2, top_m - m] = rounds[2, top_m + m] = m * growth
            power *= envelope * turn
        power, step = 1 + 0j, complex(np.cos(wave * polar), np.sin(wave * polar))
        for n in range(top_n + 1):
            waves[0, n], waves[1, n] = power.real, -n * wave * power.imag
            power *= step
        mid = mid_around = mid_polar = 0.0
        for j in range(len(orders)):
            m, n = top_m + orders[j, 0], orders[j, 1]
            surfaces[0, j], surfaces[1, j] = rounds[0, m] * waves[0, n], rounds[1, m] * waves[0, n]
            surfaces[2, j] = rounds[0, m] * (waves[1, n] + rounds[2, m] * waves[0, n])
            mid += middle[j] * surfaces[0, j]
            mid_around += middle[j] * surfaces[1, j]
            mid_polar += middle[j] * surfaces[2, j]

        # Depth is measured at right angles to the ellipsoid.
        gain = 1 / np.sqrt((sine / radii[0]) ** 2 + (cosine / radii[2]) ** 2)
        gain_polar = gain**2 * sine * cosine * (1 / radii[2] ** 2 - 1 / radii[0] ** 2)
        depth = (radius - mid) * gain / half_mm
        for axis, (along_around, along_polar, outwards) in enumerate(
            (
                (-turn.imag, cosine * turn.real, sine * turn.real),
                (turn.real, cosine * turn.imag, sine * turn.imag),
                (0.0, -sine, cosine),
            )
        ):
            d_around, d_polar = along_around / (off_axis * radii[axis]), along_polar / (radius * radii[axis])
            d_gap = outwards / radii[axis] - mid_around * d_around - mid_polar * d_polar
            slopes[axis, 0], slopes[axis, 1] = d_around, d_polar
            slopes[axis, 2] = d_gap * gain / half_mm + depth * gain_polar * d_polar

        # Like the first Legendre polynomials in the wall, but growing only linearly away from it.
        damping = 1 / (1 + depth**2 / 9)
        root = np.sqrt(damping)
        profiles[0, 0], profiles[1, 0] = 1.0, 0.0
        profiles[0, 1], profiles[1, 1] = depth, 1.0
        profiles[0, 2], profiles[1, 2] = depth**2 * root - 1 / 3, depth * root * (1 + damping)
        profiles[0, 3] = depth**3 * damping - 0.6 * depth
        profiles[1, 3] = depth**2 * damping * (1 + 2 * damping) - 0.6
        for term in range(len(terms)):
            j, profile = terms[term, 0], terms[term, 1]
            functions[point, 0, term] = surfaces[0, j] * profiles[0, profile]
            d_around, d_polar = surfaces[1, j] * profiles[0, profile], surfaces[2, j] * profiles[0, profile]
            d_depth = surfaces[0, j] * profiles[1, profile]
            for axis in range(3):
                functions[point, 1 + axis, term] = (
                    d_around * slopes[axis, 0] + d_polar * slopes[axis, 1] + d_depth * slopes[axis, 2]
                )
    return functions
