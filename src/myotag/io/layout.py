"""Which axes of a scan are which, and where its slices lie. Headers are often half filled in."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from myotag.core.arrays import Floats
from myotag.core.errors import InputError
from myotag.core.study import TOWARDS_BASE, Plane, Slice, Study
from myotag.io import limits
from myotag.io.overrides import Overrides
from myotag.io.scans import LPS_TO_RAS, Scan, in_patient
from myotag.io.volume import arrange, as_images, check_array, check_not_k_space, name_axes

# An adult's stack; see `limits.fineness`.
_SLICE_STEP_RANGE_MM = (2.0, 25.0)
_LONGEST_STACK_MM = 240.0
# Cine slices are always thicker than their pixels are wide.
_THINNEST_STEP_PX = 1.5
# Correlation of the middle image with the last, above which they show the same anatomy.
_SAME_ANATOMY = 0.85


@dataclass(frozen=True, eq=False)
class Layout:
    """A scan as slices. `shape` is (slices, frames, rows, columns); `affine` is (x, y, slice) to RAS."""

    scan: Scan
    axes: str
    shape: tuple[int, ...]
    spacing_mm: tuple[float, float]
    step_mm: float | None
    affine: Floats | None
    planes: list[Plane] | None
    times_ms: Floats | None
    is_reversed: bool = False

    @property
    def thickness_mm(self) -> float | None:
        """Only a lone slice's third side is its thickness."""
        return self.step_mm if self.shape[0] == 1 else None

    def plane(self, index: int) -> Plane | None:
        """Of one slice, if there is patient geometry."""
        return self.planes[index] if self.planes else None

    def voxels(self) -> NDArray:
        """With the axes of `shape`, and the values as stored."""
        return arrange(self.scan.name, self.scan.voxels, self.axes)[:: -1 if self.is_reversed else 1]

    def study(self) -> Study:
        """With its pixels, which are read now."""
        voxels = self.voxels()
        check_not_k_space(self.scan.name, voxels)
        slices = tuple(
            Slice(frames, self.spacing_mm, self.times_ms, self.plane(index), self.thickness_mm)
            for index, frames in enumerate(as_images(self.scan.name, voxels))
        )
        return Study(slices, self.step_mm, self.affine)


def layout_of(scan: Scan, overrides: Overrides, *, is_still: bool = False) -> Layout:
    """`is_still` says that a third axis is known to hold slices."""
    name, shape = scan.name, scan.shape
    if len(shape) < 2 or sum(size > 1 for size in shape[2:]) > 2 + (1 in shape[:2]):
        raise InputError(f"{name} has shape {shape}, but an image needs two to four axes.")
    axes = _stated_axes(scan, overrides, is_still)
    # A third axis of unknown meaning is held to the limit on frames, which is the higher one.
    check_array(name, axes or "xyt", shape)
    letters = name_axes(name, shape, axes or _guessed_axes(scan))
    slices, frames, *sides = check_array(name, letters.replace("-", ""), shape)

    # The file's three spatial axes in our order, whichever of them holds the frames.
    order, affine = [letters.index("x"), letters.index("y")], scan.affine
    if max(order) > 2:
        spacing, step, affine = overrides.spacing(name, None), None, None
    else:
        order.append(3 - sum(order))
        affine = None if affine is None else affine[:, [*order, 3]]
        stated = _voxel_size(scan, scan.sizes_mm[order], affine, overrides)
        spacing = overrides.spacing(name, None if stated is None else (stated[0], stated[1]))
        known = (
            stated is not None and letters.find("t") != order[2] and 0 < stated[2] <= limits.MAX_SLICE_STEP_MM
        )
        step = float(stated[2]) if stated is not None and known else None
    # Turning a volume to RAS can reverse its slices, so there the file's order is not the user's.
    is_reversed = False
    if affine is not None and scan.is_placed and not overrides.axes and slice_axis(scan) != 2:
        along = (LPS_TO_RAS @ affine)[:3, 2]
        if is_reversed := bool(along @ TOWARDS_BASE > 0):
            affine = affine @ np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, -1, slices - 1], [0, 0, 0, 1]])
    planes = planes_of(affine, spacing, slices) if affine is not None and in_patient(affine) else None
    # Writers put 1 when they do not know. It counts in a stack that has geometry, or a rodent's pixels in mm.
    rodent = scan.unit_mm and 2 * _THINNEST_STEP_PX * max(spacing) <= 1
    if step == 1 and (slices == 1 or (planes is None and not rodent)):
        step = None
    if (
        overrides.slice_step_mm
        and slices > 1
        and not np.isclose(overrides.slice_step_mm, step or 0, rtol=1e-3)
    ):
        planes = None
    stated_times = scan.times_ms if scan.times_ms is not None and len(scan.times_ms) == frames else None
    return Layout(
        scan,
        letters.replace("-", ""),
        (slices, frames, *sides),
        spacing,
        overrides.slice_step_mm or step,
        affine,
        planes,
        overrides.times(frames, stated_times),
        is_reversed,
    )


