"""NIfTI images, whose headers are often half filled in."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path

import nibabel as nib
import numpy as np
from numpy.typing import NDArray

from myotag.core.arrays import Floats
from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.core.study import Plane, Slice, Study
from myotag.io import limits
from myotag.io.files import reading
from myotag.io.overrides import Overrides
from myotag.io.volume import ShapeCheck, arrange, as_images, check_array, check_numeric, name_axes

# Its own inverse.
LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
# By the bits of xyzt_units.
_MM_PER_UNIT = {1: 1000.0, 2: 1.0, 3: 0.001}
_MS_PER_UNIT = {8: 1000.0, 16: 1.0, 24: 0.001}
# An adult's stack; see `limits.fineness`.
_SLICE_STEP_RANGE_MM = (2.0, 25.0)
_LONGEST_STACK_MM = 240.0
# Cine slices are always thicker than their pixels are wide.
_THINNEST_STEP_PX = 1.5
_BEST_GZIP_RATIO = 1032
# Correlation of the middle image with the last, above which they show the same anatomy.
_SAME_ANATOMY = 0.85
# How far a pixel may lie from where one regular volume would put it: well above rounding in headers.
_POSITION_TOLERANCE_MM = 0.1

# nibabel prints every header field that it repairs.
logging.getLogger("nibabel.global").setLevel(logging.CRITICAL)


def read_volume(path: Path, check: ShapeCheck) -> tuple[NDArray, nib.Nifti1Header, Floats | None]:
    """The voxels, the header, and the voxel-to-RAS matrix in mm if the file has one."""
    name, zipped = named(path.name), path.suffix.lower() == ".gz"
    with reading(path, "NIfTI"), nib.openers.Opener(str(path)) as stream:
        # From the fixed fields alone: nibabel would read extensions of any size.
        head = stream.read(nib.Nifti2Header.sizeof_hdr)
        kind = next(
            (kind for kind in (nib.Nifti1Header, nib.Nifti2Header) if kind.may_contain_header(head)), None
        )
        if kind is None:
            raise ValueError("it has no NIfTI header")
        header = kind(head[: kind.sizeof_hdr])
        shape, dtype, affine = header.get_data_shape(), header.get_data_dtype(), None
        check(shape)
        check_numeric(name, dtype)
        header.set_data_offset(max(header.get_data_offset(), kind.single_vox_offset))
        if header.get_data_offset() > limits.MAX_NIFTI_HEADER_BYTES:
            raise InputError(
                f"The header of {name} is larger than the limit of {limits.MAX_NIFTI_HEADER_BYTES >> 20} "
                "MiB. Save it without extensions."
            )
        if math.prod(shape) * dtype.itemsize > path.stat().st_size * (_BEST_GZIP_RATIO if zipped else 1):
            raise ValueError("it is shorter than its header says")
        if header["sform_code"] or header["qform_code"]:
            affine = np.diag([_mm_per_unit(header)] * 3 + [1]) @ header.get_best_affine()
            if not np.isfinite(affine).all() or np.linalg.matrix_rank(affine[:3, :3]) < 3:
                affine = None
        voxels = np.asarray(nib.arrayproxy.ArrayProxy(stream.fobj, header, mmap=False))
        stream.read(1)  # gzip checks its CRC only at the end, which nibabel never reaches.
        return voxels, header, affine


def read_nifti(path: Path, overrides: Overrides) -> Study:
    """One study from a 2D, 3D or 4D file."""
    name = named(path.name, "the study")

    def check(shape: Sequence[int]) -> None:
        if len(shape) < 2 or sum(size > 1 for size in shape[2:]) > 2:
            raise InputError(f"{name} has shape {shape}, but an image needs two to four axes.")
        # A third axis of unknown meaning is held to the limit on frames, which is the higher one.
        check_array(name, _stated_axes(shape, overrides) or "xyt", shape)

    array, header, affine = read_volume(path, check)
    array = as_images(name, array.T).T
    with np.errstate(invalid="ignore"):
        pixdim = np.abs(header["pixdim"][1:].astype(float))
    sizes = np.round(pixdim[:3] * _mm_per_unit(header), 6)
    axes = _stated_axes(array.shape, overrides) or _guessed_axes(name, array, sizes)
    letters = name_axes(name, array.shape, axes)
    volume = arrange(name, array, letters.replace("-", "") if "-" in letters else letters)

    if not volume[0, 0].flags.c_contiguous:
        volume = volume.copy()

    # The file's three spatial axes in our order, whichever of them holds the frames.
    order = [letters.index("x"), letters.index("y")]
    if max(order) > 2:
        spacing, step, affine = overrides.spacing(name, None), None, None
    else:
        order.append(3 - sum(order))
        affine = None if affine is None else affine[:, [*order, 3]]
        stated = _voxel_size(name, sizes[order], affine, header, overrides)
        spacing = overrides.spacing(name, None if stated is None else (stated[0], stated[1]))
        known = (
            stated is not None and letters.find("t") != order[2] and 0 < stated[2] <= limits.MAX_SLICE_STEP_MM
        )
        step = float(stated[2]) if stated is not None and known else None
    planes = None if affine is None else _planes(affine, spacing, len(volume))
    # Writers put 1 when they do not know. It counts in a stack that has geometry, or a rodent's pixels in mm.
    rodent = header["xyzt_units"] & 7 and 2 * _THINNEST_STEP_PX * max(spacing) <= 1
    if step == 1 and (len(volume) == 1 or (planes is None and not rodent)):
        step = None
    if (
        overrides.slice_step_mm
        and len(volume) > 1
        and not np.isclose(overrides.slice_step_mm, step or 0, rtol=1e-3)
    ):
        planes = None
    step = overrides.slice_step_mm or step

    times = overrides.times(volume.shape[1], frame_times(header, volume.shape[1]))
    thickness = step if len(volume) == 1 else None
    slices = tuple(
        Slice(frames, spacing, times, planes[index] if planes else None, thickness)
        for index, frames in enumerate(volume)
    )
    return Study(slices, step, affine)


def study_affine(study: Study) -> Floats | None:
    """Voxel to RAS mm, or None where no single matrix places every slice."""
    if study.affine is not None:
        return study.affine
    if not study.slices:
        return None
    first, last = study.slices[0], study.slices[-1]
    if first.plane is None or last.plane is None:
        return None
    step = first.thickness_mm or 1.0
    if len(study.slices) > 1:
        step = float((last.plane.origin - first.plane.origin) @ first.plane.normal) / (len(study.slices) - 1)
    tolerance_mm = _POSITION_TOLERANCE_MM * limits.fineness(first.spacing_mm)
    if abs(step) < tolerance_mm:
        return None
    for index, cine in enumerate(study.slices):
        corners = np.array([[0, 0], [1, 0], [0, 1]]) * cine.frames.shape[:0:-1]
        expected = first.plane.to_patient(corners * first.spacing_mm) + index * step * first.plane.normal
        if cine.plane is None or not np.allclose(
            cine.plane.to_patient(corners * cine.spacing_mm), expected, rtol=0, atol=tolerance_mm
        ):
            return None
    affine = np.eye(4)
    affine[:3, :3] = np.stack([first.plane.x_axis, first.plane.y_axis, first.plane.normal], axis=1)
    affine[:3, :3] *= (*first.spacing_mm, step)
    affine[:3, 3] = first.plane.origin
    return LPS_TO_RAS @ affine


def _mm_per_unit(header: nib.Nifti1Header) -> float:
    return _MM_PER_UNIT.get(int(header["xyzt_units"]) & 7, 1.0)


def _stated_axes(shape: Sequence[int], overrides: Overrides) -> str | None:
    """The user's order, or the standard's. None for a 3D file, as many put time third."""
    if overrides.axes:
        return overrides.axes
    if len(shape) > 4:
        return "xy" + "z" * (shape[2] > 1) + "t" * (max(shape[3:]) > 1)
    if len(shape) != 3 or shape[2] == 1:
        return "xyzt"[: len(shape)]
    if overrides.frame_time_ms is not None:
        return "xyt"
    return None if overrides.slice_step_mm is None else "xyz"


def _guessed_axes(name: str, array: NDArray, sizes_mm: Floats) -> str:
    """For a 3D file, whose header and pixels must agree."""
    count, step_mm = array.shape[2], sizes_mm[2]
    pixel_mm = max(sizes_mm[:2])
    thinnest = min(_SLICE_STEP_RANGE_MM[0], _THINNEST_STEP_PX * pixel_mm)
    thickest = min(_SLICE_STEP_RANGE_MM[1], _LONGEST_STACK_MM / count) * limits.fineness([pixel_mm])
    # Exactly 1 is what writers put when they do not know, so it describes no stack, even a mouse's.
    stack = step_mm != 1 and thinnest <= step_mm <= thickest
    with np.errstate(all="ignore"):
        still = (
            np.corrcoef(array[..., (count - 1) // 2].ravel(), array[..., -1].ravel())[0, 1] > _SAME_ANATOMY
        )
    if stack != still:
        return "xyz" if stack else "xyt"
    raise InputError(
        f"The third axis of {name}, of length {count}, could be frames or slices. "
        "If it holds the frames of several slices end to end, as ITK writes a DICOM folder, give that "
        "folder. Else say which with `axes=xyt` or `axes=xyz`."
    )


def _voxel_size(
    name: str, pixdim: Floats, affine: Floats | None, header: nib.Nifti1Header, overrides: Overrides
) -> Floats | None:
    """From pixdim or the affine, in mm. A size of exactly 1 yields to the other, as it is every default."""
    scales = pixdim if affine is None else np.round(np.linalg.norm(affine[:3, :3], axis=0), 6)
    unit = _mm_per_unit(header)
    pixdim_set, scales_set = (not np.allclose(sizes[:2], unit) for sizes in (pixdim, scales))
    if not pixdim_set and not scales_set:
        return pixdim if header["xyzt_units"] & 7 or (affine is not None and in_patient(affine)) else None
    if pixdim_set and scales_set and not np.allclose(pixdim[:2], scales[:2], rtol=1e-3):
        if overrides.spacing_mm is None:
            raise InputError(
                f"{name} states two pixel spacings: {pixdim[0]:g} x {pixdim[1]:g} mm in pixdim and "
                f"{scales[0]:g} x {scales[1]:g} mm in its sform. Give the true one with `spacing`."
            )
        return scales if np.allclose(overrides.spacing_mm, scales[:2], rtol=1e-3) else pixdim
    if pixdim_set and scales_set:
        return np.array([*pixdim[:2], pixdim[2] if scales[2] == unit else scales[2]])
    return scales if scales_set else pixdim


def in_patient(affine: Floats) -> bool:
    """An axis-aligned matrix at the origin was made up."""
    return bool(np.count_nonzero(np.abs(affine[:3]) > 1e-6) > 3)


def _planes(affine: Floats, spacing_mm: tuple[float, float], count: int) -> list[Plane] | None:
    """Patient geometry, if the affine has any and agrees with the spacing."""
    x, y, z, origin = (LPS_TO_RAS @ affine)[:3].T
    lengths = np.linalg.norm([x, y], axis=1)
    x_axis, y_axis = x / lengths[0], y / lengths[1]
    if (
        not in_patient(affine)
        or not np.allclose(lengths, spacing_mm, rtol=1e-3)
        or abs(x_axis @ y_axis) > 0.01
    ):
        return None
    return [Plane(origin + index * z, x_axis, y_axis) for index in range(count)]


def frame_times(header: nib.Nifti1Header, frames: int) -> Floats | None:
    """In ms, if the header states a believable step."""
    with np.errstate(invalid="ignore"):
        step = abs(float(header["pixdim"][4]))
    unit = _MS_PER_UNIT.get(int(header["xyzt_units"]) & 56, np.nan)
    shortest, longest = limits.FRAME_TIME_RANGE_MS
    if header["dim"][0] < 4 or step == 1 or not shortest <= step * unit <= longest:
        return None
    return np.round(
        unit * (np.nan_to_num(float(header["toffset"]), posinf=0, neginf=0) + step * np.arange(frames)), 3
    )
