"""Damaged files give a study or one line, and truncated ones never pass for whole."""

import shutil

import nibabel as nib
import nrrd
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from pydicom import uid

from myotag.core.errors import InputError
from myotag.export.nifti import write_images
from myotag.io import load, read_points
from myotag.io.masks import load_masks
from tests.io.exports import SPACING, cine, compressed, enhanced, ring_labels, save, tagged
from tests.io.test_loading import WRITERS

DICOM = [
    "classic/IM3",
    "enhanced/IM1",
    "JPEGLosslessSV1/IM1",
    "JPEGLSLossless/IM1",
    "JPEG2000Lossless/IM1",
    "RLELossless/IM1",
]
IMAGES = [
    *DICOM,
    "heart.zip",
    "heart.tar.gz",
    "heart.nrrd",
    "hyperstack.tif",
    "heart.nii",
    "heart.nii.gz",
    "heart.npy",
    "heart.npz",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("damaged")
    study = load(save(folder / "classic", cine()))
    save(folder / "enhanced", [enhanced(cine())])
    for name in DICOM[2:]:
        syntax = name.split("/")[0]
        save(folder / syntax, [compressed(enhanced(cine()), getattr(uid, syntax))])
    shutil.make_archive(folder / "heart", "zip", folder / "classic")
    shutil.make_archive(folder / "heart", "gztar", folder / "classic")
    nrrd.write(
        str(folder / "heart.nrrd"), tagged().T[:, :, None], {"space directions": np.diag([*SPACING, 8, 40])}
    )
    tifffile.imwrite(
        folder / "hyperstack.tif", np.stack([tagged()] * 2, 1), imagej=True, metadata={"axes": "TZYX"}
    )
    write_images(folder / "heart.nii", study)
    write_images(folder / "heart.nii.gz", study)
    for name, write in WRITERS.items():
        write(folder / name)
    nib.save(nib.Nifti1Image(ring_labels().T, np.eye(4)), folder / "mask.nii")
    (folder / "points.csv").write_text("x,y\n" + "10.5,20\n" * 9)
    return folder


def read_damaged(path, damage):
    """What the reader returns, or None if it warns, or refuses in one line."""
    original = path.read_bytes()
    path.write_bytes(damage(bytearray(original)))
    try:
        if path.name == "points.csv":
            return read_points(path)
        if path.name == "mask.nii":
            return load_masks(path, load(tagged(), spacing=SPACING))[0]
        part = load(path if path.suffix else path.parent, spacing=SPACING).slices[0]
        return None if part.warnings else part.frames
    except InputError as error:
        message = str(error)
    finally:
        path.write_bytes(original)
    assert message.isprintable()
    return None


@pytest.mark.parametrize("name", IMAGES)
@given(length=st.integers(0, 2000) | st.integers(-2000, -1))
def test_a_truncated_image_is_reported_unless_all_its_pixels_are_there(folder, name, length):
    frames = read_damaged(folder / name, lambda content: content[:length])
    assert frames is None or np.array_equal(frames, tagged())


@pytest.mark.parametrize("name", [*IMAGES, "heart.tif", "mask.nii", "points.csv"])
@given(
    changes=st.dictionaries(
        st.integers(0, 400) | st.integers(0, 2500), st.integers(0, 255), min_size=1, max_size=4
    )
)
def test_an_altered_file_gives_finite_values_or_one_line(folder, name, changes):
    def alter(content):
        for position, value in changes.items():
            content[position % len(content)] = value
        return content

    values = read_damaged(folder / name, alter)
    assert values is None or np.isfinite(values).all()


@pytest.mark.parametrize("name", ["heart.mat", "heart73.mat"])
def test_a_truncated_matlab_file_is_refused(folder, name):
    assert read_damaged(folder / name, lambda content: content[:-1000]) is None


def test_a_matlab_file_with_an_unknown_data_type_is_refused(folder):
    """SciPy looks this code up in a table without checking it."""
    assert (
        read_damaged(folder / "heart.mat", lambda content: content[:184] + b"\xff\xff" + content[186:])
        is None
    )
