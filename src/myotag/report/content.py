"""What the viewer shows, for JSON: summary.json, plus shapes and curves. Lengths are image mm."""

from dataclasses import asdict
from typing import Any

import numpy as np

from myotag._runtime.remembering import remembered
from myotag.core.arrays import Floats, Mask
from myotag.core.errors import with_flags
from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.export import palette
from myotag.export.documents import Document, rounded, summary
from myotag.export.strain_tables import measure_names
from myotag.heart import TENSOR, HeartStrain
from myotag.measures import LAYERS, MEASURES
from myotag.measures.catalogue import Imaging
from myotag.measures.segments import SegmentLayout
from myotag.measures.strain import GLOBAL, MIN_CONFIDENCE
from myotag.measures.volumes import Volumes
from myotag.report.bullseye import SUMMARIES, WEDGES, Bullseye, bullseye, picked
from myotag.report.heart import heart_scene, hundredths
from myotag.report.sheets import Sheet, view_box
from myotag.report.styles import heart_styles, map_style, strain_note
from myotag.result import Result
from myotag.view_result import SliceResult


def content(result: Result) -> Document:
    """Everything but the images."""
    measures = measure_names(result.views, Imaging.SHORT_AXIS if result.slices else Imaging.LONG_AXIS)
    measures.sort(key=list(MEASURES).index)
    if result.heart_strain:
        measures += [name for name in TENSOR if name not in measures]
    twist, volumes = result.twist, result.volumes
    return {
        "summary": _with_flags(summary(result)),
        "analyzed": result.analyzed,
        "to_look_at": result.to_look_at,
        "slices": [
            _slice(*pair, tuple(measures)) for pair in zip(result.study.views, result.views, strict=True)
        ],
        "bullseye": _bullseye(bullseye(result, measures)),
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
        "curves": _global_curves(result.heart_strain) if result.heart_strain else None,
        "heart": heart_scene(result),
        "style": {
            "strain": strain_note(result.options.strain),
            "measures": [
                map_style(MEASURES.get(name) or TENSOR[name], result.options.strain) for name in measures
            ],
            "heart": heart_styles(),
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


def _with_flags(node: Any) -> Any:
    """A document whose sentences name options as the command does. The user's own text is left alone."""
    if isinstance(node, dict):
        return {key: part if key == "options" else _with_flags(part) for key, part in node.items()}
    if isinstance(node, list | tuple):
        return list(map(_with_flags, node))
    return with_flags(node) if isinstance(node, str) and "`" in node else node


def _times(times_ms: Floats | None) -> Floats | None:
    return None if times_ms is None or np.isnan(times_ms[0]) else np.ascontiguousarray(times_ms)


def _estimates(values: Floats, errors: Floats, trusted: Mask) -> Document:
    """Each by summary, measure, segment and layer. The page prints them, so they are not rounded."""
    return {
        name: dict(zip(SUMMARIES, np.ascontiguousarray(array), strict=True))
        for name, array in (("value", values), ("error", errors), ("trusted", trusted))
    }


def _bullseye(eye: Bullseye | Reason) -> Document:
    if isinstance(eye, Reason):
        return {"note": with_flags(eye)}
    return {
        "fitted": {name: TENSOR[name].title for name in eye.fitted},
        "wedges": list(map(asdict, WEDGES)),
        "estimates": _estimates(eye.values.values, eye.errors.values, ~eye.doubtful.values),
    }


def _global_curves(strain: HeartStrain) -> Document:
    curves = strain.curves.at(segment=GLOBAL, layer="mid")
    return {
        "values": {name: rounded(curves.at(measure=name).values, 4) for name in ("ecc", "ell", "err")},
        "trusted": strain.trusted.at(segment=GLOBAL).values.tolist(),
        "times": _times(strain.times_ms),
        "systole": strain.end_systolic_frame,
    }


@remembered(1)
def _slice(cine: Slice, view: SliceResult, measures: tuple[str, ...]) -> Document:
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
                name: hundredths(tracked.cell_means(name)) for name in measures if name in tracked.values
            },
            "trusted": (tracked.cell_means("confidence") >= MIN_CONFIDENCE).astype(np.uint8, order="C"),
            "marks": rounded(view.motion.positions(marks.reshape(-1, 2)).reshape(-1, *marks.shape), digits),
        }
        assert view.trusted_summaries is not None
        values, errors, trusted = picked(
            strain.summaries, strain.errors, view.trusted_summaries, measures, strain.segments
        )
        document["strain"] = {
            "measures": strain.measures,
            "segments": strain.segments,
            "numbers": layout.aha_numbers,
            "curves": [
                rounded(strain.curves.at(measure=name).ordered("segment", "layer", "frame"), 4)
                if name in strain.measures
                else None
                for name in measures
            ],
            "trusted": strain.trusted.ordered("segment", "frame").tolist(),
            "estimates": _estimates(values, errors, trusted == 1),
        }
    return document
