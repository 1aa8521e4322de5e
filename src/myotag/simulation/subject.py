"""A simulated person: a beating heart that lies in a chest, and the planes that a radiographer would plan."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from myotag.core.arrays import Floats
from myotag.core.polygons import headings
from myotag.core.study import TOWARDS_BASE, Plane
from myotag.simulation.beat import Beat, draw_heartbeat
from myotag.simulation.chest import Chest
from myotag.simulation.cine_heart import CineChest, CineHeart
from myotag.simulation.deformation import Deformation
from myotag.simulation.heart import RIGHT_BODY, Heart, Part, draw_heart
from myotag.simulation.prolate import ANGLE_STEPS, ANGLES
from myotag.simulation.solids import unit
from myotag.simulation.ventricle import OUTFLOW_ANGLE, Build, draw_ventricle

BUILD_SHARES = {Build.NORMAL: 0.5, Build.DILATED: 0.17, Build.HYPERTROPHIC: 0.2, Build.THIN: 0.13}
# How far each standard view is turned about the long axis, from the lateral towards the inferior wall.
TURNS_DEG = {"4ch": -12.0, "3ch": float(np.degrees(OUTFLOW_ANGLE)) - 180, "2ch": 105.0}
VALVE_IN_PATIENT = np.array([20.0, 0.0, 10.0])


@dataclass(frozen=True, eq=False)
class Subject:
    """A heart, its beat and its chest. The columns of `axes` are the heart's x, y and z in the patient."""

    heart: Heart | CineHeart
    beat: Beat
    chest: Chest | CineChest
    axes: Floats

    @cached_property
    def deformation(self) -> Deformation:
        """The true motion, in the heart's frame."""
        return Deformation(self.heart.ventricle, self.beat)

    @cached_property
    def insertion_angle(self) -> float:
        """Where the septum ends anteriorly, half-way along the ventricle."""
        shape = self.heart.ventricle
        beside = shape.points(ANGLES, shape.rises_at(-shape.cavity_length_mm / 2, 1), 1)
        beside[:, :2] += 1.5 * headings(ANGLES)
        right = self.heart.tissues(beside, 0.0, np.ones(5))[2] == Part.RIGHT_VENTRICLE
        return float(ANGLES[right].max() + np.pi / ANGLE_STEPS if right.any() else OUTFLOW_ANGLE)

    def to_patient(self, points: Floats) -> Floats:
        """From the heart's frame to patient mm, shape (..., 3)."""
        return VALVE_IN_PATIENT + points @ self.axes.T

    def to_heart(self, points: Floats) -> Floats:
        """From patient mm to the heart's frame, shape (..., 3)."""
        return (points - VALVE_IN_PATIENT) @ self.axes

    def short_axis(self, level: float, *, tilt_deg: tuple[float, float] = (0.0, 0.0)) -> Plane:
        """The plane at a level from 0 (valve) to 1 (tip), seen from the apex, with its origin on the axis."""
        axes = self.axes @ Rotation.from_rotvec([*tilt_deg, 0], degrees=True).as_matrix()
        origin = self.to_patient(np.array([0, 0, -level * self.heart.ventricle.length_mm]))
        return Plane(origin, axes[:, 0], axes[:, 1])

    def long_axis(self, turn_deg: float, *, miss_apex_mm: float = 0.0, miss_valve_mm: float = 0.0) -> Plane:
        """A plane along the ventricle, with y towards the apex and its origin half-way there.

        `TURNS_DEG` has the standard views. A plane that misses the apex foreshortens the ventricle.
        """
        cosine, sine = headings(np.radians(turn_deg))
        aside = np.array([-sine, cosine, 0])
        valve, apex = miss_valve_mm * aside, miss_apex_mm * aside - [0, 0, self.heart.ventricle.length_mm]
        return Plane(
            self.to_patient((valve + apex) / 2), self.axes @ [cosine, sine, 0], self.axes @ unit(apex - valve)
        )


def heart_axes(towards_base: Floats = TOWARDS_BASE, roll: float = 0.0) -> Floats:
    """The heart's x, y and z as columns, in the patient. `roll` turns it about its axis, in radians."""
    base = unit(towards_base)
    lateral = Rotation.from_rotvec(base * roll).apply(unit(np.cross([0, 0, -1], base)))
    return np.stack([lateral, np.cross(base, lateral), base], axis=1)


def view_name(turn_deg: float) -> str:
    """The standard view that is nearest to a turn about the long axis."""
    return min(TURNS_DEG, key=lambda name: abs((turn_deg - TURNS_DEG[name] + 90) % 180 - 90))


def draw_subject(
    seed: int, *, build: Build | None = None, beat: Beat | None = None, trabeculae: float = 1.0
) -> Subject:
    """A random person. What is not given is drawn, and the same seed gives the same anatomy for any beat."""
    rng, shape_rng, beat_rng = np.random.default_rng([seed, 3]).spawn(3)
    drawn = list(BUILD_SHARES)[rng.choice(len(BUILD_SHARES), p=list(BUILD_SHARES.values()))]
    build = build or drawn
    heart = draw_heart(shape_rng, draw_ventricle(shape_rng, build), trabeculae)
    axes = heart_axes(TOWARDS_BASE + rng.normal(0, 0.13, 3), rng.normal(0, 0.17))
    ventricles = VALVE_IN_PATIENT + _surface(heart) @ axes.T
    apex = VALVE_IN_PATIENT - heart.ventricle.length_mm * axes[:, 2]
    chest = Chest(int(rng.integers(2**62)), ventricles, VALVE_IN_PATIENT, apex, axes[:, 1])
    return Subject(heart, beat or draw_heartbeat(beat_rng, build), chest, axes)


def _surface(heart: Heart) -> Floats:
    """Points on the outside of both ventricles."""
    left = heart.ventricle.points(ANGLES[::4, None], np.linspace(0, 0.75, 12), 1).reshape(-1, 3)
    solid = heart.solids[RIGHT_BODY]
    around, up = np.meshgrid(ANGLES[::4], np.linspace(-np.pi / 2, 0.2, 8))
    sphere = np.c_[headings(around.ravel()) * np.cos(up).reshape(-1, 1), np.sin(up).ravel()]
    return np.r_[left, solid[:3] + sphere * (1 / solid[12:15] + 3) @ solid[3:12].reshape(3, 3)]
