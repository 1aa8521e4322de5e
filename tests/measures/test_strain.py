import numpy as np
import pytest

from myotag.core.study import Study
from myotag.io import load
from myotag.measures import (
    DEFINITIONS,
    MEASURES,
    SegmentLayout,
    lay_out_segments,
    measure_strain,
    measure_twist,
)
from myotag.measures.summaries import systole_reasons
from myotag.motion import track
from myotag.segmentation.shape.control_points import circles
from myotag.tags import find_tags
from tests.measures.motions import BEAT, FINE_MS, TIMES_MS, affine_motion, beating, between_frames
from tests.motion.rings import WALL

ECC = ((1 - 0.2 * BEAT) ** 2 - 1) / 2
PEAK = between_frames(ECC).min()
LAYOUT = SegmentLayout()


def measure(motion, times_ms=TIMES_MS, layout=LAYOUT):
    return measure_strain(motion, WALL, times_ms, layout)


def summary(strain, name, measure="ecc"):
    return strain.summaries.at(summary=name, measure=measure).values


def lost(frames, angles=slice(None)):
    quality = np.ones((len(BEAT), 96))
    quality[frames, angles] = 0
    return quality


def test_summaries_follow_their_definitions():
    strain = measure(beating())
    assert strain.curve("ecc") == pytest.approx(ECC, abs=1e-3)
    assert (strain.end_systolic_frame, strain.reasons) == (3, ())
    assert strain.peak_ecc == pytest.approx(PEAK, abs=1e-3)
    assert summary(strain, "end_systolic") == pytest.approx(PEAK, abs=1e-3)
    assert summary(strain, "time_to_peak_ms") == pytest.approx(FINE_MS[between_frames(ECC).argmin()], abs=0.2)
    rates = 1000 * between_frames(ECC, 1)
    assert summary(strain, "systolic_rate") == pytest.approx(rates.min(), abs=0.01)
    assert summary(strain, "early_diastolic_rate") == pytest.approx(rates.max(), abs=0.01)
    assert strain.rates.at(measure="ecc", frame=2).values == pytest.approx(rates[2000], abs=0.01)


def test_a_stretch_along_x_is_radial_at_the_sides_and_circumferential_above():
    strain = measure(
        affine_motion([np.eye(2), np.diag([1.2, 0.9])]), None, SegmentLayout(start_angle=np.pi / 6)
    )
    # The mean of cos² over 60 degrees about x.
    share = 0.5 + 3 * np.sqrt(3) / (4 * np.pi)
    assert strain.curve("err", "sector 1")[1] == pytest.approx(0.22 * share - 0.095 * (1 - share), abs=2e-3)
    assert strain.curve("ecc", "sector 1")[1] == pytest.approx(0.22 * (1 - share) - 0.095 * share, abs=2e-3)
    assert strain.curves.at(measure="e1", frame=1).values == pytest.approx(0.22, abs=2e-3)
    assert strain.curves.at(measure="e2", frame=1).values == pytest.approx(-0.095, abs=2e-3)


@pytest.mark.parametrize(("seen_from_apex", "expected"), [(True, -8), (False, 8), (None, -8)])
def test_rotation_is_counter_clockwise_seen_from_the_apex(seen_from_apex, expected):
    strain = measure(beating(turn_deg=8), layout=SegmentLayout(seen_from_apex=seen_from_apex))
    assert summary(strain, "peak", "rotation_deg") == pytest.approx(
        expected * between_frames(BEAT).max(), abs=0.05
    )


@pytest.mark.parametrize("times_ms", [None, np.zeros(len(BEAT))], ids=["none", "all alike"])
def test_without_usable_times_there_are_no_times_or_rates(times_ms):
    strain = measure(beating(), times_ms)
    assert strain.peak_ecc == pytest.approx(PEAK, abs=1e-3)
    for values in (
        strain.rates.values,
        *(summary(strain, name) for name in ("time_to_peak_ms", "systolic_rate", "early_diastolic_rate")),
    ):
        assert np.isnan(values).all()


def test_faded_frames_in_late_diastole_are_marked_and_kept_out_of_peaks_but_are_no_reason():
    strain = measure(beating(beat=np.append(BEAT[:-1], 2), quality=lost(-1)))
    assert not strain.trusted.at(frame=-1).values.any()
    assert strain.peak_ecc == pytest.approx(PEAK, abs=1e-3)
    assert strain.reasons == ()


def test_a_segment_lost_at_end_systole_has_no_peak_and_is_named():
    strain = measure(beating(quality=lost(3, slice(0, 16))))
    assert np.isnan(summary(strain, "peak")[:, 1]).tolist() == [
        name == "sector 5" for name in strain.segments
    ]
    assert [(reason.code, "sector 5" in reason) for reason in strain.reasons] == [("segments-lost", True)]


