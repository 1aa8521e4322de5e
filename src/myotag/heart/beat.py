"""Curves of the whole ventricle, for any displacement of its wall."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from myotag.core.arrays import Floats, Indices
from myotag.core.options import StrainDefinition
from myotag.heart.basis import deformation
from myotag.heart.mesh import segment_numbers, tensor_in
from myotag.heart.model import Heart
from myotag.measures.strain import DEPTHS, MID

# Cells of 15 degrees fit both six and four segments. Each third of the length has 4 rows, and the apex 2.
AROUND, ROWS = 24, 12
_EDGES = np.r_[np.linspace(0, 1, ROWS + 1), 1.5, 2]
# Twist is measured between the middles of the basal and the apical third.
TWIST_PLACES = np.array([1 / 6, 5 / 6])


@dataclass(frozen=True, eq=False)
class Beat:
    """Each array has the frames, or the draws, as the first axis after any measures.

    Attributes
    ----------
    strain
        Shape (TENSOR, frames, segments, LAYERS). The segments are 1 to 16 together, and then all 17.
    ecc_around
        In the mid-wall, shape (frames, AROUND, ROWS).
    filling
        The cavity's volume, as a share of the reference frame's.
    """

    strain: Floats
    ecc_around: Floats
    filling: Floats
    twist_deg: Floats
    shear_angle_deg: Floats

    @property
    def thickening(self) -> Floats:
        """Of the whole wall."""
        return self.strain[-1, :, 0, -1]

    def shortening(self, heart: Heart) -> Floats:
        """The mean mid-wall strain that shows the beat: around the wall or, failing that, along it."""
        return self.strain[0 if "circumference" in heart.shows else 1, :, 0, MID]


@dataclass(frozen=True, eq=False)
class Gauges:
    """The points of a wall at which it is measured, in local coordinates.

    Attributes
    ----------
    cells, axes
        The middles of the cells, shape (around, along, depths, 3), and the wall's axes at each.
    shares
        Each cell's share of each segment's mid-wall, shape (segments, around x along).
    means
        What averages cells over segments and layers, shape (cells, segments x LAYERS).
    areas, thickness_mm
        Of each segment: its mid-wall's area in local units, and its mean thickness.
    cavity, rings
        The endocardium, and the mid-wall at the two levels of twist, shape (around, along, 3).
    """

    heart: Heart
    cells: Floats
    axes: Floats
    shares: Floats
    means: Floats
    areas: Floats
    thickness_mm: Floats
    cavity: Floats
    rings: Floats

    @classmethod
    def on(cls, heart: Heart) -> Self:
        """Lay them out from the start of the anterior segment."""
        turns = np.arange(2 * AROUND) / (2 * AROUND)
        along = np.interp(np.arange(2 * len(_EDGES) - 1) / 2, np.arange(len(_EDGES)), _EDGES)
        fine = heart.shape.lattice(
            heart.basis, heart.start_angle + 2 * np.pi * turns, along, np.r_[DEPTHS, -1]
        )
        cells, corners = fine[1::2, 1::2, :-1], fine[::2, ::2, :-1]
        turned = np.roll(corners, -1, axis=0)
        areas = np.linalg.norm(
            np.cross(turned[:, 1:] - corners[:, :-1], turned[:, :-1] - corners[:, 1:]), axis=-1
        )
        numbers: Indices = segment_numbers(turns[1::2], along[1::2]).ravel()
        inside = np.vstack([numbers < 17, numbers == np.arange(1, 18)[:, None]])
        layers = np.c_[np.eye(len(DEPTHS)), np.ones(len(DEPTHS))]
        means = np.einsum("sc,cd,dl->cdsl", inside, areas.reshape(-1, len(DEPTHS)) + 1e-9, layers)
        means /= means.sum(axis=(0, 1))
        axes = np.repeat(heart.shape.wall_axes(heart.basis, cells[:, :, MID, None]), len(DEPTHS), axis=2)
        rings = fine[1::2, np.abs(along - TWIST_PLACES[:, None]).argmin(axis=1), MID]
        shares, means = means[:, MID, :, MID].T, means.reshape(areas.size, -1)
        across = np.vecdot(cells[:, :, -1] - cells[:, :, 0], axes[:, :, MID, 2]).ravel()
        thickness_mm = shares @ across * (2 * heart.basis.scale / np.ptp(DEPTHS))
        sizes = (inside @ areas[..., MID].ravel(), thickness_mm)
        return cls(heart, cells, axes.reshape(-1, 3, 3), shares, means, *sizes, fine[::2, ::2, -1], rings)

    @property
    def twist_distance_mm(self) -> float:
        """Between the two levels, on the reference frame."""
        return float(self.heart.basis.scale * np.ptp(self.rings[..., 2].mean(axis=0)))

    def confidence(self) -> Floats:
        """By frame and segment."""
        middles = self.heart.basis.to_patient(self.cells[:, :, MID].reshape(-1, 3))
        return self.heart.confidence(middles) @ self.shares.T

    def read(
        self, coefficients: Floats, definition: StrainDefinition = StrainDefinition.GREEN_LAGRANGE
    ) -> Beat:
        """The curves for coefficients of shape (frames, functions, 3)."""
        basis, frames = self.heart.basis, len(coefficients)
        gradients = deformation(basis.at(self.cells.reshape(-1, 3)), coefficients)[1]
        strain = tensor_in(definition, gradients, self.axes)
        cavity, rings = (
            points + (basis.at(points.reshape(-1, 3))[:, 0] @ coefficients).reshape(frames, *points.shape)
            for points in (self.cavity, self.rings)
        )
        spokes, at_rest = (
            ring[..., :2] @ [1, 1j] for ring in (rings - rings.mean(axis=1)[:, None], self.rings)
        )
        basal, apical = np.angle(spokes * (at_rest - at_rest.mean(axis=0)).conj(), deg=True).mean(axis=1).T
        distance = np.linalg.norm(np.diff(rings.mean(axis=1), axis=1)[:, 0], axis=1)
        segmental = (strain @ self.means).reshape(len(strain), frames, len(self.shares), -1)
        # The layers are equally thick, so they count alike in the wall's thickening.
        segmental[-1, ..., -1] = segmental[-1, ..., :-1].mean(axis=-1)
        return Beat(
            segmental,
            strain[0].reshape(frames, *self.cells.shape[:3])[:, :, :ROWS, MID],
            _volume(cavity) / _volume(self.cavity),
            apical - basal,
            (apical - basal) * np.abs(spokes).mean(axis=(1, 2)) / distance,
        )


def _volume(surface: Floats) -> Floats:
    """Twelve times that of a cup of shape (..., around, along, 3), closed by a fan across its rim."""
    points = surface - surface[..., :1, :].mean(axis=-3, keepdims=True)
    turned = np.roll(points, -1, axis=-3)
    normals = np.cross(turned[..., 1:, :] - points[..., :-1, :], points[..., 1:, :] - turned[..., :-1, :])
    middles = (points + turned)[..., 1:, :] + (points + turned)[..., :-1, :]
    return np.sum(normals * middles, axis=(-3, -2, -1)) / 2
