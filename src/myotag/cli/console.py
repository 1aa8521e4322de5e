"""What the commands print."""

import sys
from collections.abc import Iterable, Sequence
from math import floor, log10
from pathlib import Path
from typing import TYPE_CHECKING

from myotag._runtime.progress import Item
from myotag.core.errors import with_flags

if TYPE_CHECKING:
    from myotag.core.estimate import Estimate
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
    """A line for each view, then the study's headline numbers, each with its 95% interval."""
    from myotag.measures.engineering import WORDS

    for index, (cine, view) in enumerate(zip(result.study.views, result.views, strict=True)):
        name = result.study.name_of(index) + (
            "" if cine.series_number is None else f" (series {cine.series_number})"
        )
        peaks = {symbol: view.estimate("peak", symbol.lower()) for symbol in ("Ecc", "Ell")}
        facts = [f"peak {symbol} {_interval(peak, '+', 3)}" for symbol, peak in peaks.items() if peak.value]
        facts += filter(None, [view.segmentation.view, " ".join(view.reasons)])
        print(f"{name:<23} {view.status:<13}{'  '.join(facts)}".rstrip())
    for note in dict.fromkeys(note for view in result.views for note in view.notes):
        noted = [result.study.name_of(index) for index, view in enumerate(result.views) if note in view.notes]
        print(f"Note on {'every view' if len(noted) == len(result.views) > 1 else ', '.join(noted)}: {note}")
    if strain := result.heart_strain:
        print(f"{'heart':<23} {'review' if strain.reasons else 'ok':<13}{' '.join(strain.reasons)}".rstrip())
        _print_headlines(result)
    else:
        _print_stack(result)
    if any(view.strain for view in result.views):
        print(f"This is {WORDS[result.options.strain]}, as a fraction. +/- gives a 95% interval.")
    print(f"The study's status is {result.status}. Results are in {directory}")


def _print_headlines(result: "Result") -> None:
    from myotag.heart import HEART_MEASURES

    for name, measure in HEART_MEASURES.items():
        if not measure.headline:
            continue
        estimate, unit = result.measures[name], "" if measure.unit == "fraction" else f" {measure.unit}"
        if estimate.value is None:
            text = f"not available. {with_flags(estimate.reason or '')}"
        else:
            # A mouse's volumes need more decimals.
            small = unit in (" ml", " g") and 0 < estimate.value < 10
            digits = 1 - floor(log10(estimate.value)) if small else measure.digits
            text = _interval(estimate, "" if measure.sign == "none" else "+", digits) + unit
            text += "" if estimate.trusted else " (not trusted)"
        print(f"  {measure.title:<35}{text}")


def _interval(estimate: "Estimate", sign: str, digits: int) -> str:
    value = f"{estimate.value:{sign}.{digits}f}"
    return value if estimate.error is None else f"{value} +/- {estimate.error:.{digits}f}"


def _print_stack(result: "Result") -> None:
    """What slices give without a fitted heart."""
    if twist := result.twist:
        doubt = _doubt(result, "twist_deg", [twist.basal_slice, twist.apical_slice])
        print(f"Peak twist {twist.peak_deg:+.1f} degrees{doubt}")
    if not isinstance(volumes := result.volumes, str):
        doubt = _doubt(result, "ejection_fraction", range(len(result.slices)))
        print(
            f"EDV {volumes.end_diastolic_ml:.3g} ml, ESV {volumes.end_systolic_ml:.3g} ml, "
            f"EF {volumes.ejection_fraction:.0%}, mass {volumes.mass_g:.3g} g{doubt}"
        )


def _doubt(result: "Result", measure: str, slices: Sequence[int]) -> str:
    if result.is_trusted(measure, slices):
        return ""
    flagged = result.to_review(slices)
    return f" (review first: slice {', '.join(map(str, flagged))})" if flagged else " (not trusted)"
