import csv
import gc
import json
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest

import myotag
from myotag import InputError
from myotag.store.archive import NAME, write_archive
from tests.studies import SMALL_VIEW, analyzed


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    named = replace(analyzed().study, files=(Path("/scans/Doe Jane/1.dcm"),))
    replace(analyzed(), study=named).save(folder, export=["points", "vtk"])
    return folder


def assert_same(first, second):
    assert isinstance(first, type(second)) or first == second
    if is_dataclass(first):
        for field in fields(first):
            assert_same(getattr(first, field.name), getattr(second, field.name))
    elif isinstance(first, dict):
        assert_same(tuple(first.items()), tuple(second.items()))
    elif isinstance(first, tuple):
        for pair in zip(first, second, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_equal(first, second)


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_a_result_reloads_whole(saved):
    assert_same(myotag.load_result(saved), analyzed())


def test_a_resliced_volume_keeps_the_size_that_was_measured_in_it(tmp_path):
    write_archive(tmp_path / NAME, replace(analyzed(), study=replace(analyzed().study, heart_size_mm=7.5)))
    assert myotag.load_result(tmp_path).study.heart_size_mm == 7.5


def test_no_output_names_the_inputs_files(saved):
    assert not any(
        b"Doe" in path.read_bytes() for path in saved.rglob("*") if path.suffix in (".json", ".csv")
    )
    assert b"Doe" not in np.load(saved / "result.npz")["tree"].tobytes()


def test_the_files_agree_with_each_other(saved):
    summary, result = json.loads((saved / "summary.json").read_text()), analyzed()
    curve = [
        float(row["ecc"])
        for row in rows(saved / "strain.csv")
        if (row["slice"], row["segment"], row["layer"]) == ("1", "global", "mid")
    ]
    assert min(curve) - 0.002 < summary["slices"][1]["peak_ecc"] < min(curve) + 1e-5
    assert {row["aha_segment"] for row in rows(saved / "peaks.csv")} == {"", *map(str, range(1, 17))}
    assert np.array_equal(np.asarray(nib.load(saved / "labels.nii.gz").dataobj)[:, :, 2].T, result.labels(2))

    frame = json.loads((saved / "contours.json").read_text())["slices"][2]["frames"][4]
    affine = nib.load(saved / "labels.nii.gz").affine
    voxels = np.c_[frame["epicardium_px"], np.full(24, 2)]
    assert nib.affines.apply_affine(affine, voxels) * [-1, -1, 1] == pytest.approx(
        np.array(frame["epicardium_patient_mm"]), abs=0.01
    )


def test_exported_points_start_on_the_wall(saved):
    outer = [
        row
        for row in rows(saved / "points.csv")
        if (row["slice"], row["frame"], row["depth"]) == ("0", "0", "1")
    ]
    points = np.array([[float(row["x"]), float(row["y"])] for row in outer]) * SMALL_VIEW.spacing_mm
    assert points[::2] == pytest.approx(analyzed().slices[0].wall.epicardium, abs=3.5)
    assert len(list((saved / "wall").iterdir())) == 10


@pytest.mark.parametrize("kept", [0, 0.3, 0.99])
def test_a_truncated_result_is_refused(saved, tmp_path, kept):
    content = (saved / "result.npz").read_bytes()
    (tmp_path / "result.npz").write_bytes(content[: int(kept * len(content))])
    with pytest.raises(InputError, match="not a myotag result"):
        myotag.load_result(tmp_path)


def test_an_export_that_the_input_cannot_have_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(InputError, match="needs DICOM input"):
        analyzed().save(tmp_path / "out", export=["seg"])
    assert not (tmp_path / "out").exists()


def test_a_result_stored_in_format_1_opens_whole_and_saves_again(tmp_path):
    result = myotag.load_result(Path(__file__).parents[1] / "store" / "format-1")
    (found,) = result.slices
    assert result.study.slices[0].frames.sum(dtype=np.float64) == 1733440
    assert found.peak_ecc == pytest.approx(-0.174391, abs=1e-6)
    assert found.motion.positions(found.wall.points[:1])[3, 0] == pytest.approx([66.6695, 51.1414], abs=1e-4)
    result.save(tmp_path)
    assert_same(myotag.load_result(tmp_path), result)


def test_saving_leaves_no_arrays_for_the_collector(tmp_path):
    """A cohort's workers collect seldom, so arrays in a cycle would pile up from study to study."""
    result = analyzed()
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        result.save(tmp_path)
        gc.collect()
        held = [each for each in gc.get_referents(*gc.garbage) if isinstance(each, dict)]
        assert not any(isinstance(value, np.ndarray) for each in held for value in each.values())
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
