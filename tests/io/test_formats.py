"""Containers other than DICOM and NIfTI, and files that are not what their names say."""

import gzip
import re
import shlex
import subprocess
import sys

import h5py
import nibabel as nib
import nrrd
import numpy as np
import pytest
import tifffile
from scipy.io import savemat

from myotag.core.errors import InputError
from myotag.io import load, matlab
from tests.io.exports import SPACING, STEP_MM, assert_clean, tagged
from tests.io.test_nifti import AFFINE, VOLUME

STEPS = 40 * np.arange(5)
SLICES = VOLUME.transpose(2, 3, 1, 0)


def nifti():
    image = nib.Nifti1Image(VOLUME, AFFINE)
    image.header.set_xyzt_units("mm", "msec")
    image.header["pixdim"][4] = 40
    return image


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.nii.gz", nifti().to_bytes(), ".nii."),
        ("a.nii", gzip.compress(nifti().to_bytes()), ".nii.gz."),
        ("a.npy", nifti().to_bytes(), ".nii."),
        ("a.dcm", nifti().to_bytes(), ".nii."),
        ("a.zip", nifti().to_bytes(), ".nii."),
        ("a", nifti().to_bytes(), ".nii."),
        ("a.nii.gz", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.zip", b"<!DOCTYPE html><p>Sign in", "Download the file itself."),
        ("a.7z", b"7z\xbc\xaf", "give the folder."),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_sound_file_that_cannot_be_read_as_named_is_not_called_damaged(tmp_path, name, content, advice):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError) as refusal:
        load(tmp_path / name)
    assert str(refusal.value).endswith(advice)
    assert "damaged" not in str(refusal.value).replace(str(tmp_path), "")


def test_what_itk_writes_is_read_or_converted_by_the_command_that_is_named(tmp_path):
    import SimpleITK as sitk

    nib.save(nifti(), tmp_path / "a.nii")
    image = sitk.ReadImage(tmp_path / "a.nii")
    for key in image.GetMetaDataKeys():
        image.EraseMetaData(key)
    for name in ("a.nrrd", "b.nhdr", "a.mha"):
        sitk.WriteImage(image, tmp_path / name, useCompression=True)
    for name in ("a.nrrd", "b.nhdr"):
        assert_clean(load(tmp_path / name), times=STEPS)
    with pytest.raises(InputError, match="MetaImage") as refusal:
        load(tmp_path / "a.mha")
    _, *arguments = shlex.split(re.search("python -c .*", str(refusal.value))[0].replace("INPUT", "a.mha"))
    subprocess.run([sys.executable, *arguments], cwd=tmp_path, check=True)
    assert_clean(load(tmp_path / "tagged.nii.gz"), times=STEPS)


@pytest.mark.parametrize("space", ["3D-right-handed", "scanner-xyz"])
def test_an_nrrd_space_that_names_no_anatomy_is_not_mirrored(tmp_path, space):
    for name in (space, "left-posterior-superior"):
        header = {"space": name, "space directions": np.vstack([AFFINE[:3, :3].T, np.full(3, np.nan)])}
        nrrd.write(str(tmp_path / f"{name}.nrrd"), VOLUME, header)
    first, second = (load(path).affine for path in tmp_path.iterdir())
    np.testing.assert_allclose(first, second)


@pytest.mark.parametrize("axis", [0, 3])
@pytest.mark.parametrize(
    ("fields", "times"),
    [
        ({"axis N index values": "0 1 2 3 4"}, None),
        ({"axis N index values": "0.02 0.06 0.1 0.14 0.18"}, STEPS + 20),
        (
            {
                "MultiVolume.FrameIdentifyingDICOMTagName": "TriggerTime",
                "MultiVolume.FrameLabels": "20.0,60.0,100.0,140.0,180.0",
            },
            STEPS + 20,
        ),
    ],
)
def test_a_sequence_of_3d_slicer_gives_the_clean_study(tmp_path, axis, fields, times):
    header = {
        "space": "right-anterior-superior",
        "space directions": np.insert(AFFINE[:3, :3].T, axis, np.nan, axis=0),
        "space origin": AFFINE[:3, 3],
        "kinds": np.insert(["domain"] * 3, axis, "list").tolist(),
    } | {key.replace(" N ", f" {axis} "): value for key, value in fields.items()}
    nrrd.write(str(tmp_path / "a.seq.nrrd"), np.moveaxis(VOLUME, 3, axis), header)
    assert_clean(load(tmp_path / "a.seq.nrrd"), times=times)


