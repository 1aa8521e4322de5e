"""From the chosen cines to the slices and long-axis views of a study."""

import math
from dataclasses import replace

import numpy as np

from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.core.reasons import Reason
from myotag.core.study import Slice, Study
from myotag.io import limits
from myotag.io.grouping import clustered
from myotag.io.series.cines import Cine, series_names
from myotag.io.series.levels import combine, count_levels, same_level
from myotag.io.series.mixing import Doubts, beside, unmixed
from myotag.io.series.views import View, split_views, toward_apex, view_of


def assemble(cines: list[Cine], verdicts: dict[Cine, str], *, chosen: bool) -> Study:
    """Slices from base to apex, and long-axis views by series number. `chosen`: the user named the series."""
    stack, crossing = split_views(cines, verdicts, chosen=chosen)
    if stack:
        short_axis = unmixed(stack, verdicts, chosen=chosen)
        untagged = [cine for cine in crossing if not chosen and cine.tags is None]
        verdicts.update(dict.fromkeys(untagged, "long-axis view with no tags"))
        crossing = [cine for cine in crossing if cine not in untagged]
        long_axis = beside(list(short_axis), crossing, verdicts, chosen=chosen)
    else:
        short_axis, long_axis = {}, unmixed(crossing, verdicts, chosen=chosen)
    _check_limits([*short_axis, *long_axis])
    views = _long_axis_views(long_axis, verdicts, all_needed=chosen or not stack)
    return Study(_slices(short_axis, verdicts) if stack else (), long_axis=views)


def _check_limits(cines: list[Cine]) -> None:
    longest = max(len(cine.frames) for cine in cines)
    limits.check_shape("The input", count_levels(cines), longest, *cines[0].frames[0].shape)
    limits.check_pixels(
        "The input", [sum(len(cine.frames) * math.prod(cine.frames[0].shape) for cine in cines)]
    )


def _slices(doubts: Doubts, verdicts: dict[Cine, str]) -> tuple[Slice, ...]:
    stack = list(doubts)
    levels = clustered(stack, same_level)
    if stack[0].plane is not None:
        direction = toward_apex(stack[0].plane.normal)
        levels.sort(key=lambda level: level[0].plane.origin @ direction if level[0].plane else 0)
    if view_of(stack) == View.LONG_AXIS:
        for cine in stack:
            doubts[cine].append(Reason("long-axis-view", "The header shows a long-axis view."))
    return _with_late_starts_named(
        [_view(f"slice {index}", level, doubts, verdicts) for index, level in enumerate(levels)]
    )


def _long_axis_views(doubts: Doubts, verdicts: dict[Cine, str], *, all_needed: bool) -> tuple[Slice, ...]:
    """Unless all are needed, one that cannot be read is left out: the stack is of use without it."""
    views: list[Slice] = []
    for level in clustered(sorted(doubts, key=lambda cine: cine.acquired), same_level):
        try:
            views.append(_view(f"long-axis view {len(views)}", level, doubts, verdicts))
        except InputError as error:
            if all_needed:
                raise
            verdicts.update(dict.fromkeys(level, str(error)))
    return _with_late_starts_named(views)


def _view(name: str, level: list[Cine], doubts: Doubts, verdicts: dict[Cine, str]) -> Slice:
    """The one view that the cines in a plane make."""
    verdicts.update({cine: cine.problem for cine in level if cine.problem})
    if level[-1].problem:
        raise InputError(
            f"The frames of {level[-1].series.name} cannot be put in order: it {level[-1].problem}."
        )
    view, roles = combine([cine for cine in level if not cine.problem])
    if len({cine.frames[0].path for cine in level}) > len(roles) and _unordered(level[0]):
        files = " and ".join(named(cine.frames[0].path.name) for cine in level[:2])
        raise InputError(
            f"Two cines lie at one place ({files}), but are no pair, and nothing says which is the later "
            "repeat. Leave one out."
        )
    for cine in level:
        if cine in roles:
            verdicts[cine] = ", ".join(filter(None, [f"used as {name}", roles[cine]]))
        else:
            verdicts.setdefault(cine, f"repeats {name}, for which {series_names(list(roles))} was preferred")
    warnings = dict.fromkeys(doubt for cine in roles for doubt in doubts[cine])
    return replace(view, warnings=(*view.warnings, *warnings))


def _unordered(cine: Cine) -> bool:
    """Whether only the name of its file says when it was acquired."""
    return cine.series.number is None and cine.frames[0].header is None


def _with_late_starts_named(views: list[Slice]) -> tuple[Slice, ...]:
    """A lost first frame leaves no gap in its own slice, yet moves the reference of every strain."""
    earliest = min((view.times_ms[0] for view in views if view.times_ms is not None), default=0)
    for index, view in enumerate(views):
        times = view.times_ms
        if times is not None and len(times) > 1 and times[0] - earliest > 0.75 * np.diff(times).min():
            warning = Reason(
                "missing-first-frame",
                f"It starts {times[0] - earliest:.0f} ms late, as if its first frame is missing.",
            )
            views[index] = replace(view, warnings=(*view.warnings, warning))
    return tuple(views)
