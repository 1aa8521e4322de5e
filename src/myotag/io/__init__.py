"""Readers for images, masks and points. Each raises InputError on a file that it cannot use."""

from importlib import import_module
from typing import TYPE_CHECKING

from myotag.io.loading import load, survey
from myotag.io.tables import read_points, read_table

if TYPE_CHECKING:
    from myotag.io.masks import load_masks, load_view_masks

__all__ = ["load", "load_masks", "load_view_masks", "read_points", "read_table", "survey"]


def __getattr__(name: str) -> object:
    """Masks need SciPy, Numba and nibabel, which take longer to import than a study takes to load."""
    if name not in ("load_masks", "load_view_masks"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.masks"), name)
