"""Studies as dcm2niix converts them."""

import shutil
import subprocess

import numpy as np
import pytest


def dcm2niix(source, folder, *options):
    if not shutil.which("dcm2niix"):
        pytest.skip("dcm2niix is not installed")
    folder.mkdir()
    subprocess.run(["dcm2niix", *options, "-o", folder, source], check=True, capture_output=True)
    return folder


def assert_same_in_the_patient(converted, original):
    """Each pixel has its value and its place, however the grid is turned."""
    assert (len(converted.slices), len(converted.long_axis)) == (
        len(original.slices),
        len(original.long_axis),
    )
    for ours, theirs in zip(converted.views, original.views, strict=True):
        y, x = np.indices(theirs.frames.shape[1:])
        places = theirs.plane.to_patient(np.stack([x, y], axis=-1) * theirs.spacing_mm)
        pixels = ours.plane.to_image(places) / ours.spacing_mm
        np.testing.assert_allclose(
            ours.plane.to_patient(np.rint(pixels) * ours.spacing_mm), places, atol=0.01
        )
        np.testing.assert_array_equal(ours.frames[:, *np.rint(pixels).astype(int).T[::-1]].mT, theirs.frames)
        np.testing.assert_allclose(np.diff(ours.times_ms), np.diff(theirs.times_ms), atol=2.6)
        assert (ours.warnings, ours.series_number) == (theirs.warnings, theirs.series_number)
