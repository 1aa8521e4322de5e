"""cohort.csv, segments.csv and index.html, gathered from the studies' saved results."""

import csv
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from myotag.cohort.job import Job
from myotag.cohort.listing import MANIFEST_COLUMNS
from myotag.core.errors import with_flags
from myotag.export.table import write_table

NAMES = ("cohort.csv", "segments.csv", "segments-long-axis.csv", "index.html")
# In the order of the index page.
STATUSES = ("review", "failed", "no-ventricle", "ok", "skipped")
TWIST = ("peak_twist_deg", "peak_torsion_deg_per_cm")
VOLUMES = ("end_diastolic_ml", "end_systolic_ml", "ejection_fraction", "mass_g")
COLUMNS = (
    "study",
    "status",
    "reason",
    "slices",
    "slices_ok",
    "slices_review",
    "peak_ecc",
    *TWIST,
    *VOLUMES,
    "twist_status",
    "volumes_status",
    "long_axis",
    "long_axis_ok",
    "peak_ell",
    "heart_status",
)
SKIPPED = "This is no kind of file that myotag reads as a study."
NOTHING_FOUND = "No view shows the left ventricle."
TEXT_COLUMNS = ("segment", "layer", "measure", "status")


def write_tables(
    folder: Path, jobs: Sequence[Job], failures: Mapping[str, str], skipped: Sequence[str] = ()
) -> Counter[str]:
    """Write them all, and count the studies of each status."""
    from jinja2 import Environment, PackageLoader

    from myotag.export.heart import HEART_COLUMNS
    from myotag.export.strain_tables import LONG_AXIS, PEAK_COLUMNS, SHORT_AXIS

    rows = [_study_row(job, failures.get(job.entry.name)) for job in jobs]
    finished = [job for job, row in zip(jobs, rows, strict=True) if row["status"] != "failed"]
    rows += [{"study": name, "status": "skipped", "reason": SKIPPED} for name in skipped]
    write_table(folder / "cohort.csv", tuple(dict.fromkeys(COLUMNS + HEART_COLUMNS)), rows)
    for counter, ending in (SHORT_AXIS, LONG_AXIS):
        segments = (row for job in finished for row in _segment_rows(job, f"peaks{ending}"))
        write_table(folder / f"segments{ending}", ("study", counter, *PEAK_COLUMNS), segments)
    counts = Counter(row["status"] for row in rows)
    page = Environment(loader=PackageLoader("myotag.cohort", "."), autoescape=True).get_template("index.html")
    rows.sort(key=lambda row: STATUSES.index(row["status"]))
    page.stream(rows=rows, counts=[(status, counts[status]) for status in STATUSES]).dump(
        str(folder / "index.html")
    )
    return counts


def _study_row(job: Job, failure: str | None) -> dict[str, Any]:
    row: dict[str, Any] = {"study": job.entry.name, "status": "failed", "reason": failure}
    if failure:
        return row
    try:
        summary = json.loads((job.directory / "summary.json").read_bytes())
    except (OSError, ValueError):
        return row | {"reason": "Its summary.json cannot be read. Remove the study's folder and run again."}
    from myotag.export.heart import heart_cells

    slices, long_axis, heart = summary["slices"], summary["long_axis"], summary["heart"]
    statuses = {view["status"] for view in (*slices, *long_axis, heart)}
    status = next((status for status in ("review", "ok") if status in statuses), "no-ventricle")
    doubts = " ".join(
        f"{noun} {index}: {' '.join(view['reasons'])}"
        for noun, views in (("Slice", slices), ("Long axis", long_axis))
        for index, view in enumerate(views)
        if view["status"] == "review"
    )
    if heart["status"] == "review":
        doubts = f"Heart: {' '.join(heart['reasons'])} {doubts}".rstrip()
    return row | {
        "heart_status": heart["status"],
        **heart_cells(heart),
        "status": status,
        "reason": NOTHING_FOUND if status == "no-ventricle" else with_flags(doubts, columns=MANIFEST_COLUMNS),
        "slices": len(slices),
        "slices_ok": sum(view["status"] == "ok" for view in slices),
        "slices_review": sum(view["status"] == "review" for view in slices),
        "peak_ecc": _mean_where_ok(slices, "peak_ecc"),
        "long_axis": len(long_axis),
        "long_axis_ok": sum(view["status"] == "ok" for view in long_axis),
        "peak_ell": _mean_where_ok(long_axis, "peak_ell"),
        "picture": "report.html" if (job.directory / "report.html").exists() else "overlay.png",
        **{name: (summary["twist"] or {}).get(name) for name in TWIST},
        # Two of these columns are the heart's too, which can have a mass where there are no volumes.
        **{name: summary["volumes"].get(name) for name in VOLUMES if summary["volumes"]},
        "twist_status": _status(summary["twist"]),
        "volumes_status": _status(summary["volumes"]),
    }


def _mean_where_ok(views: Sequence[Mapping[str, Any]], name: str) -> float | None:
    values = [view[name] for view in views if view["status"] == "ok" and view[name] is not None]
    return fmean(values) if values else None


def _status(measure: Mapping[str, Any] | None) -> str | None:
    """Of twist or volumes: `review` unless they are trusted."""
    if measure is None:
        return None
    return "ok" if measure["trusted"] else "review"


def _segment_rows(job: Job, name: str) -> Iterator[dict[str, object]]:
    if not (job.directory / name).exists():
        return
    with (job.directory / name).open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            values = {
                name: text if name in TEXT_COLUMNS or name.endswith("_trusted") or not text else float(text)
                for name, text in row.items()
            }
            yield {"study": job.entry.name} | values
