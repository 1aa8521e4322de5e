"""The 16 AHA segments, from the slices whose segments have those names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from myotag.core.labelled import Labelled
from myotag.core.reasons import Reason
from myotag.measures import Level, SegmentLayout
from myotag.result import Result, Status

SUMMARIES = ("end_systolic", "peak")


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


WEDGES = (*_wedges(Level.BASAL, 3), *_wedges(Level.MID, 2), *_wedges(Level.APICAL, 1))


@dataclass(frozen=True, eq=False)
class Bullseye:
    """Means over a level's `ok` slices, by summary, measure, AHA segment and layer; NaN for no value.

    Where only slices in need of review have a value, it is their mean, and `doubtful`.
    """

    values: Labelled
    doubtful: Labelled


def bullseye(result: Result, measures: Sequence[str]) -> Bullseye | Reason:
    """The bullseye of these measures, or why there is none."""
    tables, sound, note = [], [], "No slice has strain."
    for view in result.slices:
        if view.strain is None or view.layout is None:
            continue
        if view.layout.aha_numbers is None:
            note = view.layout.note or note
            continue
        own = view.strain.summaries.along("summary", SUMMARIES).along("measure", measures)
        tables.append(own.along("segment", [wedge.name for wedge in WEDGES]))
        sound.append(view.status == Status.OK)
    if not tables:
        return Reason("no-segments", note)
    values = np.ma.masked_invalid([table.values for table in tables])
    overall = values.mean(axis=0).filled(np.nan)
    values[~np.array(sound)] = np.ma.masked
    trusted, axes = values.mean(axis=0).filled(np.nan), tables[0].axes
    return Bullseye(
        Labelled(np.where(np.isnan(trusted), overall, trusted), axes),
        Labelled(np.isnan(trusted) & ~np.isnan(overall), axes),
    )
