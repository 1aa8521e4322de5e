"""How kernels are compiled, and where they are kept.

Numba's cache sees edits to a kernel's own file only: delete `__pycache__` after editing one that others call.
"""

import atexit
import os
import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numba

# Sums may be reordered, which lets loops use vector instructions. Infinities and NaN keep their meaning.
FAST = {"reassoc", "contract", "arcp", "nsz"}

# Kernels that run for tens of microseconds add nogil=True, so that slices overlap. Shorter ones would lose
# more in waiting to get the interpreter back.
kernel: Any = partial(numba.njit, cache=True, error_model="numpy", no_cfunc_wrapper=True)


def ensure_kernel_cache() -> None:
    """Numba tries the package's folder, then the user's cache. Failing both, it gets one for this run."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111 (never raises)
    places = (Path(__file__).parents[1], user_cache if os.path.exists(user_cache) else user_cache.parent)  # noqa: PTH110
    if not os.environ.get("NUMBA_CACHE_DIR") and not any(os.access(place, os.W_OK) for place in places):
        os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(prefix="myotag-kernels-")
        atexit.register(shutil.rmtree, os.environ["NUMBA_CACHE_DIR"], ignore_errors=True)
        numba.core.config.reload_config()


ensure_kernel_cache()
