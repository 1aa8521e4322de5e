import numpy as np
import pytest

from myotag.simulation import Beat, Build, Delay, Infarct, Truth, draw_subject
from myotag.simulation.beat import control_beat
from myotag.simulation.heart import Part

# AHA segments, whose numbers index a truth's curves.
MID_ANTERIOR, MID_ANTEROSEPTAL, MID_INFERIOR, MID_INFEROLATERAL = 7, 8, 10, 11


def truth_of(beat, times_ms=(0, 330), seed=1, build=Build.NORMAL):
    return Truth(draw_subject(seed, build=build, beat=beat), np.array(times_ms, float))


@pytest.mark.parametrize("build", Build)
def test_each_piece_of_wall_keeps_its_volume(build):
    truth = truth_of(Beat(infarct=Infarct(1.0), delay=Delay(4.0)), build=build)
    points = truth.wall_points(200)
    steps = 0.2 * np.eye(3)[:, None]
    edges = (truth.track(points + steps) - truth.track(points - steps))[1] / 0.4
    assert np.linalg.det(edges.swapaxes(0, 1)) == pytest.approx(1, abs=0.06)
    assert truth.wall_ml[1] == pytest.approx(truth.wall_ml[0], rel=0.005)


def test_volumes_are_those_of_the_tissue_that_is_imaged():
    truth = truth_of(Beat())
    subject = truth.subject
    voxels = np.stack(np.mgrid[-48:48:2.0, -48:48:2.0, -119:10:2.0], axis=-1).reshape(-1, 3)
    for frame, time in enumerate(truth.times_ms):
        parts = subject.heart.tissues(subject.deformation.at(time).backward(voxels), 0.0, np.ones(5))[2]
        assert 0.008 * np.sum(parts == Part.CAVITY) == pytest.approx(truth.cavity_ml[frame], rel=0.015)
        assert 0.008 * np.sum(parts == Part.MYOCARDIUM) == pytest.approx(truth.wall_ml[frame], rel=0.015)


def test_the_wall_shortens_and_twists_as_asked():
    truth = truth_of(Beat(0.18, 0.14, twist_deg=15, unevenness=0))
    middle = truth.surface(0)
    lengths = np.linalg.norm(np.diff(middle, axis=2), axis=-1).sum(axis=(1, 2))
    assert truth.peaks("ecc")[7:13].mean() == pytest.approx((0.82**2 - 1) / 2, abs=0.006)
    assert lengths[1] / lengths[0] == pytest.approx(0.86, abs=0.015)
    assert truth.measures["gls"] == pytest.approx((0.86**2 - 1) / 2, abs=0.012)
    assert truth.measures["twist_deg"] == pytest.approx(15 * 2 / 3, abs=1)
    assert truth.peaks("ecc", -1)[0] < truth.peaks("ecc")[0] < truth.peaks("ecc", 1)[0]


def test_rigid_motion_strains_nothing():
    truth = truth_of(Beat(0.0, rotation_deg=10, shear_deg=0, shift_mm=(4, -3), through_plane_mm=3))
    assert np.linalg.norm(np.diff(truth.track(truth.wall_points(20)), axis=0), axis=-1).min() > 2
    for name in ("ecc", "ell", "err"):
        assert np.abs(truth.strain(name)).max() < 0.003


def test_an_inferior_infarct_shortens_little_and_then_late():
    curves = truth_of(
        Beat(infarct=Infarct(np.pi / 2, post_systolic=0.4), unevenness=0), (0, 330, 430)
    ).strain("ecc")
    assert curves[1, MID_ANTERIOR] < -0.15 < -0.03 < curves[1, MID_INFERIOR]
    assert curves[2, MID_INFERIOR] < curves[1, MID_INFERIOR] - 0.04


def test_a_late_sector_peaks_late():
    times = np.arange(0, 500, 30)
    peaks_ms = times[truth_of(Beat(delay=Delay(0.5, ms=90)), times).strain("ecc").argmin(axis=0)]
    assert peaks_ms[[MID_ANTEROSEPTAL, MID_INFEROLATERAL]].tolist() == [330, 420]


def test_controls_differ_as_healthy_people_do():
    measures = [truth_of(control_beat(seed), seed=seed).measures for seed in range(16)]
    for name, low, high, spread in (
        ("gcs", -0.21, -0.15, 0.01),
        ("gls", -0.18, -0.13, 0.01),
        ("ejection_fraction", 0.55, 0.7, 0.03),
        ("edv_ml", 100, 160, 15),
    ):
        values = [subject[name] for subject in measures]
        assert low < np.mean(values) < high
        assert np.std(values) > spread
