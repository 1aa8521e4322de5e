"""myotag segment, analyze and track."""

from pathlib import Path
from typing import Annotated

from typer import Option

import myotag
from myotag.cli import options as shared
from myotag.cli.compiling import announce_compiling
from myotag.cli.console import print_result, show_progress
from myotag.store.folder import check_file_writable, check_writable, result_file


def segment(
    source: shared.Input,
    output: shared.OutputFolder,
    model: shared.ModelName = "default",
    solver: shared.SolverName = "trws",
    center: shared.Center = None,
    heart_size: shared.HeartSize = None,
    export: shared.Export = "",
    overwrite: shared.Overwrite = False,
    spacing: shared.Spacing = None,
    frame_time: shared.FrameTime = None,
    series: shared.Series = None,
    axes: shared.Axes = None,
) -> None:
    """Find the left ventricle's contours in every frame."""
    study = shared.read_study(source, spacing, frame_time, series, axes)
    extras = _prepare(study, output, export, analyzed=False, overwrite=overwrite)
    result = myotag.segment(
        study,
        model=model,
        solver=solver,
        center=shared.point(center, "--center"),
        heart_size=heart_size,
        progress=show_progress,
    )
    print_result(result.save(output, export=extras, overwrite=overwrite), output)


def analyze(
    source: shared.Input,
    output: shared.OutputFolder,
    model: shared.ModelName = "default",
    solver: shared.SolverName = "trws",
    center: shared.Center = None,
    heart_size: shared.HeartSize = None,
    export: shared.Export = "",
    overwrite: shared.Overwrite = False,
    name: Annotated[str | None, Option(metavar="TEXT", help="The study's name on its report.")] = None,
    strain: shared.Strain = "green-lagrange",
    insertion: shared.Insertion = None,
    insertion_slice: shared.InsertionSlice = None,
    base_first: shared.BaseFirst = None,
    seen_from_apex: shared.SeenFromApex = None,
    level: shared.LevelName = None,
    reference_frame: shared.ReferenceFrame = None,
    end_systolic_frame: shared.EndSystolicFrame = None,
    masks: shared.Masks = None,
    mask_frame: shared.MaskFrame = None,
    cavity: shared.Cavity = 1,
    myocardium: shared.Myocardium = 2,
    spacing: shared.Spacing = None,
    frame_time: shared.FrameTime = None,
    series: shared.Series = None,
    axes: shared.Axes = None,
) -> None:
    """Contours, motion and strain."""
    study = shared.read_study(source, spacing, frame_time, series, axes)
    extras = _prepare(study, output, export, analyzed=True, overwrite=overwrite)
    result = myotag.analyze(
        study,
        model=model,
        solver=solver,
        center=shared.point(center, "--center"),
        insertion=shared.point(insertion, "--insertion"),
        insertion_slice=insertion_slice,
        base_first=base_first,
        seen_from_apex=seen_from_apex,
        level=level,
        reference_frame=reference_frame,
        end_systolic_frame=end_systolic_frame,
        heart_size=heart_size,
        masks=masks,
        mask_frame=mask_frame,
        cavity=cavity,
        myocardium=myocardium,
        name=name,
        strain=strain,
        progress=show_progress,
    )
    print_result(result.save(output, export=extras, overwrite=overwrite), output)


def track(
    source: shared.Input,
    points: Annotated[
        Path, Option(metavar="CSV", help="Columns x and y in pixels, or x_mm, y_mm and z_mm in the patient.")
    ],
    output: shared.OutputFile,
    slice: Annotated[int | None, Option(help="The slice that the points lie on, from 0.")] = None,
    frame: Annotated[int | None, Option(help="Their frame; by default the first with fresh tags.")] = None,
    heart_size: shared.HeartSize = None,
    spacing: shared.Spacing = None,
    series: shared.Series = None,
    axes: shared.Axes = None,
) -> None:
    """Follow given points through the cycle."""
    from myotag.export.table import write_table
    from myotag.io import read_points
    from myotag.measures.strain import MIN_CONFIDENCE

    given, study = read_points(points), shared.read_study(source, spacing, None, series, axes)
    inputs = (*study.files, points)
    check_file_writable(output, inputs)
    announce_compiling()
    positions, confidence = myotag.track(study, given, slice=slice, frame=frame, heart_size=heart_size)
    rows = (
        [point, time, *positions[time, point].round(4), confidence[time, point].round(3)]
        for point in range(len(given))
        for time in range(len(positions))
    )
    with result_file(output, inputs=inputs) as path:
        axes_named = ("x", "y") if given.shape[1] == 2 else ("x_mm", "y_mm", "z_mm")
        write_table(path, ("point", "frame", *axes_named, "confidence"), rows)
    doubtful = int((confidence < MIN_CONFIDENCE).sum())
    print(
        f"Wrote {output}: {doubtful} of {confidence.size} positions have a confidence under {MIN_CONFIDENCE}."
    )


def _prepare(
    study: "myotag.Study", output: Path, export: str, *, analyzed: bool, overwrite: bool
) -> list[str]:
    """Refuse what could not be written before the work starts, and return the exports asked for."""
    from myotag.export.extras import check_extras
    from myotag.saving import check_replaceable
    from myotag.store.corrections import read_corrections

    extras = shared.exports(export)
    check_writable(output, study.files)
    read_corrections(output, study)
    if not overwrite:
        check_replaceable(output, study, analyzed=analyzed)
    check_extras(extras, study, analyzed=analyzed)
    announce_compiling()
    return extras
