"""An active shape model (Cootes et al., CVIU 1995), as a method to compare with.

Each point looks along its normal for the best border, and the shape model is then fitted to those places.
"Best" is judged by the same regional and boundary integrands that the MRF uses.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.wall import Wall
from myotag.segmentation.energy import Weights
from myotag.segmentation.evidence.maps import Evidence
from myotag.segmentation.evidence.window import STEP_MM
from myotag.segmentation.shape.control_points import (
    ENDOCARDIAL_POINTS,
    EPICARDIAL_POINTS,
    RING,
    resampled,
    wall_through,
)

# The share of variance that the modes keep, and each mode's limit in standard deviations. The usual
# 0.98 and 3 did worse on phantoms, by 0.1 in Dice: a border's evidence is noisy, and points follow it alone.
KEPT_VARIANCE = 0.8
MODE_LIMIT = 1.0
# How far each point looks both ways, from coarse to fine. Chosen on phantoms.
REACHES_MM = (6.0, 3.0)
SAMPLE_MM = 0.5
MAX_ROUNDS = 20
SETTLED_MM = 0.1


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """Principal components of shapes of unit size. Shapes are (80,), (modes, 80) and (modes,)."""

    mean: Floats
    modes: Floats
    deviations: Floats

    def nearest(self, points: Floats) -> Floats:
        """The allowed shape that best fits 40 points, at any position and size."""
        middle = points.mean(axis=0)
        flat = (points - middle).ravel()
        # Points lie at fixed angles in the image, so there is no rotation to fit.
        size = flat @ self.mean / (self.mean @ self.mean)
        limits = MODE_LIMIT * self.deviations
        shape = self.mean + np.clip(self.modes @ (flat / size - self.mean), -limits, limits) @ self.modes
        return middle + (flat @ shape / (shape @ shape)) * shape.reshape(-1, 2)


def fit_shape_model(shapes: Sequence[Wall]) -> ShapeModel:
    """Learn from shapes and their turned and mirrored copies, which the distance prior also has."""
    points = np.array([resampled(shape).points @ [1, 1j] for shape in shapes])
    copies = []
    for way in (1, -1):
        for eighths in range(8):
            inner, outer = (
                way * (np.arange(count) - eighths * count // 8) % count
                for count in (ENDOCARDIAL_POINTS, EPICARDIAL_POINTS)
            )
            renumbered = points[:, np.r_[inner, ENDOCARDIAL_POINTS + outer]]
            copies.append((renumbered if way == 1 else renumbered.conj()) * np.exp(0.25j * np.pi * eighths))
    centered = np.concatenate(copies)
    centered -= centered.mean(axis=1, keepdims=True)
    flat = np.stack([centered.real, centered.imag], axis=-1).reshape(len(centered), -1)
    mean = (flat / np.linalg.norm(flat, axis=1, keepdims=True)).mean(axis=0)
    mean /= np.linalg.norm(mean)
    _, spreads, modes = np.linalg.svd(flat / (flat @ mean)[:, None] - mean, full_matrices=False)
    count = 1 + int(np.searchsorted(np.cumsum(spreads**2), KEPT_VARIANCE * np.sum(spreads**2)))
    return ShapeModel(mean, modes[:count], spreads[:count] / np.sqrt(len(flat)))


def search_shapes(evidence: Evidence, shapes: ShapeModel, weights: Weights, start: Wall) -> Wall:
    """Alternate between looking along the normals and fitting the model, until the points settle."""
    maps = np.concatenate([weights.regional_costs(evidence), weights.boundary_costs(evidence)])
    points = start.points
    index = np.arange(len(points))
    contour = (index >= ENDOCARDIAL_POINTS).astype(int)
    for reach in REACHES_MM:
        along = np.arange(-reach, reach + SAMPLE_MM / 2, SAMPLE_MM)
        for _ in range(MAX_ROUNDS):
            normals = (points[RING.follower] - points[RING.leader])[:, ::-1] * [1, -1]
            normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9
            places = points[:, None] + along[:, None] * normals[:, None]
            sampled = evidence.sample(maps, places)
            regional, boundary = sampled[contour, index], sampled[2 + contour, index]
            costs = (np.cumsum(regional, axis=1) - regional / 2) * (SAMPLE_MM / STEP_MM) + boundary
            # Where the evidence is flat, a point stays.
            moved = shapes.nearest(places[index, np.argmin(costs + 1e-4 * np.abs(along), axis=1)])
            change, points = np.abs(moved - points).max(), moved
            if change < SETTLED_MM:
                break
    return wall_through(points)
