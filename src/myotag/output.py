"""Results as users hold them: findings that can save and show themselves, and be opened again."""

from collections.abc import Collection
from functools import partial
from operator import call
from pathlib import Path
from typing import TYPE_CHECKING, Self

from myotag._runtime.threads import in_parallel
from myotag.correcting import corrected
from myotag.export import documents, strain_tables
from myotag.export.extras import check_extras, write_extras
from myotag.export.nifti import write_labels
from myotag.export.overlay import write_overlay
from myotag.export.table import write_table
from myotag.report.page import NAME as REPORT
from myotag.report.page import notebook_html, write_report
from myotag.results import Findings
from myotag.store.archive import NAME as ARCHIVE
from myotag.store.archive import read_archive, write_archive
from myotag.store.corrections import images_hash, read_corrections, write_corrections
from myotag.store.folder import result_folder

if TYPE_CHECKING:
    from myotag.report.figures import Figures


class Result(Findings):
    """What `myotag.segment` and `myotag.analyze` return. In a notebook it shows its report."""

    @classmethod
    def of(cls, findings: Findings) -> Self:
        """The same findings, with these methods."""
        return cls(**vars(findings))

    def save(self, directory: Path | str, *, export: Collection[str] = (), report: bool = True) -> "Result":
        """Write the result's files. They replace an earlier result as a whole, and nothing else.

        Corrections that a person made in that folder are kept and applied. Returns what was written.

        Parameters
        ----------
        export
            Any of "seg" (DICOM-SEG), "points" (the tracked wall as CSV) and "vtk".
        report
            Whether a result of `analyze` gets its report.html.
        """
        directory = Path(directory)
        check_extras(export, self.study, analyzed=self.analyzed)
        corrections = read_corrections(directory, self.study)
        findings = self if corrections is None else corrected(self, corrections)
        with result_folder(directory, inputs=self.study.files) as folder:
            writers = [
                partial(write_extras, folder, findings, export),
                partial(write_archive, folder / ARCHIVE, findings),
                partial(_write_measurements, folder, findings),
                partial(write_overlay, folder / "overlay.png", findings),
            ]
            if report and findings.analyzed:
                writers.append(partial(write_report, folder / REPORT, findings))
            if findings.automatic:
                (folder / "automatic").mkdir()
                writers.append(partial(_write_measurements, folder / "automatic", findings.automatic))
            in_parallel(call, writers)
        if corrections is None and self.corrections:
            write_corrections(directory, images_hash(self.study), self.corrections)
        return Result.of(findings)

    @property
    def figures(self) -> "Figures":
        """The report's figures in Matplotlib, such as ``result.figures.bullseye()``."""
        from myotag.report.figures import Figures

        return Figures(self)

    def __repr__(self) -> str:
        return f"<myotag.Result: {', '.join(each.status for each in self.slices)}>"

    def _repr_html_(self) -> str:
        return notebook_html(self)


def load_result(directory: Path | str) -> Result:
    """Open a result as it was last saved."""
    return Result.of(read_archive(Path(directory)))


def _write_measurements(folder: Path, findings: Findings) -> None:
    write_labels(folder, findings.study, [findings.labels(index) for index in range(len(findings.slices))])
    documents.write_json(folder / "summary.json", documents.summary(findings))
    documents.write_json(folder / "contours.json", documents.contours(findings), indented=False)
    if findings.analyzed:
        write_table(folder / "strain.csv", strain_tables.STRAIN_COLUMNS, strain_tables.strain_rows(findings))
        write_table(folder / "peaks.csv", strain_tables.PEAK_COLUMNS, strain_tables.peak_rows(findings))
