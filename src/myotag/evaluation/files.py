"""An evaluation's inputs and outputs: two sets of labels in; tables and box plots out."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import astuple
from pathlib import Path

import numpy as np

from myotag.core.errors import InputError
from myotag.core.study import Study
from myotag.evaluation.comparison import TIME, Record, summarise
from myotag.evaluation.scores import MEASURES
from myotag.export.table import write_table
from myotag.io import load
from myotag.io.contours_json import contours_file
from myotag.io.files import list_files
from myotag.io.overrides import Spacing
from myotag.store.archive import NAME as ARCHIVE
from myotag.store.archive import load_result
from myotag.store.folder import result_file

NAMES = ("scores.csv", "means.csv", "dice.png")
REGIONS = {"dice_cavity": "Cavity", "dice_epicardial": "Epicardial region", "dice_myocardium": "Myocardium"}


def grid_of(result: Path, reference: Path, *, spacing: Spacing | None, axes: str | None) -> Study:
    """The pixels on which two sets of labels lie: those of a saved result, or else of a label image."""
    for path in (result, reference):
        list_files(path)
        if (contours := contours_file(path)) and (contours.parent / ARCHIVE).is_file():
            if spacing is not None:
                raise InputError("A saved result has its own pixel size. Leave out `spacing`.")
            return load_result(contours.parent).study
    for path in (reference, result):
        if path.is_file() and not contours_file(path):
            return load(path, spacing=spacing, axes=axes)
    raise InputError("Neither set of labels says what pixels it lies on. Give the study with `images`.")


def write_evaluation(directory: Path, records: Sequence[Record]) -> None:
    """Write the three files of `NAMES`. Whatever else is in the folder stays."""
    with ExitStack() as stack:
        scores, means, plot = (
            stack.enter_context(result_file(directory / name, inputs=())) for name in NAMES
        )
        write_table(
            scores,
            ("method", "subject", "study", "slice", "frame", *MEASURES, TIME),
            (vars(record) | record.values for record in records),
        )
        estimates = ("mean", "low", "high", "difference", "difference_low", "difference_high")
        write_table(
            means,
            ("method", "measure", "images", *estimates),
            (
                (row.method, row.measure, row.images, *astuple(row.value))
                + (astuple(row.difference) if row.difference else (None,) * 3)
                for row in summarise(records)
            ),
        )
        draw_dice(plot, records)


def draw_dice(path: Path, records: Sequence[Record]) -> None:
    """Box plots of each image's Dice, by region and method (Xiang et al., Fig. 5)."""
    from matplotlib.figure import Figure

    methods = list(dict.fromkeys(record.method for record in records))
    figure = Figure(figsize=(9, 1.1 + 0.4 * len(methods)), layout="constrained")
    places = -np.arange(len(methods))
    for axes, (measure, title) in zip(figure.subplots(1, 3, sharey=True), REGIONS.items(), strict=True):
        columns = [
            np.array([record.values[measure] for record in records if record.method == method])
            for method in methods
        ]
        axes.boxplot(
            [values[np.isfinite(values)] for values in columns],
            positions=places,
            orientation="horizontal",
            widths=0.6,
            manage_ticks=False,
            flierprops={"markersize": 3},
        )
        axes.set(title=title, xlabel="Dice", xlim=(-0.03, 1.03), yticks=places, yticklabels=methods)
        axes.grid(axis="x", alpha=0.3)
    figure.savefig(path, dpi=100)
