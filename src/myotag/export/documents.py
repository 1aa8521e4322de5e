"""summary.json and contours.json."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import orjson
from numpy.typing import ArrayLike

from myotag.core.arrays import Floats
from myotag.core.options import StrainDefinition
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.export.heart import heart_summary
from myotag.export.review import review_summary
from myotag.heart import HEART_MEASURES, TENSOR
from myotag.measures import DEFINITIONS, SegmentLayout, SliceStrain, Twist
from myotag.measures.engineering import worded
from myotag.measures.volumes import Volumes
from myotag.result import Result
from myotag.view_result import SliceResult

FORMAT_VERSION = 1
Document = dict[str, object]


def as_json(document: Document, *, indented: bool = False) -> bytes:
    """Arrays become nested lists, and what is unknown becomes null."""
    return orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_INDENT_2 * indented)


def write_json(path: Path, document: Document, *, indented: bool = True) -> None:
    """Write a document with its format version."""
    path.write_bytes(as_json({"format_version": FORMAT_VERSION} | document, indented=indented))


def rounded(values: ArrayLike, digits: int) -> Floats:
    """Numbers that are short in JSON."""
    return np.ascontiguousarray(values, np.float64).round(digits)


def summary(result: Result) -> Document:
    """Provenance, each slice's status and main results, and those of the stack."""
    volumes = result.volumes
    document: Document = {
        "product_version": result.version,
        "model_hash": result.model_hash,
        "options": asdict(result.options),
        "strain_definition": result.options.strain,
        "heart_scale": result.scale,
        "status": result.status,
        "reasons": result.reasons,
        "reason_codes": [reason.code for reason in result.reasons],
        "slices": [
            {"slice": index} | _view_summary(cine, view) | (_strain_summary(view) if result.analyzed else {})
            for index, (cine, view) in enumerate(zip(result.study.slices, result.slices, strict=True))
        ],
        "long_axis": [
            {"long_axis": index, "view": view.segmentation.view}
            | _view_summary(cine, view)
            | _long_axis_summary(view)
            for index, (cine, view) in enumerate(zip(result.study.long_axis, result.long_axis, strict=True))
        ],
        "volumes": _volumes_summary(volumes, result) if isinstance(volumes, Volumes) else None,
        "volumes_note": None if isinstance(volumes, Volumes) else volumes,
    }
    if result.analyzed:
        document["twist"] = _twist_summary(result.twist, result) if result.twist else None
        document["heart"] = heart_summary(result)
        document["definitions"] = definitions(result.options.strain)
        document["heart_definitions"] = {
            name: {key: getattr(measure, key) for key in ("unit", "sign", "rests_on_prior")}
            | {"definition": worded(measure.definition, result.options.strain)}
            for name, measure in (HEART_MEASURES | TENSOR).items()
        }
    return document


def definitions(strain: StrainDefinition) -> dict[str, Document]:
    """What each of a view's outputs means."""
    return {
        name: asdict(meaning) | {"definition": worded(meaning.definition, strain)}
        for name, meaning in DEFINITIONS.items()
    }


def _view_summary(cine: Slice, view: SliceResult) -> Document:
    tags = view.tags
    return {
        "series_number": cine.series_number,
        "status": view.status,
        "reasons": view.reasons,
        "reason_codes": [reason.code for reason in view.reasons],
        "notes": view.notes,
        "review": review_summary(view),
        "frames": len(cine.frames),
        "reference_frame": view.reference_frame,
        "reference_time_ms": None if cine.times_ms is None else float(cine.times_ms[view.reference_frame]),
        "tag_spacing_mm": round(tags.spacing_mm, 2 if tags.spacing_mm > 2 else 3) if tags else None,
        "tag_angles_deg": tags.angles_deg.round(1).tolist() if tags else None,
    }


def _strain_summary(view: SliceResult) -> Document:
    strain, layout = view.strain, view.layout
    if strain is None or not isinstance(layout, SegmentLayout):
        return _with_error(view, "peak", "ecc")
    return {
        **_with_error(view, "peak", "ecc"),
        **_at_end_systole(view, strain),
        "level": layout.level,
        "segments": layout.names,
        "segments_note": layout.note,
        "insertion_source": layout.source,
        "seen_from_apex": layout.seen_from_apex,
    }


