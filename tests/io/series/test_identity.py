import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest

from myotag.core.errors import InputError
from myotag.io import load
from tests.io.exports import NORMAL, X_AXIS, Y_AXIS, assert_clean, cine, save, stack, tagged

UIDS = ("StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID")


def renewed(images, each):
    """With new UIDs for each file, or each series."""
    for n, image in enumerate(images):
        image.update({key: f"1.{kind}.{n if each == 'file' else n // 5}" for kind, key in enumerate(UIDS)})
    return images


@pytest.mark.parametrize("start", ["101500", "000000", None])
@pytest.mark.parametrize("each", ["file", "series"])
def test_new_uids_give_the_clean_study(tmp_path, each, start):
    assert_clean(load(save(tmp_path, renewed(stack(StudyTime=start), each))))
    assert len(load(tmp_path, series=[1, 3]).slices) == 2


@pytest.mark.parametrize("each", ["file", "series"])
@pytest.mark.parametrize(
    "other",
    [{"StudyDate": "20210101"}, {"StudyTime": "151500"}],
    ids=["day", "hour"],
)
def test_new_uids_do_not_merge_two_examinations(tmp_path, each, other):
    images = stack([0, 1], StudyDate="20200101") + stack([2], **{"StudyDate": "20200101"} | other)
    with pytest.raises(InputError, match="2 examinations"):
        load(save(tmp_path, renewed(images, each)))


def test_where_nothing_names_the_examination_slices_at_another_angle_need_a_choice(tmp_path):
    tilted = (X_AXIS, np.cos(0.1) * Y_AXIS + np.sin(0.1) * NORMAL)
    images = stack(StudyTime=None) + cine(level=4, number=9, axes=tilted, StudyTime=None)
    with pytest.raises(InputError, match="`series=1,2,3`"):
        load(save(tmp_path, renewed(images, "file")))
    assert load(tmp_path, series=[1, 2, 3, 9]).slices[3].warnings


@pytest.mark.parametrize(
    "spelling",
    [
        *(
            {"PatientName": name}
            for name in ("MÜLLER^ANNA^^^", "Anna Mueller", "Muller^A.", "Müller^Anna^M", "")
        ),
        *({"PatientID": patient} for patient in ("p-1", "00P1", "")),
    ],
    ids=str,
)
def test_a_name_that_differs_only_in_form_is_one_patient(tmp_path, spelling):
    patient = {"PatientName": "Müller^Anna"}
    assert_clean(load(save(tmp_path, stack([0, 1], **patient) + stack([2], **patient | spelling))))


@pytest.mark.parametrize("names", [("Anon^1", "Anon^12"), ("Muller^Anna", "Muller^Anne"), ("A^B", "A^C")])
def test_names_that_differ_a_little_are_two_patients(tmp_path, names):
    with pytest.raises(InputError, match="2 patients"):
        load(save(tmp_path, stack([0], PatientName=names[0]) + stack([1], PatientName=names[1])))


@pytest.mark.parametrize("other", [{"PatientID": "P2"}, {"StudyInstanceUID": "1.2.4"}], ids=str)
@pytest.mark.parametrize("apart_by", ["series", "folder", "nothing"])
def test_the_advice_on_two_patients_or_examinations_works(tmp_path, other, apart_by):
    second = [
        image
        for level in range(3)
        for image in cine(tagged(9), level=level, number=level + (11 if apart_by == "series" else 1), **other)
    ]
    first = stack() + cine(tagged(angles=()), level=4, number=5, SeriesDescription="cine")
    folder = tmp_path / "both"
    if apart_by == "folder":
        save(folder / "a", first), save(folder / "b", second)
    else:
        save(folder, first + second)
    with pytest.raises(InputError, match="never merged") as refusal:
        load(folder)
    advice = str(refusal.value)
    if series := re.search(r"`series=([\d,]+)`", advice):
        studies = [load(folder, series=list(map(int, series[1].split(","))))]
    elif inner := re.search(r"such as (.*)\.$", advice):
        studies = [load(inner[1])]
    else:
        if not shutil.which("dcm2niix"):
            pytest.skip("dcm2niix is not installed")
        (tmp_path / "NEW_FOLDER").mkdir()
        command = shlex.split(advice[advice.index("dcm2niix") :].replace("INPUT_FOLDER", "both"))
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        studies = list(map(load, (tmp_path / "NEW_FOLDER").iterdir()))
    assert [len(study.slices) for study in studies] == [3] * (2 if apart_by == "nothing" else 1)
