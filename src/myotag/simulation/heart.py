"""A whole heart at end-diastole: four chambers, great vessels, papillary muscles, trabeculae and fat."""

from dataclasses import dataclass
from enum import IntEnum
from math import hypot, pi
from typing import NamedTuple

import numpy as np

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Images, Labels
from myotag.core.polygons import headings
from myotag.core.wall import Label
from myotag.simulation.prolate import ANGLE_STEPS, Foci, cell_at, mm_per_girth, read, to_prolate
from myotag.simulation.solids import blend, distance, draw_lattice, ellipsoid, texture, tube, unit
from myotag.simulation.ventricle import OUTFLOW_ANGLE, Ventricle


class Part(IntEnum):
    """Values in a phantom's map of parts."""

    OUTSIDE = Label.BACKGROUND
    CAVITY = Label.CAVITY
    MYOCARDIUM = Label.MYOCARDIUM
    RIGHT_VENTRICLE = 3
    LEFT_ATRIUM = 4


# Rows of a heart's solids.
RIGHT_BODY, RIGHT_OUTFLOW, PULMONARY, RIGHT_ATRIUM, ATRIUM, APPENDAGE, VEIN, OUTFLOW, AORTA, PAPILLARY = (
    range(10)
)


class Traits(NamedTuple):
    """How a heart's small parts look. Shares are densities from 0 to 1."""

    right_wall_mm: float
    atrial_wall_mm: float
    trabeculae_mm: float
    apical_trabeculae_mm: float
    right_trabeculae_mm: float
    fat_mm: float
    apical_fat_mm: float
    groove_mm: float
    groove_fat_mm: float
    fat_share: float
    seam_share: float
    pericardium_mm: float
    pericardium_share: float
    valve_share: float
    rounding_mm: float


@dataclass(frozen=True, eq=False)
class Heart:
    """Everything that beats, in the heart's frame."""

    ventricle: Ventricle
    solids: Floats
    traits: Traits
    lattice: Images

    def tissues(self, points: Floats, activation: float, pools: Floats) -> tuple[Images, Images, Labels]:
        """What lies at points of shape (n, 3): each `Tissue`'s density, mm outside the heart, the `Part`.

        Thin walls and papillary muscles thicken with `activation`. `pools` is the brightness of blood in
        the left ventricle, right ventricle, left atrium, right atrium and arteries.
        """
        shape = self.ventricle
        return _tissues(  # type: ignore[no-any-return]
            points,
            shape.girths,
            shape.rim_mm,
            shape.foci,
            self.solids,
            self.traits,
            self.lattice,
            activation,
            pools,
        )


