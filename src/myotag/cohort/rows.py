"""What a cohort's tables say of one study, from its summary.json. That may be of an earlier version."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from myotag.cohort.columns import option_columns
from myotag.cohort.roster import Member
from myotag.core.errors import with_flags
from myotag.core.options import StrainDefinition
from myotag.export.heart import HEART_COLUMNS, heart_cells

TWIST = ("peak_twist_deg", "peak_torsion_deg_per_cm")
VOLUMES = ("end_diastolic_ml", "end_systolic_ml", "ejection_fraction", "mass_g")
_OF_THE_VIEWS = (
    *("status", "reason", "corrected", "slices", "slices_ok", "slices_review", "peak_ecc", "peak_ecc_error"),
    *(*TWIST, *VOLUMES, "twist_status", "volumes_status"),
    *("long_axis", "long_axis_ok", "peak_ell", "peak_ell_error", "heart_status"),
)
# Those of cohort.csv, after the study's name and the kept ones.
COLUMNS = tuple(dict.fromkeys(_OF_THE_VIEWS + HEART_COLUMNS))
_BEFORE_HEARTS: dict[str, Any] = {"strain_definition": StrainDefinition.GREEN_LAGRANGE}
SKIPPED = "This is no kind of file that myotag reads as a study."
NOTHING_FOUND = "No view shows the left ventricle. If it was missed, review the study and use Set centre."
UNREADABLE = "Its summary.json cannot be read. Remove that file and run again."


def study_cells(member: Member, directory: Path) -> dict[str, Any]:
    """The values of `COLUMNS`, and `reasons` as a list."""
    if member.skipped or member.failure:
        cells = {"status": "skipped" if member.skipped else "failed", "reasons": [member.failure or SKIPPED]}
    else:
        try:
            cells = _measured(json.loads((directory / "summary.json").read_bytes()))
        except (OSError, ValueError, LookupError, TypeError):
            cells = {"status": "failed", "reasons": [UNREADABLE]}
    return cells | {"reason": " | ".join(cells["reasons"])}


def _measured(summary: Mapping[str, Any]) -> dict[str, Any]:
    slices, long_axis, heart = summary["slices"], summary.get("long_axis", []), summary.get("heart")
    twist, volumes = summary["twist"], summary["volumes"]
    status, reasons = _standing(summary)
    cells = {"heart_status": heart["status"], **heart_cells(heart)} if heart else _BEFORE_HEARTS.copy()
    # Two of these columns are the heart's too. Sums over the slices stand in where it has no value.
    cells |= {name: volumes[name] for name in VOLUMES if volumes and cells.get(name) is None}
    return cells | {
        "status": status,
        "reasons": [with_flags(reason, columns=option_columns()) for reason in reasons],
        "corrected": str(any(view.get("review") for view in (*slices, *long_axis))).lower(),
        "slices": len(slices),
        "slices_ok": sum(view["status"] == "ok" for view in slices),
        "slices_review": sum(view["status"] == "review" for view in slices),
        # The views' errors are largely shared, so their mean is no surer than each of them.
        **{name: _mean_where_ok(slices, name) for name in ("peak_ecc", "peak_ecc_error")},
        "long_axis": len(long_axis),
        "long_axis_ok": sum(view["status"] == "ok" for view in long_axis),
        **{name: _mean_where_ok(long_axis, name) for name in ("peak_ell", "peak_ell_error")},
        **{name: twist[name] for name in TWIST if twist},
        "twist_status": _status(twist),
        "volumes_status": _status(volumes),
    }


def _standing(summary: Mapping[str, Any]) -> tuple[str, list[str]]:
    """The study's status and reasons. Version 0.1 had only its slices'."""
    slices = summary["slices"]
    statuses = {view["status"] for view in slices}
    status = summary.get("status") or next(
        (one for one in ("review", "ok") if one in statuses), "no-ventricle"
    )
    doubts = [
        f"Slice {view['slice']}: {reason}"
        for view in slices
        if view["status"] == "review"
        for reason in view["reasons"]
    ]
    return status, [NOTHING_FOUND] if status == "no-ventricle" else summary.get("reasons", doubts)


def _mean_where_ok(views: Sequence[Mapping[str, Any]], name: str) -> float | None:
    values = [view[name] for view in views if view["status"] == "ok" and view.get(name) is not None]
    return fmean(values) if values else None


def _status(measure: Mapping[str, Any] | None) -> str | None:
    """Of twist or volumes: `review` unless they are trusted."""
    if measure is None:
        return None
    return "ok" if measure.get("trusted", not measure.get("slices_to_review")) else "review"
