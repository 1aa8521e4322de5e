"""What a whole ventricle really does: tracks, strain, volumes and twist."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from myotag.core.arrays import Floats
from myotag.simulation.deformation import Instant
from myotag.simulation.prolate import ANGLES
from myotag.simulation.subject import Subject

DENSITY_G_PER_ML = 1.05
# Rings of points from the tip to the valve. Twice as many change volumes by under 0.1%.
RINGS = 48
# Deformation is differenced over this distance each way.
STEP_MM = 0.3
# Twist is taken between the middles of the basal and the apical third.
TWIST_PLACES = (1 / 6, 5 / 6)
AXES = {"ecc": (0, 0), "ell": (1, 1), "err": (2, 2), "ecl": (0, 1), "ecr": (0, 2), "elr": (1, 2)}


@dataclass(frozen=True, eq=False)
class Truth:
    """A subject's heart at the frames' times. Positions are in patient mm, with no breath-hold's shift."""

    subject: Subject
    times_ms: Floats
    reference_frame: int = 0

    @cached_property
    def _instants(self) -> list[Instant]:
        return [self.subject.deformation.at(time % self.subject.beat.cycle_ms) for time in self.times_ms]

    def track(self, points: Floats) -> Floats:
        """Follow tissue from the reference frame: shape (..., 3) to (frames, ..., 3)."""
        starts = self._instants[self.reference_frame].backward(self.subject.to_heart(points))
        return self.subject.to_patient(self._moved(starts))

    def wall_points(self, count: int, seed: int = 0) -> Floats:
        """Random points of the wall on the reference frame, evenly over its area, shape (count, 3)."""
        rng = np.random.default_rng(seed)
        chosen = rng.choice(self._areas.size, count, p=self._areas.ravel() / self._areas.sum())
        inner, outer = (self._cells(depth).reshape(-1, 3)[chosen] for depth in (-1, 1))
        starts = inner + rng.uniform(0.1, 0.9, (count, 1)) * (outer - inner)
        return self.subject.to_patient(self._instants[self.reference_frame].forward(starts))

    def surface(self, depth: float) -> Floats:
        """A layer of the wall, from -1 (endocardium) to 1, shape (frames, around, from tip to rim, 3)."""
        return self.subject.to_patient(self._moved(self._layer(depth)))

    def strain(self, name: str, depth: float = 0.0) -> Floats:
        """Green-Lagrange strain, shape (frames, 18): AHA segments 1-16 together, then each of the 17.

        `name` is ``ecc``, ``ell``, ``err``, or one of the shears ``ecl``, ``ecr`` and ``elr``.
        """
        first, second = AXES[name]
        images = self._middle_images if depth == 0 else self._images(depth)
        return self._by_segment(
            (np.sum(images[:, first] * images[:, second], axis=-1) - (first == second)) / 2
        )

    def ecc_around(self, places: Floats) -> Floats:
        """On mid-wall rings from 0 at the valve to 1 at the cavity's tip, shape (frames, around, places)."""
        own = -self._cells(0)[..., 2] / self.subject.heart.ventricle.cavity_length_mm
        nearest = np.abs(own[..., None] - places).argmin(axis=1)
        ecc = (np.sum(self._middle_images[:, 0] ** 2, axis=-1) - 1) / 2
        return np.take_along_axis(ecc, nearest[None], axis=2)

    @property
    def segment_areas(self) -> Floats:
        """Of the mid-wall, in the order of `strain`."""
        return self._weights.sum(axis=1)  # type: ignore[no-any-return]

    @property
    def thickness_mm(self) -> Floats:
        """At right angles to the mid-wall, with the shape of `strain`."""
        return self._by_segment(self._thickness_mm)

    @property
    def thickening(self) -> Floats:
        """The gain in that, as a share, with the same shape."""
        return self._by_segment(self._thickness_mm / self._thickness_mm[self.reference_frame] - 1)

    def peaks(self, name: str, depth: float = 0.0) -> Floats:
        """The most that `strain` shortens, or for ``err`` thickens, shape (18,)."""
        curves = self.strain(name, depth)
        return curves.max(axis=0) if name == "err" else curves.min(axis=0)  # type: ignore[no-any-return]

    @cached_property
    def cavity_ml(self) -> Floats:
        """In each frame, from the valve plane to the apex, with papillary muscles and trabeculae."""
        return _volumes_ml(self._moved(self._layer(-1, to_valve=True)))

    @cached_property
    def wall_ml(self) -> Floats:
        """In each frame."""
        inner, outer = self._layer(-1), self._layer(1)
        return _volumes_ml(self._moved(np.concatenate([outer, inner[:, ::-1]], axis=1)))

    @cached_property
    def twist_deg(self) -> Floats:
        """In each frame, the apical mid-wall's rotation minus the basal: counter-clockwise from the apex."""
        spokes = self._twist_rings[..., :2] @ [1, -1j]
        spokes -= spokes.mean(axis=2, keepdims=True)
        basal, apical = np.angle(spokes / spokes[self.reference_frame], deg=True).mean(axis=2).T
        return apical - basal  # type: ignore[no-any-return]

    @property
    def shear_angle_deg(self) -> Floats:
        """In each frame, twist times the mean radius of its two rings, over the distance between them."""
        middles = self._twist_rings.mean(axis=2, keepdims=True)
        radii = np.linalg.norm((self._twist_rings - middles)[..., :2], axis=-1).mean(axis=(1, 2))
        return self.twist_deg * radii / np.linalg.norm(middles[:, 1, 0] - middles[:, 0, 0], axis=1)  # type: ignore[no-any-return]

    @cached_property
    def measures(self) -> dict[str, float]:
        """The whole-heart measures, under the names that an analysis gives them."""
        twist = float(self.twist_deg[np.argmax(np.abs(self.twist_deg))])
        between_cm = np.ptp(TWIST_PLACES) * self.subject.heart.ventricle.cavity_length_mm / 10
        filled, emptied = float(self.cavity_ml[self.reference_frame]), float(self.cavity_ml.min())
        return {
            "gcs": float(self.peaks("ecc")[0]),
            "gls": float(self.peaks("ell")[0]),
            "grs": float(self.peaks("err")[0]),
            "edv_ml": filled,
            "esv_ml": emptied,
            "ejection_fraction": 1 - emptied / filled,
            "mass_g": DENSITY_G_PER_ML * float(self.wall_ml[self.reference_frame]),
            "twist_deg": twist,
            "torsion_deg_per_cm": twist / float(between_cm),
        }

    def _by_segment(self, local: Floats) -> Floats:
        return local.reshape(len(local), -1) @ self._weights.T / self.segment_areas

    @cached_property
    def _weights(self) -> Floats:
        members = [self._segments < 17, *(self._segments == number for number in range(1, 18))]
        return np.reshape(members * self._areas, (18, -1))

    @cached_property
    def _thickness_mm(self) -> Floats:
        normals = np.cross(self._middle_images[:, 0], self._middle_images[:, 1])
        across = self._moved(self._cells(1)) - self._moved(self._cells(-1))
        return np.abs(np.vecdot(across, normals)) / np.linalg.norm(normals, axis=-1)  # type: ignore[no-any-return]

    @cached_property
    def _twist_rings(self) -> Floats:
        """Shape (frames, basal and apical, around, 3)."""
        ventricle = self.subject.heart.ventricle
        rises = (ventricle.rises_at(-place * ventricle.cavity_length_mm, 0) for place in TWIST_PLACES)
        return self._moved(np.stack([ventricle.points(ANGLES, own, 0) for own in rises]))

    def _moved(self, starts: Floats) -> Floats:
        return np.stack([instant.forward(starts) for instant in self._instants])

    def _layer(self, depth: float, *, to_valve: bool = False) -> Floats:
        ventricle = self.subject.heart.ventricle
        ends = ventricle.rises_at(0.0 if to_valve else ventricle.rim_mm, depth)
        return ventricle.points(ANGLES[:, None], ends[:, None] * np.linspace(0, 1, RINGS + 1), depth)

    def _cells(self, depth: float) -> Floats:
        """The middles of a layer's cells, at end-diastole."""
        layer = self._layer(depth)
        return (layer[:, 1:] + layer[:, :-1]) / 2

    def _normals(self, depth: float) -> Floats:
        """Of a layer's cells on the reference frame, outwards, and as long as the cell's area."""
        layer = self._instants[self.reference_frame].forward(self._layer(depth))
        around = (np.roll(layer, -1, axis=0) - np.roll(layer, 1, axis=0)) / 2
        return np.cross((around[:, 1:] + around[:, :-1]) / 2, np.diff(layer, axis=1))

    @cached_property
    def _areas(self) -> Floats:
        return np.linalg.norm(self._normals(0), axis=-1)  # type: ignore[no-any-return]

    @cached_property
    def _segments(self) -> np.ndarray:
        heart = self.subject.heart
        third = np.clip(-3 * self._cells(0)[..., 2] / heart.ventricle.cavity_length_mm, 0, 3).astype(int)
        # Counter-clockwise from the middle of the anterior wall.
        turns = (self.subject.insertion_angle + np.pi / 6 - ANGLES[:, None]) / (2 * np.pi)
        counts = np.array([6, 6, 4, 1])[third]
        return np.array([1, 7, 13, 17])[third] + np.round(turns * counts).astype(int) % counts  # type: ignore[no-any-return]

    @cached_property
    def _middle_images(self) -> Floats:
        return self._images(0.0)

    def _images(self, depth: float) -> Floats:
        """What becomes of unit vectors around, along and across the wall: (frames, 3, around, along, 3)."""
        reference, across = self._instants[self.reference_frame], self._normals(depth)
        around = np.cross(across, [0, 0, 1])
        axes = np.stack([around, np.cross(around, across), across])
        steps = STEP_MM * axes / np.linalg.norm(axes, axis=-1, keepdims=True)
        points = reference.forward(self._cells(depth))
        after, before = (self._moved(reference.backward(points + sign * steps)) for sign in (1, -1))
        return (after - before) / (2 * STEP_MM)


def _volumes_ml(surfaces: Floats) -> Floats:
    """Of tubes, shape (frames, around, along, 3), whose far end is closed by a fan about its middle."""
    here = surfaces - surfaces[:, :, -1:].mean(axis=1, keepdims=True)
    beside = np.roll(here, -1, axis=1)
    spans = np.cross(here[:, :, :-1], beside[:, :, 1:])
    return np.abs(np.sum(spans * (here[:, :, 1:] - beside[:, :, :-1]), axis=(1, 2, 3))) / 6000  # type: ignore[no-any-return]