@pytest.mark.parametrize(("frames", "reviewed"), [([1], False), ([1, 2], True)])
def test_one_blurred_frame_in_early_systole_is_forgiven_but_not_two(frames, reviewed):
    assert bool(measure(beating(beat=BEAT**2, quality=lost(frames))).reasons) == reviewed


@pytest.mark.parametrize(("frame", "reviewed"), [(4, True), (5, False)])
def test_a_segment_may_blur_once_it_has_been_seen_to_pass_its_peak(frame, reviewed):
    plateau = np.array([0, 0.3, 0.7, 1, 0.95, 0.9, 0.4, 0.1])
    assert bool(measure(beating(beat=plateau, quality=lost(frame, slice(0, 16)))).reasons) == reviewed


@pytest.mark.parametrize(
    ("late_segment", "lost_frames", "reviewed"),
    [
        ([-0.18, -0.2, -0.205], [6], False),
        ([-0.18, -0.2, -0.22], [6], True),
        ([-0.18, -0.182, -0.21], [6], True),
        ([-0.18, -0.185, 0], [5, 6], False),
        ([-0.18, -0.19, 0], [5, 6], True),
    ],
)
def test_a_late_segment_may_blur_once_it_has_levelled_off(late_segment, lost_frames, reviewed):
    whole = [0, -0.05, -0.12, -0.16, -0.15, -0.14, -0.13, -0.05]
    curves = np.c_[whole, [0, -0.05, -0.12, *late_segment, 0, 0]]
    trusted = np.ones((8, 2), bool)
    trusted[lost_frames, 1] = False
    assert bool(systole_reasons(trusted, curves, ("late",), 0, 3)) == reviewed


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"quality": lost(slice(3, None))}, "tags-lost-before-relaxing"),
        ({"beat": np.linspace(0, 1, 8)}, "still-shortening"),
        ({"beat": BEAT / 20}, "hardly-shortens"),
    ],
)
def test_a_doubtful_peak_gives_a_reason(options, code):
    assert code in [reason.code for reason in measure(beating(**options)).reasons]


@pytest.mark.parametrize("options", [{"quality": lost(slice(1, None))}, {"reference_frame": 7}])
def test_with_nothing_tracked_there_is_no_peak(options):
    strain = measure(beating(**options))
    assert strain.peak_ecc is None
    assert strain.reasons[0].code == "tags-lost"


def test_the_global_value_leaves_out_a_lost_segment():
    squeezed = [np.diag([1, 1 - 0.3 * share]) for share in BEAT]
    strain = measure(affine_motion(squeezed, quality=lost(slice(2, 5), slice(0, 16))))
    kept = [name for name in LAYOUT.names if name != "sector 5"]
    assert strain.peak_ecc == pytest.approx(
        np.mean([strain.summary("peak", "ecc", name) for name in kept]), abs=1e-3
    )
    assert strain.curve("ecc")[3] == pytest.approx(
        np.mean([strain.curve("ecc", name)[3] for name in kept]), abs=1e-3
    )
    assert strain.curve("ecc", "sector 5")[3] < strain.peak_ecc - 0.03


def test_rates_of_a_mouse_are_those_of_a_person_at_its_pace():
    late_kick = np.r_[BEAT[:5], 0.75, 0.7, 0.65, 0.1, 0.05]
    person, mouse = (
        measure(beating(beat=late_kick), pace * (10 + 100.0 * np.arange(10))) for pace in (1, 0.15)
    )
    assert mouse.summary("early_diastolic_rate", "ecc") == pytest.approx(
        person.summary("early_diastolic_rate", "ecc") / 0.15
    )


def test_every_measure_is_defined():
    assert set(MEASURES) <= set(DEFINITIONS)


def test_a_healthy_volunteer_shortens_relaxes_and_twists_normally(data):
    whole = load(data / "tagged" / "amrg" / "short-axis")
    study = Study(whole.slices[4:12])
    # Rough circles, in pixels: the tracker must not need better.
    centers = np.linspace((110, 129), (106.5, 129), 8)
    inner = (21, 20.5, 20, 19.5, 18, 16.5, 13.5, 10.5)
    walls = [circles(1.328 * at, 1.328 * r, 1.328 * (r + 6.5)) for at, r in zip(centers, inner, strict=True)]
    layouts = lay_out_segments(study, walls)
    strains = [
        measure_strain(track(part, find_tags(part), wall), wall, part.times_ms, layout)
        for part, wall, layout in zip(study.slices, walls, layouts, strict=True)
    ]
    for strain in strains:
        assert -0.25 < strain.peak_ecc < -0.12
        assert abs(strain.curve("ecc")[-1]) < 0.03
        assert np.all(np.diff(strain.curve("ecc")[1 : strain.end_systolic_frame]) < 0)
    assert 8 < measure_twist(strains, layouts).peak_deg < 20
