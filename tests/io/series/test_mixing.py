import numpy as np
import pytest

from myotag.core.errors import InputError
from myotag.io import load, survey
from tests.io.exports import NORMAL, ORIGIN, TIMES, X_AXIS, assert_clean, cine, save, stack, tagged

REST = {"NominalInterval": 900}
STRESSES = {
    "name": {"SeriesDescription": "grid_stress", **REST},
    "beat": {"NominalInterval": 550},
    "rate": {"HeartRate": 110},
    "name and beat": {"SeriesDescription": "grid b", "NominalInterval": 720},
    "name and span": {"SeriesDescription": "grid b", "times": 0.6 * TIMES},
}


def codes(study):
    return [[warning.code for warning in part.warnings] for part in study.slices]


@pytest.mark.parametrize("stress", STRESSES.values(), ids=STRESSES)
def test_a_stress_series_does_not_replace_a_slice_of_the_rest_stack(tmp_path, stress):
    found = survey(save(tmp_path, stack(**REST) + cine(tagged(7), level=1, number=9, **stress)))
    assert_clean(found.study)
    assert "rest and stress" in found.findings[-1].verdict


def test_a_stress_series_at_a_level_of_its_own_is_doubted(tmp_path):
    study = load(save(tmp_path, stack(**REST) + cine(level=3, number=9, **STRESSES["beat"])))
    assert codes(study) == [[], [], [], ["other-heart-state"]]


def test_whole_stacks_at_rest_and_under_stress_need_a_choice(tmp_path):
    stress = [
        image for level in range(3) for image in cine(tagged(7), level=level, number=9, **STRESSES["name"])
    ]
    with pytest.raises(InputError, match=r"series 1,2,3; series 9.*`series`"):
        load(save(tmp_path, stack(**REST) + stress))
    assert_clean(load(tmp_path, series=[1, 2, 3]))


def test_a_renamed_repeat_at_much_the_same_heart_rate_is_a_repeat(tmp_path):
    again = cine(tagged(7), level=1, number=9, SeriesDescription="grid again", NominalInterval=820)
    study = load(save(tmp_path, stack(**REST) + again))
    assert [part.series_number for part in study.slices] == [1, 9, 3]
    assert codes(study) == [[], [], []]


def test_another_frame_of_reference_is_merged_only_on_request_and_then_doubted(tmp_path):
    save(tmp_path, stack() + cine(level=3, number=9, FrameOfReferenceUID="1.9"))
    with pytest.raises(InputError, match="2 frames of reference"):
        load(tmp_path)
    assert codes(load(tmp_path, series=[1, 2, 3, 9])) == [[], [], [], ["other-frame-of-reference"]]


def test_another_frame_of_reference_replaces_no_slice(tmp_path):
    assert_clean(
        load(save(tmp_path, stack() + cine(tagged(7), level=1, number=9, FrameOfReferenceUID="1.9")))
    )


@pytest.mark.parametrize("renewed", ["SOPInstanceUID", "SeriesInstanceUID"])
def test_frames_of_reference_that_an_anonymiser_renewed_are_one(tmp_path, renewed):
    images = stack()
    for image in images:
        image.FrameOfReferenceUID = image[renewed].value
    assert_clean(load(save(tmp_path, images)))


def test_where_each_series_has_its_own_frame_of_reference_geometry_decides(tmp_path):
    images = stack() + cine(
        number=9, ImagePositionPatient=np.round(ORIGIN - 27 * NORMAL + 9 * X_AXIS, 4).tolist()
    )
    for image in images:
        image.FrameOfReferenceUID = image.SeriesInstanceUID
    assert codes(load(save(tmp_path, images))) == [[], [], [], ["other-frame-of-reference"]]
