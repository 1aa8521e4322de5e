"""myotag evaluate."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from myotag.cli import options as shared
from myotag.cli.compiling import announce_compiling
from myotag.cli.console import show_progress
from myotag.core.errors import InputError
from myotag.store.folder import check_file_writable

if TYPE_CHECKING:
    from myotag.evaluation.comparison import Record
    from myotag.io.dataset import LabelledStudy

_RESULT, _DATA = "Scoring a result", "Running on a data set"


def evaluate(
    source: Annotated[
        Path,
        Argument(
            metavar="RESULT|DATA", help="A result, contours.json or label image; or a labelled data set."
        ),
    ],
    output: shared.OutputFolder,
    reference: Annotated[
        Path | None, Option(help="Masks or contours to score RESULT against.", rich_help_panel=_RESULT)
    ] = None,
    images: Annotated[
        Path | None, Option(help="The study, if the labels do not give its grid.", rich_help_panel=_RESULT)
    ] = None,
    result_cavity: Annotated[int, Option(help="The cavity's value in RESULT.", rich_help_panel=_RESULT)] = 1,
    result_myocardium: Annotated[
        int, Option(help="The myocardium's value in RESULT.", rich_help_panel=_RESULT)
    ] = 2,
    folds: Annotated[
        int | None, Option(min=2, help="By default, one for each subject.", rich_help_panel=_DATA)
    ] = None,
    ablations: Annotated[
        bool, Option("--ablations", help="Also run with one part changed at a time.", rich_help_panel=_DATA)
    ] = False,
    model: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="Score this model; do not cross-validate.", rich_help_panel=_DATA),
    ] = None,
    center: shared.Center = None,
    cavity: shared.Cavity = 1,
    myocardium: shared.Myocardium = 2,
    spacing: shared.Spacing = None,
    series: shared.Series = None,
    axes: shared.Axes = None,
) -> None:
    """Score a result against reference labels, or cross-validate the paper's methods on a data set."""
    from myotag.evaluation.comparison import score_study
    from myotag.evaluation.files import NAMES, grid_of, write_evaluation
    from myotag.io.dataset import load_dataset
    from myotag.io.masks import load_view_masks

    for name in NAMES:
        check_file_writable(output / name)
    spacing_mm = shared.spacing_mm(spacing)
    if reference:
        _refuse("--reference", folds=folds, ablations=ablations, model=model, center=center)
        if images:
            study = shared.read_study(images, spacing, None, series, axes)
        else:
            _refuse("no --images", series=series)
            study = grid_of(source, reference, spacing=spacing_mm, axes=axes)
        truth = load_view_masks(reference, study, cavity=cavity, myocardium=myocardium, axes=axes)
        try:
            drawn = load_view_masks(
                source, study, cavity=result_cavity, myocardium=result_myocardium, axes=axes
            )
        except InputError as error:
            raise error.renamed(cavity="result_cavity", myocardium="result_myocardium") from error
        records = score_study(study, drawn, truth)
    else:
        if source.is_file() or (source / "summary.json").exists():
            raise InputError(f"Give the labels to score {source} against with --reference.")
        values = {"result_cavity": result_cavity != 1, "result_myocardium": result_myocardium != 2}
        _refuse("a data set", images=images, series=series, **values)
        if model:
            _refuse("--model", folds=folds, ablations=ablations)
        studies = load_dataset(source, spacing=spacing_mm, cavity=cavity, myocardium=myocardium, axes=axes)
        records = _run(list(studies), model, folds, ablations, shared.point(center, "--center"))
    write_evaluation(output, records)
    _print_means(records)
    print(f"Scores are in {output}")


def _refuse(mode: str, **options: object) -> None:
    if given := [name for name, value in options.items() if value]:
        raise InputError(f"--{given[0].replace('_', '-')} has no use with {mode}. Leave it out.")


def _run(
    studies: Sequence["LabelledStudy"],
    model: str | None,
    folds: int | None,
    ablations: bool,
    center: tuple[float, float] | None,
) -> list["Record"]:
    from myotag.core.names import printable
    from myotag.evaluation import experiments
    from myotag.evaluation.methods import ABLATIONS, METHODS

    announce_compiling()
    # Names can be identity, so they are shown here and the files hold numbers.
    for number, (subject, labelled_study) in enumerate(
        zip(experiments.subject_numbers(studies), studies, strict=True)
    ):
        print(f"subject {subject}, study {number}: {printable(labelled_study.name)}")
    if model:
        return experiments.score_model(studies, model, center=center, progress=show_progress)
    return experiments.cross_validate(
        studies,
        folds=folds,
        centering=experiments.at_pixel(*center) if center else experiments.located,
        methods={**METHODS, **(ABLATIONS if ablations else {})},
        progress=show_progress,
    )


def _print_means(records: Sequence["Record"]) -> None:
    from itertools import groupby

    from myotag.evaluation.comparison import summarise

    subjects = len({record.subject for record in records})
    for method, rows in groupby(summarise(records), lambda row: row.method):
        missed = [record.missed for record in records if record.method == method]
        note = f"; nothing was drawn on {sum(missed)}, which have Dice 0 and no distances" * any(missed)
        print(f"{method}: {len(missed)} images{note}")
        for row in rows:
            if row.images:
                difference = f"   against {records[0].method} {row.difference:+.3f}" if row.difference else ""
                print(f"  {row.measure:<21}{row.value:.3f}{difference}")
    if subjects > 1:
        print(f"Brackets are 95% confidence intervals over {subjects} subjects.")
    else:
        print("There is one subject, whose frames are not independent, so there are no confidence intervals.")
