"""Gather the frames of each plane, though their series, an attribute or their position changes midway."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from myotag.core.errors import InputError
from myotag.io import limits
from myotag.io.grouping import clustered, distinct, grouped
from myotag.io.series.cines import LONGEST_STEP
from myotag.io.series.frames import Frame, read_pixels

# Above rounding in headers, below any real step between slices.
_SAME_POSITION_MM = 0.2
_SAME_COSINE = 0.005
# Within one cine the plane may move by this share of its thickness, and turn by about three degrees.
_WANDER_OF_THICKNESS = 0.5
_WANDER_COSINE = 0.05
_USUAL_THICKNESS_MM = 6.0
# Against the usual time step, a shorter one means that two acquisitions are mixed.
_SHORTEST_STEP = 0.3
# So many series of one image each are a cine: with times, and without. Localisers are repeated less often.
_FEWEST_TIMED_PHASES, _FEWEST_UNTIMED_PHASES = 3, 8

Run = list[Frame]


def runs_of(frames: Iterable[Frame]) -> Iterator[Run]:
    """The frames of each cine, or of its repeats within a series, as they were numbered."""
    for alike in grouped(
        frames, lambda frame: (frame.series.patient, frame.series.exam, frame.shape, frame.component)
    ):
        series = grouped(alike, lambda frame: frame.series.number)
        yield from map(
            _numbered, _across_series([run for frames in series for run in _within_series(frames)])
        )


def one_beat(times_ms: Sequence[float]) -> bool:
    """Whether no two of these times lie so close that they belong to two acquisitions."""
    steps = np.sort(np.diff(sorted(times_ms)))
    return bool(steps[0] > _SHORTEST_STEP * steps[int(0.6 * (len(steps) - 1))])


def overlap(runs: Sequence[Run]) -> bool:
    """Whether all runs cover some part of the cycle in common, as repeats do."""
    times = [[frame.time_ms or 0 for frame in run] for run in runs]
    return max(map(min, times)) < min(map(max, times))


def _numbered(frames: Iterable[Frame]) -> Run:
    return sorted(frames, key=lambda frame: frame.order)


def _times(run: Run) -> list[float]:
    return [frame.time_ms for frame in run if frame.time_ms is not None]


def _within_series(frames: list[Frame]) -> list[Run]:
    """Frames that agree in everything make a piece, and each piece joins the run that it continues."""
    pieces = [
        _without_copies(list(chain(*place)))
        for alike in grouped(frames, lambda frame: (frame.series, frame.echo, frame.stack, frame.derivation))
        for place in clustered(grouped(alike, _exact_place), lambda a, b: _same_place(a[0], b[0]))
    ]
    runs: list[Run] = []
    for piece in sorted(pieces, key=lambda piece: (min(_times(piece), default=0), piece[0].order)):
        moments = set(map(_moment, piece))
        apart = [run for run in runs if moments.isdisjoint(map(_moment, run))]
        if continued := [run for run in apart if _continues(run, piece)]:
            min(continued, key=lambda run: _unlikeness(run[-1], piece[0])).extend(piece)
        else:
            runs.append(piece)
    return runs


def _moment(frame: Frame) -> tuple[object, ...]:
    """Equal for two frames that cannot be of one cine."""
    return (frame.time_ms,) if frame.time_ms else (frame.temporal_index or frame.order,)


def _continues(run: Run, piece: Run) -> bool:
    last, first, joined = run[-1], piece[0], run + piece
    if 1 < first.expected_frames < len(joined):
        return False
    if last.series_uid != first.series_uid and last.series.protocol != first.series.protocol:
        return False
    times = _times(joined)
    if len(times) < len(joined) or len(set(times)) == 1:
        if distinct(frame.temporal_index for frame in joined):
            return _near(last, first)
        same_kind = last.echo == first.echo and last.derivation == first.derivation
        return len(piece) == 1 and same_kind and first.plane is not None and _same_place(last, first)
    if not (_near(last, first) or _follows(run, piece)) or not one_beat(times):
        return False
    steps = np.diff(_times(_numbered(joined)))
    return not overlap([run, piece]) or bool((steps > 0).all() or (steps < 0).all())


def _follows(run: Run, piece: Run) -> bool:
    """Whether the second of two sequences starts a frame after the first one ends."""
    before, after = sorted(_times(run)), sorted(_times(piece))
    if min(len(before), len(after)) < 2:
        return False
    step = np.median(np.diff(before))
    return bool(_SHORTEST_STEP * step < after[0] - before[-1] < LONGEST_STEP * step)


def _unlikeness(last: Frame, first: Frame) -> tuple[object, ...]:
    distance = np.linalg.norm(last.plane.origin - first.plane.origin) if last.plane and first.plane else 0
    next_in_line = (first.instance or 0) - (last.instance or 0) == 1 and not _near(last, first)
    return (
        last.level != first.level,
        not (next_in_line or _near(last, first)),
        distance,
        last.echo != first.echo,
        last.stack != first.stack,
        last.derivation != first.derivation,
    )


def _across_series(runs: list[Run]) -> Iterator[Run]:
    """Some exports make a series of each phase, and some start a new one midway."""
    for kin in grouped(runs, lambda run: (run[0].series.protocol, run[0].derivation, run[0].echo)):
        if len({run[0].series.number for run in kin}) == 1:
            yield from kin
            continue
        for place in clustered(kin, lambda a, b: _same_place(a[0], b[0])):
            stills = [run[0] for run in place if len(run) == 1]
            if _are_phases(stills):
                yield stills
                place = [run for run in place if len(run) > 1]
            joined: list[Run] = []
            for run in sorted(place, key=lambda run: run[0].order):
                if joined and _follows(joined[-1], run):
                    joined[-1] += run
                else:
                    joined.append(run)
            yield from joined


def _are_phases(stills: Run) -> bool:
    if len({frame.series.number for frame in stills}) < len(stills):
        return False
    moments = max(len(set(_times(stills))), len({frame.temporal_index for frame in stills}))
    placed = len(stills) >= _FEWEST_UNTIMED_PHASES and stills[0].plane is not None
    return moments >= _FEWEST_TIMED_PHASES or placed


def _exact_place(frame: Frame) -> object:
    plane = frame.plane
    return frame.level if plane is None else (*plane.origin.data, *plane.x_axis.data, *plane.y_axis.data)


def _same_place(first: Frame, second: Frame) -> bool:
    a, b = first.plane, second.plane
    if a is None or b is None:
        return a is b and first.level == second.level
    return bool(
        abs(a.origin - b.origin).max() < _SAME_POSITION_MM * limits.fineness(first.spacing_mm)
        and abs(a.x_axis - b.x_axis).max() < _SAME_COSINE
        and abs(a.y_axis - b.y_axis).max() < _SAME_COSINE
    )


def _near(first: Frame, second: Frame) -> bool:
    """Whether they show the same slab of tissue, the same way up. Some files lack a position altogether."""
    a, b = first.plane, second.plane
    if a is None or b is None:
        return first.level == second.level and (a is not b or first.location == second.location)
    thickness_mm = first.thickness_mm or _USUAL_THICKNESS_MM * limits.fineness(first.spacing_mm)
    same_index = first.level is not None and (first.stack, first.level) == (second.stack, second.level)
    return bool(
        (same_index or abs((b.origin - a.origin) @ a.normal) < _WANDER_OF_THICKNESS * thickness_mm)
        and abs(a.x_axis - b.x_axis).max() < _WANDER_COSINE
        and abs(a.y_axis - b.y_axis).max() < _WANDER_COSINE
    )


def _without_copies(frames: Run) -> Run:
    """Copies are told by their pixels: an export can renew UIDs, and an anonymiser can repeat them."""
    kept = []
    for twins in grouped(frames, lambda frame: (frame.time_ms, frame.temporal_index, frame.order)):
        if len(twins) > 1 and max(twins[0].shape) <= limits.MAX_SIDE_PX:
            alike = {digest: frame for frame in reversed(twins) if (digest := _digest(frame)) is not None}
            twins = [frame for frame in twins if frame in alike.values()] or twins[:1]
        kept += twins
    return _numbered(kept)


def _digest(frame: Frame) -> int | None:
    """None for a damaged copy, which a sound one replaces."""
    try:
        return hash(read_pixels([frame]).tobytes())
    except InputError:
        return None
