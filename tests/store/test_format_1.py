"""Files that release 0.1.0 wrote, from a simulated stack of 11 slices."""

import csv
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import myotag
from myotag.evaluation.scores import dice
from myotag.measures import MEASURES
from myotag.motion.field import Profiles
from myotag.review.commands import Exclude
from myotag.review.session import Session
from myotag.segmentation.shape.control_points import wall_through

SAMPLES = Path(__file__).parent / "format-1"


@pytest.fixture
def folder(tmp_path):
    """Reviewed: slice 4 has two pins, 1, 5 and 7 are accepted, and 8 is excluded."""
    with zipfile.ZipFile(SAMPLES / "reviewed.zip") as archive:
        archive.extractall(tmp_path / "old")
    return tmp_path / "old"


def assert_holds(new, old):
    """Later versions may add entries, and reword definitions."""
    if isinstance(old, dict):
        for name in old.keys() - {"definitions"}:
            assert_holds(new[name], old[name])
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        # A table may spell the same number another way, as 0.0 for -0.
        assert new == old or (isinstance(old, str) and float(new) == float(old))


def table(path):
    with path.open() as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("inner", [".", "automatic"])
def test_a_reviewed_result_is_written_again_with_the_same_numbers(folder, tmp_path, inner):
    myotag.load_result(folder).save(tmp_path / "between")
    myotag.load_result(tmp_path / "between").save(tmp_path / "new")
    new, old = tmp_path / "new" / inner, folder / inner
    for name in ("summary.json", "contours.json", "labels.json"):
        assert_holds(json.loads((new / name).read_bytes()), json.loads((old / name).read_bytes()))
    for name in ("strain.csv", "peaks.csv"):
        assert_holds(table(new / name), table(old / name))


def test_saving_in_place_measures_nothing_again(folder):
    before = myotag.load_result(folder)
    assert before.save(folder) is before


def test_its_strain_maps_do_not_follow_todays_profiles(folder, monkeypatch):
    monkeypatch.setattr(Profiles.__init__, "__defaults__", (9.0, 3.0, 1.0))
    mesh = myotag.load_result(folder).slices[4].mesh
    assert mesh.positions[5, 7, 0] == pytest.approx([68.0678, 71.46042], abs=1e-4)
    assert [mesh.values[name][5, 7, 0] for name in ("ecc", "err")] == pytest.approx(
        [-0.219658, 0.370953], abs=1e-4
    )


@pytest.fixture
def shear_as_second_measure():
    """`monkeypatch` would give the catalogue back in another order."""
    first, *others = MEASURES.items()
    shear = replace(MEASURES["ecc"], name="shear", function=lambda tissue: tissue.strain.shear)
    MEASURES.clear()
    MEASURES.update([first, ("shear", shear), *others])
    yield
    MEASURES.clear()
    MEASURES.update([first, *others])


@pytest.mark.usefixtures("shear_as_second_measure")
def test_a_measure_that_is_added_reaches_new_results_and_leaves_old_ones_alone(folder, tmp_path):
    old = myotag.load_result(folder)
    old.save(tmp_path / "again")
    rows = table(tmp_path / "again" / "strain.csv")
    assert_holds(rows, table(folder / "strain.csv"))
    assert {row["shear"] for row in rows} == {""}
    myotag.analyze(myotag.Study(old.study.slices[5:6])).save(tmp_path / "new", export=["vtk"])
    assert "shear" in {row["measure"] for row in table(tmp_path / "new" / "peaks.csv")}
    assert 0 < max(abs(float(row["shear"])) for row in table(tmp_path / "new" / "strain.csv")) < 0.2
    assert b'"key":"shear"' in (tmp_path / "new" / "report.html").read_bytes()


def test_its_corrections_apply_to_a_new_analysis(folder):
    old = myotag.load_result(folder)
    new = myotag.analyze(old.study).save(folder)
    assert [new.slices[index].status for index in (1, 5, 7, 8)] == ["ok", "ok", "ok", "no-ventricle"]
    assert new.slices[4].correction.pins == old.slices[4].correction.pins
    for index in (1, 4, 5, 7):
        np.testing.assert_array_equal(new.slices[index].wall.points, old.slices[index].wall.points)
        assert new.slices[index].peak_ecc == pytest.approx(old.slices[index].peak_ecc, abs=0.004)


def test_its_review_goes_on(folder):
    session = Session(folder)
    assert not session.unsaved
    session.edit(Exclude(slice=8))
    session.save()
    assert myotag.load_result(folder).slices[8].contours


@pytest.mark.parametrize("kind", ["mixtures", "network"])
def test_a_model_keeps_its_hash_and_its_contours(folder, kind):
    then = json.loads((SAMPLES / "models.json").read_bytes())[kind]
    study = myotag.Study((myotag.load_result(folder).study.slices[then["slice"]],))
    result = myotag.segment(study, model=SAMPLES / f"{kind}.npz", heart_size=68.0)
    assert result.model_hash == then["hash"]
    # The bundled network gives every model its start and its window, so the contours are alike but not equal.
    cine, before = study.slices[0], wall_through(np.array(then["points_mm"]))
    labels = before.labels(cine.frames.shape[1:], cine.spacing_mm)
    assert dice(result.labels(0)[then["frame"]] == 2, labels == 2) > 0.9
