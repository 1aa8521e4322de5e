"""myotag info: what an input holds, and what would be used."""

from typing import TYPE_CHECKING

from myotag.cli import options
from myotag.core.errors import InputError, with_flags

if TYPE_CHECKING:
    from myotag.core.study import Slice
    from myotag.io.inventory import Survey


def info(
    source: options.Input,
    spacing: options.Spacing = None,
    frame_time: options.FrameTime = None,
    series: options.Series = None,
    axes: options.Axes = None,
) -> None:
    """Show what an input holds, and what would be used."""
    from myotag.io import survey

    contents = survey(
        source,
        spacing=options.spacing_mm(spacing),
        frame_time=frame_time,
        series=options.series_numbers(series),
        axes=axes,
    )
    _print_findings(contents)
    if contents.study is None:
        raise InputError(contents.problem)
    kinds = {"slice": contents.study.slices, "long axis": contents.study.long_axis}
    for kind, cines in kinds.items():
        if cines:
            print()
            _print_table(
                [kind, "frames", "spacing", "times", "geometry", "tags"],
                [[str(index), *_describe(cine)] for index, cine in enumerate(cines)],
            )
    for kind, cines in kinds.items():
        for index, cine in enumerate(cines):
            for warning in cine.warnings:
                print(f"warning: {kind} {index}: {warning}")


def _print_findings(contents: "Survey") -> None:
    rows = [
        [
            "-" if finding.series_number is None else str(finding.series_number),
            finding.description,
            str(finding.slices),
            str(finding.frames),
            "{} x {}".format(*finding.size_px),
            finding.verdict if finding.used else f"not used: {with_flags(finding.verdict)}",
        ]
        for finding in contents.findings
    ]
    _print_table(["series", "description", "slices", "frames", "pixels", "use"], rows)
    for kind, count in contents.ignored.items():
        print(f"ignored: {kind} ({count})")


def _describe(cine: "Slice") -> list[str]:
    from myotag.tags import find_tags

    tags, pattern = find_tags(cine), "none found"
    if tags is not None:
        kind = "grid" if len(tags.wave_vectors) == 2 else "lines"
        digits = 1 if tags.spacing_mm >= 2 else 2
        pattern = f"{tags.spacing_mm:.{digits}f} mm {kind}, fresh in frame {tags.reference_frame}"
    return [
        str(len(cine.frames)),
        "{:.4g} x {:.4g} mm".format(*cine.spacing_mm),
        "unknown" if cine.times_ms is None else f"{cine.times_ms[0]:.0f}-{cine.times_ms[-1]:.0f} ms",
        "none" if cine.plane is None else "patient",
        pattern,
    ]


def _print_table(columns: list[str], rows: list[list[str]]) -> None:
    """Plain text, a line a row however narrow the terminal, so that it can be searched."""
    widths = [max(map(len, cells)) for cells in zip(columns, *rows, strict=True)]
    for row in (columns, *rows):
        print("  ".join(map(str.ljust, row, widths)).rstrip())
