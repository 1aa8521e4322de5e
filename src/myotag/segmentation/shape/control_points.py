"""The points that the MRF moves, as one array, endocardium first. Their number says which layout they have.

A ring has the 16 + 24 of Xiang et al., Section 2.2. The arch of a long-axis view has 21 + 21, from one hinge
over the apex to the other.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from myotag.core.arrays import Floats, Indices, Mask
from myotag.core.polygons import radii_along, resample, spokes
from myotag.core.wall import Wall

ENDOCARDIAL_POINTS = 16
EPICARDIAL_POINTS = 24
POINTS = ENDOCARDIAL_POINTS + EPICARDIAL_POINTS

ARCH_BORDER = 21
APEX = ARCH_BORDER // 2
# Where an arch's borders end: the two hinges, then the epicardium's ends beside them.
ENDS = np.array([0, ARCH_BORDER - 1, ARCH_BORDER, 2 * ARCH_BORDER - 1])
# Shares of the way from a hinge to the apex. Points lie 2.5 times closer at the apex, where the wall bends.
_STEPS = np.linspace(0, 1, APEX + 1)
_SHARES = 1.25 * _STEPS - 0.25 * _STEPS**3
# A border's apex is the middle of what lies within about this share of its greatest distance from the base.
APEX_SOFTNESS = 0.01

# The kind of a pair of points: 0 within the endocardium, 1 within the epicardium, or this.
BETWEEN = 2


class Layout(NamedTuple):
    """How control points are joined.

    Attributes
    ----------
    follower, leader
        For each point, the next on its border and the one before. At an open end it is the point itself.
    pairs, kinds, groups
        Every two points; their kind; and which mixture of the prior their distance follows.
    pair_index
        Which of `pairs` joins two points.
    edges
        Rows of (region, start, end): the polygons around the cavity, 0, and around the whole ventricle, 1.
    """

    closed: bool
    is_endocardial: Mask
    follower: Indices
    leader: Indices
    pairs: np.ndarray
    kinds: Indices
    groups: Indices
    pair_index: Indices
    edges: Indices


def _layout(inner: int, outer: int, *, closed: bool) -> Layout:
    cavity, heart = np.split(np.arange(inner + outer), [inner])
    mode = "wrap" if closed else "clip"
    follower, leader = (
        np.concatenate([line.take(np.arange(len(line)) + step, mode=mode) for line in (cavity, heart)])  # type: ignore[call-overload]
        for step in (1, -1)
    )
    pairs = np.stack(np.triu_indices(inner + outer, 1), axis=1).astype(np.int32)
    pair_index = np.zeros((inner + outer, inner + outer), np.intp)
    pair_index[pairs[:, 0], pairs[:, 1]] = pair_index[pairs[:, 1], pairs[:, 0]] = np.arange(len(pairs))
    border = (pairs >= inner).astype(np.intp)
    kinds = np.where(border[:, 0] == border[:, 1], border[:, 0], BETWEEN)
    # A heart can lie at any angle in the image, or be mirrored. Training on all such copies would give the
    # pairs that they map onto each other the same mixture, so those share it.
    if closed:
        directions = np.concatenate([spokes(inner), spokes(outer)])
        alike = 10 * kinds + np.round((directions[pairs[:, 0]] * directions[pairs[:, 1]]).sum(axis=1), 6)
    else:
        mirrored = np.r_[cavity[::-1], heart[::-1]][pairs]
        alike = np.minimum(np.arange(len(pairs)), pair_index[mirrored[:, 0], mirrored[:, 1]])
        heart = np.r_[heart, cavity[-1], cavity[0]]
    edges = [
        np.stack([np.full(len(line), region), line, np.roll(line, -1)], axis=1)
        for region, line in enumerate((cavity, heart))
    ]
    groups = np.unique(alike, return_inverse=True)[1]
    is_endocardial = np.arange(inner + outer) < inner
    return Layout(
        closed, is_endocardial, follower, leader, pairs, kinds, groups, pair_index, np.vstack(edges)
    )


RING = _layout(ENDOCARDIAL_POINTS, EPICARDIAL_POINTS, closed=True)
ARCH = _layout(ARCH_BORDER, ARCH_BORDER, closed=False)
IS_ENDOCARDIAL = RING.is_endocardial


@register_jitable
def layout_of(points: Floats) -> Layout:
    """The layout of control points, or of their candidates."""
    return RING if len(points) == POINTS else ARCH


def wall_through(points: Floats) -> Wall:
    """The wall that control points outline."""
    closed = layout_of(points).closed
    inner = ENDOCARDIAL_POINTS if closed else ARCH_BORDER
    return Wall(points[:inner], points[inner:], closed=closed)


def circles(center: Floats, inner_mm: float, outer_mm: float) -> Wall:
    """Control points on two concentric circles with the given radii."""
    return Wall.from_radii(
        center, np.full(ENDOCARDIAL_POINTS, inner_mm), np.full(EPICARDIAL_POINTS, outer_mm)
    )


def resampled(wall: Wall, inner: int = ENDOCARDIAL_POINTS, outer: int = EPICARDIAL_POINTS) -> Wall:
    """The same borders through control points: a ring's, this many, at even angles about its centre."""
    if not wall.closed:
        base = wall.endocardium[[0, -1]].mean(axis=0)
        return Wall(_spaced(wall.endocardium, base), _spaced(wall.epicardium, base), wall.scale, closed=False)
    center = wall.center
    return Wall.from_radii(
        center,
        radii_along(wall.endocardium, center, spokes(inner)),
        radii_along(wall.epicardium, center, spokes(outer)),
    )


def _spaced(border: Floats, base: Floats) -> Floats:
    dense = resample(border, 201)
    places = np.arange(len(dense))
    reach = np.hypot(*(dense - base).T)
    weights = np.exp((reach / reach.max() - 1) / APEX_SOFTNESS)
    apex = weights @ places / weights.sum()
    chosen = np.r_[apex * _SHARES, places[-1] - (places[-1] - apex) * _SHARES[-2::-1]]
    return np.stack([np.interp(chosen, places, coordinate) for coordinate in dense.T], axis=1)