def slice_axis(scan: Scan) -> int:
    """The third, unless another is the shortest and coarsest, as in a volume that was turned to RAS."""
    sides = (*scan.shape, 1)[:3]
    sizes = scan.sizes_mm if scan.affine is None else np.linalg.norm(scan.affine[:3, :3], axis=0)
    axis = int(np.argmin(sides))
    coarse = sizes[axis] > _THINNEST_STEP_PX * np.delete(sizes, axis).max()
    flat = sides[axis] < limits.MIN_SIDE_PX <= np.delete(sides, axis).min() and sizes[axis] >= sizes.max()
    return axis if sides[axis] < sides[2] and (coarse or flat or sides[axis] == 1) else 2


def planes_of(affine: Floats, spacing_mm: tuple[float, float], count: int) -> list[Plane] | None:
    """Of the slices, if the affine agrees with the spacing and has square corners."""
    x, y, z, origin = (LPS_TO_RAS @ affine)[:3].T
    lengths = np.linalg.norm([x, y], axis=1)
    x_axis, y_axis = x / lengths[0], y / lengths[1]
    if not np.allclose(lengths, spacing_mm, rtol=1e-3) or abs(x_axis @ y_axis) > 0.01:
        return None
    return [Plane(origin + index * z, x_axis, y_axis) for index in range(count)]


def _stated_axes(scan: Scan, overrides: Overrides, is_still: bool) -> str | None:
    """The user's order, or the header's. None for a 3D file that leaves it open, as many put time third."""
    shape, axis = scan.shape, slice_axis(scan)
    if overrides.axes:
        return overrides.axes
    space = ("zxy", "xzy", "xyz")[axis]
    if len(shape) > 4:
        return space.replace("z", "z" * (shape[axis] > 1)) + "t" * (max(shape[3:]) > 1)
    if len(shape) != 3 or shape[2] == 1 or axis != 2 or is_still:
        return f"{space}t"[: len(shape)]
    if overrides.frame_time_ms is not None:
        return "xyt"
    return None if overrides.slice_step_mm is None else "xyz"


def _guessed_axes(scan: Scan) -> str:
    """For a 3D file, whose header and pixels must agree."""
    count, step_mm = scan.shape[2], scan.sizes_mm[2]
    pixel_mm = max(scan.sizes_mm[:2])
    thinnest = min(_SLICE_STEP_RANGE_MM[0], _THINNEST_STEP_PX * pixel_mm)
    thickest = min(_SLICE_STEP_RANGE_MM[1], _LONGEST_STACK_MM / count) * limits.fineness([pixel_mm])
    # Exactly 1 is what writers put when they do not know, so it describes no stack, even a mouse's.
    stack = step_mm != 1 and thinnest <= step_mm <= thickest
    middle, last = as_images(scan.name, scan.voxels[..., [(count - 1) // 2, -1]].T)
    with np.errstate(all="ignore"):
        still = np.corrcoef(middle.ravel(), last.ravel())[0, 1] > _SAME_ANATOMY
    if stack != still:
        return "xyz" if stack else "xyt"
    raise InputError(
        f"The third axis of {scan.name}, of length {count}, could be frames or slices. "
        "If it holds the frames of several slices end to end, as ITK writes a DICOM folder, give that "
        "folder. Else say which with `axes=xyt` or `axes=xyz`."
    )


def _voxel_size(scan: Scan, pixdim: Floats, affine: Floats | None, overrides: Overrides) -> Floats | None:
    """From pixdim or the affine, in mm. A size of exactly 1 yields to the other, as it is every default."""
    scales = pixdim if affine is None else np.round(np.linalg.norm(affine[:3, :3], axis=0), 6)
    unit = scan.unit_mm or 1.0
    pixdim_set, scales_set = (not np.allclose(sizes[:2], unit) for sizes in (pixdim, scales))
    if not pixdim_set and not scales_set:
        return pixdim if scan.unit_mm or scan.is_placed else None
    if pixdim_set and scales_set and not np.allclose(pixdim[:2], scales[:2], rtol=1e-3):
        if overrides.spacing_mm is None:
            raise InputError(
                f"{scan.name} states two pixel spacings: {pixdim[0]:g} x {pixdim[1]:g} mm in pixdim and "
                f"{scales[0]:g} x {scales[1]:g} mm in its sform. Give the true one with `spacing`."
            )
        return scales if np.allclose(overrides.spacing_mm, scales[:2], rtol=1e-3) else pixdim
    if pixdim_set and scales_set:
        return np.array([*pixdim[:2], pixdim[2] if scales[2] == unit else scales[2]])
    return scales if scales_set else pixdim
