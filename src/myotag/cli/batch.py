"""myotag batch."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import myotag
from myotag.cli import options as shared
from myotag.cli.console import show_progress


def batch(
    cohort: Annotated[Path, Argument(help="A folder of studies, or a manifest CSV with a path column.")],
    output: shared.OutputFolder,
    keep: Annotated[
        str, Option(metavar="A,B", help="Manifest columns to copy into the tables, such as group,age.")
    ] = "",
    model: shared.ModelName = "default",
    solver: shared.SolverName = "trws",
    strain: shared.Strain = "green-lagrange",
    export: shared.Export = "",
    reports: Annotated[bool, Option(help="Write each study's report.html.")] = True,
    workers: Annotated[int | None, Option(min=1, max=1024, help="Cores to use; by default all.")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    spacing: shared.Spacing = None,
    frame_time: shared.FrameTime = None,
    axes: shared.Axes = None,
) -> None:
    """Analyze every study of a cohort. Run it again to resume."""
    counts = myotag.batch(
        cohort,
        output,
        model=model,
        solver=solver,
        reading={"spacing": shared.spacing_mm(spacing), "frame_time": frame_time, "axes": axes},
        analysis={"strain": strain},
        export=shared.exports(export),
        keep=keep,
        report=reports,
        workers=workers,
        scheduler=scheduler,
        progress=show_progress,
    )
    tally = ", ".join(f"{count} {status}" for status, count in counts.most_common())
    print(f"{tally}. See {output / 'index.html'}")
    if counts["review"]:
        print(f"To check and correct them: myotag review {shlex.quote(str(output))}")
    if counts["failed"]:
        raise Exit(1)
