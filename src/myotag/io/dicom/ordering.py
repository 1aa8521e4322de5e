"""Sort frames into cines: by place, by acquisition, and in time."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from myotag.io import limits
from myotag.io.dicom.cines import Cine
from myotag.io.dicom.frames import Frame
from myotag.io.dicom.grouping import clustered, distinct, grouped
from myotag.io.dicom.pixels import read_pixels
from myotag.io.overrides import Overrides

# Above rounding in headers, below any real step between slices.
_SAME_POSITION_MM = 0.2
_SAME_COSINE = 0.005
# Against the usual time step, a shorter one means that two acquisitions are mixed.
_SHORTEST_STEP = 0.3


def find_cines(frames: Iterable[Frame], overrides: Overrides) -> list[Cine]:
    """All cines among the frames, in the order in which they were acquired."""
    cines = [
        cine
        for alike in grouped(frames, lambda frame: (frame.series, frame.shape, frame.component, frame.echo))
        for place in clustered(alike, _same_place)
        for cine in _acquisitions(_without_copies(place), overrides)
    ]
    return sorted(cines, key=lambda cine: cine.acquired)


def _same_place(first: Frame, second: Frame) -> bool:
    a, b = first.plane, second.plane
    if a is None or b is None:
        return a is b
    return bool(
        abs(a.origin - b.origin).max() < _SAME_POSITION_MM * limits.fineness(first.spacing_mm)
        and abs(a.x_axis - b.x_axis).max() < _SAME_COSINE
        and abs(a.y_axis - b.y_axis).max() < _SAME_COSINE
    )


def _without_copies(frames: list[Frame]) -> list[Frame]:
    """Copies are told by their pixels: an export can renew UIDs, and an anonymiser can repeat them."""
    kept = []
    for twins in grouped(
        frames, lambda frame: (frame.time_ms, frame.temporal_index, frame.instance, frame.index)
    ):
        if len(twins) > 1 and max(twins[0].shape) <= limits.MAX_SIDE_PX:
            twins = [
                copies[0] for copies in grouped(twins, lambda frame: hash(read_pixels([frame]).tobytes()))
            ]
        kept += twins
    return sorted(kept, key=lambda frame: (frame.instance or 0, frame.index))


def _acquisitions(frames: list[Frame], overrides: Overrides) -> list[Cine]:
    """One cine or, for a slice that was acquired more than once in a series, several."""
    whole = _in_time_order(frames, overrides)
    for runs in _splits(frames):
        if len(runs) > 1 and min(map(len, runs)) > 1 and (whole.problem or _overlap(runs)):
            cines = [_in_time_order(run, overrides) for run in runs]
            if not any(cine.problem for cine in cines):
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


def _guessed_splits(frames: list[Frame]) -> Iterator[list[list[Frame]]]:
    """Divisions that the numbering suggests: one run after another, or interleaved."""
    restarts = [i + 1 for i, (a, b) in enumerate(pairwise(frames)) if (b.time_ms or 0) < (a.time_ms or 0)]
    candidates = [[frames[start:end] for start, end in pairwise([0, *restarts, len(frames)])]]
    for count in (2, 3, 4):
        if len(frames) % count == 0:
            size = len(frames) // count
            candidates.append([frames[start : start + size] for start in range(0, len(frames), size)])
            candidates.append([frames[start::count] for start in range(count)])
    if distinct((frame.instance, frame.index) for frame in frames):
        yield from (runs for runs in candidates if min(map(len, runs)) > 2 and _overlap(runs))


def _overlap(runs: list[list[Frame]]) -> bool:
    """Whether all runs cover some part of the cycle in common, as repeats do."""
    times = [[frame.time_ms or 0 for frame in run] for run in runs]
    return max(map(min, times)) < min(map(max, times))


def _in_time_order(frames: list[Frame], overrides: Overrides) -> Cine:
    """By trigger time, else by temporal index, else by instance number. `frames` are in instance order."""
    known = [frame.time_ms for frame in frames if frame.time_ms is not None]
    if len(frames) == 1:
        return Cine(frames, overrides, np.array(known) if known else None)
    if len(known) == len(frames) and len(set(known)) > 1:
        frames = sorted(frames, key=lambda frame: frame.time_ms or 0)
        steps = np.diff(sorted(known))
        if steps.min() > _SHORTEST_STEP * np.quantile(steps, 0.6, method="lower"):
            return Cine(frames, overrides, np.sort(known))
        return Cine(
            frames,
            overrides,
            problem="repeats trigger times at one position, and nothing tells the repeats apart",
        )

    if distinct(frame.temporal_index for frame in frames):
        frames = sorted(frames, key=lambda frame: frame.temporal_index or 0)
    elif not distinct((frame.instance, frame.index) for frame in frames):
        return Cine(
            frames, overrides, problem="has no trigger times or instance numbers to order its frames by"
        )
    elif frames[0].plane is None and len({frame.header.get("SliceLocation") for frame in frames}) > 1:
        return Cine(frames, overrides, problem="has several slices but no patient positions")
    if len(set(known)) < 2:
        return Cine(frames, overrides)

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
