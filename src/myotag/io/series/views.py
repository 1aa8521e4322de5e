"""Tell the short-axis stack from the long-axis views, by their names and by how their planes lie."""

import re
from enum import IntEnum

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.errors import InputError
from myotag.core.study import TOWARDS_BASE
from myotag.io.grouping import clustered
from myotag.io.series.cines import Cine, series_names
from myotag.io.series.levels import count_levels, parallel

# Cosines between a slice's normal and a typical long axis. Most hearts' short-axis slices pass the first.
_TYPICAL_COSINE = 0.9
_SHORT_AXIS_COSINE = 0.7
_LONG_AXIS_COSINE = 0.4
# A view is taken as long-axis within 30 degrees of the axis. To tell which plane is the short-axis one the
# limit is 20, as the long-axis views themselves are about 60 degrees apart.
_ALONG_AXIS_COSINE = np.sin(np.radians(30))
_RIGHT_ANGLE_COSINE = np.sin(np.radians(20))
_LONG_AXIS_NAME = re.compile(r"(?<![a-z])(lax?|[hv]la|lvot|long|[234][ _-]?(ch|chamber|cv))(?![a-z])", re.I)
_SHORT_AXIS_NAME = re.compile(r"(?<![a-z])(sax?|short)(?![a-z])", re.I)

Stack = list[Cine]


class View(IntEnum):
    """In order of preference."""

    LONG_AXIS = 0
    UNKNOWN = 1
    SHORT_AXIS = 2


def split_views(cines: list[Cine], verdicts: dict[Cine, str], *, chosen: bool) -> tuple[Stack, list[Cine]]:
    """The cines of the stack, and of the long-axis views. Either may be empty; a lone plane is a stack.

    `chosen` says that the user named the series, so that none may be left out.
    """
    stacks = clustered(cines, parallel)
    if len(stacks) == 1:
        return cines, []
    rivals = _short_axis(stacks)
    if not rivals:
        return [], cines
    others = [stack for stack in stacks if stack not in rivals]
    long_axis = [stack for stack in others if _cosine(stack, _normal(rivals[0])) < _ALONG_AXIS_COSINE]
    oblique = [stack for stack in others if stack not in long_axis]
    if chosen:
        rivals += oblique
    if len(rivals) > 1:
        raise InputError(
            f"The input has {len(rivals)} stacks at different angles "
            f"({'; '.join(map(series_names, rivals[:6]))}). Choose one with `series`."
        )
    for stack in oblique:
        verdicts.update(dict.fromkeys(stack, "neither parallel nor at right angles to the short-axis stack"))
    return rivals[0], [cine for stack in long_axis for cine in stack]


def view_of(stack: Stack) -> View:
    """By the series' name, else by its angle in the patient."""
    if (named := _named_view(stack)) != View.UNKNOWN or stack[0].plane is None:
        return named
    cosine = _cosine(stack, TOWARDS_BASE)
    if cosine < _LONG_AXIS_COSINE and count_levels(stack) > 2:
        return View.UNKNOWN  # Long-axis views seldom come in stacks, and some hearts lie oddly.
    if cosine > _SHORT_AXIS_COSINE:
        return View.SHORT_AXIS
    return View.LONG_AXIS if cosine < _LONG_AXIS_COSINE else View.UNKNOWN


def toward_apex(normal: Floats) -> Floats:
    """The normal of a stack, turned towards the apex if the stack lies at a usual short-axis angle."""
    return -normal if normal @ TOWARDS_BASE > _SHORT_AXIS_COSINE else normal


def _short_axis(stacks: list[Stack]) -> list[Stack]:
    """Those with an equal claim to be the short-axis stack: none, if all are long-axis views."""

    def rank(stack: Stack) -> tuple[View, bool]:
        return view_of(stack), count_levels(stack) > 1

    view, several_levels = top = max(map(rank, stacks))
    best = [stack for stack in stacks if rank(stack) == top]
    if any(_named_view(stack) == View.SHORT_AXIS for stack in best):
        return best
    if several_levels and view != View.LONG_AXIS and max(map(count_levels, best)) > 2:
        return best

    # What is left rests on the angle of a plane or two in the patient, which a heart that lies oddly defeats.
    across = [
        stack
        for stack in stacks
        if _named_view(stack) != View.LONG_AXIS
        and all(_cosine(other, _normal(stack)) < _RIGHT_ANGLE_COSINE for other in stacks if other != stack)
    ]
    typical = any(_cosine(stack, TOWARDS_BASE) > _TYPICAL_COSINE for stack in best)
    if (deep := [stack for stack in across if count_levels(stack) > 2]) and (len(stacks) > 2 or not typical):
        return deep
    if view == View.SHORT_AXIS and (typical or several_levels):
        return best
    axis = _common_axis(stacks)
    if across:
        likeliest = max(across, key=lambda stack: _cosine(stack, TOWARDS_BASE))
        if axis is None or _cosine(likeliest, TOWARDS_BASE) > abs(axis @ TOWARDS_BASE):
            return [likeliest]
    return [] if axis is not None or view == View.LONG_AXIS else best


def _common_axis(stacks: list[Stack]) -> Floats | None:
    """The direction that lies in every plane, unless they could as well be short-axis slices, tilted."""
    axis = np.linalg.svd([_normal(stack) for stack in stacks])[2][-1]
    tilted = all(view_of(stack) == View.SHORT_AXIS for stack in stacks)
    return None if tilted or any(_cosine(stack, axis) > _RIGHT_ANGLE_COSINE for stack in stacks) else axis


def _named_view(stack: Stack) -> View:
    for view, pattern in ((View.SHORT_AXIS, _SHORT_AXIS_NAME), (View.LONG_AXIS, _LONG_AXIS_NAME)):
        if all(pattern.search(cine.series.description) for cine in stack):
            return view
    return View.UNKNOWN


def _normal(stack: Stack) -> Floats:
    assert stack[0].plane is not None, "Cines without geometry form one stack."
    return stack[0].plane.normal


def _cosine(stack: Stack, direction: Floats) -> float:
    return abs(float(_normal(stack) @ direction))
