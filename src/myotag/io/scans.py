"""A NIfTI or NRRD file as its header describes it. The voxels are read when asked for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from myotag.core.arrays import Floats
from myotag.core.names import named
from myotag.io import formats, limits
from myotag.io.files import reading

# Its own inverse.
LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
# What a cine can span: from a mouse's systole to two slow beats.
_SPAN_RANGE_MS = (40.0, 3000.0)


@dataclass(frozen=True, eq=False)
class Scan:
    """An array whose first three axes should lie in space, and the fourth in time.

    Attributes
    ----------
    affine
        Voxel to RAS mm, if the file has one.
    sizes_mm
        A voxel's three sides, where the header states them apart from the affine.
    unit_mm
        The header's unit of length, if it names one.
    notes
        A NIfTI file's JSON sidecar, or the fields of an NRRD header.
    """

    path: Path
    kind: str
    shape: tuple[int, ...]
    read: Callable[[], NDArray]
    affine: Floats | None
    sizes_mm: Floats
    unit_mm: float | None
    times_ms: Floats | None
    notes: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """How messages refer to it."""
        return named(self.path.name, "the study")

    @property
    def is_placed(self) -> bool:
        """Whether its affine says where it lies in the patient."""
        return self.affine is not None and in_patient(self.affine)

    @property
    def frames(self) -> int:
        """Along its fourth axis."""
        return self.shape[3] if len(self.shape) > 3 else 1

    @cached_property
    def voxels(self) -> NDArray:
        """As stored."""
        limits.check_pixels(self.name, self.shape)
        with reading(self.path, self.kind):
            return self.read()


def open_scan(path: Path) -> Scan:
    """Read the header of a file whose name ends in one of `formats.SCAN_SUFFIXES`."""
    if formats.suffix(path) in formats.NRRD.suffixes:
        from myotag.io.nrrd import open_nrrd

        return open_nrrd(path)
    from myotag.io.nifti import open_nifti

    return open_nifti(path)


def in_patient(affine: Floats) -> bool:
    """An axis-aligned matrix at the origin was made up."""
    return bool(np.count_nonzero(np.abs(affine[:3]) > 1e-6) > 3)


def sound_affine(affine: Floats) -> Floats | None:
    """The matrix, unless it is not finite or flattens space."""
    return affine if np.isfinite(affine).all() and np.linalg.matrix_rank(affine[:3, :3]) == 3 else None


def in_ms(times: Floats, unit_ms: float | None = None) -> Floats | None:
    """Frame times in ms, if they are believable. Without a unit, at most one of seconds and ms can fit.

    A step of exactly 1 is what writers put when they do not know, and what counts frames.

    >>> in_ms(np.array([0, 0.04, 0.08])), in_ms(np.array([0, 40.0, 80])), in_ms(np.array([0, 1.0, 2]))
    (array([ 0., 40., 80.]), array([ 0., 40., 80.]), None)
    """
    if len(times) < 2 or not np.isfinite(times).all() or np.diff(times).min() <= 0:
        return None
    step, (shortest, longest) = np.median(np.diff(times)), limits.FRAME_TIME_RANGE_MS
    for unit in (unit_ms,) if unit_ms else (1.0, 1000.0):
        spans_a_beat = _SPAN_RANGE_MS[0] <= unit * np.ptp(times) <= _SPAN_RANGE_MS[1]
        if (
            abs(step - 1) > 1e-6
            and shortest <= round(step * unit, 3) <= longest
            and (unit_ms or spans_a_beat)
        ):
            return np.round(unit * times, 3)
    return None
