"""A cohort from start to tables."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from myotag._runtime.progress import Progress, silent
from myotag.cohort import tables
from myotag.cohort.job import Job, Settings
from myotag.cohort.listing import list_studies, other_files
from myotag.cohort.workers import outcomes, slots
from myotag.core.errors import InputError
from myotag.store.folder import check_writable, result_folder


def batch(
    cohort: Path | str,
    output: Path | str,
    *,
    model: Path | str = "default",
    solver: str = "trws",
    reading: Mapping[str, Any] | None = None,
    report: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Counter[str]:
    """Analyze each study that has no up-to-date result, write the tables, and count the statuses.

    Parameters
    ----------
    cohort
        A folder of studies, or a manifest CSV.
    reading
        Arguments to `myotag.load` for every study. A manifest's own come first.
    workers
        Local cores to use; by default all. Call this under ``if __name__ == "__main__":``.
    scheduler
        The address of a Dask scheduler whose workers see the same files.
    """
    from myotag.mrf import solver_named
    from myotag.segmentation.model import BUNDLED_MODELS, load_model

    cohort, output = Path(cohort), Path(output).absolute()
    entries = list_studies(cohort, output)
    skipped = other_files(cohort)
    if any(output.is_relative_to(path) for entry in entries for path in entry.paths):
        raise InputError(f"{output} lies inside a study. Choose another place with `output`.")
    solver_named(solver)
    check_writable(output, [cohort], names=tables.NAMES)
    analysis = {"model": model if model in BUNDLED_MODELS else Path(model).absolute(), "solver": solver}
    given = {name: value for name, value in (reading or {}).items() if value is not None}
    settings = Settings(given, analysis, load_model(model).digest, report)
    jobs = [Job(entry, settings, output / "studies" / entry.name) for entry in entries]
    waiting = [job for job in jobs if not job.is_done()]
    failures = {}
    with slots(len(waiting), workers, scheduler) as free:
        for _, (job, failure) in zip(progress(waiting, "Analyzing"), outcomes(waiting, free), strict=True):
            if failure:
                failures[job.entry.name] = failure
    with result_folder(output, inputs=[cohort]) as folder:
        return tables.write_tables(folder, jobs, failures, skipped)
