"""What the docs claim of the real scans."""

from dataclasses import replace

import numpy as np
import pytest

import myotag
from myotag import Status
from myotag.io.masks import load_masks
from tests.io.converting import assert_same_in_the_patient, dcm2niix
from tests.studies import wall_dice


def ndm_dice(data, name, model):
    study = myotag.load(data / f"tagged/ndm/images/{name}.nii.gz")
    (masks,) = load_masks(data / f"tagged/ndm/labels/{name}.nii.gz", study)
    return wall_dice(myotag.segment(study, model=model).labels(0), masks)


@pytest.mark.parametrize("name", ["basal-a", "basal-b"])
def test_the_papers_model_reaches_0_85_on_the_basal_slices(data, name):
    assert ndm_dice(data, name, "paper").mean() >= 0.85


def test_the_default_model_holds_at_the_apex_and_in_the_first_frames(data):
    dice = np.array([ndm_dice(data, name, "default") for name in ("apical", "basal-a", "basal-b")])
    assert dice.mean() >= 0.85
    assert dice[0].mean() >= 0.78
    assert dice[:, :2].mean(axis=0).min() >= 0.75


def test_a_healthy_volunteer_has_normal_strain_and_only_the_ventricle_is_ok(data):
    result = myotag.analyze(myotag.load(data / "tagged/amrg/short-axis"))
    by_folder = dict(zip(range(47, 62), result.slices, strict=True))
    assert all(by_folder[folder].status == Status.OK for folder in range(51, 58))
    assert all(-0.25 < by_folder[folder].peak_ecc < -0.12 for folder in range(51, 59))
    assert all(by_folder[folder].status != Status.OK for folder in (47, 48, 49, 60, 61))
    assert result.twist.peak_deg > 5


@pytest.fixture(scope="module")
def whole_examination(data):
    return myotag.analyze(myotag.load(data / "tagged/amrg"))


def test_dcm2niix_keeps_the_pixels_and_the_strain(tmp_path, data, whole_examination):
    study = myotag.load(dcm2niix(data / "tagged/amrg", tmp_path / "nifti"))
    assert_same_in_the_patient(study, whole_examination.study)
    converted = myotag.analyze(study)
    views = [
        pair
        for pair in zip(converted.views, whole_examination.views, strict=True)
        if pair[1].status == Status.OK
    ]
    assert len(views) >= 12
    for ours, theirs in views:
        assert (ours.peak_ecc, ours.peak_ell) == pytest.approx((theirs.peak_ecc, theirs.peak_ell), abs=0.003)
    for name in ("gcs", "gls"):
        expected = whole_examination.heart_strain.measures[name].value
        assert converted.heart_strain.measures[name].value == pytest.approx(expected, abs=0.003)


def test_six_long_axis_views_of_one_heart_agree_with_each_other_and_with_the_heart(whole_examination):
    result = whole_examination
    peaks = [view.peak_ell for view in result.long_axis]
    assert len(peaks) == 6
    assert sum(view.status == Status.OK for view in result.long_axis) >= 5
    assert np.ptp(peaks) <= 0.04
    gls = result.heart_strain.measures["gls"]
    assert gls.trusted
    assert gls.value == pytest.approx(np.mean(peaks), abs=0.015)


@pytest.mark.parametrize("folder", ["0062", "0065"])
def test_a_lone_long_axis_cine_is_recognised(data, folder):
    result = myotag.segment(myotag.load(data / "tagged/amrg/long-axis" / folder))
    assert not result.slices
    assert not result.long_axis[0].wall.closed
    assert "long-axis-view" not in [reason.code for reason in result.long_axis[0].reasons]


@pytest.mark.parametrize("name", ["basal-a", "basal-b"])
def test_the_papers_model_holds_in_the_first_frames(data, name):
    assert ndm_dice(data, name, "paper")[:2].min() > 0.72


def test_where_the_papers_model_is_ok_it_agrees_with_the_default(data):
    study = myotag.load(data / "tagged/amrg/short-axis")
    pairs = zip(myotag.analyze(study, model="paper").slices, myotag.analyze(study).slices, strict=True)
    sound = [(paper, default) for paper, default in pairs if paper.status == Status.OK]
    assert len(sound) >= 3
    for paper, default in sound:
        assert abs(paper.peak_ecc - default.peak_ecc) < np.hypot(paper.peak_ecc_error, default.peak_ecc_error)


def test_a_clock_that_has_lost_the_trigger_widens_times_to_peak(data):
    (cine,) = myotag.load(data / "tagged/amrg/short-axis/0054").slices
    known, lost = (
        myotag.analyze(myotag.Study((replace(cine, times_ms=times),)))
        .slices[0]
        .estimate("time_to_peak_ms", "ecc")
        for times in (cine.times_ms, cine.times_ms - cine.times_ms[0])
    )
    assert known.error < lost.error
    assert 40 < known.value - lost.value < lost.error


def test_the_outflow_tract_and_the_tip_are_marked_and_the_study_is_not(whole_examination):
    statuses = [view.status for view in whole_examination.slices]
    assert statuses[3:13] == [Status.REVIEW, *[Status.OK] * 8, Status.REVIEW]
    assert whole_examination.status == Status.OK
