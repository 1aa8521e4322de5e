"""Bring three volumes together that were taken in three breath-holds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage, optimize

from myotag.core.arrays import Floats
from myotag.io.volumetric.axis import Cup
from myotag.io.volumetric.maps import TagMaps
from myotag.io.volumetric.tagging import TagSet
from myotag.io.volumetric.volume import Volume

# In mid-wall radii.
MAX_SHIFT = 0.4
# Shifts that explain this share of the volumes' differences are taken whole, and others in proportion. On 17
# phantoms, those that explained under a fifth were off by as much as they measured.
CONVINCING = 0.4
# The chest does not move with the breath as the heart does, so only this many cups' widths are compared.
NEAR = 1.4


def aligned(sets: Sequence[TagSet], maps: TagMaps, cup: Cup) -> list[TagSet]:
    """Each volume moved to where the ventricle lay on average."""
    if sets[0].volume is sets[1].volume:
        return list(sets)
    lattice = np.mgrid[-NEAR:NEAR:21j, -NEAR:NEAR:21j, -NEAR / 2 : NEAR : 25j].reshape(3, -1).T
    points = cup.to_patient(lattice[np.linalg.norm(lattice, axis=1) < NEAR])
    points = points[np.all([tags.volume.holds(points, margin_mm=maps.step_mm) for tags in sets], axis=0)]
    nodes = maps.to_nodes(points)

    def balanced(two: Floats) -> Floats:
        return np.r_[two, -two[:3] - two[3:]].reshape(3, 3)

    def differences(two: Floats) -> Floats:
        shifted = zip(maps.tagged, balanced(two), strict=True)
        seen = np.array(
            [ndimage.map_coordinates(field, (nodes + shift).T, float, 1) for field, shift in shifted]
        )
        seen = (seen - seen.mean(axis=1, keepdims=True)) / (seen.std(axis=1, keepdims=True) + 1e-30)
        return np.ravel(seen - seen.mean(axis=0))

    def slopes(two: Floats) -> Floats:
        """Across most of a node, as linear interpolation has kinks."""
        return (
            np.transpose([differences(two + step) - differences(two - step) for step in 0.3 * np.eye(6)])
            / 0.6
        )

    if not len(nodes):
        return list(sets)
    limit = MAX_SHIFT * cup.radius_mm / maps.step_mm
    fit = optimize.least_squares(differences, np.zeros(6), slopes, (-limit, limit), "dogbox", xtol=0.01)
    explained = 1 - np.sum(fit.fun**2) / (np.sum(differences(np.zeros(6)) ** 2) + 1e-30)
    shifts_mm = min(explained / CONVINCING, 1) * maps.step_mm * balanced(fit.x) @ maps.axes.T
    return [
        TagSet(tags.wave, _moved(tags.volume, -shift), tags.complement and _moved(tags.complement, -shift))
        for tags, shift in zip(sets, shifts_mm, strict=True)
    ]


def _moved(volume: Volume, by_mm: Floats) -> Volume:
    affine = volume.affine.copy()
    affine[:3, 3] += by_mm
    return replace(volume, affine=affine)
