import json
from dataclasses import replace

import numpy as np
import pytest

import myotag
from tests.studies import one_slice


def timed(times_ms, size=1.0):
    return myotag.Study((replace(one_slice().study.slices[0], times_ms=times_ms).scaled(size),))


@pytest.mark.parametrize(
    "times_ms",
    [5.3 * np.arange(10), 2000.0 * np.arange(10), 4e7 + 60.0 * np.arange(10)],
    ids=["repetition time", "scan clock", "time of day"],
)
def test_impossible_times_are_dropped_with_the_reason_and_strain_stays(times_ms, tmp_path):
    (view,), (clean,) = (
        myotag.analyze(timed(times_ms)).save(tmp_path).slices,
        myotag.analyze(one_slice().study).slices,
    )
    assert np.isnan(view.strain.rates.values).all()
    assert (view.status, view.peak_ecc) == ("ok", clean.peak_ecc)
    assert [note.code for note in view.notes] == ["impossible-times"]
    (summary,) = json.loads((tmp_path / "summary.json").read_bytes())["slices"]
    assert (summary["notes"], summary["reference_time_ms"]) == (list(view.notes), None)


@pytest.mark.parametrize(("size", "step_ms"), [(0.09, 9.0), (0.4, 30.0), (1.0, 30.0), (1.0, 100.0)])
def test_the_times_of_a_mouse_an_infant_a_racing_and_a_slow_heart_are_kept(size, step_ms):
    (view,) = myotag.analyze(timed(step_ms * (0.3 + np.arange(10)), size)).slices
    assert view.status == "ok"
    assert view.strain.summary("systolic_rate", "ecc") < 0


def test_a_mouses_late_reference_frame_is_flagged():
    (view,) = myotag.analyze(timed(25 + 6.0 * np.arange(10), 0.09)).slices
    assert "late-reference" in [reason.code for reason in view.reasons]
