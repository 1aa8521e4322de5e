"""MATLAB files, parsed in a child process: on damaged bytes SciPy's reader can crash and HDF5's can hang."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from myotag.core.errors import InputError
from myotag.io.files import reading
from myotag.io.volume import only_image

_REFUSED = 2
# Time for the child to start, and for it to parse each megabyte, on a slow and busy machine.
_START_S = 30.0
_PER_MEGABYTE_S = 0.5


def read_matlab(path: Path) -> NDArray:
    """The one image among the variables, with its axes in MATLAB's order."""
    with reading(path, "a MATLAB file"):
        timeout = _START_S + _PER_MEGABYTE_S * path.stat().st_size / 1e6
        # -P keeps the working folder, which may be the user's data, off the import path.
        command = [sys.executable, "-P", "-m", __name__, str(path)]
        try:
            child = subprocess.run(command, capture_output=True, timeout=timeout, check=False)
        except subprocess.TimeoutExpired as error:
            raise ValueError("its parser did not finish") from error
        if child.returncode == _REFUSED:
            raise InputError(child.stdout.decode())
        if child.returncode:
            raise ValueError("its parser crashed")
        return np.load(io.BytesIO(child.stdout), allow_pickle=False)


def _parse(path: Path) -> NDArray:
    from scipy.io import matlab

    if matlab.matfile_version(path)[0] < 2:
        other = ("struct", "cell", "char", "sparse")
        name = only_image(
            path.name, {name: shape for name, shape, kind in matlab.whosmat(path) if kind not in other}
        )
        return matlab.loadmat(path, variable_names=[name])[name]

    import h5py

    with h5py.File(path, "r") as file:
        names = [name for name in file if isinstance(file.get(name, getlink=True), h5py.HardLink)]
        variable = file[only_image(path.name, {name: getattr(file[name], "shape", ()) for name in names})]
        # HDF5 holds MATLAB's axes in reverse, and complex numbers as two fields.
        array = variable[()].T
        return array["real"] + 1j * array["imag"] if array.dtype.names else array


def _main(path: Path) -> None:
    content = io.BytesIO()
    try:
        with reading(path, "a MATLAB file"):
            np.save(content, _parse(path), allow_pickle=False)
    except InputError as error:
        sys.stdout.buffer.write(str(error).encode(errors="replace"))
        sys.exit(_REFUSED)
    sys.stdout.buffer.write(content.getbuffer())


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
