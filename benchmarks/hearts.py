"""Hearts of every size, and the user's own masks. Prints Markdown tables.

python -m benchmarks.hearts [spacings] [sizes] [masks]

Needs MYOTAG_DATA, and takes about a minute.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

import myotag
from benchmarks.phantoms import frozen_cases
from benchmarks.segmentation import dice
from benchmarks.tables import print_header, print_row, run_sections
from benchmarks.tracking import true_curves
from myotag import Status, Study
from tests.sizes import HEARTS, sized

FACTORS = (0.1, 1 / 3, 0.6, 1.3)
SUBJECTS = 6


def spacings(data: Path) -> None:
    paths = [data / "tagged/amrg/short-axis", *sorted((data / "tagged/ndm/images").iterdir())]
    studies = [myotag.load(path) for path in paths]
    own = [view for study in studies for view in myotag.analyze(study).slices]
    print_header("Spacing", "Slices", "Largest change of peak Ecc", "Changes of status")
    for factor in FACTORS:
        other = [view for study in studies for view in myotag.analyze(study.scaled(factor)).slices]
        pairs = list(zip(own, other, strict=True))
        change = max(abs((first.peak_ecc or 0) - (second.peak_ecc or 0)) for first, second in pairs)
        changed = sum(first.status != second.status for first, second in pairs)
        print_row(f"x {factor:.2f}", len(pairs), f"{change:.4f}", changed)


def sizes(_: Path) -> None:
    print_header("Heart", "Diameter, mm", "Pixel, mm", "Tags, mm", "`ok`", "Dice", "Peak Ecc error")
    for name, heart in HEARTS.items():
        rows = []
        for seed in range(SUBJECTS):
            study, phantom = sized(heart, 100 + seed)
            (view,) = (result := myotag.analyze(study)).slices
            error = np.nan if view.peak_ecc is None else abs(view.peak_ecc - true_curves(phantom)[0].min())
            rows.append([view.status == Status.OK, dice(result.labels(0), phantom.labels).mean(), error])
        ok, overlap, error = np.mean(rows, axis=0)
        sizes_mm = (heart.diameter_mm, heart.pixel_mm, heart.tags_mm)
        print_row(name, *sizes_mm, f"{ok * SUBJECTS:.0f} of {SUBJECTS}", f"{overlap:.3f}", f"{error:.4f}")


def masks(data: Path) -> None:
    phantoms = [case.phantom for case in frozen_cases(data)]
    print_header("True masks on", "Peak Ecc error", "Worst", "Dice over all frames", "`ok`")
    for name in ("the reference frame", "end-systole", "every frame"):
        rows = []
        for phantom in phantoms:
            frame = phantom.end_systole if name == "end-systole" else phantom.reference_frame
            given = phantom.labels if name == "every frame" else phantom.labels[frame]
            study = Study((replace(phantom.slice, plane=None),))
            (view,) = (result := myotag.analyze(study, masks=[given], mask_frame=frame)).slices
            error = np.nan if view.peak_ecc is None else abs(view.peak_ecc - true_curves(phantom)[0].min())
            rows.append([error, dice(result.labels(0), phantom.labels).mean(), view.status == Status.OK])
        errors, overlaps, ok = np.transpose(rows)
        print_row(
            name, f"{errors.mean():.4f}", f"{errors.max():.4f}", f"{overlaps.mean():.3f}", int(ok.sum())
        )


if __name__ == "__main__":
    run_sections(spacings, sizes, masks)
