"""A volume through the cardiac cycle, and the tag planes in it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np

from myotag.core.arrays import Floats, Images, Mask
from myotag.core.reasons import Reason
from myotag.core.study import Study
from myotag.io.nifti import study_affine
from myotag.io.scans import LPS_TO_RAS
from myotag.io.volumetric.waves import find_waves

NO_GEOMETRY = Reason(
    "volume-without-geometry",
    "The volume has no affine, so it may be a mirror image, and twist and shear may have the wrong sign.",
)


@dataclass(frozen=True, eq=False)
class Volume:
    """Voxels of shape (frames, i, j, k), and the matrix from (i, j, k, 1) to patient mm."""

    voxels: Images
    affine: Floats
    times_ms: Floats | None = None
    warnings: tuple[Reason, ...] = ()

    @classmethod
    def of(cls, study: Study) -> Self | None:
        """The slices of a study as one volume, if they are alike and evenly spaced."""
        first, affine = study.slices[0], study_affine(study)
        warnings = [warning for cine in study.slices for warning in cine.warnings]
        if len({cine.frames.shape for cine in study.slices}) > 1:
            return None
        if affine is not None and np.allclose(
            np.linalg.norm(affine[:3, :2], axis=0), first.spacing_mm, rtol=1e-3
        ):
            affine = LPS_TO_RAS @ affine
        elif first.plane is None and study.slice_step_mm:
            affine = np.diag([*first.spacing_mm, study.slice_step_mm, 1])
            warnings.append(NO_GEOMETRY)
        else:
            return None
        voxels = np.stack([cine.frames for cine in study.slices], axis=1).transpose(0, 3, 2, 1)
        return cls(voxels, affine, first.times_ms, tuple(dict.fromkeys(warnings)))

    @cached_property
    def waves(self) -> Floats:
        """Wave vectors of its sets of tag planes, in radians per patient mm, shape (0 to 3, 3)."""
        return find_waves(self.voxels, self.affine[:3, :3])

    @cached_property
    def frames_last(self) -> Images:
        """A copy of the voxels, shape (i, j, k, frames), which is the fastest to interpolate."""
        return np.ascontiguousarray(np.moveaxis(self.voxels, 0, -1))

    @property
    def corners(self) -> Floats:
        """In patient mm, shape (8, 3)."""
        return self.to_patient(np.array([*product([0, 1], repeat=3)]) * self.voxels.shape[1:] - 0.5)

    def to_patient(self, indices: Floats) -> Floats:
        """Voxel indices to patient mm, shape (..., 3)."""
        return indices @ self.affine[:3, :3].T + self.affine[:3, 3]

    def to_voxels(self, points: Floats) -> Floats:
        """Patient mm to voxel indices, shape (..., 3)."""
        return (points - self.affine[:3, 3]) @ np.linalg.inv(self.affine[:3, :3]).T

    def holds(self, points: Floats, *, margin_mm: float = 0.0) -> Mask:
        """Whether points of shape (..., 3) lie at least this far inside."""
        half = np.array(self.voxels.shape[1:]) / 2
        margin = margin_mm / np.linalg.norm(self.affine[:3, :3], axis=0)
        return np.all(np.abs(self.to_voxels(points) + 0.5 - half) <= half - margin, axis=-1)

    def step_mm(self, direction: Floats) -> float:
        """How far a point moves in this direction to pass one voxel."""
        return float(
            np.linalg.norm(direction) / np.linalg.norm(np.linalg.solve(self.affine[:3, :3], direction))
        )
