"""The whole heart in summary.json, in tables, and as VTK volume cells."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from myotag.core.reasons import Reason
from myotag.export.segments import ENDINGS, SEGMENT_COLUMNS, estimate_cells, segment_rows
from myotag.export.strain_tables import (
    CURVE_MARKS,
    CURVE_PLACES,
    PEAK_COLUMNS,
    Segments,
    curve_rows,
    peak_rows,
)
from myotag.export.table import Table
from myotag.export.vtk import write_volume_series
from myotag.heart import HEART_MEASURES, Heart, HeartStrain
from myotag.result import Result

HEART_COLUMNS = (
    "strain_definition",
    *(name + ending for name in HEART_MEASURES for ending in ENDINGS),
    "why_empty",
)


def heart_summary(result: Result) -> dict[str, Any]:
    """The `heart` block. Without a fit, single views give what measures they can."""
    heart, strain = result.heart, result.heart_strain
    if isinstance(heart, Reason) or strain is None:
        assert isinstance(heart, Reason)
        status, reasons = "not-fitted", [heart]
        fitted = {}
    else:
        status, reasons = "review" if strain.reasons else "ok", [*strain.reasons]
        fitted = _fit_summary(result, heart, strain)
    return {
        "status": status,
        "reasons": reasons,
        "reason_codes": [reason.code for reason in reasons],
        "strain_definition": result.options.strain,
        "measures": {
            name: vars(estimate) | {"reason_code": estimate.reason and estimate.reason.code}
            for name, estimate in result.measures.items()
        },
        **fitted,
    }


def _fit_summary(result: Result, heart: Heart, strain: HeartStrain) -> dict[str, Any]:
    views = zip(heart.weights.tolist(), heart.shifts_mm.tolist(), heart.paces.tolist(), strict=True)
    return {
        "reference_frame": strain.reference_frame,
        "end_systolic_frame": strain.end_systolic_frame,
        "length_mm": heart.length_mm,
        "curves": {
            name: getattr(strain, name).tolist()
            for name in ("times_ms", "cavity_ml", "twist_deg", "shear_angle_deg")
        },
        "views": [
            {"view": result.study.name_of(index), "weight": weight, "shift_mm": shift, "pace": pace}
            for index, (weight, shift, pace) in enumerate(views)
        ],
    }


def heart_cells(block: Mapping[str, Any]) -> dict[str, object]:
    """A study's row in heart.csv and in cohort.csv: the values of `HEART_COLUMNS`, from the `heart` block."""
    cells: dict[str, object] = {"strain_definition": block["strain_definition"]}
    empty = defaultdict(list)
    for name, estimate in block["measures"].items():
        cells |= estimate_cells(name, estimate)
        if estimate["value"] is None:
            empty[estimate["reason_code"]].append(name)
    return cells | {"why_empty": "; ".join(f"{code}: {' '.join(names)}" for code, names in empty.items())}


def heart_tables(result: Result) -> dict[str, Table]:
    """By name: the study's row, the 17 segments and, of a fitted heart, its curves and all their peaks."""
    block = heart_summary(result)
    standing = {"status": result.status, "heart_status": block["status"]}
    tables: dict[str, Table] = {
        "heart": ((*standing, *HEART_COLUMNS), [standing | heart_cells(block)]),
        "heart-segments": (SEGMENT_COLUMNS, segment_rows(result)),
    }
    if strain := result.heart_strain:
        segments, columns = _segments(strain), (*CURVE_PLACES, *strain.curves.labels("measure"), *CURVE_MARKS)
        tables["strain-heart"] = columns, curve_rows(segments, [strain.curves], strain, block["status"])
        rows = peak_rows(segments, strain.peaks, strain.trusted_peaks, strain, block["status"])
        tables["peaks-heart"] = PEAK_COLUMNS, rows
    return tables


def _segments(strain: HeartStrain) -> Segments:
    names = strain.curves.labels("segment")
    numbered = any("sector" in name for name in names)
    return [(name, None if numbered else number or None) for number, name in enumerate(names)]


def write_heart_cells(directory: Path, result: Result) -> None:
    """heart.pvd with heart/, if a heart was fitted."""
    if isinstance(heart := result.heart, Reason) or (mesh := result.heart_mesh) is None:
        return
    shape = mesh.positions.shape[:-1]
    values = {name: mesh.strain.at(measure=name).values for name in mesh.strain.labels("measure")}
    values["confidence"] = np.broadcast_to(mesh.confidence[..., None], shape)
    values["segment"] = np.broadcast_to(mesh.segments[..., None], shape)
    write_volume_series(directory, mesh.positions, values, heart.times_ms, result.options.strain)
