"""Holding the numbers on a report against the files beside it."""

import csv
import json
import re
from pathlib import Path

import numpy as np

from myotag.heart import TENSOR
from myotag.measures import MEASURES

_KEYS = {name.capitalize(): name for name in TENSOR} | {one.symbol: name for name, one in MEASURES.items()}
_SYMBOLS = {measure.title: measure.symbol for measure in MEASURES.values()}
# A JavaScript function of no arguments.
READ_PAGE = f"() => ({Path(__file__).with_suffix('.js').read_text(encoding='utf-8')})({json.dumps(_SYMBOLS)})"
# The tables of peaks have five decimals.
FILE_ROUNDING = 0.5e-5


def rows(path):
    if not path.exists():
        return []
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def is_rounded_once(text, value, factor=1):
    """Whether a page's text is the file's value to as many decimals as the text has."""
    if value in (None, ""):
        return text in (None, "\N{EN DASH}")
    digits = re.search(r"-?[\d.]+", text.replace("\N{MINUS SIGN}", "-"))[0]
    half_unit = 0.5 * 10 ** -len(digits.partition(".")[2])
    return abs(float(digits) - factor * float(value)) <= half_unit + FILE_ROUNDING + 1e-12


def shows(shown, cells, name):
    """Whether a value, its interval and its brackets are those of these three columns."""
    factor = 100 if name == "ejection_fraction" else 1
    return (
        is_rounded_once(shown["value"], cells[name], factor)
        and is_rounded_once(shown.get("error"), cells.get(f"{name}_error"), factor)
        and shown["value"].startswith("(") == (cells[f"{name}_trusted"] == "false")
    )


def check_page(page, folder):
    """`page` is what READ_PAGE returns. Returns how many numbers were checked."""
    summary = json.loads((folder / "summary.json").read_bytes())
    views, (heart,) = summary["slices"] + summary["long_axis"], rows(folder / "heart.csv")
    peaks = {}
    for name in ("peaks.csv", "peaks-long-axis.csv", "peaks-heart.csv"):
        for row in rows(folder / name):
            view = int(row["long_axis"]) + len(summary["slices"]) if "long_axis" in row else row.get("slice")
            peaks[None if view is None else int(view), row["segment"], row["measure"], row["layer"]] = row

    def source(shown):
        view = shown.get("view")
        if shown.get("key"):
            return heart, shown["key"]
        if shown.get("kind") == "descent":
            trusted = json.dumps(views[view]["peak_ell_trusted"])
            return views[view] | {"peak_valve_descent_mm_trusted": trusted}, "peak_valve_descent_mm"
        name = shown["summary"].lower().replace("-", "_")
        if shown.get("kind") in ("rail", "tile"):
            return peaks[view, "global", "ell" if "long_axis" in views[view] else "ecc", "mid"], name
        place = (shown["segment"], _KEYS[shown["measure"]], shown["layer"])
        own = peaks.get((view, *place))
        return own or _mean([peaks.get((index, *place)) for index in range(len(views))], name), name

    wrong = [(shown, source(shown)) for shown in page["found"] if not shows(shown, *source(shown))]
    assert not wrong, wrong[:3]
    assert not page["strays"]
    assert {shown["key"] for shown in page["found"] if shown.get("key")} == {
        name for name in summary["heart"]["measures"] if heart[name]
    }
    assert all(is_rounded_once(text, summary["twist"]["distance_mm"]) for text in page["apart"])
    for (_, series, frames, reference, tags, _), view in zip(page["views"], views, strict=True):
        assert is_rounded_once(series, view["series_number"])
        frame, _, time = reference.partition(" ")
        assert (int(frames), int(frame)) == (view["frames"], view["reference_frame"])
        assert is_rounded_once(time or None, view["reference_time_ms"])
        assert [*map(float, re.findall(r"[\d.]+", tags))] == [view["tag_spacing_mm"], *view["tag_angles_deg"]]
    return len(page["found"])


def _mean(rows, name):
    """What the heart does not have is the mean of the views' trusted values, or else of their others."""
    known = [row for row in rows if row and row[name]]
    best = [row for row in known if row[f"{name}_trusted"] == "true"] or known
    if not best:
        return {name: "", f"{name}_trusted": ""}
    means = {key: np.mean([float(row[key]) for row in best]) for key in (name, f"{name}_error")}
    return best[0] | means
