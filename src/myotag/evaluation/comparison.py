"""Scores of many images, and their means and paired differences with confidence intervals."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from scipy.special import stdtrit

from myotag.core.arrays import Labels
from myotag.core.errors import InputError
from myotag.core.study import Study
from myotag.evaluation.scores import MEASURES, Scores, score

TIME = "time_ms"


@dataclass(frozen=True)
class Record:
    """One method on one image. Subjects and studies are numbered, as their names can be identity.

    `time_ms` is CPU time, NaN where it was not measured.
    """

    method: str
    subject: int
    study: int
    slice: int
    frame: int
    scores: Scores
    time_ms: float = np.nan

    @property
    def values(self) -> dict[str, float]:
        """Each measure by name, time included."""
        return vars(self.scores) | {TIME: self.time_ms}

    @property
    def missed(self) -> bool:
        """Whether the method drew nothing on this image."""
        return bool(np.isnan(self.scores.epicardium_mean_mm))


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% confidence interval, whose ends are NaN if there is only one unit."""

    mean: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        interval = f" [{self.low:{spec}}, {self.high:{spec}}]" if np.isfinite(self.low) else ""
        return f"{self.mean:{spec}}{interval}"


@dataclass(frozen=True)
class Summary:
    """One measure of one method: on how many images, its value, and its difference from the first method."""

    method: str
    measure: str
    images: int
    value: Estimate
    difference: Estimate | None


def labelled_frames(masks: Sequence[Labels]) -> list[tuple[int, int]]:
    """Slice and frame of each image that has a label."""
    return [
        (index, frame)
        for index, frames in enumerate(masks)
        for frame, mask in enumerate(frames)
        if mask.any()
    ]


def score_study(
    study: Study, drawn: Sequence[Labels], reference: Sequence[Labels], *, method: str = "result"
) -> list[Record]:
    """Score every frame that the reference labels. One that `drawn` leaves empty has a Dice of 0."""
    frames = labelled_frames(reference)
    if not frames:
        raise InputError("The reference labels no myocardium in any frame, so there is nothing to score.")
    return [
        Record(method, 0, 0, z, t, score(drawn[z][t], reference[z][t], study.views[z].spacing_mm))
        for z, t in frames
    ]


def summarise(
    records: Sequence[Record], *, unit: Callable[[Record], Hashable] = attrgetter("subject")
) -> Iterator[Summary]:
    """Average within each unit, then over the units, with Student's t interval.

    Frames of one subject are not independent, so the unit is the subject. Differences are taken image by
    image, on those where both methods have a value.
    """
    methods: dict[str, dict[tuple[int, int, int], Record]] = defaultdict(dict)
    for record in records:
        methods[record.method][record.study, record.slice, record.frame] = record
    first = methods[records[0].method]
    for method, images in methods.items():
        units = [unit(record) for record in images.values()]
        for measure in (*MEASURES, TIME):
            values, others = (
                np.array([scores_of[key].values[measure] for key in images]) for scores_of in (images, first)
            )
            difference = None if images is first else _estimate(values - others, units)
            yield Summary(
                method, measure, int(np.isfinite(values).sum()), _estimate(values, units), difference
            )


def _estimate(values: np.ndarray, units: Sequence[Hashable]) -> Estimate:
    grouped = defaultdict(list)
    for value, unit in zip(values, units, strict=True):
        if np.isfinite(value):
            grouped[unit].append(value)
    means = np.array([np.mean(group) for group in grouped.values()])
    if len(means) < 2:
        return Estimate(float(means[0]) if len(means) else np.nan, np.nan, np.nan)
    half = stdtrit(len(means) - 1, 0.975) * means.std(ddof=1) / np.sqrt(len(means))
    return Estimate(float(means.mean()), float(means.mean() - half), float(means.mean() + half))
