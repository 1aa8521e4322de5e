import shutil

import numpy as np
import pytest
from PIL import Image

from myotag.cli import main
from myotag.core.errors import InputError
from myotag.export.nifti import write_images
from myotag.io import load
from myotag.tags import find_tags
from tests.io.exports import SPACING, cine, ring_labels, save, tagged

X, Y = tagged(1, angles=[0]), tagged(2, angles=[90])
NOT_X, NOT_Y = tagged(3, angles=[0], sign=-1), tagged(4, angles=[90], sign=-1)


def assert_same(first, second):
    for a, b in zip(first.slices, second.slices, strict=True):
        np.testing.assert_array_equal(a.frames, b.frames)
        np.testing.assert_array_equal(a.tag_sources, b.tag_sources)
        assert a.tag_sources


def as_nifti(folder, name, frames, **attributes):
    folder.mkdir(exist_ok=True)
    write_images(folder / name, load(save(folder.parent / f"dicom-{name}", cine(frames, **attributes))))
    return folder / name


@pytest.mark.parametrize(
    "sequences", [(X, Y), (X, NOT_X), (X, Y, NOT_X, NOT_Y)], ids=["lines", "opposite", "both"]
)
def test_arrays_and_files_pair_as_dicom_series_do(tmp_path, sequences):
    folders = [
        save(tmp_path / f"series/{n}", cine(frames, number=n)) for n, frames in enumerate(sequences, 1)
    ]
    expected = load(tmp_path / "series")
    files = [as_nifti(tmp_path / "pair", f"{n}.nii.gz", frames) for n, frames in enumerate(sequences)]
    archive = shutil.make_archive(tmp_path / "pair", "zip", tmp_path / "pair")
    for source in (files, folders, tmp_path / "pair", archive):
        assert_same(load(source), expected)
    assert_same(load(sequences, spacing=SPACING), expected)
    assert load(files).files == tuple(files)
    np.testing.assert_allclose(load(files).slices[0].times_ms, expected.slices[0].times_ms)


def test_two_tiff_files_of_many_pages_are_a_pair_and_not_one_long_cine(tmp_path):
    for number, frames in enumerate((X, Y)):
        first, *rest = map(Image.fromarray, frames)
        first.save(tmp_path / f"tags{number}.tif", save_all=True, append_images=rest)
    assert_same(load(tmp_path, spacing=SPACING), load([X, Y], spacing=SPACING))


def test_a_slice_without_tags_is_paired_as_the_others_are():
    bare = tagged(angles=())
    study = load([np.stack([X, bare]), np.stack([Y, bare])], spacing=SPACING, axes="ztyx")
    assert [len(part.tag_sources) for part in study.slices] == [2, 2]


def test_a_list_of_frames_or_of_slices_is_one_array():
    assert load(list(X[:2]), spacing=SPACING).slices[0].frames.shape == X[:2].shape
    assert len(load([X, Y], spacing=SPACING, axes="ztyx").slices) == 2


@pytest.mark.parametrize(
    ("others", "cause"),
    [
        ([tagged(5, angles=[0])], "same direction"),
        ([tagged()], "number 2 has a grid"),
        ([tagged(angles=())], "number 2 shows no tags"),
        ([ring_labels()], "no pair"),
        ([Y[:4]], "number of frames"),
        ([Y[:, :40]], "pixels differ"),
        ([Y, NOT_X], "under 8 slices"),
        (["y.npy"], "mixes paths and arrays"),
    ],
)
def test_what_is_no_pair_is_refused_with_the_cause(others, cause):
    with pytest.raises(InputError, match=cause):
        load([X, *others], spacing=SPACING)


def test_the_command_takes_two_files_of_one_place(tmp_path, capsys):
    def info(*paths):
        with pytest.raises(SystemExit):
            main(["info", *map(str, paths)])
        return capsys.readouterr()

    first = as_nifti(tmp_path / "files", "x.nii", X)
    assert "line-tagged pair" in info(first, as_nifti(tmp_path / "files", "y.nii", Y)).out
    assert "different places" in info(first, as_nifti(tmp_path / "files", "z.nii", Y, level=1)).err


@pytest.mark.parametrize("tagging", ["spamm", "cspamm"])
def test_the_line_phantoms_pair(data, tagging):
    (part,) = load([data / f"tagged/line-phantoms/patient/{tagging}-{axis}.nii.gz" for axis in "xy"]).slices
    assert find_tags(part).sources == (0, 1)
