"""Every number of a study's row, against the simulator's truth."""

from dataclasses import replace

import numpy as np
import pytest

from myotag.heart import HEART_MEASURES, fit_heart, measure_heart
from myotag.heart.akinesis import with_akinesis
from myotag.simulation import Beat, Build, Delay, Protocol, View, draw_subject, scan_subject, true_row
from tests.heart.views import true_views

# By a part of the name: a share of the true value, and a constant. The first that fits counts.
TOLERANCES = {
    "grs_time": (0, 20),
    "grs_early": (0.2, 0),
    "grs": (0.1, 0),
    "thickening": (0.1, 0),
    "_per_s": (0.1, 0),
    "_ms": (0, 12),
    "cure": (0, 0.004),
    "post_systolic_index": (0, 0.008),
    "": (0.06, 0),
}
ATRIAL = [name for name in HEART_MEASURES if "late_diastolic" in name]


def measured(beat, frames, **views):
    protocol, field = Protocol(frames=frames, fading_ms=900), View((96, 96), (1.5, 1.5))
    exam = scan_subject(
        draw_subject(3, build=Build.NORMAL, beat=beat), protocol=protocol, view=field, **views
    )
    return measure_heart(fit_heart(true_views(exam))), true_row(exam.truth), exam.truth


@pytest.fixture(scope="module")
def late():
    """The lateral half of the wall is 100 ms late."""
    return measured(Beat(delay=Delay(0, np.pi, 100)), 19, slices=3, long_axis=2)


@pytest.mark.parametrize("name", [name for name in HEART_MEASURES if name not in ATRIAL])
def test_a_measure_is_near_its_truth(late, name):
    strain, true, _ = late
    share, constant = next(own for part, own in TOLERANCES.items() if part in name)
    assert strain.measures[name].value == pytest.approx(true[name], rel=share, abs=constant)


def test_late_diastolic_rates_need_the_whole_beat(late):
    assert {late[0].measures[name].reason.code for name in ATRIAL} == {"no-atrial-beat"}
    strain, true, _ = measured(Beat(), 24, slices=1, long_axis=2)
    assert [strain.measures[name].value for name in ATRIAL] == pytest.approx(
        [true[name] for name in ATRIAL], rel=0.2
    )


def test_a_delay_of_100_ms_between_walls_is_recovered(late):
    strain, true, _ = late
    assert strain.measures["septal_to_lateral_delay_ms"].value == pytest.approx(100, abs=15)
    # So that the tolerances above tell this heart from an even one.
    assert (true["cure"] < 0.99, true["post_systolic_index"] > 0.016, true["time_to_peak_sd_ms"] > 24) == (
        True,
    ) * 3


@pytest.mark.parametrize(("segment", "doubted"), [(7, [True, False]), (9, [True, True])])
def test_a_segment_that_does_not_shorten_casts_doubt_on_the_times_that_rest_on_it(late, segment, doubted):
    strain, names = late[0], ("time_to_peak_sd_ms", "septal_to_lateral_delay_ms")
    peaks = replace(strain.peaks, values=strain.peaks.values.copy())
    peaks.at(summary="peak", measure="ecc", segment=segment).values[:] = -0.01
    assert all(strain.measures[name].trusted for name in names)
    assert [not with_akinesis(name, strain.measures[name], peaks).trusted for name in names] == doubted


def test_segments_have_their_own_thickness_and_thickening(late):
    strain, _, truth = late
    thickening = strain.peaks.at(summary="peak", measure="thickening", layer="wall").values
    assert strain.thickness_mm.values[1:17] == pytest.approx(truth.thickness_mm[0, 1:17], rel=0.15)
    assert thickening[1:17] == pytest.approx(truth.thickening.max(axis=0)[1:17], abs=0.08)