def draw_heart(rng: np.random.Generator, ventricle: Ventricle, trabeculae: float = 1.0) -> Heart:
    """Put the rest of a heart around a left ventricle. `trabeculae` scales their depth."""
    length = ventricle.length_mm
    base = float(ventricle.rises_at(0.0, -1).mean())
    annulus, size = (
        float(np.linalg.norm(ventricle.points(np.arange(6.0), rise, depth)[:, :2], axis=1).mean())
        for rise, depth in ((base, -1), (0.8 * base, 1))
    )

    def at(angle: float, radius: float, z: float, scatter: float = 2.0) -> Floats:
        return np.r_[radius * headings(angle), z] + rng.normal(0, scatter, 3)

    depth, side = rng.uniform(22, 44), rng.normal(pi - 0.08, 0.1)
    reach = length * rng.uniform(0.74, 0.98)
    right = ellipsoid(
        at(side, 0.45 * size + depth / 2, -0.2 * reach),
        (0.55 * size + depth / 2, size * rng.uniform(0.98, 1.25), 0.8 * reach),
        (-rng.uniform(0.05, 0.3), rng.normal(0, 0.07), 1),
    )
    pulmonary_valve = at(rng.normal(4.3, 0.1), size + rng.uniform(8, 15), rng.uniform(-2, 12))
    atrium = np.array(
        [rng.uniform(0.95, 1.25) * annulus, rng.uniform(0.9, 1.2) * annulus, rng.uniform(17, 29)]
    )
    atrium_center = at(0.9, rng.uniform(2, 9), 0.8 * atrium[2])
    aorta = rng.uniform(11.5, 17)
    root = at(OUTFLOW_ANGLE, annulus * rng.uniform(0.7, 1.0), rng.uniform(10, 16), 1.0)
    upwards = unit(at(OUTFLOW_ANGLE, rng.uniform(0.3, 0.9), 1, 0.1))
    solids = [
        right,
        tube(at(3.75, size + 6, -0.3 * length), pulmonary_valve, rng.uniform(10, 15)),
        tube(pulmonary_valve, pulmonary_valve + at(5.6, 24, 38, 5), rng.uniform(10, 14)),
        ellipsoid(at(side - 0.3, size + 0.3 * depth, rng.uniform(16, 24)), rng.uniform(19, 29, 3)),
        ellipsoid(atrium_center, atrium),
        tube(atrium_center, at(rng.normal(5.1, 0.25), annulus + rng.uniform(4, 18), 12), rng.uniform(4, 9)),
        tube(atrium_center, atrium_center + at(rng.normal(0, 0.8), 35, 30, 6), rng.uniform(5, 8)),
        tube(at(OUTFLOW_ANGLE, 0.35 * annulus, -16, 1.0), root, aorta * rng.uniform(0.68, 0.85)),
        tube(root + 6 * upwards, root + rng.uniform(40, 60) * upwards, aorta),
    ]
    for angle in (rng.normal(-0.65, 0.25), rng.normal(1.25, 0.25), rng.uniform(-1, 2)):
        radius = rng.uniform(2.5, 6.5) * (0.6 if len(solids) == PAPILLARY + 2 else 1)
        foot, head = ventricle.points(angle, base * rng.uniform([0.36, 0.66], [0.5, 0.8]), -1)
        head[:2] *= 1 - radius * rng.uniform(0.1, 1.9) / np.linalg.norm(head[:2])
        radii = (radius, radius * rng.uniform(0.8, 1.4), 0.62 * np.linalg.norm(head - foot))
        solids.append(ellipsoid((head + foot) / 2, radii, head - foot))
    traits = Traits(
        right_wall_mm=rng.uniform(1.5, 4.5),
        atrial_wall_mm=rng.uniform(1.0, 2.5),
        trabeculae_mm=trabeculae * rng.uniform(0, 3),
        apical_trabeculae_mm=trabeculae * rng.uniform(0, 12),
        right_trabeculae_mm=rng.uniform(0, 10),
        fat_mm=rng.uniform(-2.5, 3.5) + 6 * rng.random() ** 5,
        apical_fat_mm=rng.uniform(0, 5),
        groove_mm=rng.uniform(10, 30),
        groove_fat_mm=rng.uniform(1, 7.5),
        fat_share=rng.uniform(0.35, 1.0),
        seam_share=max(rng.uniform(-0.8, 0.9), 0),
        pericardium_mm=rng.uniform(0, 2.2),
        pericardium_share=rng.uniform(0.1, 0.9),
        valve_share=rng.uniform(0, 0.8),
        rounding_mm=rng.uniform(1, 7),
    )
    return Heart(ventricle, np.array(solids), traits, draw_lattice(rng))


@kernel(fastmath=FAST, inline="always")
def wall_distances(
    x: float, y: float, z: float, girths: Floats, rim_mm: Floats, foci: Foci
) -> tuple[float, float, float]:
    """About how many mm a point lies outside the endocardium, outside the epicardium, and above the rim."""
    angle, rise, girth = to_prolate(x, y, z, foci)
    cell, scale = cell_at(angle, rise), max(mm_per_girth(rise, girth, foci), 0.2)
    row, _, _, around, _ = cell
    rim = rim_mm[row] + around * (rim_mm[(row + 1) % ANGLE_STEPS] - rim_mm[row])
    return (girth - read(girths, cell, 0)) * scale, (girth - read(girths, cell, 1)) * scale, z - rim


