"""Accuracy on simulated volumetric tags, from NIfTI files and unaided. Prints a Markdown table.

python -m benchmarks.volumetric [SUBJECTS]

SUBJECTS is the number for each kind of scan, 4 unless given. Each takes about 15 s, mostly to simulate.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import myotag
from benchmarks.tables import print_header, print_row
from myotag.core.polygons import headings
from myotag.export.nifti import write_images
from myotag.heart import Heart
from myotag.simulation import Tagging, draw_protocol, draw_subject, scan_volume

# Development used lower seeds.
FIRST_SEED = 2000
FRAMES = 16
MAX_TILT_DEG = 40.0
# The tagging, the spacing that is laid, the voxel, the step of thick slices, and the field of view, in mm.
KINDS = {
    "Magnitude CSPAMM, 1.2 x 1.2 x 7.7 mm": (Tagging.CSPAMM_MAGNITUDE, 14.0, 1.2, 7.7, 120.0),
    "SPAMM lines, 1.6 x 1.6 x 7 mm, 200 mm field": (Tagging.LINES, 7.0, 1.6, 7.0, 200.0),
    "SPAMM lines, 2 mm": (Tagging.LINES, 7.0, 2.0, None, 128.0),
    "3D grid, 2 mm": (Tagging.GRID, 8.0, 2.0, None, 128.0),
}
MEASURES = ("gcs", "gls", "grs", "ejection_fraction")


def errors(seed: int, kind: str) -> list[float]:
    """Tracking error over the beat and in the worst frame, those of the measures, `ok`, and CPU seconds."""
    tagging, spacing_mm, voxel_mm, step_mm, field_mm = KINDS[kind]
    rng, subject = np.random.default_rng(seed), draw_subject(seed)
    drawn = draw_protocol(rng, subject.beat.cycle_ms)
    frame_ms = drawn.frame_ms * drawn.frames / FRAMES
    exam = scan_volume(
        subject,
        seed,
        protocol=replace(drawn, tagging=tagging, tag_spacing_mm=spacing_mm, frames=FRAMES, frame_ms=frame_ms),
        field_mm=field_mm,
        voxel_mm=voxel_mm,
        step_mm=step_mm,
        breathing_mm=2.0,
        tilt_deg=tuple(rng.uniform(0, MAX_TILT_DEG) * headings(rng.uniform(0, 2 * np.pi))),
    )
    with tempfile.TemporaryDirectory() as folder:
        for index, volume in enumerate(exam.volumes):
            write_images(Path(folder, f"{index}.nii"), volume)
        start = time.process_time()
        result = myotag.analyze(myotag.load(folder))
        seconds = time.process_time() - start
    assert isinstance(result.heart, Heart), result.heart
    points = exam.truth.wall_points(500)
    squares = np.sum((result.heart.positions(points) - exam.truth.track(points)) ** 2, axis=2).mean(axis=1)
    found = result.heart_strain.measures
    misses = [abs((found[name].value or np.nan) - exam.truth.measures[name]) for name in MEASURES]
    return [
        np.sqrt(squares[1:].mean()),
        np.sqrt(squares.max()),
        *misses,
        not result.heart_strain.reasons,
        seconds,
    ]


def main(subjects: int = 4) -> None:
    print_header(
        "Scan",
        "Tracking, mean",
        "Worst subject",
        "In each subject's worst frame",
        "gcs",
        "gls",
        "grs",
        "EF, points",
        "`ok`",
        "CPU s",
    )
    for index, kind in enumerate(KINDS):
        table = np.array([errors(FIRST_SEED + 100 * index + number, kind) for number in range(subjects)])
        rms, frame, gcs, gls, grs, ejection, ok, seconds = table.mean(axis=0)
        print_row(
            kind,
            *(f"{value:.2f}" for value in (rms, table[:, 0].max(), frame)),
            *(f"{value:.3f}" for value in (gcs, gls, grs)),
            f"{100 * ejection:.1f}",
            f"{ok * subjects:.0f} of {subjects}",
            f"{seconds:.1f}",
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
