"""Files from a stranger take little memory and read no other file; a mouse's fit within the limits."""

import gzip
import os
import signal
import subprocess
import sys
import tracemalloc
import zipfile

import h5py
import nibabel as nib
import numpy as np
import pytest
from PIL import Image
from pydicom import uid

from myotag.core.errors import InputError
from myotag.io import limits, load
from myotag.io.masks import load_masks
from myotag.io.nifti import study_affine
from tests.io.exports import NORMAL, ORIGIN, SPACING, cine, compressed, save, tagged

MANY_FRAMES = np.zeros((7000, 64, 64), np.uint8)


def peak_bytes_to_refuse(read, message):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def write_nifti(path, array):
    nib.save(nib.Nifti1Image(array.T, np.eye(4)), path)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("3d.nii.gz", write_nifti),
        ("4d.nii.gz", lambda path, array: write_nifti(path, array[:, None])),
        ("a.npy", np.save),
        ("a.npz", np.savez_compressed),
    ],
)
def test_too_many_frames_are_refused_from_the_header(tmp_path, name, write):
    path, study = tmp_path / name, load(tagged(), spacing=SPACING)
    write(path, MANY_FRAMES)
    axes = None if "nii" in name else "tyx"
    assert peak_bytes_to_refuse(lambda: load(path, spacing=1.4, axes=axes), "7000 frames") < 4e6
    assert peak_bytes_to_refuse(lambda: load_masks(path, study), "unlike the images") < 4e6


def test_too_many_pages_are_refused_before_any_is_read(tmp_path):
    first, *pages = [Image.new("L", (16, 16))] * 1200
    first.save(tmp_path / "a.tif", save_all=True, append_images=pages)
    with pytest.raises(InputError, match="1200 frames"):
        load(tmp_path / "a.tif", spacing=1.4)


def test_header_extensions_are_skipped_and_huge_ones_refused(tmp_path):
    image = nib.Nifti1Image(tagged().T[:, :, None], np.eye(4))
    image.header.extensions.append(nib.nifti1.Nifti1Extension(6, b"a comment"))
    nib.save(image, tmp_path / "a.nii.gz")
    np.testing.assert_array_equal(load(tmp_path / "a.nii.gz", spacing=1.4).slices[0].frames, tagged())

    size = 2**27
    image.header["vox_offset"] = 352 + size
    extension = np.array([1, size, 6], "<i4").tobytes() + b"x" * (size - 8)
    (tmp_path / "a.nii.gz").write_bytes(gzip.compress(image.header.binaryblock + extension + bytes(2**16), 1))
    assert peak_bytes_to_refuse(lambda: load(tmp_path / "a.nii.gz", spacing=1.4), "header of") < 4e6


def test_deflated_dicom_files_share_one_limit(tmp_path, monkeypatch):
    save(tmp_path, [compressed(image, uid.DeflatedExplicitVRLittleEndian) for image in cine()])
    monkeypatch.setattr(limits, "MAX_DEFLATED_BYTES", tagged()[:3].nbytes)
    with pytest.raises(InputError, match="deflated"):
        load(tmp_path)


def test_deeply_nested_folders_are_refused(tmp_path):
    save(tmp_path / "folder" / ("a/" * 60), cine())
    with zipfile.ZipFile(tmp_path / "deep.zip", "w") as archive:
        archive.writestr("a/" * 1100 + "file", "x")
    for name in ("folder", "deep.zip"):
        with pytest.raises(InputError, match="nests more than"):
            load(tmp_path / name)


@pytest.mark.parametrize("kind", ["external", "virtual"])
def test_a_matlab_file_cannot_read_other_files(tmp_path, kind):
    frames, other = tagged(), str(tmp_path / "other")
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        if kind == "external":
            frames.tofile(other)
            file.create_dataset("a", frames.shape, frames.dtype, external=[(other, 0, frames.nbytes)])
        else:
            with h5py.File(other, "w") as source:
                source["a"] = frames
            layout = h5py.VirtualLayout(frames.shape, frames.dtype)
            layout[:] = h5py.VirtualSource(other, "a", frames.shape)
            file.create_virtual_dataset("a", layout)
    with (tmp_path / "a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    with pytest.raises(InputError, match="data in other files"):
        load(tmp_path / "a.mat", spacing=1.4)


@pytest.mark.skipif(os.name != "posix", reason="Windows ends a process without a signal")
def test_a_command_that_is_told_to_stop_removes_what_it_unzipped(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.dcm", "x")
    (tmp_path / "temporary").mkdir()
    code = (
        "import signal, myotag.cli, myotag.io.loading;"
        "myotag.io.loading.is_dicom = lambda _: signal.raise_signal(signal.SIGTERM);"
        "myotag.cli.main(['info', 'a.zip'])"
    )
    environment = os.environ | {"TMPDIR": str(tmp_path / "temporary")}
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=False)
    assert not list((tmp_path / "temporary").iterdir())
    assert run.returncode == 128 + signal.SIGTERM


@pytest.mark.parametrize("one_series", [False, True])
@pytest.mark.parametrize(("pixel_mm", "step_mm"), [(0.05, 0.5), (0.3, 0.5), (0.05, 0.15)])
def test_a_mouses_slices_stay_apart(tmp_path, pixel_mm, step_mm, one_series):
    images = [
        image
        for level in range(3)
        for image in cine(
            tagged(level),
            level=level,
            number=1 if one_series else level + 1,
            times=3.0 * np.arange(5),
            spacing=(pixel_mm, pixel_mm),
            ImagePositionPatient=np.round(ORIGIN - level * step_mm * NORMAL, 4).tolist(),
            SliceThickness=step_mm,
        )
    ]
    study = load(save(tmp_path, images))
    np.testing.assert_allclose(np.abs(study.positions_mm), step_mm * np.arange(3), atol=1e-3)
    assert not any(part.warnings for part in study.slices)
    assert study_affine(study) is not None
    study.slices[1].plane.origin[:] += 0.9 * pixel_mm * study.slices[1].plane.x_axis
    assert study_affine(study) is None


def test_a_mouses_nifti_axes_and_steps_are_read(tmp_path):
    def read(array, *zooms):
        image = nib.Nifti1Image(array.T, None)
        image.header.set_zooms(zooms)
        image.header.set_xyzt_units("mm", "msec")
        nib.save(image, tmp_path / "a.nii")
        return load(tmp_path / "a.nii")

    unlike = np.random.default_rng(0).random((5, 40, 40))
    assert read(unlike, 0.1, 0.1, 0.5).slice_step_mm == 0.5
    assert len(read(tagged(), 0.1, 0.1, 6.0).slices) == 1
    study = read(np.stack([unlike] * 4), 0.05, 0.05, 1.0, 3.0)
    assert (study.slice_step_mm, study.slices[0].times_ms[1]) == (1.0, 3.0)
