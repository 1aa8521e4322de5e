"""A view's intervals hold the truth, follow the scan, and decide its status."""

from dataclasses import replace

import numpy as np
import pytest

import myotag
from myotag import Status, Study
from myotag.correction import Correction
from myotag.pipeline import correct, measure
from myotag.uncertainty.estimates import MAX_ERROR
from tests.studies import analyzed, three_slices


def middle(**changes):
    base, own, apex = analyzed().slices
    return measure(replace(analyzed(), slices=(base, replace(own, **changes), apex))).slices[1]


def with_confidence(frames, stations, level):
    motion = analyzed().slices[1].motion
    quality = motion.quality.copy()
    quality[frames, :, stations] = level
    return middle(motion=replace(motion, quality=quality))


def doubting(dice):
    return replace(analyzed().slices[1].segmentation, expected_dice=np.full(10, dice))


def alone(**changes):
    cine = replace(three_slices().study.slices[1], plane=None, **changes)
    return myotag.analyze(Study((cine,))).slices[0]


def codes(reasons):
    return [reason.code for reason in reasons]


def test_good_slices_have_trusted_intervals_that_hold_the_truth():
    for view, phantom in zip(analyzed().slices, three_slices().phantoms, strict=True):
        assert abs(view.peak_ecc - phantom.peak_ecc) < view.peak_ecc_error
        assert view.estimate("peak", "ecc").trusted


def test_every_value_has_an_error_and_nothing_else_has():
    strain = analyzed().slices[1].strain
    np.testing.assert_array_equal(strain.errors.values > 0, np.isfinite(strain.summaries.values))


def test_a_lost_sector_has_no_peak_and_widens_the_slice_without_flagging_it():
    whole, stations = analyzed().slices[1], analyzed().slices[1].motion.chart.stations
    count = whole.motion.quality.shape[-1]
    view = with_confidence(slice(3, None), whole.layout.segment_of(stations(count)) == 2, 0)
    trusted = [view.estimate("peak", "ecc", name).trusted for name in view.layout.names]
    assert trusted == [True, True, False, True, True, True]
    assert (view.status, codes(view.notes)) == (Status.OK, ["segments-lost"])
    assert view.peak_ecc_error > whole.peak_ecc_error


def test_a_slice_needs_review_exactly_when_its_interval_is_too_wide():
    views = [middle(segmentation=doubting(dice)) for dice in (0.95, 0.88, 0.8, 0.6)]
    errors = [view.peak_ecc_error for view in views]
    assert errors == sorted(errors)
    assert errors[0] < MAX_ERROR < errors[-1]
    assert [codes(view.reasons) for view in views] == [
        ["wide-error"] * (error > MAX_ERROR) for error in errors
    ]


def test_each_measure_has_its_own_trust():
    view = analyzed().slices[1]
    errors = replace(view.strain.errors, values=view.strain.errors.values.copy())
    errors.at(measure="err").values[...] = 1
    view = replace(view, strain=replace(view.strain, errors=errors))
    assert view.estimate("peak", "err").reason.code == "wide-error"
    assert view.estimate("peak", "ecc").trusted


def test_a_person_who_accepts_the_contours_settles_their_part_of_the_error():
    base, own, apex = analyzed().slices
    unsure = measure(replace(analyzed(), slices=(base, replace(own, segmentation=doubting(0.6)), apex)))
    accepted = correct(unsure, {1: Correction(accepted=True)}).slices[1]
    assert (unsure.slices[1].status, accepted.status) == (Status.REVIEW, Status.OK)
    assert accepted.peak_ecc_error < unsure.slices[1].peak_ecc_error / 2


@pytest.mark.parametrize("kept", [slice(1, None), slice(2, None), slice(0, 5), slice(None, None, 3)])
def test_with_frames_missing_the_interval_still_holds_the_whole_beats_peak(kept):
    view = alone(frames=three_slices().study.slices[1].frames[kept], times_ms=None)
    assert abs(view.peak_ecc - three_slices().phantoms[1].peak_ecc) < view.peak_ecc_error
    assert view.peak_ecc_error > analyzed().slices[1].peak_ecc_error


@pytest.mark.parametrize(("margin", "status"), [(1, Status.OK), (-5, Status.REVIEW)])
def test_a_crop_is_doubted_only_if_it_takes_away_wall(margin, status):
    cine, outline = three_slices().study.slices[1], analyzed().slices[1].wall.epicardium
    (left, top), (right, bottom) = np.sort(outline / cine.spacing_mm, axis=0)[[0, -1]].round().astype(int)
    assert (
        alone(frames=cine.frames[:, top - 1 : bottom + 2, left - margin : right + 2].copy()).status == status
    )


def test_intervals_are_saved_and_reopened(tmp_path):
    analyzed().save(tmp_path, report=False)
    for old, new in zip(analyzed().slices, myotag.load_result(tmp_path).slices, strict=True):
        assert new.estimate("peak", "err") == old.estimate("peak", "err")
