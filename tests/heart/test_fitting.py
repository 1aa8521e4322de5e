import numpy as np
import pytest

from myotag.heart import heart_mesh


@pytest.mark.parametrize(
    ("name", "tolerance"),
    [("gcs", 0.006), ("gls", 0.008), ("grs", 0.08), ("ejection_fraction", 0.02), ("twist_deg", 1.2)],
)
def test_the_beat_is_recovered(exam, strain, name, tolerance):
    assert strain.measures[name].value == pytest.approx(exam.truth.measures[name], abs=tolerance)
    assert strain.measures[name].trusted


@pytest.mark.parametrize("name", ["edv_ml", "mass_g"])
def test_the_size_is_recovered(exam, strain, name):
    assert strain.measures[name].value == pytest.approx(exam.truth.measures[name], rel=0.04)


def test_tissue_is_followed_through_the_planes(exam, heart):
    points = exam.truth.wall_points(300)
    misses = heart.positions(points) - exam.truth.track(points)
    assert np.sqrt(np.mean(np.sum(misses**2, axis=2))) < 0.6


def test_the_mesh_moves_with_the_tissue(heart):
    positions = heart_mesh(heart).positions
    assert np.allclose(heart.positions(positions[0].reshape(-1, 3)), positions.reshape(10, -1, 3), atol=1e-3)
