"""The line-tagged rings of another simulator, tracked as a user would."""

import warnings
from itertools import product
from pathlib import Path

import numpy as np

import myotag
from benchmarks.tables import print_header, print_row
from myotag.core.arrays import Floats


def line_phantom(data: Path, subject: str, tagging: str, axes: str) -> tuple[Floats, Floats, Floats]:
    """The found and true tracks in mm, shape (frames, points, axes), and the confidence.

    `axes` is "x", "y" or "xy": the series that are given, and the components that are returned.
    """
    folder = data / "tagged" / "line-phantoms" / subject
    study = myotag.load([folder / f"{tagging}-{axis}.nii.gz" for axis in axes])
    rows = np.loadtxt(folder / "tracks.csv", delimiter=",", skiprows=1)
    true = rows[:, 2:].reshape(int(rows[-1, 0]) + 1, -1, 2).swapaxes(0, 1)
    found, confidence = myotag.track(study, true[0], frame=0)
    spacing_mm, components = study.slices[0].spacing_mm, ["xy".index(axis) for axis in axes]
    return (found * spacing_mm)[..., components], (true * spacing_mm)[..., components], confidence


def check_line_phantoms(data: Path) -> None:
    """Print the RMS error over all frames, and that of the worst frame."""
    print("Line tags, unaided: RMS error in mm over all frames (in the worst frame)\n")
    print_header("Phantom", "Both directions", "x alone", "y alone")
    for subject, tagging in product(("healthy", "patient"), ("spamm", "cspamm")):
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            tracks = [line_phantom(data, subject, tagging, axes) for axes in ("xy", "x", "y")]
        squares = [((found - true) ** 2).sum(axis=2).mean(axis=1) for found, true, _ in tracks]
        cells = (f"{each.mean() ** 0.5:.2f} ({each.max() ** 0.5:.2f})" for each in squares)
        print_row(f"{subject}, {tagging.upper()}", *cells)
