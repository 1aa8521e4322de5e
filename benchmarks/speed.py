"""Speed beside the peers, and of every feature through the API and the command. Prints Markdown tables.

python -m benchmarks.speed [peers] [api] [commands]

Needs the `benchmark` extra, MYOTAG_DATA and an idle machine, and takes about 10 minutes.
"""

import shutil
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import myotag
from benchmarks.speed_peers import AMRG, peers
from benchmarks.tables import print_header, print_row, run_sections
from benchmarks.timing import median_run, run_command, seconds, threads
from myotag import Result, Study
from myotag._runtime.threads import in_parallel
from myotag.evaluation.comparison import score_study
from myotag.export.nifti import write_images, write_labels
from myotag.io.dataset import load_dataset
from myotag.report.page import report_html
from myotag.segmentation.locate import locate
from myotag.segmentation.model import load_model
from myotag.tags import find_tags
from myotag.training.labelled import train_paper_model


@dataclass(frozen=True)
class Case:
    """One input as a data set, images/ and labels/, in a folder that also takes the outputs.

    Its labels are the default model's own, which does for timing.
    """

    folder: Path
    images: Path
    result: Result

    @classmethod
    def of(cls, folder: Path, source: Path | Study) -> "Case":
        for part in ("images", "labels"):
            (folder / part).mkdir(parents=True)
        if isinstance(source, Study):
            write_images(images := folder / "images" / "study.nii", source)
        else:
            shutil.copytree(source, images := folder / "images" / "study")
        result = myotag.analyze(myotag.load(images))
        write_labels(folder, result.study, [*map(result.labels, range(len(result.slices)))])
        (folder / "labels.nii.gz").rename(folder / "labels" / "study.nii.gz")
        return cls(folder, images, result)

    @property
    def moves(self) -> bool:
        """A lone image cannot be tracked, and is too few to train on."""
        return len(self.result.study.slices[0].frames) > 1

    @property
    def is_dicom(self) -> bool:
        return self.images.is_dir()

    @property
    def wall(self) -> tuple[int, np.ndarray]:
        """The middle slice, and its 40 control points in pixels."""
        index = len(self.result.slices) // 2
        return index, self.result.slices[index].wall.points / self.result.study.slices[index].spacing_mm

    def fresh(self) -> Path:
        """An output that does not exist yet."""
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        return self.folder / "out"


def cases(data: Path) -> Iterator[tuple[str, Case]]:
    """One image, one slice, the amrg study, and its slices ten times over."""
    study = myotag.load(data / AMRG)
    part = replace(study.slices[6], plane=None)
    flat = [replace(each, plane=None, times_ms=part.times_ms) for each in study.slices]
    for name, source in {
        "1 image": Study((replace(part, frames=part.frames[5:6], times_ms=None),)),
        "1 slice": data / AMRG / "0053",
        "amrg": data / AMRG,
        "amrg x 10": Study(tuple(each for each in flat for _ in range(10)), slice_step_mm=0.8),
    }.items():
        with tempfile.TemporaryDirectory() as scratch:
            yield name, Case.of(Path(scratch), source)


def print_features(title: str, data: Path, measure: Callable[[Case], dict[str, str]]) -> None:
    columns = {name: measure(case) for name, case in cases(data)}
    print_header(title, *columns)
    for feature in columns["amrg"]:
        print_row(feature, *(column.get(feature, "") for column in columns.values()))


def api(data: Path) -> None:
    print_features("API, seconds", data, _api_column)


