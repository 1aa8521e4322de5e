import json

import numpy as np
import pytest

import myotag
from myotag.simulation import Protocol, Tagging, View, simulate_study
from myotag.simulation.files import write_phantom
from tests.cli.test_commands import run


@pytest.mark.parametrize("tagging", [Tagging.GRID, Tagging.LINE_PAIR])
def test_dicom_gives_the_study_back(tmp_path, tagging):
    view = View((80, 88), (1.7, 1.6), angle_deg=30)
    exam = simulate_study(
        1, slices=2, long_axis=2, protocol=Protocol(tagging, frames=3, frame_ms=150), view=view
    )
    write_phantom(tmp_path, "one", exam, dicom=True)
    study = myotag.load(tmp_path / "dicom" / "one")
    assert (len(study.slices), len(study.long_axis)) == (2, 2)
    for loaded, cine in zip(study.views, exam.study.views, strict=True):
        corners = np.array([[0, 0], [100, 0], [0, 100]])
        assert loaded.plane.to_patient(corners) == pytest.approx(cine.plane.to_patient(corners), abs=1e-3)
        assert loaded.spacing_mm == pytest.approx(cine.spacing_mm)
        assert loaded.times_ms == pytest.approx(cine.times_ms)
        assert len(loaded.tag_sources) == len(cine.tag_sources)
        assert np.corrcoef(loaded.frames.ravel(), cine.frames.ravel())[0, 1] > 0.99
    truth = json.loads((tmp_path / "truth" / "one.json").read_text())
    assert truth["heart"] == exam.truth.measures
    assert [view["view"] for view in truth["long_axis"]] == ["4ch", "2ch"]


def simulated(folder, *options):
    assert run("simulate", "-o", folder, "--pixel", 3, "--tag-spacing", 12, *options) == 0
    return json.loads((folder / "truth" / "phantom-0.json").read_text())


def test_the_commands_settings_reach_the_truth(tmp_path):
    options = (
        "--frames",
        8,
        "--slices",
        2,
        "--long-axis",
        1,
        "--shortening",
        0.1,
        "--late",
        30,
        "--late-by",
        190,
    )
    truth = simulated(tmp_path, *options, "--breathing", 2, "--rate-spread", 0.05, "--dark-blood")
    ecc = np.array(truth["strain"]["ecc"])
    assert ecc[:, 7:13].min(axis=0).mean() == pytest.approx((0.9**2 - 1) / 2, abs=0.012)
    assert ecc[:, 11].argmin() == ecc[:, 8].argmin() + 2
    views = truth["slices"] + truth["long_axis"]
    assert len({view["pace"] for view in views}) == len({view["shift_mm"][2] for view in views}) == 3
    assert views[0]["protocol"]["dark_blood"] > 0.5
    assert (tmp_path / "labels" / "phantom-0-long-axis-0.nii.gz").exists()


def test_the_command_writes_three_line_tagged_volumes_with_their_tracks(tmp_path):
    simulated(tmp_path, "--volume", "--pattern", "lines", "--frames", 1)
    assert sorted(path.name for path in (tmp_path / "images" / "phantom-0").iterdir()) == [
        f"tags-{axis}.nii.gz" for axis in "xyz"
    ]
    assert (tmp_path / "truth" / "phantom-0-3d.csv").read_text().startswith("point,frame,x_mm,y_mm,z_mm")


@pytest.mark.parametrize(
    "options",
    [("--volume", "--long-axis", 1), ("--post-systolic", 0.3), ("--volume", "--pixel", 0.5, "--frames", 100)],
)
def test_settings_that_cannot_be_met_are_refused(tmp_path, capsys, options):
    assert run("simulate", "-o", tmp_path / "out", *options) != 0
    assert "error: " in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
