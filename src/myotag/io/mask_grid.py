"""Read a mask file onto the grid of its study."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from myotag.core.arrays import Floats
from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.core.study import Study
from myotag.io import formats
from myotag.io.array_files import hyperstack_in, read_array, read_pictures
from myotag.io.files import input_files
from myotag.io.formats import suffix
from myotag.io.nifti import study_affine
from myotag.io.scans import in_patient, open_scan
from myotag.io.volume import arrange, name_axes

_GRID_TOLERANCE_VOXELS = 0.1
# Most values that a label image may have; more is a picture or a probability map.
MAX_VALUES = 32

Frames = int | Sequence[int]


def read_on_grid(path: Path, study: Study, axes: str | None, frames: Frames | None) -> list[NDArray]:
    """The stored values, one (frames, rows, columns) array per slice. A one-frame mask goes on `frames`."""
    name, files = named(path.name, "the mask"), input_files(path)
    # Our own labels pad every slice to the largest.
    largest = np.max([cine.frames.shape for cine in study.slices], axis=0).tolist()
    sizes = dict(zip("ztyx", [len(study.slices), *largest], strict=True))
    check = partial(_check_size, name, sizes)
    if len(scans := [file for file in files if suffix(file) in formats.SCAN_SUFFIXES]) == 1:
        scan = open_scan(scans[0])
        check(scan.shape)
        array, orders = _reoriented(name, scan.voxels, scan.affine, study_affine(study)), ["xyzt"]
    elif len(files) == 1 and (stack := hyperstack_in(files[0])):
        array, orders = stack.read(check), ["ztyx", "tzyx"]
        orders, axes = (
            ([stack.axes], None)
            if stack.axes and len(stack.axes) == 4
            else (orders, axes if array.ndim == 4 else None)
        )
    elif len(files) == 1 and suffix(files[0]) in formats.ARRAY_SUFFIXES:
        array, orders = read_array(files[0], check), ["ztyx", "tzyx", "yxzt", "yxtz"]
    elif pictures := [file for file in files if suffix(file) in formats.PICTURE_SUFFIXES]:
        array, orders, axes = read_pictures(name, pictures, labels=True), ["ztyx"], None
    else:
        raise InputError(
            next(filter(None, map(formats.unread, files)), None)
            or f"{name} is not a mask: expected one NIfTI, NRRD, NumPy or MATLAB file, DICOM-SEG, pictures "
            "or contours."
        )

    if axes:
        # A mask of one frame lacks the images' time axis.
        timeless = frames is not None and len(axes) > array.squeeze().ndim and len(axes) != array.ndim
        letters = axes.lower().replace("t", "") if timeless else axes.lower()
        orders = [name_axes(name, array.shape, letters).replace("-", "")]
    if order := _fitting_order(name, array.shape, orders, sizes):
        volume = arrange(name, array, order)
    elif frames is not None and (order := _fitting_order(name, array.shape, orders, sizes | {"t": 1})):
        volume = np.zeros(tuple(sizes.values()), array.dtype)
        volume[range(len(volume)), checked_frames(frames, study)] = arrange(name, array, order)[:, 0]
    else:
        raise _misfit(name, sizes, array.shape)
    return [
        masks[tuple(map(slice, cine.frames.shape))] for masks, cine in zip(volume, study.slices, strict=True)
    ]


def whole_numbers(name: str, arrays: list[NDArray], *, most: int = MAX_VALUES) -> list[NDArray]:
    """The values of masks, of which there may be `most` beside 0."""
    if arrays[0].dtype.kind == "f":
        arrays = [np.where(np.isnan(array), 0, array) for array in arrays]
    # Integers stored with a scale factor come back a little off.
    numeric = arrays[0].dtype.kind in "buif" and all(np.isfinite(array).all() for array in arrays)
    if numeric and arrays[0].dtype.kind == "f":
        numeric = all(np.abs(array - np.rint(array)).max() < 0.05 for array in arrays)
        arrays = [np.rint(array) for array in arrays]
    if not numeric or len(occurring(arrays)) > most:
        wanted = "0 and one other value" if most == 1 else "a few whole numbers"
        raise InputError(f"{name} is not a mask of {wanted}. Was it interpolated, or is it an image?")
    return arrays


def occurring(arrays: list[NDArray]) -> list[int]:
    """The values other than 0."""
    return [int(value) for value in np.unique(np.concatenate([array[array != 0] for array in arrays]))]


def checked_frames(frames: Frames, study: Study) -> list[int]:
    """A frame for each slice, from one for all or one for each."""
    given = np.ravel(frames)
    if given.dtype.kind not in "iu" or len(given) not in (1, len(study.slices)):
        raise InputError(f"`frame` takes a whole number, or one for each of the {len(study.slices)} slices.")
    checked: list[int] = np.broadcast_to(given, len(study.slices)).tolist()
    for index, (frame, cine) in enumerate(zip(checked, study.slices, strict=True)):
        if not 0 <= frame < len(cine.frames):
            raise InputError(
                f"Slice {index} has no frame {frame}. Give `frame` from 0 to {len(cine.frames) - 1}."
            )
    return checked


def _check_size(name: str, sizes: dict[str, int], shape: Sequence[int]) -> None:
    if math.prod(shape) > math.prod(sizes.values()):
        raise _misfit(name, sizes, shape)


def _misfit(name: str, sizes: dict[str, int], shape: Sequence[int]) -> InputError:
    return InputError(
        f"{name} has shape {shape}, unlike the images' {sizes['x']} columns, {sizes['y']} rows, "
        f"{sizes['z']} slices and {sizes['t']} frames. Give the masks of these images."
    )


def _fitting_order(name: str, shape: tuple[int, ...], orders: list[str], sizes: dict[str, int]) -> str | None:
    """Letters for the axes longer than 1, from the one order that gives the array these sizes."""
    fitting = {
        "".join(letter for letter in order if sizes[letter] > 1)
        for order in orders
        if [sizes[letter] for letter in order if sizes[letter] > 1] == [size for size in shape if size > 1]
        and math.prod(shape) == math.prod(sizes.values())
    }
    if len(fitting) > 1:
        raise InputError(f"The axis order of {name}, shape {shape}, is ambiguous. Give it with `axes`.")
    return fitting.pop() if fitting else None


def _reoriented(name: str, array: NDArray, affine: Floats | None, reference: Floats | None) -> NDArray:
    """With its axes swapped and flipped to those of the image, where the two affines show how."""
    if affine is None or reference is None:
        return array
    array = array.reshape(array.shape + (1,) * (3 - array.ndim))
    to_image = (np.linalg.inv(reference) @ affine)[:3]
    sources = np.abs(to_image[:, :3]).argmax(axis=1)
    flipped = to_image[range(3), sources] < 0
    last = np.array(array.shape[:3]) - 1
    # Row 0 is the first voxel; the others are the far end of each axis.
    corners = np.vstack([np.zeros(3), np.diag(last)])
    expected = np.where(flipped, last[sources] - corners[:, sources], corners[:, sources])
    actual = corners @ to_image[:, :3].T + to_image[:, 3]
    if len(set(sources)) == 3 and np.abs(actual - expected).max() < _GRID_TOLERANCE_VOXELS:
        return np.flip(array.transpose(*sources, *range(3, array.ndim)), tuple(np.flatnonzero(flipped)))
    if in_patient(affine) and in_patient(reference):
        raise InputError(
            f"{name} lies elsewhere in the patient than its images. Resample it onto their grid."
        )
    return array
