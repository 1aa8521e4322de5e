"""The wall's tissue on a grid, with its strain."""

from dataclasses import dataclass

import numpy as np

from myotag._runtime.compiling import FAST, kernel
from myotag._runtime.threads import one_blas_thread
from myotag.core.arrays import Floats, Indices
from myotag.core.labelled import Labelled
from myotag.core.options import StrainDefinition
from myotag.heart.basis import deformation
from myotag.heart.definitions import TENSOR
from myotag.heart.model import Heart
from myotag.measures.engineering import expressed

AROUND, DEPTHS = 48, 5
ALONG = np.r_[np.linspace(0, 1, 16), 4 / 3, 5 / 3, 2]
# What each component of `TENSOR` needs the views to show.
_IN_PLANE, _IN_SPACE = ("circumference",), ("circumference", "length", "sectors")
NEEDS = {
    "ecc": _IN_PLANE,
    "ell": ("length",),
    "err": _IN_PLANE,
    "ecl": ("twist", "handedness"),
    "ecr": ("sectors", "handedness"),
    "elr": ("length",),
    "e1": _IN_SPACE,
    "e2": _IN_SPACE,
    "e3": _IN_SPACE,
    "thickening": _IN_PLANE,
}


@dataclass(frozen=True, eq=False)
class HeartMesh:
    """Points of the wall through the beat.

    The grid goes once around, counter-clockwise seen from the apex and from the start of the anterior
    segment; along, from the valve to the tip, where all points of a depth meet; and from endocardium to
    epicardium.

    Attributes
    ----------
    positions
        In patient mm, shape (frames, around, along, depths, 3).
    strain
        By measure, frame, around, along and depth. What the views do not determine is NaN.
    confidence, segments
        Shapes (frames, around, along) and (around, along). Segments have their AHA numbers.
    """

    positions: Floats
    strain: Labelled
    confidence: Floats
    segments: Indices


@one_blas_thread()
def heart_mesh(
    heart: Heart, definition: StrainDefinition = StrainDefinition.GREEN_LAGRANGE, depths: int = DEPTHS
) -> HeartMesh:
    """The beating wall, for showing and exporting. `depths` is odd; 1 gives the mid-wall alone."""
    turns = np.arange(AROUND) / AROUND
    basis, around = heart.basis, heart.start_angle + 2 * np.pi * turns
    points = heart.shape.lattice(
        basis, around, ALONG, np.linspace(-1, 1, depths) if depths > 1 else np.zeros(1)
    )
    displacements, gradients = deformation(basis.at(points.reshape(-1, 3)), heart.coefficients)
    axes = heart.shape.wall_axes(
        basis, heart.shape.lattice(basis, around, np.minimum(ALONG, 1.99), np.zeros(1))
    )
    strain = tensor_in(definition, gradients, np.repeat(axes, depths, axis=2).reshape(-1, 3, 3))
    strain[undetermined(heart)] = np.nan
    names = {"measure": tuple(TENSOR), **dict.fromkeys(("frame", "around", "along", "depth"))}
    return HeartMesh(
        basis.to_patient(points + displacements.reshape(-1, *points.shape)),
        Labelled(strain.reshape(len(TENSOR), -1, *points.shape[:3]), names),
        heart.confidence(basis.to_patient(points[:, :, depths // 2].reshape(-1, 3))).reshape(
            -1, *points.shape[:2]
        ),
        segment_numbers(turns + 1e-9, ALONG + 1e-9),
    )


def undetermined(heart: Heart) -> list[int]:
    """The indices of the components of `TENSOR` that the views do not show."""
    return [index for index, name in enumerate(TENSOR) if not set(NEEDS[name]) <= set(heart.shows)]


def segment_numbers(turns: Floats, along: Floats) -> Indices:
    """AHA numbers, shape (turns, along). Turns count from the anterior segment's start."""
    # The four apical segments keep the septum's middle, so they start 15 degrees sooner.
    sixth, quarter = np.floor(6 * turns[:, None]) % 6, np.floor(4 * (turns[:, None] + 1 / 24)) % 4
    return np.select(
        [along < 1 / 3, along < 2 / 3, along < 1], [1 + sixth, 7 + sixth, 13 + quarter], 17
    ).astype(np.intp)


def tensor_in(definition: StrainDefinition, gradients: Floats, axes: Floats) -> Floats:
    """As `strain_in`, in this definition."""
    strain = strain_in(gradients, axes)
    if definition == StrainDefinition.GREEN_LAGRANGE:
        return strain
    return np.stack([*expressed(dict(zip(TENSOR, strain, strict=True)), definition).values()])


@kernel(nogil=True, fastmath=FAST)
def strain_in(gradients: Floats, axes: Floats) -> Floats:
    """`TENSOR`, shape (10, frames, n), from gradients (frames, n, 3, 3) and rows of wall axes (n, 3, 3)."""
    strain, moved = np.empty((10, *gradients.shape[:2])), np.empty((3, 3))
    for frame in range(len(gradients)):
        for point in range(len(axes)):
            for axis in range(3):
                for i in range(3):
                    moved[axis, i] = 0.0
                    for j in range(3):
                        moved[axis, i] += gradients[frame, point, i, j] * axes[point, axis, j]
            for index, (a, b) in enumerate(((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))):
                product = moved[a, 0] * moved[b, 0] + moved[a, 1] * moved[b, 1] + moved[a, 2] * moved[b, 2]
                strain[index, frame, point] = (product - (a == b)) / 2
            cc, ll, rr, cl, cr, lr = strain[:6, frame, point]
            # A layer's thickness is its volume over its area, and these are squares of their changes.
            area = (2 * cc + 1) * (2 * ll + 1) - 4 * cl**2
            sheared = 4 * ((2 * cc + 1) * lr**2 + (2 * ll + 1) * cr**2) - 16 * cl * cr * lr
            strain[9, frame, point] = np.sqrt(max(2 * rr + 1 - sheared / (area + 1e-30), 0.0)) - 1
            # The eigenvalues of a symmetric matrix, by the cosine formula for a cubic's roots.
            mean = (cc + ll + rr) / 3
            cc, ll, rr = cc - mean, ll - mean, rr - mean
            spread = np.sqrt((cc**2 + ll**2 + rr**2 + 2 * (cl**2 + cr**2 + lr**2)) / 6)
            determinant = cc * ll * rr + 2 * cl * cr * lr - cc * lr**2 - ll * cr**2 - rr * cl**2
            angle = np.arccos(min(max(determinant / (2 * spread**3 + 1e-30), -1.0), 1.0)) / 3
            largest, smallest = 2 * spread * np.cos(angle), 2 * spread * np.cos(angle + 2 * np.pi / 3)
            strain[6, frame, point], strain[8, frame, point] = mean + largest, mean + smallest
            strain[7, frame, point] = mean - largest - smallest
    return strain
