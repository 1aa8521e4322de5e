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

NAMES = ("cohort.csv", "segments.csv", "index.html")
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
)
SKIPPED = "This is no kind of file that myotag reads as a study."
TEXT_COLUMNS = ("segment", "layer", "measure", "status")


def write_tables(
    folder: Path, jobs: Sequence[Job], failures: Mapping[str, str], skipped: Sequence[str] = ()
) -> Counter[str]:
    """Write all three, and count the studies of each status."""
    from jinja2 import Environment, PackageLoader

    from myotag.export.strain_tables import PEAK_COLUMNS

    rows = [_study_row(job, failures.get(job.entry.name)) for job in jobs]
    finished = [job for job, row in zip(jobs, rows, strict=True) if row["status"] != "failed"]
    rows += [{"study": name, "status": "skipped", "reason": SKIPPED} for name in skipped]
    write_table(folder / "cohort.csv", COLUMNS, rows)
    write_table(
        folder / "segments.csv",
        ("study", *PEAK_COLUMNS),
        (row for job in finished for row in _segment_rows(job)),
    )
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
    ok, review = (
        [each for each in summary["slices"] if each["status"] == status] for status in ("ok", "review")
    )
    peaks = [each["peak_ecc"] for each in ok if each["peak_ecc"] is not None]
    doubts = " ".join(f"Slice {each['slice']}: {' '.join(each['reasons'])}" for each in review)
    return row | {
        "status": "review" if review else "ok" if ok else "no-ventricle",
        "reason": with_flags(doubts, columns=MANIFEST_COLUMNS)
        if ok or review
        else "No slice shows a ring of the left ventricle.",
        "slices": len(summary["slices"]),
        "slices_ok": len(ok),
        "slices_review": len(review),
        "peak_ecc": fmean(peaks) if peaks else None,
        "picture": "report.html" if (job.directory / "report.html").exists() else "overlay.png",
        **{name: (summary["twist"] or {}).get(name) for name in TWIST},
        **{name: (summary["volumes"] or {}).get(name) for name in VOLUMES},
        "twist_status": _status(summary["twist"]),
        "volumes_status": _status(summary["volumes"]),
    }


def _status(measure: Mapping[str, Any] | None) -> str | None:
    """Of twist or volumes: `review` if they rest on a slice that is."""
    if measure is None:
        return None
    return "review" if measure["slices_to_review"] else "ok"


def _segment_rows(job: Job) -> Iterator[dict[str, object]]:
    with (job.directory / "peaks.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            values = {
                name: text if name in TEXT_COLUMNS or not text else float(text) for name, text in row.items()
            }
            yield {"study": job.entry.name} | values
