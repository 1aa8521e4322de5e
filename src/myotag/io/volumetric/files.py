"""Tagged volumes from NIfTI files and arrays."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.core.study import Study
from myotag.io import limits
from myotag.io.nifti import LPS_TO_RAS, frame_times, read_volume
from myotag.io.overrides import Overrides
from myotag.io.volume import as_images
from myotag.io.volumetric import MIN_SLICES
from myotag.io.volumetric.reslicing import resliced
from myotag.io.volumetric.tagging import tag_sets
from myotag.io.volumetric.volume import Volume

_REMEDY = "Give one file, the two of a pair, or three volumes with their tag planes at right angles."


def read_nifti_volume(path: Path, overrides: Overrides) -> Volume | None:
    """A file of axes x, y, z and t whose header places it. Unlike a stack's, any axis may be coarse."""
    name = named(path.name, "the study")

    def check(shape: Sequence[int]) -> None:
        limits.check_pixels(name, shape)

    array, header, affine = read_volume(path, check)
    sides, sizes = array.shape[:3], header["pixdim"][1:4]
    if affine is None or array.ndim != 4 or min(sides) < MIN_SLICES or array.shape[3] > limits.MAX_FRAMES:
        return None
    steps = np.linalg.norm(affine[:3, :3], axis=0)
    if not np.allclose(steps / steps[0], sizes / sizes[0], rtol=1e-3) or np.allclose(steps, 1):
        return None  # Which of two sizes is meant, if any, is for `read_nifti` to judge.
    overrides.spacing(name, (steps.min(), steps.min()))
    times = overrides.times(array.shape[3], frame_times(header, array.shape[3]))
    return Volume(as_images(name, array.T).transpose(0, 3, 2, 1), LPS_TO_RAS @ affine, times)


def grid_study(name: str, study: Study) -> Study | None:
    """The views of a stack that is a volume with a 3D grid."""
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
