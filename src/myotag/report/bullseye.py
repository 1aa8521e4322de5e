"""The 17 AHA segments: from the fitted heart, or else from the views whose segments have those names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.labelled import Labelled
from myotag.core.reasons import Reason
from myotag.measures import LAYERS, Level, SegmentLayout
from myotag.result import Result

SUMMARIES = ("end_systolic", "peak")
NO_STRAIN = "It needs a view with strain. Each view says why it has none."


@dataclass(frozen=True)
class Wedge:
    """A segment's place: between radii `ring` and `ring` + 1, in degrees counter-clockwise from the right."""

    number: int
    name: str
    ring: int
    start_deg: float
    span_deg: float


def _wedges(level: Level, ring: int) -> list[Wedge]:
    layout = SegmentLayout(level=level)
    span = 360 / len(layout.names)
    return [
        Wedge(number, name, ring, 90 + (slot - 0.5) * span, span)
        for slot, (number, name) in enumerate(zip(layout.aha_numbers or (), layout.names, strict=True))
    ]


WEDGES = (
    *_wedges(Level.BASAL, 3),
    *_wedges(Level.MID, 2),
    *_wedges(Level.APICAL, 1),
    Wedge(17, "apex", 0, 90, 360),
)
_NAMES = tuple(wedge.name for wedge in WEDGES)


@dataclass(frozen=True, eq=False)
class Bullseye:
    """By summary, measure, AHA segment and layer; NaN for no value, or no interval.

    Without a heart they are means over the views' trusted values or, where there are none, over the others.
    `fitted` lists the measures that are the heart's.
    """

    values: Labelled
    errors: Labelled
    doubtful: Labelled
    fitted: tuple[str, ...] = ()


def bullseye(result: Result, measures: Sequence[str]) -> Bullseye | Reason:
    """The bullseye of these measures, or why there is none."""
    tables, note = [], NO_STRAIN
    for view in result.views:
        if view.strain and view.layout and (trusted := view.trusted_summaries):
            if view.layout.aha_numbers:
                tables.append(picked(view.strain.summaries, view.strain.errors, trusted, measures, _NAMES))
            elif note == NO_STRAIN:
                note = view.layout.note or note
    arrays, own = _pooled(np.array(tables)) if tables else None, []
    if (strain := result.heart_strain) and strain.peaks.labels("segment")[1:] == _NAMES:
        fitted = picked(strain.peaks, strain.errors, strain.trusted_peaks, measures, _NAMES)
        own = list(strain.peaks.labels("measure"))
        # The views give those that the heart does not have, such as rotation.
        arrays = fitted if arrays is None else np.where(np.isin(measures, own)[:, None, None], fitted, arrays)
    if arrays is None:
        return Reason("no-segments", note)
    axes = {"summary": SUMMARIES, "measure": tuple(measures), "segment": _NAMES, "layer": LAYERS}
    values, errors, sound = arrays
    doubtful = np.isfinite(values) & (sound != 1)
    return Bullseye(Labelled(values, axes), Labelled(errors, axes), Labelled(doubtful, axes), tuple(own))


def picked(
    values: Labelled,
    errors: Labelled | None,
    trusted: Labelled,
    measures: Sequence[str],
    segments: Sequence[str],
) -> Floats:
    """Values, errors, and 1 where trusted; each by summary, measure, segment and layer. NaN is unknown."""
    arrays = [values.values, errors.values if errors else np.nan * values.values, trusted.values]
    table = Labelled(np.array(arrays, np.float64), {"part": None, **values.axes})
    for axis, labels in {"summary": SUMMARIES, "measure": measures, "segment": segments}.items():
        table = table.along(axis, labels)
    return table.ordered("part", "summary", "measure", "segment", "layer")


def _pooled(tables: Floats) -> Floats:
    """The mean of the best of what `picked` gives for each view."""
    known, trusted = np.isfinite(tables[:, 0]), tables[:, 2] == 1
    best = np.where(trusted.any(axis=0), trusted, known)[:, None]
    with np.errstate(invalid="ignore"):
        return np.where(best, tables, 0).sum(axis=0) / best.sum(axis=0)
