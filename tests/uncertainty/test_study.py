"""Which doubts reach the heart and the study."""

from dataclasses import replace

import numpy as np
import pytest

from myotag import Status
from myotag.core.reasons import Reason
from myotag.pipeline import fit, measure
from myotag.uncertainty.study import beyond_the_ventricle
from tests.exams import clinical_result


def changed(indices, change):
    views = [
        replace(view, segmentation=change(view.segmentation)) if index in indices else view
        for index, view in enumerate(clinical_result().views)
    ]
    return fit(measure(clinical_result().with_views(views)))


def unsure(segmentation):
    return replace(segmentation, expected_dice=np.full(len(segmentation.walls), 0.55))


@pytest.mark.parametrize(
    ("codes", "places", "beyond"),
    [
        ([None, {"part-open"}, set(), {"part-open"}, set(), {"hardly-shortens"}], None, {0, 1, 5}),
        ([{"wide-error"}, set(), {"wide-error"}], [-0.1, 0.5, 0.9], {0}),
        ([{"part-open"}], None, set()),
    ],
)
def test_only_the_ends_of_a_stack_lie_beyond_the_ventricle(codes, places, beyond):
    assert beyond_the_ventricle(codes, places and np.array(places)) == beyond


def test_a_poor_view_loses_weight_and_the_study_stays_ok():
    result = changed([1], unsure)
    assert (result.slices[1].status, result.status) == (Status.REVIEW, Status.OK)
    assert result.heart.weights[1] < clinical_result().heart.weights[1] / 2


def test_a_fault_within_the_ventricle_sends_a_person_to_its_slice():
    result = changed([1], lambda segmentation: segmentation.doubted(Reason("stray-frame", "Look.")))
    assert (result.status, result.to_look_at) == (Status.REVIEW, [1])
    assert [reason.code for reason in result.reasons] == ["stray-frame"]
    assert result.heart_strain.measures["gcs"].trusted


def test_borders_that_are_unsure_in_all_views_widen_the_hearts_intervals():
    result = changed(range(len(clinical_result().views)), unsure)
    before, after = clinical_result().heart_strain.measures, result.heart_strain.measures
    assert all(after[name].error > 2 * before[name].error for name in ("gcs", "mass_g"))
    assert not after["mass_g"].trusted
    assert result.status == Status.REVIEW


def test_a_number_has_the_same_interval_in_the_row_and_among_the_peaks():
    strain = clinical_result().heart_strain
    assert strain.estimate("peak", "ell").error == strain.measures["gls"].error
    assert strain.estimate("peak", "ell", "mid anterior").error > strain.measures["gls"].error
