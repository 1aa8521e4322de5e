"""Curves and their summaries, as tidy rows."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from myotag.export.table import write_table
from myotag.measures.catalogue import MEASURES, Imaging, measures_of
from myotag.measures.strain import Layout, SliceStrain
from myotag.measures.summaries import SUMMARIES
from myotag.result import Result, SliceResult

PEAK_COLUMNS = ("segment", "aha_segment", "layer", "measure", *SUMMARIES, "status")
# For slices and for long-axis views: the column that counts them, and how their files' names end.
SHORT_AXIS, LONG_AXIS = ("slice", ".csv"), ("long_axis", "-long-axis.csv")


def write_strain_tables(folder: Path, result: Result) -> None:
    """Write the slices' two tables and, if there are long-axis views, theirs."""
    groups = [(SHORT_AXIS, Imaging.SHORT_AXIS, result.slices)]
    if result.long_axis:
        groups.append((LONG_AXIS, Imaging.LONG_AXIS, result.long_axis))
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
        )
        write_table(folder / f"strain{ending}", columns, _strain_rows(views, names))
        write_table(folder / f"peaks{ending}", (counter, *PEAK_COLUMNS), _peak_rows(views))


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
                    yield [index, frame, time, *segment, layer, *measures, *marks]


def _peak_rows(views: Sequence[SliceResult]) -> Iterator[list[object]]:
    """A row for each view, segment, layer and measure."""
    for index, view in enumerate(views):
        if not (view.strain and view.layout):
            continue
        summaries, status = view.strain.summaries.along("summary", SUMMARIES), view.status
        values = summaries.ordered("segment", "layer", "measure", "summary").round(5).tolist()
        for segment, by_layer in zip(_segments(view.strain, view.layout), values, strict=True):
            for layer, by_measure in zip(summaries.labels("layer"), by_layer, strict=True):
                for measure, row in zip(view.strain.measures, by_measure, strict=True):
                    yield [index, *segment, layer, measure, *row, status]


def _segments(strain: SliceStrain, layout: Layout) -> list[tuple[str, int | None]]:
    numbers = layout.aha_numbers or (None,) * len(layout.names)
    return list(zip(strain.segments, (None, *numbers), strict=True))
