"""Tagged volumes from NIfTI files and arrays."""

from collections.abc import Sequence

import numpy as np

from myotag.core.errors import InputError
from myotag.core.study import Study
from myotag.io import limits
from myotag.io.overrides import Overrides
from myotag.io.scans import LPS_TO_RAS, Scan
from myotag.io.volume import as_images
from myotag.io.volumetric import MIN_SLICES
from myotag.io.volumetric.probing import tagged_through_slices
from myotag.io.volumetric.reslicing import resliced
from myotag.io.volumetric.tagging import tag_sets
from myotag.io.volumetric.volume import Volume

_REMEDY = "Give one file, the two of a pair, or three volumes with their tag planes at right angles."


def placed_volume(scan: Scan, overrides: Overrides) -> Volume | None:
    """A file of axes x, y, z and t whose header places it. Unlike a stack's, any axis may be coarse."""
    affine, sizes = scan.affine, scan.sizes_mm
    if affine is None or len(scan.shape) != 4 or min(scan.shape[:3]) < MIN_SLICES:
        return None
    steps = np.linalg.norm(affine[:3, :3], axis=0)
    unlike = not np.allclose(steps * sizes[0], sizes * steps[0], rtol=1e-3)
    if unlike or np.allclose(steps, 1) or scan.frames > limits.MAX_FRAMES:
        return None  # Which of two sizes is meant, if any, is for `layout_of` to judge.
    overrides.spacing(scan.name, (steps.min(), steps.min()))
    voxels = as_images(scan.name, scan.voxels.T).transpose(0, 3, 2, 1)
    return Volume(voxels, LPS_TO_RAS @ affine, overrides.times(scan.frames, scan.times_ms))


def grid_study(name: str, study: Study, step_mm: float) -> Study | None:
    """The views of a stack that is a volume with a 3D grid."""
    slices, voxel_mm = study.slices, (*study.slices[0].spacing_mm, step_mm)
    if not tagged_through_slices(lambda index, count: slices[index].frames[:count], len(slices), voxel_mm):
        return None
    volume = Volume.of(study)
    sets = tag_sets([volume]) if volume and len(volume.voxels) > 1 else []
    return resliced(name, sets) if sets else None


def line_study(name: str, parts: Sequence[Volume | Study]) -> tuple[Study, list[Volume]]:
    """The views of three line-tagged volumes, or of three complementary pairs; and the volumes."""
    volumes = []
    for number, part in enumerate(parts, 1):
        volume = part if isinstance(part, Volume) else len(part.slices) >= MIN_SLICES and Volume.of(part)
        if not volume:
            raise InputError(
                f"{name} holds {len(parts)} volumes, of which number {number} has under {MIN_SLICES} slices "
                f"or no step between them. {_REMEDY} A step is the third number of `spacing`."
            )
        if len(volume.voxels) == 1:
            raise InputError(
                f"{name} holds volumes of one frame. Give each with all its frames, as a 4D file."
            )
        if len(volume.waves) != 1:
            cause = "a grid of tags" if len(volume.waves) else "no tags"
            raise InputError(
                f"{name} holds {len(parts)} volumes, of which number {number} has {cause}. {_REMEDY}"
            )
        volumes.append(volume)
    sets = tag_sets(volumes)
    if not sets or (len(volumes) > 3 and not all(tags.complement for tags in sets)):
        cause = "are not three complementary pairs" if sets else "are not tagged in three directions"
        raise InputError(f"{name} holds {len(parts)} volumes that {cause}. {_REMEDY}")
    return resliced(name, sets), volumes
