"""From the error of the strain along the wall to those of all measures, and of their times and rates."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from myotag.core.arrays import Floats, Mask
from myotag.core.labelled import Labelled
from myotag.measures.course import Phases
from myotag.uncertainty.estimates import HALF_WIDTH
from myotag.uncertainty.weights import Terms, deviation

# The row of weights for each measure. Any other is taken to be as unsure as a principal strain.
MEASURE_ROWS = {
    **dict.fromkeys(("ecc", "ell"), "along"),
    **dict.fromkeys(("err", "ett", "e1", "thickening", "e_lines"), "across"),
    **dict.fromkeys(("rotation_deg", "displacement_mm"), "rotation"),
}
OTHER_MEASURES = "principal"
# Of `LAYERS`: the mid-wall and the whole wall; and the two beside the borders.
INNER, OUTER = slice(1, None, 2), slice(0, None, 2)
# In frames: a first frame comes up to about one and a quarter of them after the trigger.
LOST_DELAY = 0.65

Place = tuple[int, slice, slice]


def summary_errors(
    summaries: Labelled,
    curves: Labelled,
    usable: Mask,
    phases: Phases,
    along: Floats,
    own: Floats | float = 0.0,
) -> Labelled:
    """Half-widths of 95% intervals, with the axes of `summaries`.

    `usable` is by frame and segment. `along` is the standard deviation of each segment's peak strain along
    the mid-wall, and `own` any further one, by measure, segment and layer.
    """
    of_peaks = np.hypot(peak_deviations(summaries, along), own)
    deviations = [
        deviation(*row) if row else of_peaks
        for row in summary_terms(summaries, curves, usable, phases, of_peaks)
    ]
    for index, name in enumerate(summaries.labels("summary")):
        if name.endswith("_ms"):
            deviations[index] = np.hypot(deviations[index], unknown_delay_ms(phases))
    return replace(
        summaries, values=np.where(np.isnan(summaries.values), np.nan, HALF_WIDTH * np.array(deviations))
    )


def unknown_delay_ms(phases: Phases) -> float:
    """The standard deviation of a clock that starts at 0, as NIfTI's does, and so has lost the trigger."""
    return LOST_DELAY * float(phases.times[1]) if phases.timed and phases.times[0] == 0 else 0.0


def peak_deviations(summaries: Labelled, along: Floats) -> Floats:
    """By measure, segment and layer."""
    deviations = np.empty(summaries.values.shape[1:])
    deviations[:] = along[:, None]
    for place, row, terms in measure_terms(summaries, along):
        deviations[place] = deviation(row, terms)
    return deviations


def measure_terms(summaries: Labelled, along: Floats) -> Iterator[tuple[Place, str, Terms]]:
    """The peaks that are not as sure as the mid-wall's strain along it, with their weights' row and terms."""
    sizes = np.nan_to_num(np.abs(summaries.at(summary="peak").values))
    for index, name in enumerate(summaries.labels("measure")):
        kind = MEASURE_ROWS.get(name, OTHER_MEASURES)
        for row, layers in ((kind, INNER), (f"{kind}, outer layers", OUTER)):
            if row != "along":
                yield np.s_[index, :, layers], row, {"along": along[:, None], "size": sizes[index, :, layers]}


def summary_terms(
    summaries: Labelled, curves: Labelled, usable: Mask, phases: Phases, of_peaks: Floats
) -> list[tuple[str, Terms] | None]:
    """For each summary: its row of weights and its terms, or nothing if it is as sure as the peak."""
    peaks = summaries.at(summary="peak").values
    unsure = of_peaks / np.hypot(peaks, of_peaks)
    step, systole = (phases.times[-1] - phases.times[0]) / (len(phases.times) - 1), phases.end or 1.0

    def terms(name: str, values: Floats) -> tuple[str, Terms] | None:
        if name.endswith("_ms"):
            # Any frame that comes within the error of the peak might have held it.
            near = usable[..., None] & (np.abs(curves.values - peaks[:, None]) < of_peaks[:, None])
            rival = (near * np.abs(phases.times[:, None, None] - values[:, None])).max(axis=1)
            return "time", {"sampling": step, "strain": systole * unsure, "rival": rival}
        if name.endswith("_rate"):
            return "systolic rate" if name.startswith("systolic") else "diastolic rate", {
                "size": values,
                "size, of a segment": values * (np.arange(values.shape[1]) > 0)[:, None],
                "sampling": values * (step / systole) ** 2,
                "strain": of_peaks * (1000 / systole),
            }
        if name.endswith("_index"):
            return "index", {"least": 1.0, "size": values, "strain": unsure}
        return None

    return list(map(terms, summaries.labels("summary"), summaries.values))
