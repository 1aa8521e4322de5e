"""A result as a folder of files."""

from collections.abc import Collection
from functools import partial
from operator import call
from pathlib import Path

import numpy as np

from myotag._runtime.threads import in_parallel
from myotag.core.errors import InputError
from myotag.core.study import Study
from myotag.export import documents
from myotag.export.extras import check_extras, write_extras
from myotag.export.nifti import write_labels
from myotag.export.overlay import write_overlay
from myotag.export.tables import write_tables
from myotag.pipeline import correct
from myotag.report.page import NAME as REPORT
from myotag.report.page import write_report
from myotag.result import Result
from myotag.store.archive import NAME as ARCHIVE
from myotag.store.archive import load_result, write_archive
from myotag.store.corrections import images_hash, read_corrections, same_corrections, write_corrections
from myotag.store.folder import result_folder


def save_result(
    result: Result, directory: Path, *, export: Collection[str], report: bool, overwrite: bool
) -> Result:
    """See `Result.save`. Nothing is measured again, unless the folder holds other corrections."""
    check_extras(export, result.study, analyzed=result.analyzed)
    with result_folder(directory, inputs=result.study.files) as folder:
        corrections = read_corrections(directory, result.study)
        if not overwrite:
            check_replaceable(directory, result.study, analyzed=result.analyzed)
        if corrections is not None and not same_corrections(corrections, result.corrections):
            result = correct(result, corrections)
        writers = [
            partial(write_extras, folder, result, export),
            partial(write_archive, folder / ARCHIVE, result),
            partial(_write_measurements, folder, result),
            partial(write_overlay, folder / "overlay.png", result),
        ]
        if report and result.analyzed:
            writers.append(partial(write_report, folder / REPORT, result))
        if "animation" in export:
            from myotag.report.animation import write_animation

            writers.append(partial(write_animation, folder, result))
        if result.automatic:
            (folder / "automatic").mkdir()
            writers.append(partial(_write_measurements, folder / "automatic", result.automatic))
        in_parallel(call, writers)
    if corrections is None and result.corrections:
        write_corrections(directory, images_hash(result.study), result.corrections)
    return result


def check_replaceable(directory: Path, study: Study, *, analyzed: bool) -> None:
    """Refuse to lose a folder's result: to one of other images, or, if it has strain, to one without."""
    if not (directory / ARCHIVE).is_file():
        return
    earlier = load_result(directory)
    remedy = "Choose another folder with `output`, or replace it with `overwrite=True`."
    # Another spacing, or another choice of series, is still the same study.
    if not any(np.array_equal(old.frames, new.frames) for old in earlier.study.views for new in study.views):
        raise InputError(f"The folder holds the result of other images. {remedy}")
    if earlier.analyzed and not analyzed:
        raise InputError(
            f"The folder holds a result with strain, which contours alone would replace. {remedy}"
        )


def _write_measurements(folder: Path, result: Result) -> None:
    write_labels(folder, result.study, [result.labels(index) for index in range(len(result.views))])
    documents.write_json(folder / "summary.json", documents.summary(result))
    documents.write_json(folder / "contours.json", documents.contours(result), indented=False)
    if result.analyzed:
        write_tables(folder, result)
