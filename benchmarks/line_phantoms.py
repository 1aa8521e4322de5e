"""The line-tagged rings of another simulator, tracked as a user would."""

from pathlib import Path

import numpy as np

import myotag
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
