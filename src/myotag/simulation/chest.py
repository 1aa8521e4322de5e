"""What surrounds a heart, in patient mm: chest wall, spine, mediastinum, lungs, liver, stomach and bowel."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from myotag.core.arrays import Floats, Images
from myotag.simulation.canvas import Tissue, ramp
from myotag.simulation.solids import distances, draw_lattice, ellipsoid, textures, tube, unit


@dataclass(frozen=True, eq=False)
class Chest:
    """A chest that is drawn wherever it is looked at, always the same for a seed.

    Attributes
    ----------
    ventricles
        Points on their surface, shape (n, 3), which the ribs and the diaphragm come up to.
    valve, apex
        The middle of the mitral valve, and the left ventricle's tip.
    inferior
        The direction of the inferior wall.
    """

    seed: int
    ventricles: Floats
    valve: Floats
    apex: Floats
    inferior: Floats

    def tissues(self, points: Floats) -> Images:
        """The density of each `Tissue` at points of shape (n, 3). Organs go on under the heart."""
        rng = np.random.default_rng(self.seed)
        picture = _Picture(points, draw_lattice(rng))
        middle, radii = self._rib_cage(rng)
        self._lungs_and_mediastinum(picture, rng, middle, radii)
        self._abdomen(picture, rng, middle)
        self._back(picture, rng, middle, radii)
        self._chest_wall(picture, rng, middle, radii)
        return np.ascontiguousarray(picture.density.T)

    def _rib_cage(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The middle and the radii of the cage's inside, which the heart nearly touches in front."""
        radii = np.array([rng.uniform(112, 148), rng.uniform(78, 112)])
        x = max(
            self.valve[0] - rng.uniform(8, 30),
            self.ventricles[:, 0].max() - rng.uniform(0.7, 0.92) * radii[0],
        )
        across = np.minimum(np.abs(self.ventricles[:, 0] - x) / radii[0], 0.99)
        front = self.ventricles[:, 1] + radii[1] * (1 - across**2.5) ** 0.4
        return np.array([x, front.min() - rng.uniform(0, 5) - 14 * rng.random() ** 3]), radii

    def _lungs_and_mediastinum(
        self, picture: "_Picture", rng: np.random.Generator, middle: Floats, radii: Floats
    ) -> None:
        x, y, z = picture.axes
        hilum = np.array([middle[0], self.valve[1] + 28, self.valve[2] + 30])
        central = np.exp(-np.sqrt((x - hilum[0]) ** 2 + (y - hilum[1]) ** 2 + (z - hilum[2]) ** 2) / 70)
        vessels = ramp(picture.fine + 2.2 * central, 2.0, 3.4) * rng.uniform(0.3, 1)
        picture.paint(1.0, organ=rng.uniform(0.02, 0.14), blood=vessels)

        marbled = ramp(picture.medium + 0.4 * picture.fine + rng.normal(0, 0.8), -1, 1)
        soft = {"fat": marbled * rng.uniform(0.6, 1), "organ": 0.85 * (1 - marbled)}
        behind = ramp(np.abs(y - self.valve[1]), 10, 50) * rng.uniform(0, 22)
        width = rng.uniform(20, 42) - behind + 6 * picture.coarse
        picture.paint(ramp(width - np.abs(x - middle[0] - rng.uniform(0, 10)), -1, 1), **soft)
        # Pads of fat take the place of lung, most often between the apex and the ribs.
        pads = [ellipsoid(self.apex + rng.normal([0, -3, -10], 7), rng.uniform(4, 30, 3))]
        for spot in rng.choice(self.ventricles, rng.integers(0, 4)):
            pads.append(ellipsoid(spot, rng.uniform(8, 32, 3), rng.normal(size=3)))
        picture.paint(picture.inside(pads, 2.0), fat=0.7 + 0.3 * marbled, organ=0.25 * (1 - marbled))

        vessels, airways = [], []
        for side in (-1, 1):
            for _ in range(3):
                start = hilum + rng.normal(0, [5, 10, 18])
                vessels.append(tube(start, start + rng.normal([side * 50, 8, -5], 14), rng.uniform(3, 10)))
            start = hilum + rng.normal([0, 8, 22], 5)
            airways.append(tube(start, start + rng.normal([side * 45, 6, -25], 7), rng.uniform(4, 8)))
        cava = self.valve + rng.normal([-48, 0, 0], 5)
        vessels.append(tube(cava - [0, -10, 90], cava - [0, 0, -110], rng.uniform(8, 13)))
        picture.paint(picture.inside(vessels, 1.0), blood=rng.uniform(0.9, 1.4))
        picture.paint(picture.inside(airways, 0.5))

    def _abdomen(self, picture: "_Picture", rng: np.random.Generator, middle: Floats) -> None:
        # The heart rests on the diaphragm, which falls away from it and rises again over the stomach.
        down = unit(self.inferior * rng.uniform(0.3, 1.5) + [0, 0, -1] + rng.normal(0, 0.1, 3))
        seat = self.ventricles[np.argmax(self.ventricles @ down)]
        offsets = picture.points - seat
        depth = (offsets @ down).astype(np.float32)
        aside = np.einsum("ij,ij->i", offsets, offsets).astype(np.float32) - depth**2
        depth += rng.uniform(-2, 9) - 14 * rng.random() ** 5 - aside / rng.uniform(170, 700)
        size = rng.uniform(30, 62, 3)
        fundus = self.apex + rng.normal([-8, 62, 0], [10, 12, 0])
        fundus[2] = seat[2] - size[2] + rng.uniform(-15, 55)
        dome = np.array([middle[0] - 62, middle[1], seat[2] - 70 + rng.uniform(0, 35)])
        domes = np.array([ellipsoid(fundus, size + 8), ellipsoid(dome, (70, 80, 70))])
        depth = np.maximum(depth, -distances(domes, picture.points)) + picture.coarse

        bowel = textures(picture.lattice, picture.points, rng.uniform(11, 24)) + 0.25 * picture.fine
        picture.paint(ramp(depth, -1, 1), muscle=rng.uniform(0.5, 1))
        depth -= rng.uniform(1, 4)
        fat = ramp(bowel, 0.0, 0.6)
        picture.paint(ramp(depth, -1, 1), fat=fat, organ=0.9 * (1 - fat) * ramp(bowel, -1.9, -1.3))
        under = ramp(depth - rng.uniform(-2, 3), -1, 1)
        liver = ellipsoid(seat + rng.normal([-75, 0, -35], 12), rng.uniform([70, 60, 50], [135, 95, 85]))
        spleen = ellipsoid(fundus + rng.normal([25, 45, -15], 8), rng.uniform(25, 45, 3))
        veins = ramp(picture.medium + 0.5 * picture.fine, 2.0, 2.7)
        organ = (1 + 0.04 * picture.fine) * (1 - veins)
        picture.paint(picture.inside([liver, spleen], 2.0) * under, organ=organ, blood=1.2 * veins)

        stomach = ellipsoid(fundus, size * rng.uniform(0.55, 1), half_length=0)
        body = tube(fundus - [0, 0, 15], fundus + rng.normal([-20, -45, -45], 12), rng.uniform(10, 28))
        into = -distances(np.array([stomach, body]), picture.points) + 1.5 * picture.coarse
        picture.paint(ramp(into + rng.uniform(0, 5), -1, 1) * under, fat=1.0)
        picture.paint(ramp(into, -1, 1) * under, organ=0.5, muscle=0.5)
        # Gas lies in front, as the patient lies on the back.
        contents = ramp(picture.axes[1] - fundus[1] + size[1] * rng.uniform(-0.3, 1.6), -1, 1)
        contents *= rng.uniform(0.5, 1.5) * ramp(picture.medium, -2.5, rng.uniform(-2, 1))
        stirred, lumen = rng.random(), ramp(into - rng.uniform(3, 9) + picture.fine, -1, 1)
        picture.paint(lumen * under, blood=contents * stirred, muscle=contents * (1 - stirred))

    def _back(self, picture: "_Picture", rng: np.random.Generator, middle: Floats, radii: Floats) -> None:
        x, y, z = picture.axes
        spine = max(self.valve[1] + rng.uniform(58, 82), middle[1] + radii[1] - 62)
        column = np.hypot(x - middle[0], np.minimum(y - spine, 0)) - rng.uniform(14, 20)
        picture.paint(
            ramp(rng.uniform(2, 9) + 0.25 * np.maximum(y - spine, 0) - column, -1, 1), fat=0.5, muscle=0.45
        )
        disc = ramp(np.cos(z * (2 * np.pi / rng.uniform(22, 30))), 0.55, 0.8)
        marrow = rng.uniform(0.4, 0.9) * ramp(-column, 0, 3) * (1 - 3.5 * disc * (1 - disc))
        picture.paint(ramp(-column, -1, 1), fat=0.4 * marrow * (1 - disc), organ=marrow * (0.6 + 0.6 * disc))
        top = np.array([middle[0] + rng.uniform(14, 32), spine - rng.uniform(0, 20), self.valve[2] + 85])
        size = rng.uniform(9, 14)
        descending = tube(top, top + rng.normal([-14, -12, -260], 6), size)
        arch = tube(top, self.valve + rng.normal([-22, -18, 85], 5), size + 1)
        into = -distances(np.array([descending, arch]), picture.points)
        picture.paint(ramp(into + rng.uniform(1.5, 6), -1, 1), organ=0.55, fat=0.3)
        picture.paint(ramp(into, -1, 1), blood=rng.uniform(1.0, 1.6))

    def _chest_wall(
        self, picture: "_Picture", rng: np.random.Generator, middle: Floats, radii: Floats
    ) -> None:
        x, y, z = picture.axes
        narrowing = 1 - np.clip((z - self.apex[2] - 30) / rng.uniform(230, 330), 0, 0.9) ** 2
        across, deep = np.abs(x - middle[0]), np.abs(y - middle[1])
        size = ((across / radii[0]) ** 2.5 + (deep / radii[1]) ** 2.5) ** 0.4 + 1e-6
        depth = (1 - narrowing / size) * np.hypot(across, deep) + 0.8 * picture.coarse
        picture.paint(ramp(depth + rng.uniform(-2, 3), -1, 1), fat=0.9)
        marbling = ramp(picture.medium, 0.6, 1.6) * rng.random()
        muscle_mm = rng.uniform(10, 26) + 2.5 * picture.coarse + 22 * ramp(y - middle[1], 20, 80)
        sheet = ramp(2 - np.abs(depth - rng.uniform(9, 14)), 0, 1.5) * rng.random()
        marbling = np.maximum(marbling, sheet)
        picture.paint(ramp(depth, -1, 1), muscle=0.95 * (1 - marbling), fat=marbling)
        pitch = rng.uniform(24, 34)
        rib = np.hypot((depth - 5) / 4.5, ((z - 0.45 * y) % pitch - pitch / 2) / 7)
        marrow = ramp(rib, 0.85, 0.5) * rng.uniform(0.2, 0.9)
        picture.paint(ramp(rib, 1.15, 0.9) * rng.uniform(0.4, 1), fat=0.5 * marrow, organ=0.1 + 0.5 * marrow)
        picture.paint(ramp(depth - muscle_mm, -1, 1), fat=1 + 0.08 * picture.fine)
        breast = np.exp(-((across - 85) ** 2 + (z - self.apex[2] - 15) ** 2) / 4000) * (y < middle[1])
        skin = muscle_mm + rng.uniform(3, 22) + breast * max(rng.uniform(-40, 40), 0)
        picture.paint(ramp(depth - skin, -1, 1))
        arm = np.hypot(across - radii[0] - rng.uniform(80, 110), y - middle[1] - rng.uniform(0, 40))
        picture.paint(ramp(arm, 45, 43), fat=ramp(arm, 33, 36), muscle=ramp(arm, 36, 33))


class _Picture:
    """Densities at points, painted layer on layer."""

    def __init__(self, points: Floats, lattice: Images) -> None:
        self.points, self.lattice = points, lattice
        self.axes = np.ascontiguousarray(points.T, np.float32)
        self.fine, self.medium, self.coarse = map(partial(textures, lattice, points), (4.5, 11.0, 34.0))
        self.density = np.zeros((len(Tissue), len(points)), np.float32)

    def inside(self, solids: list[Floats], roughness_mm: float) -> Images:
        return ramp(distances(np.array(solids), self.points) + roughness_mm * self.medium, 1, -1)

    def paint(self, cover: float | Images, **densities: float | Images) -> None:
        self.density *= 1 - cover
        for name, density in densities.items():
            self.density[Tissue[name.upper()]] += cover * density
