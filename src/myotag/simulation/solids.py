"""Shapes and textures in three dimensions, from which anatomy is put together."""

from math import floor, sqrt

import numpy as np
from numpy.typing import ArrayLike

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Images

LATTICE = 32


def unit(vector: ArrayLike) -> Floats:
    """The vector scaled to length 1."""
    return np.asarray(vector) / np.linalg.norm(vector)  # type: ignore[no-any-return]


def ellipsoid(
    center: ArrayLike, radii: ArrayLike, axis: ArrayLike = (0, 0, 1), *, half_length: float = 0.0
) -> Floats:
    """A solid, as 16 numbers. Its last radius is along `axis`, and its first as near to x as can be.

    With a `half_length`, it is cut in two and a straight tube joins the halves.
    """
    third = unit(axis)
    first = unit(np.array([1, 1e-3, 2e-3]) - third * (third @ [1, 1e-3, 2e-3]))
    (a, b, c), (d, e, f) = third, first
    second = (b * f - c * e, c * d - a * f, a * e - b * d)
    return np.concatenate([np.asarray(center), first, second, third, 1 / np.asarray(radii), [half_length]])


def tube(start: ArrayLike, end: ArrayLike, radius: float) -> Floats:
    """A solid with round ends."""
    half = (np.asarray(end) - start) / 2
    return ellipsoid(start + half, (radius,) * 3, half, half_length=float(np.linalg.norm(half)))


@kernel(fastmath=FAST, inline="always")
def distance(solids: Floats, i: int, x: float, y: float, z: float) -> float:
    """About the distance from the surface of solid `i`, negative inside."""
    x, y, z = x - solids[i, 0], y - solids[i, 1], z - solids[i, 2]
    u = (x * solids[i, 3] + y * solids[i, 4] + z * solids[i, 5]) * solids[i, 12]
    v = (x * solids[i, 6] + y * solids[i, 7] + z * solids[i, 8]) * solids[i, 13]
    w = abs(x * solids[i, 9] + y * solids[i, 10] + z * solids[i, 11])
    w = max(w - solids[i, 15], 1e-3) * solids[i, 14]
    squared = u * u + v * v + w * w
    slope = (u * solids[i, 12]) ** 2 + (v * solids[i, 13]) ** 2 + (w * solids[i, 14]) ** 2
    return (squared - sqrt(squared)) / sqrt(slope)  # type: ignore[no-any-return]


@kernel(fastmath=FAST, nogil=True)
def distances(solids: Floats, points: Floats) -> Images:
    """From each point, shape (n, 3), to the nearest of the solids."""
    nearest = np.full(len(points), np.inf, np.float32)
    for i in range(len(solids)):
        for k in range(len(points)):
            nearest[k] = min(nearest[k], distance(solids, i, points[k, 0], points[k, 1], points[k, 2]))
    return nearest


@kernel(fastmath=FAST)
def blend(first: float, second: float, width: float) -> float:
    """The distance from two solids whose seam is filled in over this width."""
    overlap = max(width - abs(first - second), 0.0)
    return min(first, second) - overlap * overlap / (4 * width)


def draw_lattice(rng: np.random.Generator) -> Images:
    """The random numbers behind a texture."""
    return 1.5 * rng.standard_normal((LATTICE,) * 3, dtype=np.float32)


@kernel(fastmath=FAST, inline="always")
def texture(lattice: Images, x: float, y: float, z: float) -> float:
    """A smooth random field of about unit variance, which changes over a distance of 1."""
    # Turned, so that the lattice's rows line up with nothing.
    x, y, z = (2 * x - y + 2 * z) / 3, (2 * x + 2 * y - z) / 3, (2 * y + 2 * z - x) / 3
    i, j, k = floor(x), floor(y), floor(z)
    x, y, z = x - i, y - j, z - k
    x, y, z = x * x * (3 - 2 * x), y * y * (3 - 2 * y), z * z * (3 - 2 * z)
    total, last = 0.0, LATTICE - 1
    for a in range(2):
        for b in range(2):
            row, column = (i + a) & last, (j + b) & last
            along = lattice[row, column, k & last] * (1 - z) + lattice[row, column, (k + 1) & last] * z
            total += along * (x if a else 1 - x) * (y if b else 1 - y)
    return total


@kernel(fastmath=FAST, nogil=True)
def textures(lattice: Images, points: Floats, scale_mm: float) -> Images:
    """At each point, shape (n, 3), a field that changes over `scale_mm`."""
    values = np.empty(len(points), np.float32)
    for i in range(len(points)):
        x, y, z = points[i, 0] / scale_mm, points[i, 1] / scale_mm, points[i, 2] / scale_mm
        values[i] = texture(lattice, x + 3 * scale_mm, y, z)
    return values
