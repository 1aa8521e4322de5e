import gzip
import zipfile

import h5py
import nibabel as nib
import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from myotag.core.errors import InputError
from myotag.io import limits, load
from tests.io.exports import SPACING, cine, save, tagged

FRAMES = tagged()


def write_matlab_73(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["cine"] = FRAMES.transpose(0, 2, 1)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def write_pictures(path, numbers=range(8, 13)):
    path.mkdir()
    for number, frame in zip(numbers, FRAMES, strict=True):
        Image.fromarray(frame).save(path / f"slice2_frame{number}.png")


WRITERS = {
    "heart.npy": lambda path: np.save(path, FRAMES),
    "heart.npz": lambda path: np.savez_compressed(path, cine=FRAMES, times=np.arange(5)),
    "heart.mat": lambda path: savemat(path, {"cine": FRAMES.transpose(1, 2, 0), "note": "text", "dx": 1.4}),
    "heart73.mat": write_matlab_73,
    "heart.tif": lambda path: Image.fromarray(FRAMES[0]).save(
        path, save_all=True, append_images=map(Image.fromarray, FRAMES[1:])
    ),
    "pictures": write_pictures,
}


@pytest.mark.parametrize("name", WRITERS)
def test_files_of_bare_pixels_need_a_spacing_and_then_load(tmp_path, name):
    WRITERS[name](tmp_path / name)
    with pytest.raises(InputError, match=r"no pixel spacing.*`spacing`"):
        load(tmp_path / name)
    (part,) = load(tmp_path / name, spacing=SPACING).slices
    np.testing.assert_array_equal(part.frames, FRAMES)
    assert (part.spacing_mm, part.times_ms, part.plane) == (SPACING, None, None)


def test_a_gap_in_numbered_pictures_is_named(tmp_path):
    write_pictures(tmp_path / "pictures", [1, 2, 4, 5, 6])
    with pytest.raises(InputError, match=r"missing.*frame2"):
        load(tmp_path / "pictures", spacing=1)


def test_four_axes_must_be_named():
    volume = np.stack([FRAMES, FRAMES + 1, FRAMES + 2]).T
    with pytest.raises(InputError, match="`axes`"):
        load(volume, spacing=1)
    study = load(volume, spacing=(1, 2, 9), axes="xytz", frame_time=25)
    np.testing.assert_array_equal(study.slices[2].frames, FRAMES + 2)
    assert study.positions_mm.tolist() == [0, 9, 18]
    assert study.slices[0].times_ms[-1] == 100


@pytest.mark.parametrize(
    ("array", "options", "message"),
    [
        (np.ones((40, 40, 30)), {}, "ambiguous"),
        (np.ones(100), {}, "two to four axes"),
        (np.ones((40, 40)), {}, "blank"),
        (np.where(FRAMES > 2000, np.nan, FRAMES), {}, "NaN or infinite"),
        (FRAMES * 1e300, {}, "NaN or infinite"),
        (FRAMES.astype(str), {}, "not grey levels"),
        (FRAMES, {"axes": "txx"}, "does not fit"),
        (FRAMES, {"axes": "xyt"}, "5 x 56 pixels"),
        (FRAMES, {"spacing": 0.0014}, "outside 0.03 to 5 mm"),
        (FRAMES, {"spacing": (1, -1)}, "positive"),
        (FRAMES, {"spacing": (1, 1, 8000)}, "between slices"),
        (FRAMES, {"frame_time": 0.04}, "in ms"),
        (np.broadcast_to(0, (2, 4000, 4000)), {}, "16 to 2048"),
        (np.broadcast_to(0, (5000, 64, 64)), {"axes": "tyx"}, "5000 frames"),
        (np.broadcast_to(0, (900, 2000, 2000)), {}, "the limit is 500,000,000"),
    ],
)
def test_unusable_arrays_and_options_are_named(array, options, message):
    with pytest.raises(InputError, match=message):
        load(array, **{"spacing": 1} | options)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("gone.dcm", None, "does not exist"),
        ("a.nii.gz", b"", "is empty"),
        ("a.txt", b"notes", "holds no image"),
        ("a.dcm", b"notes", "no DICOM header"),
        ("a.nii", b"notes", "not NIfTI"),
        ("a.zip", b"notes", "not a zip"),
    ],
)
def test_missing_empty_and_foreign_files_are_named(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        load(tmp_path / name)


def test_pickles_are_not_read(tmp_path):
    np.savez(tmp_path / "a.npz", FRAMES.astype(object))
    with pytest.raises(InputError, match="holds object values"):
        load(tmp_path / "a.npz", spacing=1)


def test_headers_that_claim_huge_images_are_refused_unread(tmp_path):
    header = nib.Nifti1Header()
    header.set_data_shape((30000, 30000, 100))
    (tmp_path / "a.nii.gz").write_bytes(gzip.compress(header.binaryblock + bytes(100)))
    image = cine()[0]
    image.NumberOfFrames = 10**9
    for path in (tmp_path / "a.nii.gz", save(tmp_path / "dicom", [image])):
        with pytest.raises(InputError, match="the limit"):
            load(path)


@pytest.mark.parametrize(
    ("limit", "message"), [("MAX_FILES", "limit of 3 files"), ("MAX_UNZIPPED_BYTES", "unpacks")]
)
def test_archives_past_a_limit_are_refused(tmp_path, monkeypatch, limit, message):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in "abcd":
            archive.writestr(name, "content")
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(InputError, match=message):
        load(tmp_path / "a.zip")


def test_an_earlier_result_inside_the_input_folder_is_not_an_input(tmp_path):
    images = set(save(tmp_path, cine()).iterdir())
    (tmp_path / "summary.json").write_text("{}")
    assert set(load(tmp_path).files) == images
