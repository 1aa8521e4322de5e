"""A cohort from start to tables."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from myotag._runtime.progress import Progress, silent
from myotag.cohort.cluster import on_cluster
from myotag.cohort.columns import keywords
from myotag.cohort.job import EARLIER, Job, Settings
from myotag.cohort.listing import list_studies, other_files
from myotag.cohort.roster import STUDIES, Member, Roster, check_cohort, read_roster
from myotag.cohort.workers import on_cores
from myotag.core.errors import InputError
from myotag.core.options import StrainDefinition
from myotag.store.folder import check_writable

LOCK = ".myotag-cohort-lock"


def batch(
    cohort: Path | str,
    output: Path | str,
    *,
    model: Path | str = "default",
    solver: str = "trws",
    reading: Mapping[str, Any] | None = None,
    analysis: Mapping[str, Any] | None = None,
    export: Collection[str] = (),
    keep: Sequence[str] | str = (),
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
    reading, analysis, export
        Arguments to `myotag.load`, `myotag.analyze` and `Result.save` for every study. A manifest's own come
        first.
    keep
        The manifest's columns to copy into the tables, such as ``["group", "age"]``.
    workers
        Local cores to use; by default all. Call this under ``if __name__ == "__main__":``.
    scheduler
        The address of a Dask scheduler whose workers see the same files.
    """
    cohort, output = Path(cohort), Path(output).absolute()
    keep = [name.strip() for name in (keep.split(",") if isinstance(keep, str) else keep) if name.strip()]
    entries = list_studies(cohort, output, keep)
    skipped = other_files(cohort)
    if any(output.is_relative_to(path) for entry in entries for path in entry.paths):
        raise InputError(f"{output} lies inside a study. Choose another place with `output`.")
    with on_cores(workers, len(entries)) if scheduler is None else on_cluster(scheduler, output) as run:
        # These take a second to import, which the workers spend on the same.
        from myotag.cohort import tables
        from myotag.export.extras import check_export_names
        from myotag.mrf import solver_named
        from myotag.segmentation.model import BUNDLED_MODELS, load_model

        solver_named(solver)
        check_export_names({*export, *(name for entry in entries for name in entry.export)})
        check_writable(output, [cohort], names=tables.NAMES)
        common = {"model": model, "solver": solver} | _given(analysis, "analyze")
        common["strain"] = StrainDefinition.named(str(common.get("strain", StrainDefinition.GREEN_LAGRANGE)))
        if (model := common["model"]) not in BUNDLED_MODELS:
            common["model"] = Path(model).absolute()
        settings = Settings(_given(reading, "load"), common, load_model(model).digest, report, tuple(export))
        jobs = [Job(entry, settings, output / STUDIES / entry.name) for entry in entries]
        waiting = [job for job in jobs if not job.is_done()]
        failures = {}
        for _, (job, failure) in zip(progress(waiting, "Analyzing"), run(waiting), strict=True):
            if failure:
                earlier = f" Its last result is in {EARLIER}/, in its folder." if job.set_aside() else ""
                failures[job.entry.name] = failure + earlier
    members = [Member(entry.name, entry.kept, failures.get(entry.name)) for entry in entries]
    members += [Member(name, skipped=True) for name in skipped]
    return tables.write_tables(output, Roster(members), [cohort])


def refresh(output: Path | str) -> Counter[str]:
    """Bring a cohort's tables and index up to date with its studies' folders, and count the statuses.

    Nothing is analyzed and the manifest is not needed. Only the studies that were saved since are read.
    """
    from filelock import FileLock

    from myotag.cohort.tables import write_tables

    output = Path(output)
    check_cohort(output)
    check_writable(output, names=())
    # Two reviews that save at once must not each write tables that lack the other's study.
    with FileLock(output / LOCK):
        return write_tables(output, read_roster(output))


def _given(arguments: Mapping[str, Any] | None, function: str) -> dict[str, Any]:
    if unknown := [name for name in arguments or {} if name not in keywords(function)]:
        raise InputError(f"{unknown[0]} is no option of myotag.{function} that a cohort can share.")
    return {name: value for name, value in (arguments or {}).items() if value is not None}