def test_an_nrrd_header_reads_no_file_but_one_beside_it(tmp_path):
    (tmp_path / "in").mkdir()
    nrrd.write(str(tmp_path / "a.nhdr"), VOLUME)
    (tmp_path / "in/a.nhdr").write_text((tmp_path / "a.nhdr").read_text().replace("a.raw", "../a.raw"))
    with pytest.raises(InputError, match="not beside it"):
        load(tmp_path / "in/a.nhdr", spacing=SPACING)


def test_an_imagej_hyperstack_gives_its_slices_spacing_and_times(tmp_path):
    notes = {"axes": "TZYX", "unit": "mm", "spacing": STEP_MM, "finterval": 0.04}
    tifffile.imwrite(
        tmp_path / "a.tif", VOLUME.T, imagej=True, resolution=1 / np.array(SPACING), metadata=notes
    )
    study = load(tmp_path / "a.tif")
    np.testing.assert_array_equal([part.frames for part in study.slices], SLICES)
    np.testing.assert_allclose(study.slices[0].times_ms, STEPS)
    assert (study.slices[0].spacing_mm, study.slice_step_mm) == (SPACING, STEP_MM)
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes()[:-9000])
    with pytest.raises(InputError, match="truncated"):
        load(tmp_path / "a.tif")


@pytest.mark.parametrize(
    ("options", "axes"),
    [
        ({"ome": True, "metadata": {"axes": "ZTYX"}}, None),
        ({"imagej": True, "metadata": {"axes": "ZCYX"}}, "ztyx"),
        ({"photometric": "minisblack"}, "ztyx"),
    ],
    ids=["OME", "channels", "shaped"],
)
def test_a_tiff_file_of_four_axes_is_never_one_long_cine(tmp_path, options, axes):
    tifffile.imwrite(tmp_path / "a.tif", SLICES, **options)
    if axes:
        with pytest.raises(InputError, match="`axes`"):
            load(tmp_path / "a.tif", spacing=SPACING)
    study = load(tmp_path / "a.tif", spacing=SPACING, axes=axes)
    np.testing.assert_array_equal([part.frames for part in study.slices], SLICES)


def cells(images):
    array = np.empty(np.shape(images)[:-2], object)
    for index in np.ndindex(array.shape):
        array[index] = images[index]
    return array


def parsed(path):
    """Without the child process, which takes a second to start."""
    return matlab._parse(path, len)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"frames": cells(tagged())}, tagged()),
        ({"frames": cells(SLICES)}, SLICES),
        ({"s": {"name": "x", "inner": {"cine": tagged().transpose(1, 2, 0), "dx": 1.4}}}, tagged()),
        ({"s": np.array([(image, 1.0) for image in tagged()], [("image", object), ("t", object)])}, tagged()),
        ({"kspace": np.ones((56, 48, 5)), "cine": tagged().transpose(1, 2, 0)}, tagged()),
    ],
    ids=["cell", "cell of slices and frames", "struct", "struct array", "beside k-space"],
)
def test_images_in_matlab_cells_and_structs_are_found(tmp_path, variables, expected):
    savemat(tmp_path / "a.mat", variables, do_compression=True)
    np.testing.assert_array_equal(parsed(tmp_path / "a.mat"), np.moveaxis(expected, (-2, -1), (0, 1)))


def test_a_cell_in_a_struct_of_a_matlab_73_file_is_read(tmp_path):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        frames = [file.create_dataset(f"#refs#/{n}", data=image.T).ref for n, image in enumerate(tagged())]
        file.create_dataset("study/frames", data=np.array(frames)[:, None], dtype=h5py.ref_dtype)
    with (tmp_path / "a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    np.testing.assert_array_equal(load(tmp_path / "a.mat", spacing=SPACING).slices[0].frames, tagged())


def test_cells_of_several_sizes_are_named(tmp_path):
    unlike = np.empty(2, object)
    unlike[:] = tagged()[0], tagged()[0, :30]
    savemat(tmp_path / "a.mat", {"c": unlike})
    with pytest.raises(InputError, match=r"c\{1\}, c\{2\}"):
        parsed(tmp_path / "a.mat")


@pytest.mark.parametrize("form", [np.asarray, np.abs, lambda k: np.fft.fftshift(k, (1, 2))])
def test_k_space_is_named(form):
    y, x = np.indices(tagged().shape[1:])
    body = tagged() * (np.hypot(x - 20, y - 30) < 18)
    with pytest.raises(InputError, match="k-space"):
        load(form(np.fft.fft2(body)), spacing=SPACING)


def test_complex_images_and_a_hot_pixel_are_not_k_space():
    frames = tagged() * np.exp(1j * np.arange(48))
    frames[:, 0, 0] = 1e6
    np.testing.assert_allclose(load(frames, spacing=SPACING).slices[0].frames, np.abs(frames), rtol=1e-6)
