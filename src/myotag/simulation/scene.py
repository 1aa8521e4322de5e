"""What lies in a slice at each time, and where it lay when it was tagged."""

from dataclasses import dataclass

import cv2
import numpy as np

from myotag.core.arrays import Floats, Images, Labels
from myotag.core.study import Plane
from myotag.simulation.deformation import Instant
from myotag.simulation.protocol import View
from myotag.simulation.subject import Subject

# Each pixel is 2 x 2 samples, each at another depth in the slice, which gives partial volume for free.
DEPTHS = np.array([[-0.375, 0.125], [0.375, -0.125]], np.float32)
# No part of a heart gets further than this from where the heart lay at end-diastole.
SWING_MM = 7.0


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A slice at one time. All but `parts` has 2 x 2 samples for each pixel.

    Attributes
    ----------
    density
        Of each `Tissue`, shape (rows, columns, tissues).
    origins
        Where each sample lay at end-diastole: mm along the image's x, y and normal.
    """

    density: Images
    origins: Images
    parts: Labels


class Scene:
    """A plane through a subject. The chest follows the heart's surface in and out, but lets it slide."""

    def __init__(
        self, subject: Subject, plane: Plane, view: View, thickness_mm: float, rng: np.random.Generator
    ) -> None:
        self._heart, self._spacing, self._thickness = subject.heart, view.spacing_mm, thickness_mm
        rows, columns = view.shape
        pixels_mm = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1) * view.spacing_mm
        in_patient = plane.to_patient(pixels_mm)
        layers = [in_patient + depth * thickness_mm * plane.normal for depth in (-0.25, 0.25)]
        self._chest = (
            subject.chest.tissues(np.reshape(layers, (-1, 3))).reshape(2, rows, columns, -1).mean(axis=0)
        )
        self._points = subject.to_heart(in_patient)
        self._axes = subject.axes.T @ np.stack([plane.x_axis, plane.y_axis, plane.normal], axis=1)
        self._depth = np.tile(DEPTHS * np.float32(thickness_mm), view.shape)[..., None]
        self._pixels = np.dstack([pixels_mm, np.zeros(view.shape)]).astype(np.float32)
        self._pools = (
            np.exp(rng.normal(0, 0.05, 5)),
            rng.uniform(-0.08, [0.1, 0.35, 0.35, 0.3, 0.45]) * rng.random(),
        )

        _, outside, _ = self._heart.tissues(self._points.reshape(-1, 3), 0.0, self._pools[0])
        outside = outside.reshape(view.shape)
        reach = rng.uniform(7, 16)
        self._pull = rng.uniform(0.3, 1.0) * np.exp(-((np.maximum(outside, 0) / reach) ** 2))
        self._moving = np.flatnonzero(outside < max(2.2 * reach, SWING_MM + thickness_mm))
        self._near = np.flatnonzero(outside < SWING_MM)
        self._fine_near = np.flatnonzero(fine(outside) < SWING_MM)
        foci = self._heart.ventricle.foci
        away = [self._points - [0, 0, foci.middle_mm + side * foci.reach_mm] for side in (-1, 1)]
        outward = (
            sum(direction / (np.linalg.norm(direction, axis=-1, keepdims=True) + 1e-9) for direction in away)
            @ self._axes
        )
        outward /= np.linalg.norm(outward, axis=-1, keepdims=True) + 1e-9
        # For each pixel, the matrix from the heart's displacement to the chest's.
        follow = (1 - subject.beat.drag) * outward[..., :, None] * outward[
            ..., None, :
        ] + subject.beat.drag * np.eye(3)
        self._follow = (self._pull[..., None, None] * follow).reshape(-1, 3, 3)[self._moving]
        self.long_axis: Floats = self._axes[2]
        # How far each pixel of the heart lies above the cavity's tip.
        above_tip = self._points[..., 2] + self._heart.ventricle.cavity_length_mm
        self.above_tip_mm = np.where(outside < 0, above_tip, np.inf).astype(np.float32)

    def snapshot(self, instant: Instant) -> Snapshot:
        """The slice at an instant of the beat."""
        shape, points = self._pixels.shape, self._points.reshape(-1, 3)
        starts, dragged = points.copy(), self._pixels.reshape(-1, 3).copy()
        starts[self._moving] = moved = instant.backward(points[self._moving])
        dragged[self._moving] += np.einsum(
            "nij,nj->ni", self._follow, (moved - points[self._moving]) @ self._axes
        )
        origins = fine(dragged.reshape(shape))
        density = cv2.remap(
            self._chest,
            origins[..., 0] / self._spacing[0],
            origins[..., 1] / self._spacing[1],
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )
        origins[..., 2:] += self._depth

        # How the tissue's origin changes with depth in the slice varies slowly, so a coarse grid will do.
        coarse, step = (
            cv2.resize(self._points, None, fx=1 / 3, fy=1 / 3),
            self._axes[:, 2] * self._thickness / 4,
        )
        through = (instant.backward(coarse + step) - instant.backward(coarse - step)) / (self._thickness / 2)
        through = cv2.resize(through.astype(np.float32), origins.shape[1::-1])
        samples = fine(starts.reshape(shape).astype(np.float32)) + self._depth * through
        samples = samples.reshape(-1, 3).take(self._fine_near, axis=0).astype(np.float64)
        pools = self._pools[0] + self._pools[1] * instant.activation
        tissues, outside, _ = self._heart.tissues(samples, instant.activation, pools)
        inside = np.flatnonzero(outside < 0)
        covered = self._fine_near[inside]
        density.reshape(-1, 4)[covered] = tissues.take(inside, axis=0)
        origins.reshape(-1, 3)[covered] = (samples.take(inside, axis=0) - points[0]) @ self._axes

        parts = np.zeros(shape[:2], np.uint8)
        parts.ravel()[self._near] = self._heart.tissues(starts[self._near], instant.activation, pools)[2]
        return Snapshot(density, origins, parts)


def fine(image: Images) -> Images:
    """An image interpolated to 2 x 2 samples for each pixel."""
    return cv2.resize(image, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR)
