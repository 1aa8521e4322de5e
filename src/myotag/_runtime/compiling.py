"""How kernels are compiled, and where they are kept."""

import atexit
import hashlib
import os
import pickle
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeVar, overload

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, which lets loops use vector instructions. Infinities and NaN keep their meaning.
FAST = {"reassoc", "contract", "arcp", "nsz"}


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function with Numba's options, and keep it on disk for as long as all it uses is unchanged.

    Kernels that run for tens of microseconds add nogil=True, so that slices overlap. Shorter ones would lose
    more in waiting to get the interpreter back.
    """
    if function is None:
        return partial(kernel, **options)
    options |= {"error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = numba.njit(function, **options)
    compiled._cache = _Cache(function, compiled)
    return compiled


class _Cache(FunctionCache):
    """Numba watches a kernel's own file only, though it builds in kernels and constants from others."""

    def __init__(self, function: Callable[..., Any], compiled: Any) -> None:
        super().__init__(function)
        self._compiled = compiled

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # All that the kernel names exists by its first call. An index of another version is replaced unread.
        digest = hashlib.sha256(b"\0".join(_ingredients(self._compiled, set()))).hexdigest()
        self._cache_file._version = f"{numba.__version__} {digest}"
        # An index is written before its code, so another process must not find old code under the new name.
        self._cache_file._data_name_pattern = f"{self._impl.filename_base}.{digest[:8]}.{{number}}.nbc"
        # Numba would first ready its whole compiler, for 0.15 s. Machine code needs only its allocator.
        rtsys.initialize(target_context)
        try:
            with self._guard_against_spurious_io_errors():
                return self._load_overload(sig, target_context)
        except (AttributeError, ImportError):
            # The index names the class of an argument, which has since been renamed or moved.
            self.flush()
            return None


def _ingredients(value: Any, seen: set[Any]) -> Iterator[bytes]:
    """What a value that a kernel names puts into the machine code, the same in every process."""
    if is_jitted(value):
        yield value.py_func.__name__.encode()
        if value not in seen:
            seen.add(value)
            function = value.py_func
            used = (value.targetoptions, function.__defaults__, function.__code__, *_named_by(function))
            yield from _ingredients(used, seen)
    elif isinstance(value, CodeType):
        yield value.co_code
        yield from _ingredients((value.co_names, value.co_consts), seen)
    elif isinstance(value, ModuleType):
        if value.__name__.startswith("myotag."):
            yield Path(str(value.__file__)).read_bytes()
    elif isinstance(value, set | frozenset):
        yield repr(sorted(value, key=repr)).encode()
    elif isinstance(value, tuple | dict):
        for item in sorted(value.items()) if isinstance(value, dict) else value:
            yield from _ingredients(item, seen)
    elif callable(value):
        yield repr([getattr(value, name, None) for name in ("__name__", "_fields")]).encode()
    else:
        yield pickle.dumps(value)


def _named_by(function: Any) -> Iterator[Any]:
    """The globals that a function names, and the attributes of our modules among them."""
    codes = [function.__code__]
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
        for name in code.co_names:
            yield (value := function.__globals__.get(name))
            if isinstance(value, ModuleType) and value.__name__.startswith("myotag."):
                yield from map(vars(value).get, code.co_names)


def ensure_kernel_cache() -> None:
    """Numba tries the package's folder, then the user's cache. Failing both, it gets one for this run."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111 (never raises)
    places = (Path(__file__).parents[1], user_cache if os.path.exists(user_cache) else user_cache.parent)  # noqa: PTH110
    if not os.environ.get("NUMBA_CACHE_DIR") and not any(os.access(place, os.W_OK) for place in places):
        os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(prefix="myotag-kernels-")
        atexit.register(shutil.rmtree, os.environ["NUMBA_CACHE_DIR"], ignore_errors=True)
        numba.core.config.reload_config()


ensure_kernel_cache()
