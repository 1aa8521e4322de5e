"""Curves and their summaries, as tidy rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from myotag.core.labelled import Labelled
from myotag.export.table import Table
from myotag.measures.catalogue import MEASURES, Imaging, measures_of
from myotag.measures.strain import Layout, SliceStrain
from myotag.measures.summaries import SUMMARIES
from myotag.result import Result, SliceResult

ERROR_COLUMNS = tuple(f"{summary}_{ending}" for ending in ("error", "trusted") for summary in SUMMARIES)
PEAK_COLUMNS = (
    "segment",
    "aha_segment",
    "layer",
    "measure",
    *SUMMARIES,
    "status",
    *ERROR_COLUMNS,
    "strain_definition",
)
# For slices and for long-axis views: the column that counts them, and how their files' names end.
SHORT_AXIS, LONG_AXIS = ("slice", ".csv"), ("long_axis", "-long-axis.csv")


def view_tables(result: Result) -> dict[str, Table]:
    """By name: the slices' two tables and, if there are long-axis views, theirs."""
    groups = [(SHORT_AXIS, Imaging.SHORT_AXIS, result.slices)]
    if result.long_axis:
        groups.append((LONG_AXIS, Imaging.LONG_AXIS, result.long_axis))
    tables: dict[str, Table] = {}
    for (counter, ending), imaging, views in groups:
        names = measure_names(views, imaging)
        values = (*names, *(f"{name}_rate" for name in names))
        columns = (
            counter,
            "frame",
            "time",
            "segment",
            "aha_segment",
            "layer",
            *values,
            "confidence",
            "trusted",
            "status",
            "strain_definition",
        )
        stem = ending.removesuffix(".csv")
        tables[f"strain{stem}"] = columns, _strain_rows(views, names)
        tables[f"peaks{stem}"] = (counter, *PEAK_COLUMNS), _peak_rows(views)
    return tables


def measure_names(views: Sequence[SliceResult], imaging: Imaging) -> list[str]:
    """The measures of this kind of imaging, then any others that these views have."""
    usual = [measure.name for measure in measures_of(imaging)]
    taken = {name for view in views if view.strain for name in view.strain.measures}
    return usual + [name for name in MEASURES if name in taken and name not in usual]


def _strain_rows(views: Sequence[SliceResult], names: Sequence[str]) -> Iterator[list[object]]:
    """A row for each view, frame, segment and layer. Time is in ms."""
    for index, view in enumerate(views):
        if not (view.strain and view.layout):
            continue
        strain, status, segments = view.strain, view.status, _segments(view.strain, view.layout)
        columns = [table.along("measure", names) for table in (strain.curves, strain.rates)]
        values = np.concatenate(
            [table.ordered("frame", "segment", "layer", "measure") for table in columns], axis=-1
        )
        confidence = strain.confidence.ordered("frame", "segment").round(3).tolist()
        trusted = strain.trusted.ordered("frame", "segment").tolist()
        for frame, (time, by_segment) in enumerate(
            zip(strain.times_ms.tolist(), values.round(5).tolist(), strict=True)
        ):
            for slot, segment in enumerate(segments):
                marks = [confidence[frame][slot], "true" if trusted[frame][slot] else "false", status]
                for layer, measures in zip(strain.curves.labels("layer"), by_segment[slot], strict=True):
                    yield [index, frame, time, *segment, layer, *measures, *marks, strain.definition]


def _peak_rows(views: Sequence[SliceResult]) -> Iterator[list[object]]:
    for index, view in enumerate(views):
        if view.strain and view.layout and (trusted := view.trusted_summaries):
            segments = _segments(view.strain, view.layout)
            for row in peak_rows(segments, view.strain.summaries, view.strain.errors, trusted, view.status):
                yield [index, *row, view.strain.definition]


def peak_rows(
    segments: Sequence[tuple[str, int | None]],
    peaks: Labelled,
    errors: Labelled | None,
    trusted: Labelled,
    status: str,
) -> Iterator[list[object]]:
    """The cells of `PEAK_COLUMNS` but the last, in a row for each segment, layer and measure."""
    values, widths, marks = (
        replace(peaks, values=table.astype(np.float64))
        .along("summary", SUMMARIES)
        .ordered("segment", "layer", "measure", "summary")
        .reshape(-1, len(SUMMARIES))
        for table in (peaks.values, errors.values if errors else peaks.values * np.nan, trusted.values)
    )
    words = np.where(np.isnan(values), "", np.where(marks == 1, "true", "false"))
    places = product(segments, peaks.labels("layer"), peaks.labels("measure"))
    rows = zip(places, values.round(5).tolist(), widths.round(5).tolist(), words.tolist(), strict=True)
    for (segment, layer, measure), own, width, word in rows:
        yield [*segment, layer, measure, *own, status, *width, *word]


def _segments(strain: SliceStrain, layout: Layout) -> list[tuple[str, int | None]]:
    numbers = layout.aha_numbers or (None,) * len(layout.names)
    return list(zip(strain.segments, (None, *numbers), strict=True))
