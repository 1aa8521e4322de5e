"""MATLAB files, parsed in a child process: on damaged bytes SciPy's reader can crash and HDF5's can hang."""

import io
import pickle
import re
import struct
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from myotag.core.errors import InputError
from myotag.core.names import NAMES_WITHHELD, named
from myotag.io import limits
from myotag.io.files import inflated_size, reading
from myotag.io.volume import ShapeCheck, check_numeric, is_image, k_space, only_image

_REFUSED = 2
# Time for the child to start, and for it to parse each megabyte, on a slow and busy machine.
_START_S = 30.0
_PER_MEGABYTE_S = 0.5
# Cells and structs within one another.
_DEEPEST = 6
_COMPRESSED = 15
_K_SPACE_NAME = re.compile(r"(?<![a-z])k_?(sp(ace|c)?|data)(?![a-z])", re.I)


def read_matlab(path: Path, check: ShapeCheck) -> NDArray:
    """The one image among the variables, cells and structs, with its axes in MATLAB's order."""
    with reading(path, "a MATLAB file"):
        timeout = _START_S + _PER_MEGABYTE_S * path.stat().st_size / 1e6
        # -P keeps the working folder, which may be the user's data, off the import path.
        command = [sys.executable, "-P", "-m", __name__]
        request = pickle.dumps((path, check, NAMES_WITHHELD.get()))
        try:
            child = subprocess.run(command, input=request, capture_output=True, timeout=timeout, check=False)
        except subprocess.TimeoutExpired as error:
            raise ValueError("its parser did not finish") from error
        if child.returncode == _REFUSED:
            raise InputError(child.stdout.decode())
        if child.returncode:
            raise ValueError("its parser crashed")
        return np.load(io.BytesIO(child.stdout), allow_pickle=False)


class _Variable(NamedTuple):
    """An array of numbers, or those of a cell array or struct array side by side, in MATLAB's order."""

    shape: tuple[int, ...]
    read: Callable[[], NDArray]


# Each under its name in MATLAB, such as study.cine{:}.
_Variables = list[tuple[str, _Variable]]


def _parse(path: Path, check: ShapeCheck) -> NDArray:
    from scipy.io import matlab

    name = named(path.name)
    if matlab.matfile_version(path)[0] >= 2:
        import h5py

        with h5py.File(path, "r") as file:
            return _only(name, dict(_in_hdf5(name, "", file, 0)), check)

    listed = matlab.whosmat(path)
    other = ("struct", "cell", "char", "sparse", "object", "function", "opaque")
    variables = {
        key: _Variable(shape, partial(lambda key: matlab.loadmat(path, variable_names=[key])[key], key))
        for key, shape, kind in listed
        if kind not in other
    }
    if not any(is_image(variable.shape) for variable in variables.values()):
        # The sizes of what lies in cells and structs are known only once they are read.
        _check_inflated(name, path)
        nested = matlab.loadmat(path, variable_names=[key for key, _, kind in listed if kind in other[:2]])
        variables = dict(pair for key, value in nested.items() for pair in _in_array(key, value, 0))
    return _only(name, variables, check)


def _only(name: str, variables: dict[str, _Variable], check: ShapeCheck) -> NDArray:
    """A plain variable is preferred to what lies in cells and structs, and an image to its k-space."""
    images = {key: variable for key, variable in variables.items() if is_image(variable.shape)}
    spectra = [key for key in images if _K_SPACE_NAME.search(key)]
    if spectra and len(spectra) == len(images):
        raise k_space(name)
    shapes = {key: images[key].shape for key in images if key not in spectra}
    variable = images[only_image(name, {key: shapes[key] for key in shapes if key.isidentifier()} or shapes)]
    check(variable.shape)
    return variable.read()


