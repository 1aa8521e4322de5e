"""From the errors of curves to those of their peaks, times and rates."""

from dataclasses import replace

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.labelled import Labelled
from myotag.uncertainty.estimates import HALF_WIDTH


def summary_errors(summaries: Labelled, deviation: Floats, times_ms: Floats, end: int) -> Labelled:
    """Half-widths of 95% intervals, with the axes of `summaries`.

    `deviation` is the standard deviation of the curves at end-systole, by measure, segment and layer.
    """
    size = np.hypot(summaries.at(summary="peak").values, deviation)
    step_ms = np.median(np.diff(times_ms))
    deviations = np.empty(summaries.values.shape)
    for index, summary in enumerate(summaries.labels("summary")):
        if summary.endswith("_ms"):
            deviations[index] = np.hypot(step_ms / 4, 0.5 * times_ms[end] * deviation / size)
        elif summary.endswith("_rate"):
            deviations[index] = np.hypot(0.08, 2 * deviation / size) * np.abs(summaries.values[index])
        else:
            deviations[index] = deviation
    return replace(summaries, values=np.where(np.isnan(summaries.values), np.nan, HALF_WIDTH * deviations))
