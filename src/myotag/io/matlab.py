"""MATLAB files, parsed in a child process: on damaged bytes SciPy's reader can crash and HDF5's can hang."""

import io
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from myotag.core.errors import InputError
from myotag.core.names import NAMES_WITHHELD, named
from myotag.io import limits
from myotag.io.files import reading
from myotag.io.volume import ShapeCheck, check_numeric, only_image

_REFUSED = 2
# Time for the child to start, and for it to parse each megabyte, on a slow and busy machine.
_START_S = 30.0
_PER_MEGABYTE_S = 0.5


def read_matlab(path: Path, check: ShapeCheck) -> NDArray:
    """The one image among the variables, with its axes in MATLAB's order."""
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


def _parse(path: Path, check: ShapeCheck) -> NDArray:
    from scipy.io import matlab

    name = named(path.name)
    if matlab.matfile_version(path)[0] < 2:
        other = ("struct", "cell", "char", "sparse", "object", "function", "opaque")
        shapes = {key: shape for key, shape, kind in matlab.whosmat(path) if kind not in other}
        key = only_image(name, shapes)
        check(shapes[key])
        return matlab.loadmat(path, variable_names=[key])[key]

    import h5py

    with h5py.File(path, "r") as file:
        keys = [key for key in file if isinstance(file.get(key, getlink=True), h5py.HardLink)]
        variables = {key: variable for key in keys if isinstance(variable := file[key], h5py.Dataset)}
        # Even asking for the shape of a virtual data set can open the files that it refers to.
        if any(variable.is_virtual or variable.external for variable in variables.values()):
            raise InputError(
                f"{name} keeps data in other files, which MATLAB never does and myotag does not read. "
                "Save the array itself."
            )
        variable = variables[only_image(name, {key: variables[key].shape or () for key in variables})]
        # HDF5 holds MATLAB's axes in reverse, and complex numbers as two fields.
        check(variable.shape[::-1])
        limits.check_pixels(name, variable.chunks or ())
        is_complex = variable.dtype.names == ("real", "imag")
        for dtype in (variable.dtype["real"], variable.dtype["imag"]) if is_complex else (variable.dtype,):
            check_numeric(name, dtype)
        array = variable[()].T
        return array["real"] + 1j * array["imag"] if is_complex else array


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
