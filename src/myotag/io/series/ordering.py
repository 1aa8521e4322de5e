"""Put the frames of each plane in time order, and tell its acquisitions apart."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from myotag.core.arrays import Floats
from myotag.io import limits
from myotag.io.grouping import distinct, grouped
from myotag.io.overrides import Overrides
from myotag.io.series.cines import Cine
from myotag.io.series.frames import Frame
from myotag.io.series.joining import one_beat, overlap, runs_of


def find_cines(frames: Iterable[Frame], overrides: Overrides) -> list[Cine]:
    """All cines among the frames, in the order in which they were acquired."""
    cines = [cine for run in runs_of(frames) for cine in _acquisitions(run, overrides)]
    return sorted(cines, key=lambda cine: cine.acquired)


def _acquisitions(frames: list[Frame], overrides: Overrides) -> list[Cine]:
    """One cine or, for a slice that was acquired more than once in a series, several."""
    whole = _in_time_order(frames, overrides)
    indices = {frame.temporal_index for frame in frames}
    untimed = len({frame.time_ms for frame in frames}) == 1
    repeats = untimed and None not in indices and 1 < len(indices) < len(frames)
    for runs in _splits(frames):
        if len(runs) > 1 and min(map(len, runs)) > 1 and (whole.problem or repeats or overlap(runs)):
            cines = [_in_time_order(run, overrides) for run in runs]
            indexed = all(distinct(frame.temporal_index for frame in run) for run in runs)
            timed = all(cine.times_ms is not None for cine in cines)
            if not any(cine.problem for cine in cines) and (timed or indexed or (untimed and not repeats)):
                return cines
    if whole.problem:
        for runs in _guessed_splits(frames):
            cines = [_in_time_order(run, overrides) for run in runs]
            if all(
                cine.times_ms is not None and cine.frames in (run, run[::-1])
                for cine, run in zip(cines, runs, strict=True)
            ):
                return cines
    return [whole]


def _splits(frames: list[Frame]) -> Iterator[list[list[Frame]]]:
    """Divisions that the headers state."""
    yield grouped(frames, lambda frame: frame.series_uid)
    yield grouped(frames, lambda frame: frame.acquisition)
    yield grouped(frames, lambda frame: frame.path)
    # Philips counts repeats of a whole cine, not its phases, as temporal positions.
    if len({frame.time_ms for frame in frames}) > 1:
        yield grouped(frames, lambda frame: frame.temporal_index)
    for axis in range(min(len(frame.dimensions) for frame in frames)):
        yield grouped(frames, {frame: frame.dimensions[axis] for frame in frames}.get)


def _guessed_splits(frames: list[Frame]) -> Iterator[list[list[Frame]]]:
    """Divisions that the numbering suggests: one run after another, or interleaved."""
    restarts = [i + 1 for i, (a, b) in enumerate(pairwise(frames)) if (b.time_ms or 0) < (a.time_ms or 0)]
    candidates = [[frames[start:end] for start, end in pairwise([0, *restarts, len(frames)])]]
    for count in (2, 3, 4):
        if len(frames) % count == 0:
            size = len(frames) // count
            candidates.append([frames[start : start + size] for start in range(0, len(frames), size)])
            candidates.append([frames[start::count] for start in range(count)])
    if distinct(frame.order for frame in frames):
        yield from (runs for runs in candidates if min(map(len, runs)) > 2 and overlap(runs))


def _even_times(frames: list[Frame]) -> Floats | None:
    """From a stated step between frames, which are in order. A gap in their numbers is a gap in time."""
    step_ms, (shortest, longest) = frames[0].frame_time_ms, limits.FRAME_TIME_RANGE_MS
    if step_ms is None or not shortest <= step_ms <= longest:
        return None
    counts = np.array([frame.temporal_index or (frame.instance or 0) + frame.index for frame in frames])
    if np.diff(counts).min() <= 0:
        counts = np.arange(len(frames))
    return (frames[0].time_ms or 0) + step_ms * (counts - counts[0]) / np.diff(counts).min()


def _in_time_order(frames: list[Frame], overrides: Overrides) -> Cine:
    """By trigger time, else by temporal index, else by instance number. `frames` are in instance order."""
    known = [frame.time_ms for frame in frames if frame.time_ms is not None]
    if len(frames) == 1:
        return Cine(frames, overrides, np.array(known) if known else None)
    if len(known) == len(frames) and len(set(known)) > 1:
        frames = sorted(frames, key=lambda frame: frame.time_ms or 0)
        if one_beat(known):
            return Cine(frames, overrides, np.sort(known))
        return Cine(
            frames,
            overrides,
            problem="repeats trigger times at one position, and nothing tells the repeats apart",
        )

    if distinct(frame.temporal_index for frame in frames):
        frames = sorted(frames, key=lambda frame: frame.temporal_index or 0)
    elif not distinct(frame.order for frame in frames):
        return Cine(
            frames, overrides, problem="has no trigger times or instance numbers to order its frames by"
        )
    elif frames[0].plane is None and len({frame.location for frame in frames}) > 1:
        return Cine(frames, overrides, problem="has several slices but no patient positions")
    if len(set(known)) < 2:
        return Cine(frames, overrides, _even_times(frames))

    # Only some frames have a time. They must confirm the order, and give the others theirs.
    timed = [position for position, frame in enumerate(frames) if frame.time_ms is not None]
    times = np.array([frames[position].time_ms for position in timed], float)
    if (np.diff(times) < 0).all():
        frames, times, timed = (
            frames[::-1],
            times[::-1],
            [len(frames) - 1 - position for position in timed[::-1]],
        )
    if not (np.diff(times) > 0).all():
        return Cine(
            frames, overrides, problem="lacks some trigger times, and its instance numbers do not follow time"
        )
    positions = np.arange(len(frames))
    beyond = positions - np.clip(positions, timed[0], timed[-1])
    step = (times[-1] - times[0]) / (timed[-1] - timed[0])
    return Cine(frames, overrides, np.interp(positions, timed, times) + beyond * step)
