"""Where the left ventricle lies in a tagged volume: a cup of moving tags around untagged blood.

No trained model takes part, so a study has the same views whichever model outlines them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import fft, ndimage, optimize, signal

from myotag.core.arrays import Floats, Images
from myotag.io.volumetric.tagging import TagSet

# Shares of the frames: after blood has lost its tags, and before the wall has.
PROBED = np.linspace(0.2, 0.8, 6)
# Width of the band about a tag peak, as a share of its frequency: about what the wall's strain shifts it by.
BAND = 0.3
# The mid-wall radius lies between these many tag spacings, and under this share of the volume's width.
RADIUS_TAGS = (1.6, 12.0)
WIDEST = 0.42
# From the equator to the apex, in radii, and the scatter of its logarithm.
ASPECT, ASPECT_SCATTER = 1.9, 0.25
# Against the contrast of wall and blood. The first keeps the cup at the apex where slow blood stays tagged;
# on twelve phantoms, 0.4 to 0.8 put the axis equally near it.
OUTSIDE_WEIGHT, ODDNESS_WEIGHT = 0.6, 0.01
# Nodes along each side of the maps that are searched, and how many of the best first guesses are refined.
MAX_NODES = 56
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


def find_cup(sets: Sequence[TagSet]) -> Cup:
    """The cup that suits the tags best."""
    axes = np.linalg.qr(np.transpose([tags.normal for tags in sets]))[0]
    corners = np.array([tags.volume.corners @ axes for tags in sets])
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    spacing = float(np.mean([tags.spacing_mm for tags in sets]))
    step = max(spacing / 2.5, (high - low).max() / MAX_NODES)
    nodes = np.stack(np.meshgrid(*map(np.arange, low, high, [step] * 3), indexing="ij"), axis=-1) @ axes.T
    tagged, moving = np.mean([_tag_maps(tags, nodes) for tags in sets], axis=0)
    wall = np.sqrt(_levelled(tagged) * _levelled(moving))
    blood = _levelled(tagged)

    smallest = RADIUS_TAGS[0] * spacing / step
    largest = max(smallest, min(RADIUS_TAGS[1] * spacing, WIDEST * np.median(high - low)) / step)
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
    best = min(fits, key=lambda fit: fit.fun).x * step
    return Cup(axes @ (low + best[:3]), axes @ best[3:6], float(abs(best[6])))


def _tag_maps(tags: TagSet, nodes: Floats) -> tuple[Images, Images]:
    """At each node, the amplitude of the tags and of that part of them whose phase changes."""
    volume = tags.volume
    cycles = np.stack(np.meshgrid(*map(fft.fftfreq, volume.voxels.shape[1:]), indexing="ij"), axis=-1)
    away = 2 * np.pi * cycles @ np.linalg.inv(volume.affine[:3, :3]) - tags.wave
    band = np.exp(-0.5 * np.sum(away**2, axis=-1) / np.sum((BAND * tags.wave) ** 2)).astype(np.float32)
    band[0, 0, 0] = 0
    frames = np.unique(np.rint(PROBED * (len(volume.voxels) - 1)).astype(int))
    waves = np.array([fft.ifftn(fft.fftn(volume.voxels[frame]) * band) for frame in frames])
    waves /= np.abs(waves).mean(axis=(1, 2, 3), keepdims=True) + 1e-30
    tagged = np.abs(waves).mean(axis=0)
    moving = np.sqrt(np.maximum(tagged**2 - np.abs(waves.mean(axis=0)) ** 2, 0))
    places = np.moveaxis(volume.to_voxels(nodes), -1, 0)
    tagged, moving = (
        ndimage.map_coordinates(field, places, order=1, mode="grid-constant") for field in (tagged, moving)
    )
    return tagged, moving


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


def _misfit(cup: Floats, wall: Images, blood: Images) -> float:
    center, to_apex, radius = cup[:3], cup[3:6], abs(cup[6])
    frame = np.r_[radius * np.linalg.svd(to_apex[None])[2][1:], [to_apex]]
    on_wall, in_blood, outside = (
        ndimage.map_coordinates(field, (center + points @ frame).T, order=1, mode=mode).mean()
        for field, points, mode in (
            (wall, _WALL, "grid-constant"),
            (blood, _BLOOD, "nearest"),
            (wall, _OUTSIDE, "nearest"),
        )
    )
    oddness = np.log(np.linalg.norm(to_apex) / (ASPECT * radius)) / ASPECT_SCATTER
    return float(in_blood - on_wall + OUTSIDE_WEIGHT * outside + ODDNESS_WEIGHT * oddness**2)