def _api_column(case: Case) -> dict[str, str]:
    result, study = case.result, case.result.study
    labels = [*map(result.labels, range(len(result.slices)))]
    index, points = case.wall
    work = {
        "load": lambda: myotag.load(case.images),
        "locate": lambda: in_parallel(lambda part: locate(part, find_tags(part), load_model()), study.slices),
        "segment, `paper`": lambda: myotag.segment(study, model="paper"),
        "segment, `default`": lambda: myotag.segment(study),
        "analyze": lambda: myotag.analyze(study),
        "analyze, on one core": threads(1)(lambda: myotag.analyze(study)),
        "track 40 points in one slice": case.moves and (lambda: myotag.track(study, points, slice=index)),
        "report": lambda: report_html(result),
        "save, with the report": lambda: result.save(case.fresh()),
        "save, with points and VTK too": lambda: result.save(case.fresh(), export=["points", "vtk"]),
        "save, with DICOM-SEG too": case.is_dicom and (lambda: result.save(case.fresh(), export=["seg"])),
        "train, `paper`": case.moves and (lambda: train_paper_model(load_dataset(case.folder))),
        "evaluate a result": lambda: score_study(study, labels, labels),
        "batch of that one study": lambda: myotag.batch(case.images.parent, case.fresh()),
    }
    column = {name: f"{seconds(each):.3g}" for name, each in work.items() if each}
    tracemalloc.start()
    myotag.analyze(study)
    column["analyze, peak MB beyond the images"] = f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f}"
    tracemalloc.stop()
    return column


def commands(data: Path) -> None:
    print_features("Command", data, _command_column)
    print()
    print_header("Command", "")
    with tempfile.TemporaryDirectory() as scratch:
        out, phantoms = Path(scratch, "out"), Path(scratch, "phantoms")
        print_row("`--help`", _timed(out, "--help"))
        print_row("`demo`", _timed(out, "demo", "-o", out))
        whole = _timed(out, "analyze", data / "tagged/amrg", "-o", out)
        print_row("`analyze`, amrg with its six long-axis views", whole)
        simulate = ("simulate", "--subjects", 4, "--slices", 1, "--frames", 8, "-o", phantoms)
        print_row("`simulate`, 4 subjects of 8 images", _timed(phantoms, *simulate))
        print_row("`evaluate`, cross-validating on those", _timed(out, "evaluate", phantoms, "-o", out))
        first = _timed(out, "analyze", data / AMRG / "0053", "-o", out / "result", NUMBA_CACHE_DIR=str(out))
        print_row("`analyze`, 1 slice, first run after installing", first)


def _command_column(case: Case) -> dict[str, str]:
    out, table = case.folder / "out", case.folder / "points.csv"
    index, points = case.wall
    np.savetxt(table, points, delimiter=",")
    case.result.save(case.folder / "result")
    track = ["track", case.images, "--slice", index, "--points", table, "-o", out / "tracks.csv"]
    analyze, reference = ["analyze", case.images, "-o", out], case.folder / "labels" / "study.nii.gz"
    arguments = {
        "`info`": ["info", case.images],
        "`segment --model paper`": ["segment", case.images, "--model", "paper", "-o", out],
        "`segment`": ["segment", case.images, "-o", out],
        "`analyze`": analyze,
        "`analyze --export points,vtk`": [*analyze, "--export", "points,vtk"],
        "`analyze --export seg`": case.is_dicom and [*analyze, "--export", "seg"],
        "`track`": case.moves and track,
        "`train`": case.moves and ["train", case.folder, "-o", out / "model.npz"],
        "`evaluate`": ["evaluate", case.folder / "result", "--reference", reference, "-o", out],
        "`batch`": ["batch", case.images.parent, "-o", out],
    }
    return {name: _timed(out, *each) for name, each in arguments.items() if each}


def _timed(out: Path, *arguments: object, **variables: str) -> str:
    """The median run. Each starts without the folder `out`."""

    def run() -> tuple[float, float]:
        shutil.rmtree(out, ignore_errors=True)
        wall, peak, status = run_command(*arguments, **variables)
        if status:
            raise RuntimeError(f"myotag {arguments} failed")
        return wall, peak

    wall, peak = median_run(run)
    return f"{wall:.2f} s, {peak:.0f} MB"


if __name__ == "__main__":
    run_sections(peers, api, commands)
