"""A quick look at a small box of a stack, which spares most stacks the search for a 3D grid in all of it."""

from collections.abc import Callable

import numpy as np

from myotag.core.arrays import Images
from myotag.io import limits
from myotag.io.volumetric.waves import find_waves

# An adult's heart, and over ten of the widest tags.
_BOX_MM = 128.0
# Of three wave vectors at right angles, one has a cosine of at least 0.58 with the slices' normal.
_THROUGH_SLICES = 0.4


def tagged_through_slices(
    frames_of: Callable[[int, int | None], Images], slices: int, voxel_mm: tuple[float, float, float]
) -> bool:
    """Whether any tag planes lie along the slices, in a box about the middle of the tissue.

    `frames_of` gives so many of a slice's first frames, or for None all that are to be looked at.
    `voxel_mm` is along x, y and the slices.
    """
    # Each slice's brightness by column and by row.
    sums = [(np.abs(first).sum(0), np.abs(first).sum(1)) for z in range(slices) for first in frames_of(z, 1)]
    by_x, by_y = (np.array(part, float) for part in zip(*sums, strict=True))
    spans = []
    for profile, step_mm in zip((by_x.sum(0), by_y.sum(0), by_x.sum(1)), voxel_mm, strict=True):
        size = min(len(profile), round(_BOX_MM * limits.fineness(voxel_mm[:2]) / step_mm))
        middle = np.average(np.arange(len(profile)), weights=profile + 1e-30)
        start = int(np.clip(middle - size / 2, 0, len(profile) - size))
        spans.append(slice(start, start + size))
    x, y, z = spans
    box = np.stack([frames_of(index, None)[:, y, x].copy() for index in range(slices)[z]], axis=1)
    waves = find_waves(box.transpose(0, 3, 2, 1), np.diag(voxel_mm))
    return bool(np.any(np.abs(waves[:, 2]) > _THROUGH_SLICES * np.linalg.norm(waves, axis=1)))
