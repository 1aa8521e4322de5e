import csv
import json
from dataclasses import replace

import numpy as np
import pytest

import myotag
from myotag.cli import main
from myotag.export.nifti import write_images
from myotag.io.masks import load_masks
from myotag.simulation import simulate_study
from myotag.simulation.files import write_phantom
from tests.studies import SHORT_PROTOCOL, SMALL_VIEW, one_slice, wall_dice


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A data set of two subjects, the first one's result, and its labels in ACDC's values."""
    folder = tmp_path_factory.mktemp("evaluate")
    (folder / "data").mkdir()
    write_phantom(folder / "data", "Smith_1", one_slice())
    other = simulate_study(2, slices=1, protocol=SHORT_PROTOCOL, view=SMALL_VIEW)
    write_phantom(folder / "data", "Zhang_1", other)
    myotag.segment(myotag.load(folder / IMAGES), model="paper").save(folder / "result")
    [phantom] = one_slice().phantoms
    values = np.array([0, 3, 2, 1], np.uint8)[phantom.parts]
    values[0] = 0
    write_images(
        folder / "acdc.nii.gz", replace(one_slice().study, slices=(replace(phantom.slice, frames=values),))
    )
    return folder


IMAGES, LABELS = "data/images/Smith_1.nii.gz", "data/labels/Smith_1.nii.gz"


@pytest.fixture
def evaluate(folder, tmp_path, monkeypatch):
    """Run the command in that folder, and return the rows of scores.csv."""
    monkeypatch.chdir(folder)

    def run(*arguments, output=tmp_path / "out"):
        with pytest.raises(SystemExit) as stopped:
            main(["evaluate", *map(str, arguments), "-o", str(output)])
        if stopped.value.code:
            assert not output.exists()
            return None
        return list(csv.DictReader((output / "scores.csv").read_text().splitlines()))

    return run


def column(rows, name="dice_myocardium"):
    return [float(row[name]) for row in rows]


@pytest.mark.parametrize("result", ["result", "result/contours.json", "result/labels.nii.gz"])
def test_each_form_of_a_result_scores_the_same(evaluate, result, capsys):
    expected = wall_dice(myotag.load_result("result").labels(0), one_slice().phantoms[0].labels)
    assert column(evaluate(result, "--reference", LABELS)) == pytest.approx(expected, abs=0.002)
    assert "one subject, whose frames are not independent" in capsys.readouterr().out


def test_our_contours_serve_as_the_reference_and_frames_left_empty_count_as_zero(evaluate, capsys):
    rows = evaluate("acdc.nii.gz", "--result-cavity", 3, "--reference", "result/contours.json")
    assert column(rows)[0] == 0
    assert rows[0]["epicardium_mean_mm"] == ""
    assert min(column(rows)[2:]) > 0.7
    assert "nothing was drawn on 1," in capsys.readouterr().out


def test_a_stated_convention_is_used_and_unlabelled_frames_are_not_scored(evaluate):
    rows = evaluate(LABELS, "--reference", "acdc.nii.gz", "--cavity", 3)
    assert column(rows, "frame") == list(range(1, 10))
    assert set(column(rows) + column(rows, "dice_cavity")) == {1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["result", "--reference", "acdc.nii.gz"], "It looks like --cavity 3 --myocardium 2"),
        (["acdc.nii.gz", "--reference", LABELS], "It looks like --result-cavity 3 --result-myocardium 2"),
        (["result"], "with --reference"),
        (["absent", "--reference", LABELS], "does not exist"),
        (["result", "--reference", "result/summary.json"], "not a contours.json"),
        (["result", "--reference", LABELS, "--folds", 2], "--folds has no use"),
        (["data", "--folds", 3, "--center", "50,50"], "cannot fill 3 folds"),
        (["data", "--center", "500,50"], "outside the image"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(evaluate, capsys, arguments, message):
    assert evaluate(*arguments) is None
    assert message in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda stored: stored.update(format_version=99), "newer"),
        (lambda stored: stored["slices"].append(stored["slices"][0]), "has 2 slices"),
        (lambda stored: stored["slices"][0].update(spacing_mm=[2, 2]), "another size"),
        (lambda stored: stored["slices"][0]["frames"][0].update(frame=10), "frame 10"),
    ],
)
def test_contours_of_other_images_are_refused(folder, tmp_path, change, cause):
    stored = json.loads((folder / "result/contours.json").read_text())
    change(stored)
    (tmp_path / "other.json").write_text(json.dumps(stored))
    with pytest.raises(myotag.InputError, match=cause):
        load_masks(tmp_path / "other.json", one_slice().study)


def test_scores_written_into_a_result_leave_it_whole(evaluate, folder):
    before = set((folder / "result").iterdir())
    assert evaluate("result", "--reference", LABELS, output=folder / "result")
    assert before < set((folder / "result").iterdir())


@pytest.mark.parametrize(
    ("options", "methods"), [([], {"exact", "Voronoi", "ASM"}), (["--model", "paper"], {"paper"})]
)
def test_a_data_set_gives_tables_and_a_plot_without_names(evaluate, tmp_path, capsys, options, methods):
    rows = evaluate("data", *options)
    assert len(rows) == 20 * len(methods)
    assert {row["method"] for row in rows} == methods
    assert np.median(column(rows)) > 0.7
    assert min(column(rows, "time_ms")) > 0
    assert "intervals over 2 subjects" in capsys.readouterr().out
    for name in ("scores.csv", "means.csv", "dice.png"):
        assert b"smith" not in (tmp_path / "out" / name).read_bytes().lower()
