"""From an array with two to four axes to slices. Axes are named x (column), y (row), z (slice), t (frame)."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from myotag.core.arrays import Images
from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.core.study import Slice, Study
from myotag.io import limits
from myotag.io.overrides import Overrides

# Refuses an array by its shape, before its values are read.
ShapeCheck = Callable[[Sequence[int]], object]

# The share of the power in the 5 x 5 pixels about the strongest: at most 0.03 in 104 real images, and
# over 0.4 in their spectra.
_K_SPACE_SHARE = 0.2
_AROUND = np.arange(-2, 3)


def is_image(shape: Sequence[int]) -> bool:
    """Whether an array of this shape is large enough to be one."""
    return sum(size >= limits.MIN_SIDE_PX for size in shape) >= 2


def only_image(name: str, shapes: Mapping[str, Sequence[int]]) -> str:
    """The key of the one array in a file that is large enough to be an image."""
    names = [key for key, shape in shapes.items() if is_image(shape)]
    if len(names) != 1:
        listed = named(f"({', '.join(names[:5])})", "") if names else ""
        raise InputError(
            f"{name} holds {len(names)} image arrays {listed}".strip() + ". Save the one to use, alone."
        )
    return names[0]


def array_axes(name: str, shape: Sequence[int]) -> str:
    """Names for the axes longer than 1, where the shape leaves no doubt.

    Rows come before columns. A third axis is time if first or last, and at most half as long as the rest.
    """
    sizes = [size for size in shape if size != 1]
    if len(sizes) == 2:
        return "yx"
    if len(sizes) == 3 and 2 * sizes[0] <= min(sizes[1:]):
        return "tyx"
    if len(sizes) == 3 and 2 * sizes[2] <= min(sizes[:2]):
        return "yxt"
    if len(sizes) not in (3, 4):
        raise InputError(f"{name} has shape {tuple(shape)}; an image needs two to four axes.")
    raise InputError(
        f"The axis order of {name}, shape {tuple(shape)}, is ambiguous. Give `axes` (x column, y row, "
        f"z slice, t frame), for example `axes={'tyx' if len(sizes) == 3 else 'yxzt'}`."
    )


def name_axes(name: str, shape: Sequence[int], axes: str) -> str:
    """One letter for every axis, with - for one of length 1 that `axes` leaves out."""
    long_axes = sum(size != 1 for size in shape)
    valid = len(set(axes)) == len(axes) and {"x", "y"} <= set(axes) <= set("xyzt")
    if not valid or len(axes) not in (len(shape), long_axes):
        raise InputError(
            f"`axes={axes}` does not fit {name}, shape {tuple(shape)}. Give one letter for each axis: "
            "x column, y row, and if present z slice and t frame."
        )
    letters = iter(axes)
    return axes if len(axes) == len(shape) else "".join("-" if size == 1 else next(letters) for size in shape)


def check_array(name: str, axes: str | None, shape: Sequence[int]) -> list[int]:
    """The numbers of slices, frames, rows and columns in an array of this shape, if within the limits."""
    sizes = dict(zip(name_axes(name, shape, axes or array_axes(name, shape)), shape, strict=True))
    counts = [sizes.get(letter, 1) for letter in "ztyx"]
    limits.check_shape(name, *counts)
    return counts


def check_numeric(name: str, dtype: np.dtype) -> None:
    """Refuse text and records, of which one element can be of any size."""
    if dtype.kind not in "buifc":
        raise InputError(f"{name} holds {dtype.name} values, not grey levels.")


def arrange(name: str, array: NDArray, axes: str) -> NDArray:
    """A view with axes (slices, frames, rows, columns), checked against the limits."""
    letters, shape = name_axes(name, array.shape, axes), check_array(name, axes, array.shape)
    return array.transpose(np.argsort(["-ztyx".index(letter) for letter in letters])).reshape(shape)


def as_images(name: str, array: NDArray) -> Images:
    """Finite float32 pixels, not copied if they are that already. Complex ones give their magnitude."""
    check_numeric(name, array.dtype)
    with np.errstate(over="ignore", invalid="ignore"):
        images = np.asarray(np.abs(array) if array.dtype.kind == "c" else array, np.float32, order="C")
    if array.dtype.kind in "fc" and not np.isfinite([images.min(), images.max()]).all():
        raise InputError(f"{name} has pixels that are NaN or infinite. Replace them, for example with 0.")
    return images


def check_not_k_space(name: str, volume: NDArray) -> None:
    """Refuse an array of shape (slices, frames, rows, columns) whose power lies in one small peak."""
    check_numeric(name, volume.dtype)
    with np.errstate(all="ignore"):
        power = np.abs(volume[len(volume) // 2, 0].astype(complex)) ** 2
        peak = np.array(np.unravel_index(power.argmax(), power.shape))
        around = power.take(peak[0] + _AROUND, 0, mode="wrap").take(peak[1] + _AROUND, 1, mode="wrap")
        # A hot pixel has no bright neighbours, and a mask no faint ones.
        peaked = around.sum() > _K_SPACE_SHARE * power.sum() and np.median(around) > 3 * np.median(power) > 0
    # An asymmetric echo is off centre, but nobody keeps only its magnitude.
    from_middle = np.abs((peak / power.shape + 0.25) % 0.5 - 0.25).max()
    if peaked and (volume.dtype.kind == "c" or from_middle < 0.05):
        raise k_space(name)


def k_space(name: str) -> InputError:
    """The refusal of raw data."""
    return InputError(
        f"{name} looks like k-space, not images. Reconstruct it first, with an inverse Fourier transform of "
        "each frame and the coils combined, and give the magnitude images."
    )


def study_from_array(name: str, array: NDArray, overrides: Overrides, axes: str | None = None) -> Study:
    """A study without patient geometry. `axes` is the order that the format implies, if it does."""
    volume = arrange(name, array, overrides.axes or axes or array_axes(name, array.shape))
    check_not_k_space(name, volume)
    spacing = overrides.spacing(name, None)
    times = overrides.times(volume.shape[1], None)
    images = as_images(name, volume)
    if np.may_share_memory(images, array):  # The caller may go on to change its array.
        images = images.copy()
    return Study(tuple(Slice(frames, spacing, times) for frames in images), overrides.slice_step_mm)
