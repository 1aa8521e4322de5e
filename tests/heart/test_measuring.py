from dataclasses import replace

import numpy as np
import pytest

from myotag.heart import AHA_SEGMENTS, HEART_MEASURES, fit_heart, heart_mesh, measure_heart
from myotag.heart.mesh import strain_in
from myotag.simulation import Beat, Build, Delay, Infarct, Protocol, draw_subject, scan_subject
from myotag.simulation import View as Field
from tests.heart.views import true_views


@pytest.mark.parametrize(
    ("name", "tolerance"),
    [("gcs", 0.005), ("gls", 0.006), ("grs", 0.06), ("ejection_fraction", 0.015), ("twist_deg", 1.0)],
)
def test_the_beat_is_recovered(exam, strain, name, tolerance):
    assert strain.measures[name].value == pytest.approx(exam.truth.measures[name], abs=tolerance)


@pytest.mark.parametrize("name", ["edv_ml", "mass_g"])
def test_the_size_is_recovered(exam, strain, name):
    assert strain.measures[name].value == pytest.approx(exam.truth.measures[name], rel=0.04)


def test_every_measure_is_trusted_and_its_interval_holds_the_truth(exam, strain):
    assert list(strain.measures) == list(HEART_MEASURES)
    # The frames stop in diastasis.
    doubts = {name: each.reason.code for name, each in strain.measures.items() if not each.trusted}
    assert doubts == {name: "no-atrial-beat" for name in HEART_MEASURES if "late_diastolic" in name}
    for name, true in exam.truth.measures.items():
        assert strain.measures[name].value == pytest.approx(true, abs=strain.measures[name].error)


def test_fewer_views_give_wider_intervals(views, strain):
    few = measure_heart(fit_heart([views[2], views[5]])).measures
    assert all(few[name].error > 1.1 * strain.measures[name].error for name in ("gcs", "gls", "edv_ml"))


def test_curves_and_headlines_agree(strain):
    value = {name: each.value for name, each in strain.measures.items()}
    peaks = strain.peaks.at(summary="peak", segment="global", layer="mid")
    assert [float(peaks.at(measure=name)) for name in ("ecc", "ell", "err")] == [
        value[name] for name in ("gcs", "gls", "grs")
    ]
    assert strain.cavity_ml[0] == pytest.approx(value["edv_ml"])
    assert 0.97 * strain.cavity_ml.min() < value["esv_ml"] <= strain.cavity_ml.min()
    assert value["ejection_fraction"] == pytest.approx(1 - value["esv_ml"] / value["edv_ml"])
    beyond_frames = value["twist_deg"] / strain.twist_deg.max()
    assert 1 <= beyond_frames < 1.03
    assert value["torsion_deg_per_cm"] == pytest.approx(beyond_frames * strain.torsion_deg_per_cm.max())


def test_shears_and_untwisting_have_their_signs(exam, strain):
    # With l towards the base and c counter-clockwise, a normal twist is a negative shear.
    assert (
        strain.peaks.at(summary="end_systolic", measure="ecl", segment="global", layer="mid").values < -0.02
    )
    steps = np.diff(exam.truth.twist_deg) / np.diff(strain.times_ms / 1000)
    assert strain.measures["untwist_rate_deg_per_s"].value == pytest.approx(steps.min(), rel=0.2)


def test_a_scarred_and_late_heart_shows_it_in_the_right_segments(strain):
    beat = Beat(shortening=0.19, long_shortening=0.15, twist_deg=10, infarct=Infarct(0.5), delay=Delay())
    exam = scan_subject(
        draw_subject(3, build=Build.NORMAL, beat=beat),
        slices=3,
        long_axis=3,
        protocol=Protocol(frames=10, frame_ms=60),
        view=Field((96, 96), (1.5, 1.5)),
    )
    sick = measure_heart(fit_heart(true_views(exam)))
    ecc = sick.peaks.at(summary="peak", measure="ecc", layer="mid")
    assert ecc.labels("segment")[1:] == AHA_SEGMENTS
    true = exam.truth.peaks("ecc")[1:17]
    assert np.abs(ecc.values[1:17] - true).mean() < 0.012 < np.abs(true - true.mean()).mean()
    assert sick.measures["cure"].value < 0.99 < strain.measures["cure"].value
    assert sick.measures["time_to_peak_sd_ms"].value > 2 * strain.measures["time_to_peak_sd_ms"].value


def test_an_uncertain_value_is_not_trusted(heart):
    found = measure_heart(replace(heart, motion_draws=20 * heart.motion_draws)).measures
    assert found["gcs"].reason.code == "wide-error"
    assert found["mass_g"].trusted


def test_the_mesh_moves_with_the_tissue_and_starts_in_the_anterior_segment(heart):
    mesh = heart_mesh(heart)
    points = mesh.positions[0].reshape(-1, 3)
    assert np.allclose(heart.positions(points), mesh.positions.reshape(10, -1, 3), atol=1e-3)
    assert np.array_equal(np.unique(mesh.segments), np.arange(1, 18))
    at_insertion = mesh.positions[0, 8, 7, 2] - heart.base_mm
    assert (mesh.segments[7, 7], mesh.segments[8, 7]) == (7, 8)
    assert np.cross(heart.basis.axes[2], heart.insertion) @ at_insertion == pytest.approx(0, abs=1e-6)


def test_strain_is_that_of_the_plain_formula():
    rng = np.random.default_rng(0)
    gradients, axes = (
        np.eye(3) + rng.normal(0, 0.3, (2, 20, 3, 3)),
        np.linalg.qr(rng.normal(size=(20, 3, 3)))[0],
    )
    tensor = axes @ (gradients.mT @ gradients - np.eye(3)) @ axes.mT / 2
    plain = np.concatenate(
        [tensor[..., [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]], np.linalg.eigvalsh(tensor)[..., ::-1]], axis=2
    )
    assert np.allclose(strain_in(gradients, axes)[:9], np.moveaxis(plain, 2, 0))
    around, along, across = np.moveaxis(axes @ gradients.mT, 2, 0)
    normal = np.cross(around, along)
    thickness = np.abs(np.vecdot(across, normal)) / np.linalg.norm(normal, axis=-1)
    assert np.allclose(strain_in(gradients, axes)[9], thickness - 1)
