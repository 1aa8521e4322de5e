"""Where slices lie along the ventricle."""

from collections.abc import Mapping

import numpy as np

from myotag.core.options import Level
from myotag.core.study import TOWARDS_BASE, Plane, Study
from myotag.core.wall import Wall

# A slice further than this from the typical short axis says nothing of how the heart lies.
MAX_TILT_DEG = 45.0
# The end of a stack whose epicardium is this many times as wide as the other's is the base.
CLEAR_TAPER = 1.14
# The epicardium is near a half ellipsoid: widest this far from the base, in shares of the ventricle's length,
# and from there to the tip about this many times as long as it is wide.
EQUATOR, SLENDERNESS = 0.2, 0.95
# The first and last slice must lie before and beyond these shares of the length. Three slices are each meant
# for one level. More are split into thirds, and so must reach further.
REACH_OF_THREE, REACH_OF_MORE = (0.4, 0.58), (0.36, 0.66)
# Slices that span this share of the ventricle's width have that reach, whatever their taper.
SPAN_OF_THREE, SPAN_OF_MORE = 0.55, 0.75

Rings = Mapping[int, Wall]


def seen_from_apex_by_geometry(plane: Plane | None) -> bool | None:
    """Whether an image with row 0 on top is the view from the apex, if it lies as a short axis does."""
    if plane is None or abs(plane.normal @ TOWARDS_BASE) <= np.cos(np.radians(MAX_TILT_DEG)):
        return None
    return bool(plane.normal @ TOWARDS_BASE > 0)


def base_first_by_geometry(study: Study, rings: Rings) -> bool | None:
    """Whether the first of these slices is the most basal, if patient geometry says."""
    first, last = study.slices[min(rings)].plane, study.slices[max(rings)].plane
    if first is None or last is None or (view := seen_from_apex_by_geometry(first)) is None:
        return None
    return bool(first.normal @ (first.origin - last.origin) > 0) == view


def base_first_by_taper(rings: Rings) -> bool | None:
    """Whether the first of these slices is the most basal, if their widths say."""
    taper = rings[min(rings)].diameter_mm / rings[max(rings)].diameter_mm
    return None if 1 / CLEAR_TAPER < taper < CLEAR_TAPER else taper > 1


def depths(study: Study, rings: Rings, base_first: bool | None) -> dict[int, float]:
    """Each slice's distance from the most basal, in mm or else in slices.

    It is empty if that end is unknown, or if the slices do not reach from the basal to the apical third.
    """
    if len(rings) < 2:
        return {}
    positions = np.arange(len(study.slices)) if study.positions_mm is None else study.positions_mm
    ends = (base_first, base_first_by_geometry(study, rings), base_first_by_taper(rings))
    base_first = next((end for end in ends if end is not None), None)
    if base_first is None or positions[min(rings)] == positions[max(rings)]:
        return {}
    base = positions[min(rings) if base_first else max(rings)]
    depths_mm = {index: float(abs(positions[index] - base)) for index in rings}
    if study.positions_mm is None:
        return depths_mm if base_first_by_taper(rings) == base_first else {}
    widths = np.array([wall.diameter_mm for wall in rings.values()])
    return depths_mm if spans_the_ventricle(np.array([*depths_mm.values()]), widths) else {}


def spans_the_ventricle(depths_mm: np.ndarray, widths_mm: np.ndarray) -> bool:
    """Whether rings of these outer diameters, this far from the first, reach the basal and apical third."""
    count = len(np.unique(depths_mm.round(2)))
    few = count <= len(Level)
    if depths_mm.max() >= (SPAN_OF_THREE if few else SPAN_OF_MORE) * widths_mm.max():
        return True
    if count < len(Level):
        # Any two widths fit some part of the ellipsoid.
        return False
    starts, sizes = np.meshgrid(np.linspace(0, 0.9, 91), widths_mm.max() * np.linspace(1, 1.6, 31))
    lengths = SLENDERNESS * sizes / (1 - EQUATOR)
    places = starts[..., None] + depths_mm / lengths[..., None]
    expected = sizes[..., None] * np.sqrt(np.maximum(1 - ((places - EQUATOR) / (1 - EQUATOR)) ** 2, 0))
    best = places.reshape(-1, len(depths_mm))[((expected - widths_mm) ** 2).sum(axis=-1).argmin()]
    basal, apical = REACH_OF_THREE if few else REACH_OF_MORE
    return bool(best.min() < basal and best.max() > apical)


def levels(depths: Mapping[int, float]) -> dict[int, Level]:
    """Thirds of what the slices span, if there are three or more."""
    distinct = sorted({round(depth, 2) for depth in depths.values()})
    if len(distinct) < len(Level):
        return {}
    if len(distinct) == len(Level):
        return {index: list(Level)[distinct.index(round(depth, 2))] for index, depth in depths.items()}
    step = distinct[-1] / (len(distinct) - 1)
    return {
        index: list(Level)[int(3 * (depth + step / 2) / (distinct[-1] + step))]
        for index, depth in depths.items()
    }
