"""One ventricle, in 3D and time."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates

from myotag.core.arrays import Floats
from myotag.core.options import Level
from myotag.core.reasons import Reason
from myotag.heart.basis import Basis, deformation
from myotag.heart.coverage import QUALITY_POLAR
from myotag.heart.newton import origins_of
from myotag.heart.shape import Shape
from myotag.motion.field import REACH_MM


@dataclass(frozen=True, eq=False)
class Heart:
    """The `Motion` of the whole wall. Points have shape (n, 3), in patient mm on the reference frame.

    Attributes
    ----------
    coefficients
        Of the displacement in local coordinates, shape (frames, functions, 3).
    quality
        Confidence by frame, polar angle and angle around.
    clock_view
        The view whose frames these are.
    shifts_mm, paces, weights
        For each view: what is added to its patient positions to give the heart's; how fast its beat was
        against the heart's; and the share of its tags that the fit believed.
    places
        For each short-axis slice, from 0 at the valve to 1 at the cavity's tip. NaN for other views.
    insertion
        The unit vector from the long axis towards the anterior insertion of the right ventricle, if it is
        known.
    shows
        What the views determine: the wall's shortening in "circumference" and in "length", its "volume", its
        "twist", how its "sectors" differ, the "handedness" of the axes, and its place in the "patient".
    motion_draws, border_draws, valve_draws
        From the posterior: changes to the coefficients at end-systole, and other shapes.
    reasons
        Why the fit should be reviewed.
    strain_deviation, border_deviation_mm
        Of the middle one of its views, if known: the standard deviation of peak strain along the wall, and of
        the mid-wall's place in an adult's mm. Views err alike, so the fit cannot average these away.
    """

    basis: Basis
    shape: Shape
    coefficients: Floats
    quality: Floats
    times_ms: Floats | None
    reference_frame: int
    clock_view: int
    shifts_mm: Floats
    paces: Floats
    weights: Floats
    places: Floats
    insertion: Floats | None
    shows: tuple[str, ...]
    motion_draws: Floats
    border_draws: Floats
    valve_draws: Floats
    reasons: tuple[Reason, ...] = ()
    strain_deviation: float | None = None
    border_deviation_mm: float | None = None

    @property
    def directions(self) -> Floats:
        """Those in which motion was measured. Short-axis slices alone lack the long axis."""
        return self.basis.axes if "length" in self.shows else self.basis.axes[:2]

    @property
    def base_mm(self) -> Floats:
        """Where the long axis passes the valve."""
        return self.basis.to_patient(np.array([0, 0, self.shape.valve[0]]))

    @property
    def apex_mm(self) -> Floats:
        """Where it passes the epicardium."""
        return self.basis.to_patient(np.array([0, 0, self.shape.tips(self.basis)[1]]))

    @property
    def length_mm(self) -> float:
        """From the valve to the epicardial apex."""
        return float(np.linalg.norm(self.apex_mm - self.base_mm))

    @property
    def start_angle(self) -> float:
        """The local angle at which the anterior segment, or the first sector, begins."""
        if self.insertion is None:
            return 0.0
        x, y = self.basis.axes[:2] @ self.insertion
        return float(np.arctan2(y, x) - np.pi / 3)

    def level(self, view: int) -> Level | None:
        """The third of the cavity's length in which a short-axis slice lies, if it lies in any."""
        place = self.places[view]
        return list(Level)[int(3 * place)] if 0 <= place < 1 else None

    def positions(self, points: Floats) -> Floats:
        """Shape (frames, n, 3)."""
        local = self.basis.to_local(points)
        return self.basis.to_patient(local + deformation(self.basis.at(local), self.coefficients)[0])

    def gradients(self, points: Floats) -> Floats:
        """Deformation gradients, shape (frames, n, 3, 3): [..., i, j] is d position_i / d point_j."""
        gradients = deformation(self.basis.at(self.basis.to_local(points)), self.coefficients)[1]
        return self.basis.axes.T @ gradients @ self.basis.axes

    def origins(self, points: Floats, frame: int) -> Floats:
        """Where points of another frame lay in the reference frame: the inverse of `positions`."""
        local = self.basis.to_local(points)
        moved = self.shape.lattice(
            self.basis, np.arange(12) * np.pi / 6, np.linspace(0, 1.5, 10), np.array([-0.7, 0.7])
        )
        seeds = moved.reshape(-1, 3)
        moved = seeds + deformation(self.basis.at(seeds), self.coefficients[frame])[0]
        origins = seeds[(np.vecdot(moved, moved) - 2 * local @ moved.T).argmin(axis=1)]
        return self.basis.to_patient(origins_of(self.basis, self.coefficients[frame], local, origins, 8))

    def confidence(self, points: Floats) -> Floats:
        """From 0 (tags lost, or far from the wall) to 1, shape (frames, n)."""
        local = self.basis.to_local(points)
        functions = self.basis.surfaces.at(local)
        inner, outer = (self.basis.outside(local, functions, border)[0] for border in self.shape.borders)
        nearness = np.interp(
            np.max([-inner, outer, -self.shape.below_valve(local)], axis=0), REACH_MM, (1, 0)
        )
        around, polar = self.basis.angles(local)
        rows, columns = self.quality.shape[1:]
        where = [np.minimum(polar / QUALITY_POLAR, 1) * (rows - 1), around * columns / (2 * np.pi)]
        return nearness * np.array(
            [map_coordinates(table, where, order=1, mode="grid-wrap") for table in self.quality]
        )

    def confidence_by_direction(self, points: Floats) -> Floats:
        """Shape (frames, n, directions). The fit pools the directions, so they have the same."""
        return np.repeat(self.confidence(points)[..., None], len(self.directions), axis=2)
