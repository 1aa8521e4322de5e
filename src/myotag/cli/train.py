"""myotag train."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from myotag.cli import options as shared
from myotag.cli.compiling import announce_compiling
from myotag.cli.console import show_progress
from myotag.store.folder import check_file_writable, result_file


class Kind(StrEnum):
    PAPER = "paper"
    DEFAULT = "default"


def train(
    data: Annotated[Path, Argument(help="A folder of images and masks, or of reviewed results.")],
    output: shared.OutputFile,
    kind: Annotated[
        Kind, Option("--model", help="paper fits mixtures and a shape prior; default fine-tunes the network.")
    ] = Kind.PAPER,
    steps: Annotated[int, Option(min=1, help="Of fine-tuning, 16 images each.")] = 600,
    cavity: shared.Cavity = 1,
    myocardium: shared.Myocardium = 2,
    spacing: shared.Spacing = None,
    axes: shared.Axes = None,
) -> None:
    """Fit a model to labelled scans."""
    from myotag.io.dataset import load_dataset
    from myotag.training.labelled import fine_tune, train_paper_model
    from myotag.training.reviewed import load_reviewed, result_folders

    check_file_writable(output)
    announce_compiling()
    if result_folders(data):
        studies = load_reviewed(data)
    else:
        studies = load_dataset(
            data, spacing=shared.spacing_mm(spacing), cavity=cavity, myocardium=myocardium, axes=axes
        )
    if kind == Kind.PAPER:
        model = train_paper_model(studies, progress=show_progress)
    else:
        model = fine_tune(studies, steps=steps, progress=show_progress)
    with result_file(output, inputs=()) as path:
        model.save(path)
    print(f"Wrote {output}. Use it with --model {output}")
