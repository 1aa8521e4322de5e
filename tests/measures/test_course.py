from dataclasses import replace

import numpy as np
import pytest
from scipy.interpolate import CubicSpline

import myotag
from myotag.measures.course import Course, Phases
from myotag.measures.spline import Spline
from myotag.measures.summaries import SUMMARIES
from myotag.simulation import Beat

FINE_MS = np.arange(0, 900, 0.5)
ECC = -0.18 * Beat().activations(FINE_MS)
RATES = 1000 * np.gradient(ECC, FINE_MS)


def summaries(times_ms, curve=ECC, sign=-1, noise=0.0):
    """Of a curve that is given at `FINE_MS`, in a wall that shortens as `ECC` does."""
    ripples = np.random.default_rng(0).normal(0, noise, len(times_ms))
    shortening, own = (np.interp(times_ms, FINE_MS, values) + ripples for values in (ECC, curve))
    usable = np.ones((len(times_ms), 1), bool)
    phases = Phases.of(shortening, usable[:, 0], times_ms, int(shortening.argmin()))
    values = Course(own[None, :, None, None], usable, phases).summaries(np.array([sign]))
    return dict(zip(SUMMARIES, values.ravel(), strict=True))


def test_each_run_of_usable_frames_has_the_natural_spline_through_it():
    rng = np.random.default_rng(0)
    times, values = rng.uniform(0.5, 1.5, 12).cumsum(), rng.normal(size=(1, 12, 30))
    spline = Spline.through(times, values, np.arange(12)[None] != 5)
    runs = [
        (CubicSpline(times[run], values[0, run], bc_type="natural"), np.linspace(*times[run][[0, -1]], 5000))
        for run in (slice(5), slice(6, None))
    ]
    fine = np.concatenate([own for _, own in runs])
    heights, slopes = (np.concatenate([twin(own, order) for twin, own in runs]) for order in (0, 1))
    assert spline.resampled(fine)[0] == pytest.approx(heights)
    assert spline.peak(-1)[0][0] == pytest.approx(heights.min(axis=0), abs=1e-5)
    assert spline.peak(1)[1][0] == pytest.approx(fine[heights.argmax(axis=0)], abs=2e-3)
    assert spline.fastest(1, -np.inf, np.inf)[0][0] == pytest.approx(slopes.max(axis=0), abs=1e-5)


@pytest.mark.parametrize("first_ms", [0, 12, 24])
@pytest.mark.parametrize("frame_ms", [15, 35, 50])
def test_peaks_times_and_rates_do_not_depend_on_where_the_frames_fall(frame_ms, first_ms):
    found = summaries(np.arange(first_ms, 900.0, frame_ms))
    assert found["peak"] == pytest.approx(-0.18, rel=0.006)
    assert found["time_to_peak_ms"] == pytest.approx(330, abs=frame_ms / 5)
    assert found["systolic_rate"] == pytest.approx(RATES.min(), rel=0.03)
    assert found["early_diastolic_rate"] == pytest.approx(RATES.max(), rel=0.06)


def test_noise_at_a_high_frame_rate_is_no_fast_filling_and_no_atrial_beat():
    found = summaries(np.arange(0, 740.0, 12), noise=0.002)
    assert found["early_diastolic_rate"] == pytest.approx(RATES.max(), rel=0.08)
    assert np.isnan(found["late_diastolic_rate"])


@pytest.mark.parametrize(("last_ms", "seen"), [(760, False), (830, False), (895, True)])
def test_a_late_diastolic_rate_needs_frames_beyond_its_peak(last_ms, seen):
    rate = summaries(np.linspace(10, last_ms, 28))["late_diastolic_rate"]
    assert rate == pytest.approx(RATES[FINE_MS > 750].max() if seen else np.nan, rel=0.1, nan_ok=True)


@pytest.mark.parametrize("first_ms", [0, 37])
def test_a_rotation_that_passes_nothing_at_end_systole_peaks_the_way_it_went_furthest(first_ms):
    turn = np.interp(FINE_MS, [0, 100, 150, 330, 420, 480, 900], [0, 4.4, 4.4, 0, -1.6, -1.6, 0])
    assert summaries(np.arange(first_ms, 900.0, 75), turn, 0)["peak"] == pytest.approx(4.4, abs=0.4)


def test_a_wall_that_peaks_early_and_holds_on_has_its_whole_filling_wave():
    held = np.interp(np.interp(FINE_MS, [0, 190, 370, 900], [0, 330, 370, 900]), FINE_MS, ECC)
    times_ms, usable = np.arange(0, 750.0, 35), np.ones((22, 1), bool)
    curve = np.interp(times_ms, FINE_MS, held)
    phases = Phases.of(curve, usable[:, 0], times_ms, int(curve.argmin()))
    found = Course(curve[None, :, None, None], usable, phases).summaries(-np.ones(1)).ravel()
    assert phases.end < 220
    assert found[SUMMARIES.index("early_diastolic_rate")] == pytest.approx(RATES.max(), rel=0.06)


def test_the_post_systolic_index_is_the_share_of_the_peak_that_comes_late():
    times_ms = np.arange(0, 900.0, 30)
    late, early = (np.interp(FINE_MS + shift, FINE_MS, ECC) for shift in (-120, 60))
    true = 1 - Beat().activation(330 - 120)
    assert summaries(times_ms, late)["post_systolic_index"] == pytest.approx(true, abs=0.02)
    assert summaries(times_ms, early)["post_systolic_index"] == 0


def test_a_volunteers_numbers_hold_when_every_second_frame_is_dropped(data):
    cines = myotag.load(data / "tagged" / "amrg" / "short-axis").slices[4:12]
    halved = [replace(cine, frames=cine.frames[::2], times_ms=cine.times_ms[::2]) for cine in cines]
    results = [myotag.analyze(myotag.Study(tuple(own))) for own in (cines, halved)]
    whole, half = (
        np.array(
            [
                [
                    view.strain.summary(*name)
                    for name in (("early_diastolic_rate", "ecc"), ("peak", "rotation_deg"))
                ]
                for view in result.slices
            ]
        ).T
        for result in results
    )
    assert half[0].mean() == pytest.approx(whole[0].mean(), rel=0.1)
    assert half[1] == pytest.approx(whole[1], abs=1.2)
    for name in ("gcs", "gcs_time_to_peak_ms", "gcs_systolic_rate_per_s", "gcs_early_diastolic_rate_per_s"):
        assert results[1].measures[name].value == pytest.approx(results[0].measures[name].value, rel=0.07)
