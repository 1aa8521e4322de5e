"""Where in space the tags last, and where they move: the anatomy that every set of tag planes shows alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import fft, ndimage

from myotag.core.arrays import Floats, Images
from myotag.io.volumetric.tagging import TagSet

# Shares of the frames: after blood has lost its tags, and before the wall has.
PROBED = np.linspace(0.2, 0.8, 6)
# Width of the band about a tag peak, as a share of its frequency: about what the wall's strain shifts it by.
BAND = 0.3
# That band resolves half a tag. A large volume gets coarser nodes, of which it has this many along a side.
NODES_A_TAG, MAX_NODES = 2.5, 72


@dataclass(frozen=True, eq=False)
class TagMaps:
    """Amplitudes of shape (sets, i, j, k), at the nodes `origin + step_mm * axes @ (i, j, k)`.

    `tagged` is that of the tags, and `moving` that of the part of them whose phase changes.
    """

    tagged: Images
    moving: Images
    origin: Floats
    axes: Floats
    step_mm: float
    tag_spacing_mm: float

    @classmethod
    def of(cls, sets: Sequence[TagSet]) -> Self:
        """Over all that the volumes cover."""
        axes = np.linalg.qr(np.transpose([tags.normal for tags in sets]))[0]
        corners = np.array([tags.volume.corners @ axes for tags in sets])
        low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
        spacing = float(np.mean([tags.spacing_mm for tags in sets]))
        step = max(spacing / NODES_A_TAG, float((high - low).max()) / MAX_NODES)
        nodes = np.stack(np.meshgrid(*map(np.arange, low, high, [step] * 3), indexing="ij"), axis=-1) @ axes.T
        tagged, moving = np.stack([_amplitudes(tags, nodes) for tags in sets], axis=1)
        return cls(tagged, moving, axes @ low, axes, step, spacing)

    def to_nodes(self, points: Floats) -> Floats:
        """Patient mm to indices, shape (..., 3)."""
        return (points - self.origin) @ self.axes / self.step_mm


def _amplitudes(tags: TagSet, nodes: Floats) -> list[Images]:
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
    return [
        ndimage.map_coordinates(field, places, order=1, mode="grid-constant") for field in (tagged, moving)
    ]
