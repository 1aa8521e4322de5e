"""A simulated person: a beating heart that lies in a chest, and the planes that a radiographer would plan."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from myotag.core.arrays import Floats
from myotag.core.polygons import headings
from myotag.core.study import TOWARDS_BASE, Plane
from myotag.simulation.beat import Beat, Delay, Infarct
from myotag.simulation.canvas import log_uniform
from myotag.simulation.chest import Chest
from myotag.simulation.deformation import Deformation
from myotag.simulation.heart import RIGHT_BODY, Heart, draw_heart
from myotag.simulation.prolate import ANGLES
from myotag.simulation.solids import unit
from myotag.simulation.ventricle import OUTFLOW_ANGLE, Build, draw_ventricle

BUILD_SHARES = {Build.NORMAL: 0.5, Build.DILATED: 0.17, Build.HYPERTROPHIC: 0.2, Build.THIN: 0.13}
# How far each standard view is turned about the long axis, from the lateral towards the inferior wall.
TURNS_DEG = {"4ch": -12.0, "3ch": float(np.degrees(OUTFLOW_ANGLE)) - 180, "2ch": 105.0}
VALVE_IN_PATIENT = np.array([20.0, 0.0, 10.0])


@dataclass(frozen=True, eq=False)
class Subject:
    """A heart, its beat and its chest. The columns of `axes` are the heart's x, y and z in the patient."""

    heart: Heart
    beat: Beat
    chest: Chest
    axes: Floats

    @cached_property
    def deformation(self) -> Deformation:
        """The true motion, in the heart's frame."""
        return Deformation(self.heart.ventricle, self.beat)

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
    base = unit(TOWARDS_BASE + rng.normal(0, 0.13, 3))
    lateral = Rotation.from_rotvec(base * rng.normal(0, 0.17)).apply(unit(np.cross([0, 0, -1], base)))
    axes = np.stack([lateral, np.cross(base, lateral), base], axis=1)
    ventricles = VALVE_IN_PATIENT + _surface(heart) @ axes.T
    apex = VALVE_IN_PATIENT - heart.ventricle.length_mm * base
    chest = Chest(int(rng.integers(2**62)), ventricles, VALVE_IN_PATIENT, apex, axes[:, 1])
    return Subject(heart, beat or draw_heartbeat(beat_rng, build), chest, axes)


def _surface(heart: Heart) -> Floats:
    """Points on the outside of both ventricles."""
    left = heart.ventricle.points(ANGLES[::4, None], np.linspace(0, 0.75, 12), 1).reshape(-1, 3)
    solid = heart.solids[RIGHT_BODY]
    around, up = np.meshgrid(ANGLES[::4], np.linspace(-np.pi / 2, 0.2, 8))
    sphere = np.c_[headings(around.ravel()) * np.cos(up).reshape(-1, 1), np.sin(up).ravel()]
    return np.r_[left, solid[:3] + sphere * (1 / solid[12:15] + 3) @ solid[3:12].reshape(3, 3)]


def draw_heartbeat(rng: np.random.Generator, build: Build = Build.NORMAL, *, healthy: bool = False) -> Beat:
    """A random beat that suits a build. Unless `healthy`, some are weak, scarred or late in one sector."""
    around, along = rng.multivariate_normal([0.2, 0.16], [[0.022**2, 0.00022], [0.00022, 0.021**2]])
    ill = not healthy
    vigour = 1.0
    if ill and (build == Build.DILATED or rng.random() < 0.12):
        vigour = rng.uniform(0.25, 0.75)
    elif ill and build == Build.HYPERTROPHIC:
        around, along = around * rng.uniform(0.7, 0.95), along * rng.uniform(0.5, 0.9)
    infarct = Infarct(
        angle=rng.uniform(0, 2 * np.pi),
        width=rng.uniform(1.0, 2.2),
        severity=rng.uniform(0.6, 1.1),
        from_level=rng.uniform(-0.4, 0.45),
        post_systolic=max(rng.uniform(-0.3, 0.5), 0),
    )
    delay = Delay(rng.normal(0.3, 0.6), rng.uniform(1.6, 3.0), rng.uniform(40, 130))
    systole = rng.uniform(280, 390)
    return Beat(
        shortening=float(around * vigour),
        long_shortening=float(along * vigour),
        rotation_deg=rng.normal(2.5, 1.8) * vigour,
        twist_deg=rng.normal(14, 3) * vigour,
        shear_deg=rng.uniform(0, 3.5) * vigour,
        shift_mm=(rng.normal(0, 1.6), rng.normal(0, 1.6)),
        apex_lift_mm=rng.uniform(-0.5, 2.5) * vigour,
        volume_loss=rng.uniform(0, 0.05) * vigour,
        right_squeeze=rng.uniform(0.15, 0.45),
        drag=rng.random() ** 2,
        infarct=infarct if ill and rng.random() < 0.2 else None,
        delay=delay if ill and rng.random() < (0.4 if build == Build.DILATED else 0.06) else None,
        unevenness=rng.uniform(0.5, 1.4),
        systole_ms=systole,
        cycle_ms=systole * log_uniform(rng, 2.2, 3.1),
        seed=int(rng.integers(2**31)),
    )
