import csv
import json
import subprocess
import sys

import numpy as np
import pytest

import myotag
from myotag.cli import main
from myotag.io.dataset import load_dataset
from myotag.segmentation.model import load_model
from tests.studies import wall_dice


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([*map(str, arguments)])
    return stop.value.code


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated") / "déjà vu"
    assert (
        run(
            "simulate",
            "-o",
            folder,
            "--seed",
            1,
            "--subjects",
            2,
            "--slices",
            1,
            "--frames",
            8,
            "--pixel",
            1.7,
        )
        == 0
    )
    return folder


def test_the_demo_analyzes_a_study(tmp_path, capsys):
    assert run("demo", "-o", tmp_path / "demo") == 0
    summary = json.loads((tmp_path / "demo/summary.json").read_text())
    truth = json.loads((tmp_path / "demo/study/truth/demo.json").read_text())
    for views, peak in (("slices", "peak_ecc"), ("long_axis", "peak_ell")):
        assert [view["status"] for view in summary[views]] == ["ok"] * 3
        true = [view[peak] for view in truth[views]]
        assert [view[peak] for view in summary[views]] == pytest.approx(true, abs=0.015)
    assert myotag.load(tmp_path / "demo/study/images/demo.nii.gz").slices[1].frames.shape == (20, 176, 176)
    assert "peak Ecc" in capsys.readouterr().out


def test_segment_writes_contours_and_no_strain(simulated, tmp_path):
    assert run("segment", simulated / "images/phantom-1.nii.gz", "-o", tmp_path, "--model", "paper") == 0
    names = {path.name for path in tmp_path.iterdir()}
    assert {"labels.nii.gz", "contours.json", "summary.json", "overlay.png"} <= names
    assert "strain.csv" not in names


def test_track_follows_the_simulators_true_points(simulated, tmp_path):
    truth = np.loadtxt(simulated / "truth/phantom-1.csv", delimiter=",", skiprows=1)[:, 3:].reshape(-1, 8, 2)
    np.savetxt(tmp_path / "in.csv", truth[:, 0], delimiter=",", header="x,y", comments="")
    source = simulated / "images/phantom-1.nii.gz"
    assert run("track", source, "--points", tmp_path / "in.csv", "-o", tmp_path / "out.csv") == 0
    with (tmp_path / "out.csv").open() as file:
        for row in (rows := list(csv.DictReader(file))):
            row["miss"] = np.hypot(
                *truth[int(row["point"]), int(row["frame"])] - [float(row["x"]), float(row["y"])]
            )
    assert len(rows) == truth.size // 2
    assert np.mean([row["miss"] for row in rows]) < 0.35


@pytest.mark.parametrize("kind", ["paper", "default"])
def test_a_trained_model_segments_the_scans_that_it_learned_from(simulated, tmp_path, kind):
    if kind == "default":
        pytest.importorskip("torch", reason="fine-tuning needs the train extra")
    assert run("train", simulated, "-o", tmp_path / "lab.npz", "--model", kind, "--steps", 4) == 0
    assert load_model(tmp_path / "lab.npz").digest != load_model(kind).digest
    labelled = next(load_dataset(simulated))
    result = myotag.segment(labelled.study, model=tmp_path / "lab.npz")
    assert wall_dice(result.labels(0), labelled.masks[0]).mean() > 0.75


def test_simulate_takes_a_labelled_cine_study(data, tmp_path):
    cine, masks = data / "cine/acdc/061_ED.nii.gz", data / "cine/acdc/061_ED_seg.nii.gz"
    assert (
        run(
            "simulate",
            "-o",
            tmp_path,
            "--cine",
            cine,
            "--masks",
            masks,
            "--cavity",
            3,
            "--frames",
            2,
            "--pixel",
            2,
        )
        == 0
    )
    labelled = next(load_dataset(tmp_path))
    assert len(labelled.masks) == len(myotag.load(cine).slices)
    assert (labelled.masks[3] == 2).any()


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "does not exist"), (b"", "empty"), (b"dear diary", "not"), (0.5, "truncated")],
)
def test_bad_input_gets_one_line_and_leaves_nothing(simulated, tmp_path, capsys, content, cause):
    if isinstance(content, float):
        whole = (simulated / "images/phantom-1.nii.gz").read_bytes()
        content = whole[: len(whole) // 2]
    if content is not None:
        (tmp_path / "scan.nii.gz").write_bytes(content)
    assert run("analyze", tmp_path / "scan.nii.gz", "-o", tmp_path / "out") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("error: ")
    assert cause in line
    assert not (tmp_path / "out").exists()


def test_a_mistyped_option_shows_how_to_write_it(simulated, tmp_path, capsys):
    assert run("segment", simulated / "images/phantom-1.nii.gz", "-o", tmp_path, "--center", "70;70") == 2
    assert "--center 107,130" in capsys.readouterr().err


def test_the_command_starts_without_the_heavy_libraries():
    code = "import sys, myotag.cli; print(*{'numpy', 'numba', 'cv2', 'pydicom'} & set(sys.modules))"
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
        == "\n"
    )
