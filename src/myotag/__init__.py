"""Left-ventricle contours, motion and strain from tagged cardiac MR."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from myotag.core.errors import InputError
from myotag.version import __version__

if TYPE_CHECKING:
    from myotag.analysis import analyze, segment, track
    from myotag.cohort import batch
    from myotag.core.study import Study
    from myotag.io import load
    from myotag.result import Result
    from myotag.store.archive import load_result
    from myotag.view_result import Status

__all__ = [
    "InputError",
    "Result",
    "Status",
    "Study",
    "__version__",
    "analyze",
    "batch",
    "load",
    "load_result",
    "segment",
    "track",
]


# Imported on first use, so that the command starts at once.
_MODULES = {
    "analyze": "analysis",
    "segment": "analysis",
    "track": "analysis",
    "batch": "cohort",
    "load": "io",
    "Result": "result",
    "load_result": "store.archive",
    "Status": "view_result",
    "Study": "core.study",
}


_PACKAGES = ("heart", "io", "measures", "motion", "mrf", "pipeline", "simulation", "tags")


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"myotag.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'myotag' has no attribute {name!r}")
    return getattr(import_module(f"myotag.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*__all__, *_PACKAGES})
