"""`myotag batch` on 200 simulated three-slice studies, 10 of them broken. Prints Markdown.

python -m benchmarks.cohort FOLDER [batch] [page]

The studies are simulated into FOLDER once (1 GB), and the results take as much again. Needs two idle cores.
`page` times the tables and the index of 10,000 studies, which are one result with its numbers scattered.
"""

import csv
import filecmp
import json
import shutil
import sys
import time
import zipfile
from pathlib import Path

import nibabel as nib
import numpy as np

import myotag
from benchmarks.tables import print_header, print_row
from benchmarks.timing import run_command
from myotag.cohort import refresh
from myotag.cohort.roster import Member, Roster
from myotag.cohort.tables import STACKED, write_tables
from myotag.export.nifti import write_images
from myotag.simulation import View, draw_heartbeat, simulate_study
from tests.browsing import chromium, watched_page
from tests.exams import clinical_result

GOOD, FEW, MANY = 190, 20, 10_000
# From an action to the frame after the one that shows its effect.
STOPWATCH = """async (action) => {
  const start = performance.now();
  new Function(action)();
  for (const _ of [0, 1]) await new Promise(requestAnimationFrame);
  return performance.now() - start;
}"""
ACTIONS = {
    "Sort by GCS": "document.querySelector('[data-column=gcs] button').click()",
    "Sort by name": "document.querySelector('[data-column=study] button').click()",
    "Search": "const box = document.querySelector('input'); box.value = 'study'; "
    "box.dispatchEvent(new Event('input'))",
    "Plot every measure": "document.querySelector('.bar > [aria-pressed]').click()",
    "Filter by status": "document.querySelector('.tally .review').click()",
}


def simulate(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(GOOD):
        if not (path := folder / f"study-{seed:03}.nii").exists():
            beat = draw_heartbeat(np.random.default_rng(seed))
            write_images(path, simulate_study(seed, beat=beat, view=View((96, 96), (1.5, 1.5))).study)
    whole = (folder / "study-000.nii").read_bytes()
    for name, content in {
        "empty.nii": b"",
        "truncated.nii": whole[:100_000],
        "text.nii": b"not an image" * 100,
        "not-zipped.zip": whole[:5000],
        "not-dicom.dcm": bytes(128) + b"DICM" + whole[:3000],
    }.items():
        (folder / f"x-{name}").write_bytes(content)
    (folder / "x-empty-folder").mkdir(exist_ok=True)
    np.save(folder / "x-no-spacing.npy", np.random.default_rng(0).random((64, 64)))
    for name, value in (("blank", 0), ("not-finite", np.nan)):
        nib.save(
            nib.Nifti1Image(np.full((64, 64, 1, 9), value, np.float32), np.diag([1.4, 1.4, 8, 1])),
            folder / f"x-{name}.nii",
        )
    with zipfile.ZipFile(folder / "x-two-volumes.zip", "w") as archive:
        for name in ("a.nii", "b.nii"):
            archive.writestr(name, whole)


def batch(folder: Path) -> None:
    studies, output = folder / "studies", folder / "results"
    simulate(studies)
    myotag.analyze(myotag.load(studies / "study-000.nii"))
    print_header("Studies", "workers", "seconds", "seconds a study", "peak MB", "exit status")
    for count, workers in ((FEW, 2), (None, 1), (None, 2)):
        shutil.rmtree(output, ignore_errors=True)
        (folder / "some.csv").write_text(
            "path\n" + "".join(f"studies/study-{seed:03}.nii\n" for seed in range(count or 0))
        )
        wall, peak, status = run_command(
            "batch", folder / "some.csv" if count else studies, "-o", output, "--workers", workers
        )
        print_row(
            count or GOOD + 10, workers, f"{wall:.1f}", f"{wall / (count or GOOD):.3f}", f"{peak:.0f}", status
        )
    print(f"\nRunning again takes {run_command('batch', studies, '-o', output)[0]:.1f} s.\n")
    equal = 0
    with (output / "cohort.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["status"] == "failed":
                print(f"- {row['study']}: {row['reason']}")
                continue
            result = myotag.analyze(myotag.load(studies / f"{row['study']}.nii"), name=row["study"])
            result.save(folder / "single", report=False, overwrite=True)
            names = ["summary.json", "contours.json", "strain.csv", "peaks.csv"]
            equal += (
                filecmp.cmpfiles(folder / "single", output / "studies" / row["study"], names, shallow=False)[
                    0
                ]
                == names
            )
    print(f"\n{equal} results equal single runs, byte for byte.")


def scattered(source: Path, output: Path, count: int) -> list[Member]:
    """Folders that hold what the tables need of one result, with its heart's numbers drawn anew for each."""
    rng, members = np.random.default_rng(0), []
    for number in range(count):
        group = ("control", "patient")[number % 2]
        members.append(Member(f"study-{number:05}", {"group": group, "age": str(rng.integers(20, 85))}))
        (folder := output / "studies" / members[-1].name).mkdir(parents=True)
        summary = json.loads((source / "summary.json").read_bytes())
        doubted = bool(rng.random() < 0.1)
        for estimate in summary["heart"]["measures"].values():
            if estimate["value"] is not None:
                estimate["value"] *= 1 - 0.2 * (group == "patient") + 0.08 * rng.standard_t(5)
                estimate["trusted"] = not doubted
        if doubted:
            summary |= {"status": "review", "reasons": ["Heart: A doubt.", "Slice 1: Another doubt."]}
        (folder / "summary.json").write_text(json.dumps(summary))
        for name in ("report.html", *STACKED.values()):
            (folder / name).hardlink_to(source / name)
    return members


def page(folder: Path) -> None:
    output, source = folder / "many", folder / "one"
    shutil.rmtree(output, ignore_errors=True)
    clinical_result().save(source, overwrite=True)
    members = scattered(source, output, MANY)
    print_header(f"{MANY} studies", "seconds")
    start = time.process_time()
    write_tables(output, Roster(members))
    print_row("Write the tables and the index, processor time", f"{time.process_time() - start:.1f}")
    (output / "studies" / members[0].name / "summary.json").touch()
    start = time.process_time()
    refresh(output)
    print_row("Refresh them after one review, processor time", f"{time.process_time() - start:.1f}")
    with chromium() as browser, watched_page(browser) as shown:
        shown.goto((output / "index.html").absolute().as_uri())
        shown.evaluate(STOPWATCH, "")
        print_row("Open the index", f"{shown.evaluate('performance.now()') / 1000:.2f}")
        for name, action in ACTIONS.items():
            print_row(name, f"{shown.evaluate(STOPWATCH, action) / 1000:.2f}")
    print(
        "\n" + ", ".join(f"{file.name} {file.stat().st_size / 1e6:.0f} MB" for file in output.glob("[!.]*.*"))
    )


if __name__ == "__main__":
    for part in sys.argv[2:] or ("batch", "page"):
        {"batch": batch, "page": page}[part](Path(sys.argv[1]))
