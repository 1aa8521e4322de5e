"""Where the left ventricle lies in a tagged volume: a cup of moving tags around untagged blood.

No trained model takes part, so a study has the same views whichever model outlines them.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import ndimage, optimize, signal

from myotag.core.arrays import Floats, Images
from myotag.io.volumetric.maps import TagMaps

# The mid-wall radius lies between these many tag spacings, and under this share of the volume's width.
RADIUS_TAGS = (1.6, 12.0)
WIDEST = 0.42
# From the equator to the apex, in radii, and the scatter of its logarithm.
ASPECT, ASPECT_SCATTER = 1.9, 0.25
# Against the contrast of wall and blood. The first keeps the cup at the apex where slow blood stays tagged;
# on twelve phantoms, 0.4 to 0.8 put the axis equally near it.
OUTSIDE_WEIGHT, ODDNESS_WEIGHT = 0.6, 0.01
# How many of the best first guesses are refined.
STARTS = 5


@dataclass(frozen=True, eq=False)
class Cup:
    """Half an ellipsoid through the middle of the wall, averaged over the beat, in patient mm.

    `center` is the middle of its equator, and `to_apex` runs from there to its tip.
    """

    center: Floats
    to_apex: Floats
    radius_mm: float

    @property
    def axis(self) -> Floats:
        """Unit vector towards the apex."""
        return self.to_apex / np.linalg.norm(self.to_apex)

    def to_patient(self, points: Floats) -> Floats:
        """From a frame in which it is half of the unit sphere, with the apex at z = 1. Shape (..., 3)."""
        across = self.radius_mm * np.linalg.svd(self.to_apex[None])[2][1:]
        return self.center + points @ np.r_[across, [self.to_apex]]


def find_cup(maps: TagMaps) -> Cup:
    """The cup that suits the tags best."""
    blood = _levelled(maps.tagged.mean(axis=0))
    wall = np.sqrt(blood * _levelled(maps.moving.mean(axis=0)))
    smallest, largest = np.multiply(RADIUS_TAGS, maps.tag_spacing_mm / maps.step_mm)
    largest = max(smallest, min(largest, WIDEST * np.median(wall.shape)))
    starts = [
        start for radius in np.geomspace(smallest, largest, 6) for start in _starts(wall, blood, radius)
    ]
    starts.sort(key=lambda start: _misfit(start, wall, blood))
    fits = [
        optimize.minimize(
            _misfit,
            start,
            (wall, blood),
            "Nelder-Mead",
            options={"initial_simplex": start + start[6] / 4 * np.eye(8, 7), "xatol": 0.05, "fatol": 1e-3},
        )
        for start in starts[:STARTS]
    ]
    best = min(fits, key=lambda fit: fit.fun).x * maps.step_mm
    return Cup(maps.origin + maps.axes @ best[:3], maps.axes @ best[3:6], float(abs(best[6])))


def _levelled(amplitude: Images) -> Images:
    """From 0 to 1, saturating so that the side of the wall that is far from the coil counts as much."""
    return np.tanh(amplitude / (np.quantile(amplitude, 0.97) + 1e-30))


def _starts(wall: Images, blood: Images, radius: float) -> list[Floats]:
    """Cups in every direction, about the best sphere of this radius. Lengths are in nodes from here on."""
    reach = int(radius) + 2
    distance = np.linalg.norm(np.indices([2 * reach + 1] * 3) - reach, axis=0)
    shell, ball = np.exp(-0.5 * (distance - radius) ** 2), distance < 0.6 * radius
    score = signal.fftconvolve(wall, shell / shell.sum(), "same") - signal.fftconvolve(
        blood, ball / ball.sum(), "same"
    )
    center = np.array(np.unravel_index(score.argmax(), score.shape))
    directions = np.array([way for way in product([-1, 0, 1], repeat=3) if any(way)])
    directions = radius * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    return [np.r_[center - back * way, ASPECT * way, radius] for way in directions for back in (0, 0.7)]


def _unit_cup() -> tuple[Floats, Floats, Floats]:
    """Points on the wall, in the blood up to the atrium, and outside the wall. The apex is at z = 1."""
    height = np.linspace(-0.25, 1, 240)
    turn = np.pi * (3 - np.sqrt(5)) * np.arange(len(height))
    wall = np.c_[np.sqrt(1 - height**2)[:, None] * np.c_[np.cos(turn), np.sin(turn)], height]
    blood = np.r_[wall[::2] * [0.45, 0.45, 0.7], wall[:80:2] * [0.45, 0.45, 1] - [0, 0, 0.4]]
    return wall, blood, wall[::2] * [1.5, 1.5, 1.3]


_WALL, _BLOOD, _OUTSIDE = _unit_cup()


def _misfit(unknowns: Floats, wall: Images, blood: Images) -> float:
    cup = Cup(unknowns[:3], unknowns[3:6], abs(unknowns[6]))
    on_wall, in_blood, outside = (
        ndimage.map_coordinates(field, cup.to_patient(points).T, order=1, mode=mode).mean()
        for field, points, mode in (
            (wall, _WALL, "grid-constant"),
            (blood, _BLOOD, "nearest"),
            (wall, _OUTSIDE, "nearest"),
        )
    )
    oddness = np.log(np.linalg.norm(cup.to_apex) / (ASPECT * cup.radius_mm)) / ASPECT_SCATTER
    return float(in_blood - on_wall + OUTSIDE_WEIGHT * outside + ODDNESS_WEIGHT * oddness**2)
