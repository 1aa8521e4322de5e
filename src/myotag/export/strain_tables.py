"""Curves and their summaries, as tidy rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from myotag.core.labelled import Labelled
from myotag.export.table import Line, Table, cells, number_cells
from myotag.heart import HeartStrain
from myotag.measures.catalogue import MEASURES, Imaging, measures_of
from myotag.measures.strain import Layout, SliceStrain
from myotag.measures.summaries import SUMMARIES
from myotag.result import Result
from myotag.view_result import SliceResult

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
CURVE_PLACES = ("frame", "time", "segment", "aha_segment", "layer")
CURVE_MARKS = ("confidence", "trusted", "status", "strain_definition")
# Each segment's name and AHA number.
Segments = Sequence[tuple[str, int | None]]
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
        columns = (counter, *CURVE_PLACES, *values, *CURVE_MARKS)
        stem = ending.removesuffix(".csv")
        tables[f"strain{stem}"] = columns, _strain_rows(views, names)
        tables[f"peaks{stem}"] = (counter, *PEAK_COLUMNS), _peak_rows(views)
    return tables


def measure_names(views: Sequence[SliceResult], imaging: Imaging) -> list[str]:
    """The measures of this kind of imaging, then any others that these views have."""
    usual = [measure.name for measure in measures_of(imaging)]
    taken = {name for view in views if view.strain for name in view.strain.measures}
    return usual + [name for name in MEASURES if name in taken and name not in usual]


def _strain_rows(views: Sequence[SliceResult], names: Sequence[str]) -> Iterator[Line]:
    for index, view in enumerate(views):
        if (strain := view.strain) and view.layout:
            tables = [table.along("measure", names) for table in (strain.curves, strain.rates)]
            for line in curve_rows(_segments(strain, view.layout), tables, strain, view.status):
                yield Line(f"{index},{line}")


def _peak_rows(views: Sequence[SliceResult]) -> Iterator[Line]:
    for index, view in enumerate(views):
        if (strain := view.strain) and view.layout and (trusted := view.trusted_summaries):
            for line in peak_rows(
                _segments(strain, view.layout), strain.summaries, trusted, strain, view.status
            ):
                yield Line(f"{index},{line}")


def curve_rows(
    segments: Segments, tables: Sequence[Labelled], strain: SliceStrain | HeartStrain, status: str
) -> Iterator[Line]:
    """A row for each frame, segment and layer: those, the tables' measures, and `CURVE_MARKS`."""
    values = np.concatenate(
        [table.ordered("frame", "segment", "layer", "measure") for table in tables], axis=-1
    )
    frames = [cells(*frame) for frame in enumerate(strain.times_ms.tolist())]
    places = [cells(*segment, layer) for segment in segments for layer in tables[0].labels("layer")]
    confidence, trusted = (
        table.ordered("frame", "segment").repeat(values.shape[2])
        for table in (strain.confidence, strain.trusted)
    )
    marks = [cells(word, status, strain.definition) for word in ("false", "true")]
    rows = zip(
        product(frames, places),
        number_cells(values, 5),
        number_cells(confidence[:, None], 3),
        trusted.tolist(),
        strict=True,
    )
    return (
        Line(f"{frame},{place},{own},{share},{marks[sound]}") for (frame, place), own, share, sound in rows
    )


def peak_rows(
    segments: Segments, peaks: Labelled, trusted: Labelled, strain: SliceStrain | HeartStrain, status: str
) -> Iterator[Line]:
    """The cells of `PEAK_COLUMNS`, in a row for each segment, layer and measure."""
    errors = strain.errors.values if strain.errors else peaks.values * np.nan
    values, widths, marks = (
        replace(peaks, values=table.astype(np.float64))
        .along("summary", SUMMARIES)
        .ordered("segment", "layer", "measure", "summary")
        .reshape(-1, len(SUMMARIES))
        for table in (peaks.values, errors, trusted.values)
    )
    words = np.where(np.isnan(values), "", np.where(marks == 1, "true", "false")).tolist()
    places = [cells(*segment, layer) for segment in segments for layer in peaks.labels("layer")]
    names = product(places, [cells(measure) for measure in peaks.labels("measure")])
    rows = zip(names, number_cells(values, 5), number_cells(widths, 5), map(",".join, words), strict=True)
    for (place, measure), own, width, word in rows:
        yield Line(f"{place},{measure},{own},{status},{width},{word},{strain.definition}")


def _segments(strain: SliceStrain, layout: Layout) -> Segments:
    numbers = layout.aha_numbers or (None,) * len(layout.names)
    return list(zip(strain.segments, (None, *numbers), strict=True))
