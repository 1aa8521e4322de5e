"""Each kind of correction as an input of the stages, and the options that choose frames."""

from dataclasses import replace

import numpy as np
import pytest

import myotag
from myotag.core.errors import InputError
from myotag.core.options import Level
from myotag.correction import Correction
from myotag.export.documents import summary
from myotag.pipeline import correct
from myotag.pipeline.bad_segments import stretch_of
from myotag.pipeline.frames import matching_frame
from tests.exams import clinical_result
from tests.studies import analyzed, one_slice


def everywhere(result, **changes):
    return correct(result, dict.fromkeys(range(len(result.views)), Correction(**changes)))


def test_strain_from_a_given_reference_frame_is_the_true_strain_from_there():
    phantom = one_slice().phantoms[0]
    (view,) = myotag.analyze(one_slice().study, reference_frame=1, end_systolic_frame=4).slices
    middle = phantom.contours(0).at(np.linspace(0, 2 * np.pi, 97), np.zeros(1))[:, 0]
    lengths = np.linalg.norm(np.diff(phantom.track(middle), axis=1), axis=2)
    truth = ((lengths / lengths[1]) ** 2 - 1).mean(axis=1) / 2
    assert view.strain.curve("ecc")[1:7] == pytest.approx(truth[1:7], abs=0.012)
    assert view.strain.summary("end_systolic", "ecc") == view.strain.curve("ecc")[4]


def test_frames_set_in_review_give_what_the_options_give():
    asked = myotag.analyze(analyzed().study, reference_frame=1, end_systolic_frame=4)
    set_later = everywhere(analyzed(), reference_frame=1, end_systolic_frame=4)
    assert (asked.heart_strain.reference_frame, asked.heart_strain.end_systolic_frame) == (1, 4)
    assert set_later.heart_strain.measures == asked.heart_strain.measures
    assert [view.peak_ecc for view in set_later.slices] == [view.peak_ecc for view in asked.slices]


def test_an_early_end_systole_lowers_the_ejection_fraction_and_leaves_peaks():
    found = clinical_result()
    frame = found.heart_strain.end_systolic_frame - 3
    early = everywhere(found, end_systolic_frame=frame)
    assert early.volumes.end_systolic_frame == frame
    assert early.volumes.ejection_fraction < found.volumes.ejection_fraction - 0.05
    measures = early.heart_strain.measures
    assert measures["ejection_fraction"].value == pytest.approx(early.volumes.ejection_fraction, abs=0.005)
    assert measures["gcs"].value == found.heart_strain.measures["gcs"].value
    assert early.slices[1].peak_ecc == found.slices[1].peak_ecc


@pytest.mark.parametrize(
    "options",
    [
        {"reference_frame": -1},
        {"reference_frame": 9},
        {"end_systolic_frame": 10},
        {"reference_frame": 2, "end_systolic_frame": 2},
    ],
)
def test_impossible_frames_are_refused(options):
    with pytest.raises(InputError, match=f"`{list(options)[-1]}`"):
        myotag.analyze(one_slice().study, **options)


def test_a_view_with_other_frames_takes_the_nearest_in_time():
    cine = one_slice().study.slices[0]
    late_half = replace(cine, frames=cine.frames[2::2], times_ms=cine.times_ms[2::2])
    assert matching_frame(cine, 6, late_half) == 2
    assert matching_frame(cine, 9, replace(late_half, times_ms=None)) == 3


def test_a_bad_segment_has_no_values_and_no_say_in_the_heart():
    found = analyzed()
    layout = found.slices[1].layout
    marked = correct(found, {1: Correction(bad_stretches=(stretch_of(layout, 3),))})
    known = [marked.slices[1].strain.summary("peak", "ecc", name) is not None for name in layout.names]
    assert known == [True, True, True, False, True, True]
    lost = (found.heart_strain.confidence.values - marked.heart_strain.confidence.values)[4]
    assert found.heart_strain.confidence.labels("segment")[lost.argmax()] == layout.names[3]
    assert summary(marked)["slices"][1]["review"]["bad_segments"] == [layout.names[3]]
    assert (marked.slices[1].status, marked.slices[1].notes) == ("ok", found.slices[1].notes)
    unmarked = correct(marked, {1: Correction(level=Level.MID)})
    assert unmarked.slices[1].peak_ecc == found.slices[1].peak_ecc


def test_a_mark_stays_with_its_tissue_when_the_level_changes():
    stretch = stretch_of(analyzed().slices[1].layout, 1)
    marked = correct(analyzed(), {1: Correction(level=Level.APICAL, bad_stretches=(stretch,))})
    entry = summary(marked)["slices"][1]
    assert (entry["level"], entry["review"]["bad_segments"]) == ("apical", ["apical septal"])
    assert marked.slices[1].strain.summary("peak", "ecc", "apical septal") is None


def test_a_level_moves_the_slice_in_a_heart_whose_ends_no_view_shows():
    lowered = correct(analyzed(), {0: Correction(level=Level.MID)})
    assert lowered.heart.places[0] > analyzed().heart.places[0] + 0.02


def test_dropped_strain_leaves_the_contours_in_labels_and_heart():
    found = clinical_result()
    dropped = correct(found, {1: Correction(strain_dropped=True)})
    assert (dropped.slices[1].strain, dropped.slices[1].status, dropped.heart.weights[1]) == (None, "ok", 0)
    np.testing.assert_array_equal(dropped.labels(1), found.labels(1))
    assert dropped.volumes.end_diastolic_ml == pytest.approx(found.volumes.end_diastolic_ml, rel=0.02)
