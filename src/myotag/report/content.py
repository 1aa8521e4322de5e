"""What the viewer shows, for JSON: summary.json, plus shapes and curves. Lengths are image mm."""

from dataclasses import asdict

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.labelled import Labelled
from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.export import palette
from myotag.export.documents import Document, rounded, summary
from myotag.export.strain_tables import measure_names
from myotag.heart import HEART_MEASURES, TENSOR, Quantity
from myotag.measures import LAYERS, MEASURES, Measure
from myotag.measures.catalogue import Imaging
from myotag.measures.segments import SegmentLayout
from myotag.measures.strain import MIN_CONFIDENCE
from myotag.measures.volumes import Volumes
from myotag.report.bullseye import SUMMARIES, WEDGES, bullseye
from myotag.report.heart import heart_scene
from myotag.report.sheets import Sheet, view_box
from myotag.result import Result, SliceResult


def content(result: Result) -> Document:
    """Everything but the images."""
    measures = measure_names(result.views, Imaging.SHORT_AXIS if result.slices else Imaging.LONG_AXIS)
    measures.sort(key=list(MEASURES).index)
    if result.heart_strain:
        measures += [name for name in TENSOR if name not in measures]
    eye, twist, volumes = bullseye(result, measures), result.twist, result.volumes
    return {
        "summary": summary(result),
        "analyzed": result.analyzed,
        "slices": [_slice(*pair, measures) for pair in zip(result.study.views, result.views, strict=True)],
        "bullseye": {"note": eye}
        if isinstance(eye, Reason)
        else {
            "fitted": eye.fitted,
            "wedges": list(map(asdict, WEDGES)),
            "values": {name: rounded(_by_measure(eye.values, name), 4) for name in SUMMARIES},
            "doubtful": {name: _by_measure(eye.doubtful, name).tolist() for name in SUMMARIES},
        },
        "twist": twist
        and {
            "values": rounded(twist.twist_deg, 2),
            "trusted": twist.trusted.tolist(),
            "times": _times(twist.times_ms),
            "systole": twist.end_systolic_frame,
        },
        "cavity": {"values": rounded(volumes.cavity_ml, 6), "times": _times(result.cavity_times_ms)}
        if isinstance(volumes, Volumes)
        else None,
        "heart": heart_scene(result),
        "style": {
            "measures": [_style(MEASURES.get(name) or TENSOR[name]) for name in measures],
            "heart": {name: measure.described() for name, measure in HEART_MEASURES.items()},
            "layers": LAYERS,
            "segments": palette.SEGMENTS,
            "diverging": palette.DIVERGING,
            "borders": (palette.ENDOCARDIUM, palette.EPICARDIUM),
        },
    }


def image(url: str, sheet: Sheet) -> Document:
    """Where the viewer finds a slice's frames."""
    return {
        "url": url,
        "across": sheet.across,
        "down": sheet.down,
        "box": sheet.box_mm.tolist(),
        "white": sheet.white,
    }


def _style(measure: Measure | Quantity) -> Document:
    symbol = measure.symbol if isinstance(measure, Measure) else measure.name.capitalize()
    return {
        "key": measure.name,
        "name": measure.title,
        "symbol": symbol,
        "digits": measure.digits,
        "limit": measure.limit,
    }


def _times(times_ms: Floats | None) -> Floats | None:
    return None if times_ms is None or np.isnan(times_ms[0]) else rounded(times_ms, 1)


def _by_measure(summaries: Labelled, summary: str) -> np.ndarray:
    return summaries.at(summary=summary).ordered("measure", "segment", "layer")


def _slice(cine: Slice, view: SliceResult, measures: list[str]) -> Document:
    # A tenth of a mm in an adult.
    digits = 1 + max(0, round(-np.log10(min(cine.spacing_mm))))
    strain, layout, wall = view.strain, view.layout, view.wall
    document: Document = {
        "times": _times(cine.times_ms),
        "box": rounded(view_box(cine, view), digits),
        "systole": view.systolic_frame,
        "contours": rounded([each.points for each in view.contours], digits + 1),
        "pins": [asdict(pin) for pin in view.correction.pins] if view.correction else [],
        "closed": wall.closed if wall else True,
        "endocardial_points": len(wall.endocardium) if wall else 0,
        "insertion": None,
    }
    if isinstance(layout, SegmentLayout) and layout.source and wall:
        document["insertion"] = rounded(wall.on_epicardium(np.array([layout.insertion_angle]))[0], digits + 1)
    if strain and layout and wall and view.motion and (tracked := view.mesh):
        # The start of each segment, then its middle.
        angles = np.interp(np.arange(2 * len(layout.names)) / 2, range(len(layout.borders)), layout.borders)
        marks = wall.at(angles, np.array([-1.0, 1.0]))
        document["wall"] = {
            "nodes": rounded(tracked.positions, digits),
            "values": {
                name: rounded(tracked.cell_means(name), 2) for name in measures if name in tracked.values
            },
            "trusted": (tracked.cell_means("confidence") >= MIN_CONFIDENCE).astype(np.uint8, order="C"),
            "marks": rounded(view.motion.positions(marks.reshape(-1, 2)).reshape(-1, *marks.shape), digits),
        }
        document["strain"] = {
            "measures": strain.measures,
            "segments": strain.segments,
            "numbers": layout.aha_numbers,
            "curves": rounded(
                strain.curves.along("measure", measures).ordered("measure", "segment", "layer", "frame"), 4
            ),
            "trusted": strain.trusted.ordered("segment", "frame").tolist(),
        } | {
            name: rounded(_by_measure(strain.summaries.along("measure", measures), name), 4)
            for name in SUMMARIES
        }
    return document
