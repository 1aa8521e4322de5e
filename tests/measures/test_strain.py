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
from myotag.motion import track
from myotag.segmentation.shape.control_points import circles
from myotag.tags import find_tags
from tests.measures.motions import BEAT, TIMES_MS, affine_motion, beating
from tests.motion.rings import WALL

ECC = ((1 - 0.2 * BEAT) ** 2 - 1) / 2
LAYOUT = SegmentLayout()


def measure(motion, times_ms=TIMES_MS, layout=LAYOUT):
    return measure_strain(motion, WALL, times_ms, layout)


def lost(frames, angles=slice(None)):
    quality = np.ones((len(BEAT), 96))
    quality[frames, angles] = 0
    return quality


def test_summaries_follow_their_definitions():
    strain = measure(beating())
    assert strain.curve("ecc") == pytest.approx(ECC, abs=1e-3)
    assert (strain.end_systolic_frame, strain.reasons) == (3, ())
    assert strain.peak_ecc == pytest.approx(-0.18, abs=1e-3)
    assert strain.end_systolic[0] == pytest.approx(-0.18, abs=1e-3)
    assert strain.time_to_peak_ms[0] == pytest.approx(310)
    assert strain.systolic_rate[0] == pytest.approx((ECC[2] - ECC[1]) / 0.1, abs=0.01)
    assert strain.early_diastolic_rate[0] == pytest.approx((ECC[5] - ECC[4]) / 0.1, abs=0.01)
    assert strain.rates[0, 2] == pytest.approx((ECC[3] - ECC[1]) / 0.2, abs=0.01)


def test_a_stretch_along_x_is_radial_at_the_sides_and_circumferential_above():
    strain = measure(
        affine_motion([np.eye(2), np.diag([1.2, 0.9])]), None, SegmentLayout(start_angle=np.pi / 6)
    )
    # The mean of cos² over 60 degrees about x.
    share = 0.5 + 3 * np.sqrt(3) / (4 * np.pi)
    assert strain.curve("err", "sector 1")[1] == pytest.approx(0.22 * share - 0.095 * (1 - share), abs=2e-3)
    assert strain.curve("ecc", "sector 1")[1] == pytest.approx(0.22 * (1 - share) - 0.095 * share, abs=2e-3)
    assert strain.curves[MEASURES.index("e1"), 1] == pytest.approx(0.22, abs=2e-3)
    assert strain.curves[MEASURES.index("e2"), 1] == pytest.approx(-0.095, abs=2e-3)


@pytest.mark.parametrize(("seen_from_apex", "expected"), [(True, -8), (False, 8), (None, -8)])
def test_rotation_is_counter_clockwise_seen_from_the_apex(seen_from_apex, expected):
    strain = measure(beating(turn_deg=8), layout=SegmentLayout(seen_from_apex=seen_from_apex))
    assert strain.peak[MEASURES.index("rotation_deg")] == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("times_ms", [None, np.zeros(len(BEAT))], ids=["none", "all alike"])
def test_without_usable_times_there_are_no_times_or_rates(times_ms):
    strain = measure(beating(), times_ms)
    assert strain.peak_ecc == pytest.approx(-0.18, abs=1e-3)
    for values in (strain.rates, strain.time_to_peak_ms, strain.systolic_rate, strain.early_diastolic_rate):
        assert np.isnan(values).all()


def test_faded_frames_in_late_diastole_are_marked_and_kept_out_of_peaks_but_are_no_reason():
    strain = measure(beating(beat=np.append(BEAT[:-1], 2), quality=lost(-1)))
    assert not strain.trusted[-1].any()
    assert strain.peak_ecc == pytest.approx(-0.18, abs=1e-3)
    assert strain.reasons == ()


def test_a_segment_lost_at_end_systole_has_no_peak_and_is_named():
    strain = measure(beating(quality=lost(3, slice(0, 16))))
    assert np.isnan(strain.peak[0, :, 1]).tolist() == [name == "sector 5" for name in strain.segments]
    assert strain.reasons == ("Tags faded or were lost during systole in: sector 5.",)


@pytest.mark.parametrize(("frames", "reviewed"), [([1], False), ([1, 2], True)])
def test_one_blurred_frame_in_early_systole_is_forgiven_but_not_two(frames, reviewed):
    assert bool(measure(beating(beat=BEAT**2, quality=lost(frames))).reasons) == reviewed


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"quality": lost(slice(3, None))}, "before the wall relaxed"),
        ({"beat": np.linspace(0, 1, 8)}, "still shortening"),
        ({"beat": BEAT / 20}, "hardly shortens"),
    ],
)
def test_a_doubtful_peak_gives_a_reason(options, words):
    assert words in " ".join(measure(beating(**options)).reasons)


@pytest.mark.parametrize("options", [{"quality": lost(slice(1, None))}, {"reference_frame": 7}])
def test_with_nothing_tracked_there_is_no_peak(options):
    strain = measure(beating(**options))
    assert strain.peak_ecc is None
    assert "no strain" in strain.reasons[0]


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