def _side_by_side(key: str, shape: tuple[int, ...], cells: list[_Variables]) -> _Variables:
    """What all cells hold alike becomes one array, with the cells' axes last. Else each is on its own."""
    paths = [{path: variable.shape for path, variable in cell if is_image(variable.shape)} for cell in cells]
    if len(cells) == 1:
        return [(key + path, variable) for path, variable in cells[0]]
    if any(shapes != paths[0] for shapes in paths):
        return [
            (f"{key}{{{n}}}{path}", variable) for n, cell in enumerate(cells, 1) for path, variable in cell
        ]
    variables = []
    for path, inner in paths[0].items():
        whole = (*inner, *(size for size in shape if size > 1))
        parts = [dict(cell)[path] for cell in cells]
        variables.append((f"{key}{{:}}{path}", _Variable(whole, partial(_stacked, parts, whole))))
    return variables


def _stacked(parts: list[_Variable], shape: tuple[int, ...]) -> NDArray:
    return np.stack([part.read() for part in parts], axis=-1).reshape(shape)


def _in_array(key: str, value: object, depth: int) -> _Variables:
    """In what SciPy has read."""
    if not isinstance(value, np.ndarray) or not value.size or depth > _DEEPEST:
        return []
    if value.dtype.names:
        return [
            pair for field in value.dtype.names for pair in _in_array(f"{key}.{field}", value[field], depth)
        ]
    if value.dtype.kind == "O":
        cells = [_in_array("", cell, depth + 1) for cell in value.flat]
        return _side_by_side(key, value.shape, cells)
    return [(key, _Variable(value.shape, lambda: value))] if value.dtype.kind in "buifc" else []


def _in_hdf5(name: str, key: str, node: Any, depth: int) -> _Variables:
    """In a v7.3 file, which holds MATLAB's axes in reverse, and cells as references."""
    import h5py

    if depth > _DEEPEST:
        return []
    if isinstance(node, h5py.Group):
        fields = [field for field in node if isinstance(node.get(field, getlink=True), h5py.HardLink)]
        return [
            pair
            for field in fields
            if not field.startswith("#")
            for pair in _in_hdf5(name, f"{key}.{field}" if depth else field, node[field], depth + 1)
        ]
    # Even asking for the shape of a virtual data set can open the files that it refers to.
    if node.is_virtual or node.external:
        raise InputError(
            f"{name} keeps data in other files, which MATLAB never does and myotag does not read. "
            "Save the array itself."
        )
    if h5py.check_ref_dtype(node.dtype):
        if not node.size or node.size > limits.MAX_FILES:
            return []
        references = node[()].T
        cells = [_in_hdf5(name, "", node.file[reference], depth + 1) for reference in references.flat]
        return _side_by_side(key, references.shape, cells)
    if node.attrs.get("MATLAB_class") == b"char":
        return []
    return [(key, _Variable((node.shape or ())[::-1], partial(_read_hdf5, name, node)))]


def _read_hdf5(name: str, variable: Any) -> NDArray:
    """Complex numbers are two fields."""
    limits.check_pixels(name, variable.chunks or ())
    is_complex = variable.dtype.names == ("real", "imag")
    for dtype in (variable.dtype["real"], variable.dtype["imag"]) if is_complex else (variable.dtype,):
        check_numeric(name, dtype)
    array = variable[()].T
    return array["real"] + 1j * array["imag"] if is_complex else array


def _check_inflated(name: str, path: Path) -> None:
    """After its header, a file is a run of variables, each after its type and its length."""
    size, packed = 0, path.stat().st_size
    with path.open("rb") as file:
        order = "<" if file.read(128).endswith(b"IM") else ">"
        while len(tag := file.read(8)) == 8:
            (kind, length), start = struct.unpack(f"{order}II", tag), file.tell()
            most = max(limits.MAX_BLANK_BYTES, limits.MAX_EXPANSION * packed)
            size += inflated_size(file, most) if kind == _COMPRESSED else length
            limits.check_unzipped(name, size, packed)
            file.seek(start + length)


def _main(path: Path, check: ShapeCheck, names_withheld: bool) -> None:
    NAMES_WITHHELD.set(names_withheld)
    content = io.BytesIO()
    try:
        with reading(path, "a MATLAB file"):
            np.save(content, _parse(path, check), allow_pickle=False)
    except InputError as error:
        sys.stdout.buffer.write(str(error).encode(errors="replace"))
        sys.exit(_REFUSED)
    sys.stdout.buffer.write(content.getbuffer())


if __name__ == "__main__":
    _main(*pickle.load(sys.stdin.buffer))
