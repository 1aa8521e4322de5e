"""The 17 AHA segments: from the fitted heart, or else from the views whose segments have those names."""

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


WEDGES = (
    *_wedges(Level.BASAL, 3),
    *_wedges(Level.MID, 2),
    *_wedges(Level.APICAL, 1),
    Wedge(17, "apex", 0, 90, 360),
)


@dataclass(frozen=True, eq=False)
class Bullseye:
    """By summary, measure, AHA segment and layer; NaN for no value.

    Without a heart they are means over `ok` views. Where only views in need of review have a value, it is
    their mean, and `doubtful`. `fitted` lists the measures that are the heart's.
    """

    values: Labelled
    doubtful: Labelled
    fitted: tuple[str, ...] = ()


def bullseye(result: Result, measures: Sequence[str]) -> Bullseye | Reason:
    """The bullseye of these measures, or why there is none."""
    of_views, names = _of_views(result, measures), [wedge.name for wedge in WEDGES]
    if (strain := result.heart_strain) is None or strain.peaks.labels("segment")[1:] != tuple(names):
        return of_views
    peaks = strain.peaks.along("summary", SUMMARIES).along("measure", measures).along("segment", names)
    values, doubtful = peaks.values, np.isfinite(peaks.values) & bool(strain.reasons)
    if isinstance(of_views, Bullseye):
        # Such as rotation, which the heart does not have.
        lacking = ~np.isin(measures, strain.peaks.labels("measure"))[:, None, None]
        values = np.where(lacking, of_views.values.values, values)
        doubtful = np.where(lacking, of_views.doubtful.values, doubtful)
    return Bullseye(
        Labelled(values, peaks.axes), Labelled(doubtful, peaks.axes), strain.peaks.labels("measure")
    )


def _of_views(result: Result, measures: Sequence[str]) -> Bullseye | Reason:
    tables, sound, note = [], [], "No slice has strain."
    for view in result.slices or result.long_axis:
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
