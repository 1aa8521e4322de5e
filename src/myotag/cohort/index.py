"""index.html: a cohort's studies, to sort, filter and search, and the spread of each measure."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from myotag.cohort.manifest import NO_VALUE
from myotag.cohort.roster import STUDIES, Member
from myotag.export.table import SIGNIFICANT_DIGITS
from myotag.heart import HEART_MEASURES
from myotag.report.page import NAME as REPORT
from myotag.report.page import page
from myotag.report.styles import heart_styles, strain_note

NAME = "index.html"
# In the page's first order.
STATUSES = ("review", "failed", "no-ventricle", "ok", "skipped")
MIXED = (
    "These studies hold different definitions of strain, so their strains cannot be compared. See the column "
    "strain_definition, and analyze them with one --strain."
)
_OF_THE_VIEWS = {
    "peak_ecc": {"title": "Peak Ecc, mean of the OK slices", "symbol": "Peak Ecc", "stands_for": "gcs"},
    "peak_ell": {"title": "Peak Ell, mean of the OK long axes", "symbol": "Peak Ell", "stands_for": "gls"},
}
_MEASURES = (*HEART_MEASURES, *_OF_THE_VIEWS)


def shown(cells: Mapping[str, Any], directory: Path) -> dict[str, Any]:
    """What the page needs of a study's cells in cohort.csv. Numbers are as that file has them."""
    has_result = "slices" in cells
    return {
        "reasons": cells["reasons"],
        "link": has_result and (REPORT if (directory / REPORT).exists() else "overlay.png"),
        "strain": cells.get("strain_definition"),
        "values": [_as_written(cells.get(name)) for name in _MEASURES],
        "errors": [_as_written(cells.get(f"{name}_error")) for name in _MEASURES],
        "doubted": [slot for slot, name in enumerate(_MEASURES) if _is_doubted(cells, name)],
    }


def write_index(folder: Path, members: Sequence[Member], kept: Sequence[str], tables: Sequence[str]) -> None:
    """`kept` names the members' own columns, and `tables` are the files to link to."""
    members = sorted(members, key=lambda member: STATUSES.index(member.status))
    links = [one.shown["link"] and f"{STUDIES}/{quote(one.name)}/{one.shown['link']}" for one in members]
    styles = heart_styles() | {name: {"unit": "", "digits": 3, **own} for name, own in _OF_THE_VIEWS.items()}
    strains = {one.shown["strain"] for one in members if one.shown["link"]}
    document: dict[str, object] = {
        "statuses": STATUSES,
        "tables": tables,
        "mixed": len(strains) > 1,
        "strain": MIXED if len(strains) > 1 else "".join(map(strain_note, strains)),
        "kept": kept,
        "no_value": NO_VALUE,
        "measures": [styles[name] | {"key": name} for name in _MEASURES],
        "studies": [
            {"name": one.name, "status": one.status, "corrected": one.corrected, "kept": [*one.kept.values()]}
            | {**one.shown, "link": link}
            for one, link in zip(members, links, strict=True)
        ],
    }
    plain = [(f"{one.name}: {one.status}", link or None) for one, link in zip(members, links, strict=True)]
    html = page(
        document,
        "cohort",
        [Path(__file__).parent / "page"],
        links=[*zip(tables, tables, strict=True), *plain],
    )
    (folder / NAME).write_bytes(html)


def _as_written(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.{SIGNIFICANT_DIGITS}g}")


def _is_doubted(cells: Mapping[str, Any], name: str) -> bool:
    """Without a fitted heart, an ejection fraction and a mass are sums over the slices."""
    if cells.get(name) is None or name in _OF_THE_VIEWS:
        return False
    trusted = cells.get(f"{name}_trusted")
    return cells["volumes_status"] != "ok" if trusted is None else trusted != "true"