def _long_axis_summary(view: SliceResult) -> Document:
    if not (view.strain and view.layout):
        return _with_error(view, "peak", "ell")
    return {
        **_with_error(view, "peak", "ell"),
        **_at_end_systole(view, view.strain),
        "peak_valve_descent_mm": view.strain.peak_valve_descent_mm,
        "valve_descent_mm": None
        if (descent := view.strain.valve_descent_mm) is None
        else rounded(descent, 3),
        "segments": view.layout.names,
        "segments_note": view.layout.note,
    }


def _at_end_systole(view: SliceResult, strain: SliceStrain) -> Document:
    document: Document = {"end_systolic_frame": strain.end_systolic_frame}
    for measure in strain.measures:
        document |= _with_error(view, "end_systolic", measure)
    return document


def _with_error(view: SliceResult, summary: str, measure: str) -> Document:
    name, estimate = f"{summary}_{measure}", view.estimate(summary, measure)
    return {name: estimate.value, f"{name}_error": estimate.error, f"{name}_trusted": estimate.trusted}


def _volumes_summary(volumes: Volumes, result: Result) -> Document:
    names = ("end_diastolic_ml", "end_systolic_ml", "ejection_fraction", "mass_g")
    values = {name: getattr(volumes, name) for name in (*names, "end_diastolic_frame", "end_systolic_frame")}
    return values | _standing(result, "ejection_fraction", range(len(result.slices)))


def _standing(result: Result, measure: str, slices: Sequence[int]) -> Document:
    trusted = result.is_trusted(measure, slices)
    return {"trusted": trusted, "slices_to_review": [] if trusted else result.to_review(slices)}


def _twist_summary(twist: Twist, result: Result) -> Document:
    return {
        "basal_slice": twist.basal_slice,
        "apical_slice": twist.apical_slice,
        **_standing(result, "twist_deg", [twist.basal_slice, twist.apical_slice]),
        "distance_mm": twist.distance_mm,
        "peak_twist_deg": twist.peak_deg,
        "end_systolic_twist_deg": twist.end_systolic_deg,
        "peak_torsion_deg_per_cm": twist.peak_torsion_deg_per_cm,
        "twist_deg": np.where(twist.trusted, twist.twist_deg, np.nan).tolist(),
    }


def contours(result: Result) -> Document:
    """Every frame's control points, in pixels and, where the input has patient geometry, in patient mm."""

    def line(name: str, points_mm: Floats, cine: Slice) -> Document:
        return {
            f"{name}_px": rounded(points_mm / cine.spacing_mm, 3),
            f"{name}_patient_mm": rounded(cine.plane.to_patient(points_mm), 3) if cine.plane else None,
        }

    def frame(wall: Wall, cine: Slice) -> Document:
        lines = {"endocardium": wall.endocardium, "epicardium": wall.epicardium}
        if not wall.closed:
            lines |= {"hinges": wall.endocardium[[0, -1]], "apex": wall.epicardium[len(wall.epicardium) // 2]}
        return {
            key: value for name, points in lines.items() for key, value in line(name, points, cine).items()
        }

    def entries(counter: str, cines: Sequence[Slice], views: Sequence[SliceResult]) -> list[Document]:
        return [
            {
                counter: index,
                "series_number": cine.series_number,
                "status": view.status,
                "spacing_mm": cine.spacing_mm,
                "frames": [
                    {"frame": number} | frame(wall, cine) for number, wall in enumerate(view.contours)
                ],
            }
            for index, (cine, view) in enumerate(zip(cines, views, strict=True))
        ]

    return {
        "coordinates": "px: (column, row), from 0 at a pixel's centre. patient_mm: DICOM LPS.",
        "slices": entries("slice", result.study.slices, result.slices),
        "long_axis": entries("long_axis", result.study.long_axis, result.long_axis),
    }
