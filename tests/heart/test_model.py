import numpy as np
import pytest

from myotag.heart import Basis, Shape
from myotag.heart.basis import deformation
from myotag.heart.newton import newton_step, origin_slopes, swelling
from myotag.heart.shape import enclosed_ml


@pytest.fixture(scope="module")
def points(exam):
    return exam.truth.wall_points(60)


def test_gradients_are_the_slopes_of_positions(heart, points):
    slopes = [heart.positions(points + step) - heart.positions(points - step) for step in 0.05 * np.eye(3)]
    assert np.allclose(heart.gradients(points), np.stack(slopes, axis=-1) / 0.1, atol=2e-3)


def test_origins_undo_positions(heart, points):
    assert np.allclose(heart.origins(heart.positions(points)[5], 5), points, atol=1e-3)


def test_confidence_is_high_in_the_wall_and_none_away_from_it(heart, points):
    assert np.median(heart.confidence(points)[5]) > 0.7
    away = np.array(
        [(heart.base_mm + heart.apex_mm) / 2, 1.5 * heart.base_mm - 0.5 * heart.apex_mm, heart.basis.center]
    )
    assert not heart.confidence_by_direction(away).any()
    assert np.isfinite(heart.positions(away)).all()


def test_a_cut_ellipsoid_has_its_volume():
    basis = Basis.about(np.zeros(3), np.eye(3), np.array([30.0, 30.0, 60.0]), 4.0, 1.0)
    shape = Shape(np.outer([0.9, 1.1], basis.middle), np.array([-20.0, 0, 0]))
    a, c = np.outer([30, 60], [0.9, 1.1])
    expected = np.pi * a**2 * (2 * c / 3 + 20 - 20**3 / (3 * c**2)) / 1000
    assert enclosed_ml(basis, shape.borders, shape.valve) == pytest.approx(expected, rel=0.003)
    rim = shape.lattice(basis, np.arange(5.0), np.zeros(1), np.array([-1.0, 1.0]))
    assert np.allclose(rim[..., 2], -20, atol=0.05)


def test_the_kernels_match_plain_algebra(heart, points):
    guesses, coefficients = heart.basis.to_local(points), heart.coefficients[5]
    functions, count = heart.basis.at(guesses), len(points)
    displacements, gradients = deformation(functions, coefficients)
    origins, inverses = newton_step(functions, coefficients, guesses, guesses + displacements + 1)
    assert np.allclose(inverses, np.linalg.inv(gradients), atol=1e-4)
    assert np.allclose(origins, guesses + inverses.sum(axis=2), atol=1e-4)

    rows = np.empty((count, 3, len(coefficients)), np.float32)
    origin_slopes(functions, inverses, np.arange(count), guesses, rows)
    assert np.allclose(rows, -np.einsum("ni,nij,nb->njb", guesses, inverses, functions[:, 0]), atol=1e-3)
    volumes = np.linalg.det(gradients)
    assert np.allclose(
        swelling(functions, coefficients, np.full(count, 2.0), rows), 2 * (volumes - 1), atol=1e-4
    )
    assert np.allclose(rows, 2 * np.einsum("n,nji,njb->nib", volumes, inverses, functions[:, 1:]), atol=1e-4)