@kernel(fastmath=FAST)
def _share(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@kernel(fastmath=FAST, nogil=True)
def _tissues(
    points: Floats,
    girths: Floats,
    rim_mm: Floats,
    foci: Foci,
    solids: Floats,
    traits: Traits,
    lattice: Images,
    activation: float,
    pools: Floats,
) -> tuple[Images, Images, Labels]:
    density = np.zeros((len(points), 4), np.float32)
    outside, parts = np.full(len(points), -1, np.float32), np.zeros(len(points), np.uint8)
    right_wall = traits.right_wall_mm * (1 + 1.2 * activation)
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        inner, outer, above = wall_distances(x, y, z, girths, rim_mm, foci)
        apical = _share((foci.middle_mm - z) / foci.reach_mm)
        # The share of muscle in what is otherwise blood, and which pool that is.
        muscle, pool = 0.0, 0
        if inner >= 0 and -blend(-outer, -above, traits.rounding_mm) < 0:
            muscle, parts[i] = 1.0, Part.MYOCARDIUM
        elif inner < 0 and z < 0:
            parts[i] = Part.CAVITY
            depth = traits.trabeculae_mm + traits.apical_trabeculae_mm * apical * apical
            if -inner < depth:
                muscle = 0.8 * (1 + inner / depth) * _share(texture(lattice, x / 2.5, y / 2.5, z / 6) + 0.2)
            for k in range(PAPILLARY, len(solids)):
                muscle = max(muscle, 0.9 * _share(0.5 + 1.5 * activation - distance(solids, k, x, y, z)))
            # The leaflets meet in systole, and are lost in the flow when open.
            leaflet = z + 1 + min(-0.35 * inner, 5.0)
            muscle = max(
                muscle, traits.valve_share * _share(1.3 - abs(leaflet)) * _share(0.3 + 2 * activation)
            )
        else:
            lumps = texture(lattice, x / 19, y / 19, z / 19)
            left = -blend(-outer, -z, 6.0)
            aorta = blend(distance(solids, OUTFLOW, x, y, z), distance(solids, AORTA, x, y, z), 4.0)
            atrium = blend(distance(solids, APPENDAGE, x, y, z), distance(solids, VEIN, x, y, z), 4.0)
            atrium = blend(distance(solids, ATRIUM, x, y, z), atrium, 6.0) + lumps
            atrium = blend(max(atrium, -z), max(inner, abs(z) - 3), 5.0)
            right = -blend(-distance(solids, RIGHT_BODY, x, y, z), 2 - z, 14.0)
            right = blend(right, distance(solids, RIGHT_OUTFLOW, x, y, z), 10.0) + 1.3 * lumps
            right = -blend(-right, left, 5.0) if left > 4 else right
            artery = distance(solids, PULMONARY, x, y, z)
            right_atrium = distance(solids, RIGHT_ATRIUM, x, y, z) - lumps
            wall = traits.atrial_wall_mm
            # A ring of fat lies on the wall's rim, except where the other chambers do.
            groove = traits.groove_fat_mm * (1 + 0.25 * lumps)
            groove = hypot(outer + 0.1 * groove, above - 0.6 * groove) - groove
            if aorta < 0:
                pool = 4
            elif groove < 0 < inner and min(min(right, right_atrium), aorta) > wall:
                density[i, 1], density[i, 2] = 1.1 * (1 - traits.fat_share), 1.1 * traits.fat_share
                continue
            elif aorta < wall and atrium + z > 3:
                muscle = 0.9
            elif atrium < 0:
                pool, parts[i] = 2, Part.LEFT_ATRIUM
            elif min(atrium, aorta) < wall or left < 0:
                muscle = 0.9
            elif right < 0:
                pool, parts[i] = 1, Part.RIGHT_VENTRICLE
                depth = traits.right_trabeculae_mm * (0.4 + apical) * _share(left / 6)
                if -right < depth:
                    muscle = 0.8 * (1 + right / depth) * _share(texture(lattice, x / 3, y / 3, z / 5) + 0.3)
            elif min(right_atrium, artery) < 0:
                pool = 3 if right_atrium < 0 else 4
            elif right < right_wall or min(right_atrium, artery) < wall:
                muscle = 1.0
            else:
                above_valves = min(min(atrium, aorta), min(right_atrium, artery)) - wall
                ventricles = blend(left, right - right_wall, 0.6 * traits.groove_mm)
                fat = traits.fat_mm + 1.8 * texture(lattice, x / 27 + 9, y / 27, z / 27)
                fat = max(fat + traits.apical_fat_mm * apical**4, 0.0)
                beyond = blend(ventricles, above_valves, traits.groove_mm) - fat
                outside[i] = beyond - traits.pericardium_mm
                if beyond < 0:
                    bright = 1 - traits.seam_share * _share(1.8 - left)
                    density[i, 1], density[i, 2] = bright * (1 - traits.fat_share), bright * traits.fat_share
                elif outside[i] < 0:
                    density[i, 1] = traits.pericardium_share
                continue
        density[i, 0], density[i, 3] = muscle, (1 - muscle) * pools[pool]
    return density, outside, parts
