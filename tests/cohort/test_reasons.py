"""What the tables say of a study that fails or is doubtful."""

import csv
import json
import shutil

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

import myotag
from myotag import InputError
from myotag.cohort import members
from myotag.cohort.job import Job, Settings
from myotag.cohort.listing import Entry
from myotag.cohort.roster import Member, Roster
from myotag.cohort.rows import TWIST, VOLUMES
from myotag.cohort.tables import write_tables
from tests.io.exports import cine, save, tagged


def damaged(folder):
    save(folder, cine())
    (folder / "IM2").write_bytes((folder / "IM2").read_bytes()[:300])
    return folder


def zip_in_a_folder(root):
    damaged(root / "unpacked/Roe^Jane")
    shutil.make_archive(root / "scan/export", "zip", root / "unpacked")
    return root / "scan"


def dicomdir(root):
    damaged(root / "Roe^Jane/images")
    (root / "Roe^Jane/DICOMDIR").write_text("index")
    return root / "Roe^Jane/DICOMDIR"


def lower_case_subfolder(root):
    return damaged(root / "scan/roe").parent


def long_name(root):
    path = root / f"Roe{'x' * 120}.nii.gz"
    path.write_bytes(b"not gzip")
    return path


def numpy_variables(root):
    np.savez(root / "scan.npz", roe_rest=tagged(), roe_stress=tagged())
    return root / "scan.npz"


def matlab_variables(root):
    savemat(root / "scan.mat", {"roe_rest": tagged(), "roe_stress": tagged()})
    return root / "scan.mat"


def missing_picture(root):
    for number in (1, 2, 4):
        Image.new("L", (32, 32)).save(root / f"roe{number}.png")
    return root


def no_spacing(root):
    np.save(root / "Roe_Jane.npy", tagged())
    return root / "Roe_Jane.npy"


def failure(path, folder, **reading):
    return Job(Entry("case 1", path, reading), Settings({}, {}, "", True), folder / "out").run()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (zip_in_a_folder, "damaged"),
        (dicomdir, "damaged"),
        (lower_case_subfolder, "damaged"),
        (long_name, "damaged"),
        (numpy_variables, "2 image arrays"),
        (matlab_variables, "2 image arrays"),
        (missing_picture, "frame is missing"),
        (no_spacing, "no pixel spacing. Give it with the manifest column spacing"),
        (lambda root: root / "Roe", "does not exist"),
    ],
)
def test_a_failure_gives_its_cause_and_no_name_though_a_single_run_names_the_file(tmp_path, make, cause):
    path = make(tmp_path)
    reason = failure(path, tmp_path)
    assert "roe" not in reason.lower()
    assert tmp_path.name not in reason
    assert cause in reason
    with pytest.raises(InputError, match=r"(?i)roe"):
        myotag.load(path)


def test_a_folder_named_like_a_word_of_the_reason_leaves_it_whole(tmp_path):
    for number, axes in enumerate([np.eye(3)[:2], np.eye(3)[1:]], 1):
        save(tmp_path / "scan/patients" / str(number), cine(number=number, axes=axes, PatientID=f"P{number}"))
    assert "2 patients" in failure(tmp_path / "scan", tmp_path)


def test_an_unexpected_error_is_given_without_its_text(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise KeyError("Roe^Jane")

    monkeypatch.setattr(myotag, "analyze", fail)
    reason = failure(no_spacing(tmp_path), tmp_path, spacing=1.4)
    assert "KeyError" in reason
    assert "Roe" not in reason


def test_twist_and_volumes_that_rest_on_a_doubtful_slice_are_marked(tmp_path):
    slices = [{"slice": 0, "status": "review", "reasons": ["Why."], "peak_ecc": -0.2}]
    for name, doubted in (("sure", []), ("unsure", [0])):
        twist = dict.fromkeys(TWIST, 12.0) | {"trusted": not doubted}
        volumes = dict.fromkeys(VOLUMES, 100.0) | {"trusted": False} if doubted else None
        (folder := tmp_path / "studies" / name).mkdir(parents=True)
        (folder / "summary.json").write_text(
            json.dumps({"slices": slices, "twist": twist, "volumes": volumes})
        )
    write_tables(tmp_path, Roster([Member("sure"), Member("unsure")]))
    rows = csv.DictReader((tmp_path / "cohort.csv").read_text().splitlines())
    assert [(row["twist_status"], row["volumes_status"]) for row in rows] == [
        ("ok", ""),
        ("review", "review"),
    ]
    assert [bool(member.shown["doubted"]) for member in members(tmp_path)] == [False, True]


def test_missing_masks_are_told_from_a_missing_study(tmp_path):
    entry = Entry("case 1", no_spacing(tmp_path), analysis={"masks": tmp_path / "Roe.nii"})
    assert Job(entry, Settings({}, {}, "", True), tmp_path / "out").run().startswith("Its masks: the path")
