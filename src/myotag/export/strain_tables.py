"""strain.csv and peaks.csv, as tidy rows."""

from collections.abc import Iterator

import numpy as np

from myotag.measures import SegmentLayout, SliceStrain
from myotag.measures.catalogue import MEASURES, Imaging, measures_of
from myotag.measures.summaries import SUMMARIES
from myotag.result import Result

PEAK_COLUMNS = ("slice", "segment", "aha_segment", "layer", "measure", *SUMMARIES, "status")


def measure_names(result: Result) -> list[str]:
    """The measures that any view has. Those of the short axis are always among them, and come first."""
    usual = [measure.name for measure in measures_of(Imaging.SHORT_AXIS)]
    taken = {name for view in result.slices if view.strain for name in view.strain.measures}
    return usual + [name for name in MEASURES if name in taken and name not in usual]


def strain_columns(result: Result) -> tuple[str, ...]:
    """The header of `strain_rows`."""
    names = measure_names(result)
    place = ("slice", "frame", "time", "segment", "aha_segment", "layer")
    return (*place, *names, *(f"{name}_rate" for name in names), "confidence", "trusted", "status")


def strain_rows(result: Result) -> Iterator[list[object]]:
    """A row for each slice, frame, segment and layer. Time is in ms."""
    names = measure_names(result)
    for index, view in enumerate(result.slices):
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


def peak_rows(result: Result) -> Iterator[list[object]]:
    """A row for each slice, segment, layer and measure."""
    for index, view in enumerate(result.slices):
        if not (view.strain and view.layout):
            continue
        summaries, status = view.strain.summaries.along("summary", SUMMARIES), view.status
        values = summaries.ordered("segment", "layer", "measure", "summary").round(5).tolist()
        for segment, by_layer in zip(_segments(view.strain, view.layout), values, strict=True):
            for layer, by_measure in zip(summaries.labels("layer"), by_layer, strict=True):
                for measure, row in zip(view.strain.measures, by_measure, strict=True):
                    yield [index, *segment, layer, measure, *row, status]


def _segments(strain: SliceStrain, layout: SegmentLayout) -> list[tuple[str, int | None]]:
    numbers = layout.aha_numbers or (None,) * len(layout.names)
    return list(zip(strain.segments, (None, *numbers), strict=True))
