import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from myotag.core.errors import InputError
from myotag.io import limits, load, survey
from tests.io.exports import TIMES, assert_clean, cine, fan, long_axis, save, stack, tagged


def numbers(cines):
    return [cine.series_number for cine in cines]


def codes(cines):
    return [[warning.code for warning in cine.warnings] for cine in cines]


def turned(images, rotation):
    for image in images:
        for keyword in ("ImagePositionPatient", "ImageOrientationPatient"):
            vectors = rotation.apply(np.reshape(np.array(image[keyword].value, float), (-1, 3)))
            setattr(image, keyword, np.round(vectors.ravel(), 6).tolist())
    return images


def test_long_axis_views_follow_their_series_numbers_and_leave_the_stack_as_it_is(tmp_path):
    found = survey(save(tmp_path, long_axis(12, 0) + stack() + long_axis(11, 60) + long_axis(13, 120)))
    assert_clean(found.study)
    assert numbers(found.study.long_axis) == [11, 12, 13]
    assert codes(found.study.long_axis) == [[], [], []]
    assert found.findings[-1].verdict == "used as long-axis view 2"


@pytest.mark.parametrize("angles", [(0, 90), (0, 60), (0, 60, 120), (0, 30, 90)])
def test_a_clinical_set_is_told_apart_with_no_names_however_the_heart_lies(tmp_path, angles):
    for index, rotation in enumerate(Rotation.random(8, np.random.default_rng(1))):
        study = load(save(tmp_path / str(index), turned(stack() + fan(angles), rotation)))
        assert sorted(numbers(study.slices)) == [1, 2, 3]
        assert len(study.long_axis) == len(angles)


@pytest.mark.parametrize("angles", [(0, 90), (20, 80), (0, 60, 120), (0, 30, 60, 90, 120, 150)])
@pytest.mark.parametrize("tilt_deg", [0, 30])
def test_long_axis_views_alone_make_a_study_without_slices(tmp_path, angles, tilt_deg):
    study = load(save(tmp_path, turned(fan(angles), Rotation.from_euler("z", tilt_deg, degrees=True))))
    assert (study.slices, len(study.long_axis)) == ((), len(angles))
    assert study.scaled(2).positions_mm is None


@pytest.mark.parametrize("angles", [(0,), (0, 90), (0, 60, 120)])
def test_one_short_axis_slice_is_told_from_the_views_that_cross_it(tmp_path, angles):
    study = load(save(tmp_path, stack([1]) + fan(angles)))
    assert (numbers(study.slices), len(study.long_axis)) == ([2], len(angles))


def test_short_axis_slices_at_two_angles_are_not_taken_for_long_axis_views(tmp_path):
    tilted = turned(stack([2]), Rotation.from_euler("z", 16, degrees=True))
    with pytest.raises(InputError, match="2 stacks at different angles"):
        load(save(tmp_path, stack([0]) + tilted))


def test_an_oblique_plane_is_left_out_and_refused_if_chosen(tmp_path):
    save(tmp_path, stack() + turned(cine(number=9), Rotation.from_euler("z", 50, degrees=True)))
    assert load(tmp_path).long_axis == ()
    with pytest.raises(InputError, match="different angles"):
        load(tmp_path, series=[1, 2, 3, 9])


def test_series_chooses_among_both_kinds(tmp_path):
    save(tmp_path, stack() + fan())
    for series, slices, views in [([1, 2, 12], [1, 2], [12]), ([11, 13], [], [11, 13]), ([12], [12], [])]:
        study = load(tmp_path, series=series)
        assert (numbers(study.slices), numbers(study.long_axis)) == (slices, views)


def test_pairs_and_repeats_of_a_long_axis_view_make_one_view_each(tmp_path):
    lines = long_axis(11, 0, tagged(angles=[0])) + long_axis(12, 0, tagged(angles=[90]))
    complements = long_axis(13, 60) + long_axis(14, 60, tagged(sign=-1))
    repeats = long_axis(15, 120) + long_axis(16, 120, tagged(5))
    study = load(save(tmp_path, stack() + lines + complements + repeats))
    assert numbers(study.long_axis) == [11, 13, 16]
    assert [len(view.tag_sources) for view in study.long_axis] == [2, 1, 0]


def test_a_stress_view_replaces_no_rest_view_and_is_doubted_where_it_adds_one(tmp_path):
    stress = {"SeriesDescription": "grid stress"}
    images = stack() + long_axis(11) + long_axis(12, **stress) + long_axis(13, 60, **stress)
    study = load(save(tmp_path, images))
    assert (numbers(study.long_axis), codes(study.long_axis)) == ([11, 13], [[], ["other-heart-state"]])


def test_another_name_and_span_of_frames_are_usual_for_another_view(tmp_path):
    views = long_axis(11, SeriesDescription="4ch", times=1.25 * TIMES) + long_axis(12, 90)
    assert codes(load(save(tmp_path / "a", stack() + views)).long_axis) == [[], []]
    assert codes(load(save(tmp_path / "b", views)).long_axis) == [[], []]


def test_views_alone_at_rest_and_under_stress_need_a_choice(tmp_path):
    stress = [image for n in (0, 1) for image in long_axis(21 + n, 90 * n, SeriesDescription="stress")]
    with pytest.raises(InputError, match="rest and stress"):
        load(save(tmp_path, fan((0, 90)) + stress))


def test_a_view_in_another_frame_of_reference_is_used_only_on_request_and_then_doubted(tmp_path):
    save(tmp_path, stack() + long_axis(11, FrameOfReferenceUID="1.9"))
    assert load(tmp_path).long_axis == ()
    assert codes(load(tmp_path, series=[1, 2, 3, 11]).long_axis) == [["other-frame-of-reference"]]


@pytest.mark.parametrize("levels", [(), (0, 1, 2)])
def test_frames_of_reference_that_an_anonymiser_renewed_cast_no_doubt(tmp_path, levels):
    images = stack(levels) + fan()
    for image in images:
        image.FrameOfReferenceUID = image.SeriesInstanceUID
    assert codes(load(save(tmp_path, images)).long_axis) == [[], [], []]


def test_another_patient_s_view_is_never_merged(tmp_path):
    with pytest.raises(InputError, match="2 patients"):
        load(save(tmp_path, stack() + long_axis(11, PatientID="P2")))


def test_an_untagged_or_disordered_view_does_not_stop_the_stack(tmp_path):
    disordered = long_axis(12, 60, times=[20, 60, 60, 100, 140])
    study = load(save(tmp_path, stack() + long_axis(11, 0, tagged(angles=())) + disordered))
    assert_clean(study)
    assert study.long_axis == ()
    with pytest.raises(InputError, match="cannot be put in order"):
        load(tmp_path, series=[1, 12])


def test_the_limit_on_slices_counts_long_axis_views(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SLICES", 5)
    with pytest.raises(InputError, match="6 slices"):
        load(save(tmp_path, stack() + fan()))


def test_the_real_examination_has_six_long_axis_views_with_its_stack_or_alone(data):
    whole, alone = load(data / "tagged/amrg"), load(data / "tagged/amrg/long-axis")
    assert (len(whole.slices), alone.slices) == (15, ())
    assert numbers(whole.long_axis) == numbers(alone.long_axis) == list(range(21, 27))
    assert codes(whole.long_axis) == codes(alone.long_axis) == [[]] * 6
