"""`myotag batch` on 200 simulated three-slice studies, 10 of them broken. Prints Markdown.

python -m benchmarks.cohort FOLDER

The studies are simulated into FOLDER once (1 GB), and the results take as much again. Needs two idle cores.
"""

import csv
import filecmp
import shutil
import sys
import zipfile
from pathlib import Path

import nibabel as nib
import numpy as np

import myotag
from benchmarks.tables import print_header, print_row
from benchmarks.timing import run_command
from myotag.export.nifti import write_images
from myotag.simulation import View, draw_heartbeat, simulate_study

GOOD, FEW = 190, 20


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


def main(folder: Path) -> None:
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
            result = myotag.analyze(myotag.load(studies / f"{row['study']}.nii"))
            result.save(folder / "single", report=False, overwrite=True)
            names = ["summary.json", "contours.json", "strain.csv", "peaks.csv"]
            equal += (
                filecmp.cmpfiles(folder / "single", output / "studies" / row["study"], names, shallow=False)[
                    0
                ]
                == names
            )
    print(f"\n{equal} results equal single runs, byte for byte.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
