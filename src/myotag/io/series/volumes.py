"""The series of an export that are tagged volumes."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from myotag.core.errors import InputError
from myotag.core.study import Study
from myotag.io import limits
from myotag.io.grouping import clustered, grouped
from myotag.io.series.cines import PROBED_FRAMES, Cine, series_names
from myotag.io.series.frames import read_pixels
from myotag.io.series.levels import parallel
from myotag.io.series.mixing import doubts_on_volumes
from myotag.io.volumetric import MIN_SLICES, USED_AS_VOLUME, may_hold_grid

if TYPE_CHECKING:
    from myotag.io.volumetric.volume import Volume

# A volume's slices touch: the step is their thickness, to within this factor.
_WIDEST_STEP = 1.1


def volumetric_study(
    cines: list[Cine], verdicts: dict[Cine, str], *, has_slices: Callable[[list[Cine]], bool], chosen: bool
) -> Study | None:
    """The study that the tagged volumes among the cines make, if there are any.

    If `has_slices` finds tags in the other cines, those are preferred, and the volumes get a verdict.
    """
    stacks = list(_stacks(cines))
    if len(stacks) < 3:
        stacks = [
            stack
            for stack in stacks
            if may_hold_grid(len(stack), _step_mm(stack), stack[0].frames[0].spacing_mm) and _crossed(stack)
        ]
    if not stacks:
        return None
    from myotag.io.volumetric.reslicing import resliced
    from myotag.io.volumetric.tagging import tag_sets, volumes_of

    _check_limits(stacks, PROBED_FRAMES)
    probes = {}
    for stack in stacks:
        with suppress(InputError):  # A damaged stack is judged later, as slices.
            if probe := _volume(stack, PROBED_FRAMES):
                probes[probe] = stack
    if not tag_sets(list(probes)):
        return None
    stacks = [stack for probe, stack in probes.items() if len(probe.waves) in (1, 3)]
    firsts = [stack[0] for stack in stacks]
    if len(clustered(firsts, parallel)) == 2 and all(cine.frames[0].is_2d for cine in firsts):
        return None  # A line-tagged pair of short-axis stacks, and a long-axis stack.
    in_volumes = set(chain(*stacks))
    if has_slices([cine for cine in cines if cine not in in_volumes]):
        verdicts.update(
            dict.fromkeys(in_volumes, "a tagged volume beside tagged slices; choose it with `series`")
        )
        return None

    _check_limits(stacks, limits.MAX_FRAMES)
    doubts = doubts_on_volumes(firsts, chosen=chosen)
    volumes = {
        replace(volume, warnings=(*volume.warnings, *doubts)): stack
        for stack in stacks
        if (volume := _volume(stack, limits.MAX_FRAMES))
    }
    if not (sets := tag_sets(list(volumes))):
        raise InputError(
            f"The tagged volumes ({series_names([*chain(*stacks)])}) lack frames in some of their slices."
        )
    for volume, stack in volumes.items():
        verdict = USED_AS_VOLUME if volume in volumes_of(sets) else "repeats a tagged volume"
        verdicts.update(dict.fromkeys(stack, verdict))
    return resliced("the input", sets)


def _stacks(cines: list[Cine]) -> Iterator[list[Cine]]:
    """Parallel cines of a series that touch, in order along their normal. A series may hold several such."""
    usable = [cine for cine in cines if cine.plane and len(cine.frames) > 1 and not cine.problem]
    for alike in grouped(usable, lambda cine: (cine.series, cine.frames[0].shape, cine.frames[0].echo)):
        for stack in clustered(alike, parallel) if len(alike) >= MIN_SLICES else ():
            levels = _levels(stack)
            if len(levels) >= MIN_SLICES and len(set(map(len, levels))) == 1:
                for volume in map(list, zip(*levels, strict=True)):
                    thickness_mm = volume[0].frames[0].thickness_mm
                    if thickness_mm is None or _step_mm(volume) <= _WIDEST_STEP * thickness_mm:
                        yield volume


def _crossed(stack: list[Cine]) -> bool:
    """Whether tag planes cross its slices. A stack with a damaged frame is judged later, as slices."""
    from myotag.io.volumetric.probing import tagged_through_slices

    _check_limits([stack], PROBED_FRAMES)
    frames = min(PROBED_FRAMES, *(len(cine.frames) for cine in stack))
    x_mm, y_mm = stack[0].stated_spacing_mm or (1, 1)
    with suppress(InputError):
        return tagged_through_slices(
            lambda index, count: read_pixels(stack[index].frames[: min(count or frames, frames)]),
            len(stack),
            (x_mm, y_mm, _step_mm(stack)),
        )
    return False


def _levels(stack: list[Cine]) -> list[list[Cine]]:
    """A volume's slices can lie closer together than two slices of a stack ever do."""
    levels = clustered(
        stack,
        lambda first, second: (
            abs(_height(stack, first) - _height(stack, second)) < 0.2 * min(first.frames[0].spacing_mm or [1])
        ),
    )
    return sorted(levels, key=lambda level: _height(stack, level[0]))


def _height(stack: list[Cine], cine: Cine) -> float:
    assert stack[0].plane is not None
    assert cine.plane is not None
    return float(cine.plane.origin @ stack[0].plane.normal)


def _step_mm(stack: list[Cine]) -> float:
    return (_height(stack, stack[-1]) - _height(stack, stack[0])) / (len(stack) - 1)


def _check_limits(stacks: list[list[Cine]], frames: int) -> None:
    pixels = (min(len(cine.frames), frames) * math.prod(cine.frames[0].shape) for cine in chain(*stacks))
    limits.check_pixels("The input", [sum(pixels)])


def _volume(stack: list[Cine], frames: int) -> "Volume | None":
    """Of the first so many frames."""
    from myotag.io.volumetric.volume import Volume

    times = stack[0].times_ms
    early = [
        replace(cine, frames=cine.frames[:frames], times_ms=None if times is None else times[:frames])
        for cine in stack
    ]
    return Volume.of(Study(tuple(cine.slice for cine in early)))
