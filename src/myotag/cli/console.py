"""What the commands print."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from myotag._runtime.progress import Item

if TYPE_CHECKING:
    from myotag.heart import HeartStrain
    from myotag.result import Result


def show_progress(items: Sequence[Item], label: str, /) -> Iterable[Item]:
    """A progress bar on a terminal, and a line in a log."""
    if not sys.stderr.isatty():
        print(f"{label} ({len(items)})", file=sys.stderr)
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description=label, console=Console(stderr=True), transient=True)


def print_result(result: "Result", directory: Path) -> None:
    """A line for each view, then the stack's results."""
    for index, (cine, view) in enumerate(zip(result.study.views, result.views, strict=True)):
        name = result.study.name_of(index) + (
            "" if cine.series_number is None else f" (series {cine.series_number})"
        )
        peaks = (("Ecc", view.peak_ecc), ("Ell", view.peak_ell))
        facts = [f"peak {symbol} {peak:+.3f}" for symbol, peak in peaks if peak is not None]
        facts += filter(None, [view.segmentation.view, " ".join(view.reasons)])
        print(f"{name:<23} {view.status:<13}{'  '.join(facts)}".rstrip())
    for note in dict.fromkeys(note for view in result.views for note in view.notes):
        print(f"Note: {note}")
    if result.heart_strain:
        _print_heart(result.heart_strain)
    if twist := result.twist:
        doubt = _doubt(result, "twist_deg", [twist.basal_slice, twist.apical_slice])
        print(f"Peak twist {twist.peak_deg:+.1f} degrees{doubt}")
    if not isinstance(volumes := result.volumes, str):
        doubt = _doubt(result, "ejection_fraction", range(len(result.slices)))
        print(
            f"EDV {volumes.end_diastolic_ml:.3g} ml, ESV {volumes.end_systolic_ml:.3g} ml, "
            f"EF {volumes.ejection_fraction:.0%}, mass {volumes.mass_g:.3g} g{doubt}"
        )
    print(f"Results are in {directory}")


def _print_heart(strain: "HeartStrain") -> None:
    values = [
        f"{name.upper()} {estimate.value:+.3f} +/- {estimate.error:.3f}"
        + ("" if estimate.trusted else " (not trusted)")
        for name in ("gcs", "gls", "grs")
        if (estimate := strain.measures[name]).value is not None
    ]
    status = "review" if strain.reasons else "ok"
    print(f"{'heart':<23} {status:<13}{', '.join(values)}  {' '.join(strain.reasons)}".rstrip())


def _doubt(result: "Result", measure: str, slices: Sequence[int]) -> str:
    if result.is_trusted(measure, slices):
        return ""
    flagged = result.to_review(slices)
    return f" (review first: slice {', '.join(map(str, flagged))})" if flagged else " (not trusted)"
