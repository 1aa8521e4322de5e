"""Files that hold pixels and nothing else: NumPy, MATLAB and image sequences."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.io import formats, limits
from myotag.io.files import reading
from myotag.io.formats import suffix
from myotag.io.volume import ShapeCheck, check_numeric, only_image

if TYPE_CHECKING:
    from myotag.io.tiff import Hyperstack

_PICTURE_FORMATS = ["PNG", "TIFF", "JPEG", "BMP", "GIF", "PPM"]


def read_array(path: Path, check: ShapeCheck) -> NDArray:
    """The array in a .npy file, or the one image among the variables of a .npz or .mat file."""
    if suffix(path) == ".mat":
        from myotag.io.matlab import read_matlab

        return read_matlab(path, check)
    name = named(path.name)
    with reading(path, "a NumPy array of numbers"):
        if suffix(path) == ".npy":
            mapped = np.lib.format.open_memmap(path, "r")
            check(mapped.shape)
            check_numeric(name, mapped.dtype)
            return np.array(mapped)
        with zipfile.ZipFile(path) as archive:
            limits.check_unzipped(
                name, sum(member.file_size for member in archive.infolist()), path.stat().st_size
            )
            shapes, dtypes = {}, {}
            for member in archive.namelist():
                with archive.open(member) as file:
                    np.lib.format.read_magic(file)
                    shapes[member], _, dtypes[member] = np.lib.format.read_array_header_1_0(file)
            image = only_image(name, shapes)
            check(shapes[image])
            check_numeric(name, dtypes[image])
            with archive.open(image) as file:
                return np.lib.format.read_array(file, allow_pickle=False)


def hyperstack_in(path: Path) -> "Hyperstack | None":
    """What a TIFF file of many pages says of its axes, if anything."""
    with reading(path, "a picture"):
        if formats.by_content(path) != (formats.TIFF, False):
            return None
    from myotag.io.tiff import open_hyperstack

    return open_hyperstack(path)


def has_pages(path: Path) -> bool:
    """Whether a picture's file holds a whole sequence."""
    from PIL import Image

    if hyperstack_in(path):
        return True
    with reading(path, "a picture"), Image.open(path, formats=_PICTURE_FORMATS) as picture:
        return getattr(picture, "is_animated", False)


def read_pictures(name: str, paths: Sequence[Path], *, labels: bool = False) -> NDArray:
    """The pages of one file, or one numbered file per frame, shape (frames, rows, columns)."""
    from PIL import Image, ImageSequence

    if len(paths) > 1:
        _check_numbering(name, paths)
    frames: list[NDArray] = []
    for path in paths:
        with (
            reading(path, "a picture"),
            Image.open(path, formats=_PICTURE_FORMATS) as picture,
        ):
            pages = getattr(picture, "n_frames", 1)
            if pages > 1 and len(paths) > 1:
                raise InputError(f"{name} holds several files of many pages each. Give one of them.")
            for page in ImageSequence.Iterator(picture):
                limits.check_shape(name, 1, max(len(paths), pages), page.height, page.width)
                if frames and (page.height, page.width) != frames[0].shape:
                    first = named(path.name, f"frame {len(frames)}")
                    raise InputError(f"The pictures in {name} differ in size, from {first} on.")
                # A palette's indices are labels in a mask, but no grey levels in an image.
                coloured = (page.mode == "P" and not labels) or len(page.getbands()) > 1
                frames.append(np.asarray(page.convert("L") if coloured else page))
    return np.stack(frames)


def _check_numbering(name: str, paths: Sequence[Path]) -> None:
    parts = [re.split(r"(\d+)", str(path)) for path in paths]
    varying = [column for column in zip(*parts, strict=False) if len(set(column)) > 1]
    if len({len(part) for part in parts}) > 1 or len(varying) != 1 or not all(map(str.isdecimal, varying[0])):
        raise InputError(
            f"The pictures in {name} are not one sequence. Their names must differ in one number only, "
            "as frame1.png and frame2.png do."
        )
    steps = np.diff([int(number) for number in varying[0]])
    if steps.min() != steps.max():
        last = int(steps.argmax())
        raise InputError(f"A frame is missing from {name}, after {named(paths[last].name, f'frame {last}')}.")
