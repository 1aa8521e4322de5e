"""Whether volumes hold tag planes along three axes, and which volume holds which."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from myotag.core.arrays import Floats
from myotag.io.grouping import clustered
from myotag.io.volumetric.volume import Volume

# Tag planes within 20 degrees are one set.
_SAME_SET = np.cos(np.radians(20))
# The volume that three unit normals span: 1 at right angles.
_MIN_SPAN = 0.8
# Tags are laid in the scanner's frame, so a repeat's correlate near +1 and a complement's near -1.
_OPPOSITE = -0.5
# The power of their difference at the tags' frequency over its mean power, which is near 1 for noise.
_MIN_EVIDENCE = 100.0


@dataclass(frozen=True, eq=False)
class TagSet:
    """Parallel tag planes: their wave vector in radians per patient mm, and the volume that shows them.

    `complement` is the same volume with its tags inverted.
    """

    wave: Floats
    volume: Volume
    complement: Volume | None = None

    @property
    def normal(self) -> Floats:
        """Unit vector across the planes."""
        return self.wave / np.linalg.norm(self.wave)

    @property
    def spacing_mm(self) -> float:
        """Between the planes, as they show: half of what was laid, if a magnitude image folds them."""
        return float(2 * np.pi / np.linalg.norm(self.wave))


def tag_sets(volumes: Sequence[Volume]) -> list[TagSet]:
    """Three sets that span space, from a 3D grid or from volumes of one set each; or none.

    Of repeats, the last is taken.
    """
    if grids := [volume for volume in volumes if len(volume.waves) == 3]:
        last = _last(grids)
        share = np.linalg.norm(last.wave) / np.linalg.norm(last.volume.waves[0])
        return [replace(last, wave=share * wave) for wave in last.volume.waves]
    lined = [TagSet(volume.waves[0], volume) for volume in volumes if len(volume.waves) == 1]
    alike = clustered(lined, lambda first, second: abs(first.normal @ second.normal) > _SAME_SET)
    if len(alike) != 3 or abs(np.linalg.det([sets[0].normal for sets in alike])) < _MIN_SPAN:
        return []
    if not all(_parallel(sets[0].volume, tags.volume) for sets in alike for tags in sets):
        return []  # One direction in stacks at two angles: these are line pairs in short and in long axis.
    return [_last([tags.volume for tags in sets]) for sets in alike]


def volumes_of(sets: Sequence[TagSet]) -> list[Volume]:
    """Those that show the sets, each once."""
    return list(dict.fromkeys(volume for tags in sets for volume in (tags.volume, tags.complement) if volume))


def _last(volumes: Sequence[Volume]) -> TagSet:
    *earlier, last = volumes
    for first in reversed(earlier):
        # Magnitude images of fully inverted tags show them at double frequency; a pair differs at half that.
        for share in (1, 0.5):
            if _complementary(first, last, share * first.waves[0]):
                return TagSet(share * first.waves[0], first, last)
    return TagSet(last.waves[0], last)


def _parallel(first: Volume, second: Volume) -> bool:
    steps = [volume.affine[:3, 2] / np.linalg.norm(volume.affine[:3, 2]) for volume in (first, second)]
    return bool(abs(steps[0] @ steps[1]) > _SAME_SET)


def _complementary(first: Volume, second: Volume, wave: Floats) -> bool:
    """Judged on the mean frame, in which inverted tags no longer fold."""
    if first.voxels.shape != second.voxels.shape or not np.allclose(first.affine, second.affine, atol=0.01):
        return False
    phases = np.tensordot(wave @ first.affine[:3, :3], np.indices(first.voxels.shape[1:]), 1)
    a, b = (mean - mean.mean() for mean in (first.voxels.mean(axis=0), second.voxels.mean(axis=0)))
    ours, theirs = (np.sum(image * np.exp(-1j * phases)) for image in (a, b))
    evident = abs(ours - theirs) ** 2 > _MIN_EVIDENCE * np.sum((a - b) ** 2)
    return bool(evident and np.cos(np.angle(ours) - np.angle(theirs)) < _OPPOSITE)
