import numpy as np
import pytest
from scipy import ndimage

from myotag.motion.elasticity import jacobians, shape_changes
from myotag.motion.equations import add_equations, solve
from myotag.motion.field import WEIGHTS
from myotag.motion.mesh import Mesh, Smoother
from myotag.motion.pattern import best_slips, correlations, fit_pattern, image_rows, remove_mean, weigh
from myotag.motion.warping import warp
from tests.motion.rings import WALL

CELLS, SAMPLES = 2, 5


def draw(seed, *shape, scale=1.0):
    return (scale * np.random.default_rng(seed).normal(size=shape)).astype(np.float32)


GRADIENT, LOCAL = draw(0, CELLS, 2, WEIGHTS, SAMPLES, scale=0.15), draw(1, 1, CELLS, 2, WEIGHTS, scale=0.15)
DEFORMATION = np.eye(2) + np.einsum("cik,cjks->csij", LOCAL[0], GRADIENT)


def test_warp_reads_the_spline_at_the_displaced_points():
    splines, basis = draw(2, 2, 20, 24), draw(3, 2, CELLS, WEIGHTS, SAMPLES)
    points = 10 + draw(4, 2, CELLS, SAMPLES)
    x, y = points + np.einsum("icks,cik->ics", basis, LOCAL[0])
    expected = ndimage.map_coordinates(splines[1], [y, x], prefilter=False)
    assert warp(splines, np.array([1]), points, basis, LOCAL)[0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("position", [-1e9, 1e9, np.inf, np.nan])
def test_warp_never_reads_outside_the_image(position):
    splines, points = np.zeros((3, 6, 7), np.float32), np.full((2, CELLS, SAMPLES), position, np.float32)
    splines[1] = 1
    assert warp(splines, np.array([1]), points, draw(3, 2, CELLS, WEIGHTS, SAMPLES), LOCAL) == pytest.approx(
        1
    )


def test_image_rows_carry_the_slopes_through_the_deformation():
    slopes, basis = draw(5, 2, CELLS, SAMPLES), draw(6, CELLS, WEIGHTS, SAMPLES)
    expected = np.einsum("jcs,csji,cks->ciks", slopes, np.linalg.inv(DEFORMATION), basis)
    rows = image_rows(slopes, basis, GRADIENT, LOCAL[0])
    assert rows == pytest.approx(expected.reshape(rows.shape), abs=1e-4)


def test_shape_changes_and_their_derivatives_match_the_definition():
    turn = np.float32([[0.6, 0.8], [-0.8, 0.6]])
    axes, gradient = (
        np.tile(turn.reshape(4, 1), (CELLS, 1, SAMPLES)),
        np.einsum("ij,cjks->ciks", turn, GRADIENT),
    )
    along, across = DEFORMATION @ [0.6, 0.8], DEFORMATION @ [-0.8, 0.6]
    lengths = np.linalg.norm([along, across], axis=-1)
    values = [
        np.log(np.linalg.det(DEFORMATION)),
        np.log(lengths[0]),
        np.vecdot(along, across) / lengths.prod(0),
    ]
    (found,), slopes = shape_changes(gradient, axes, LOCAL)
    rows = jacobians(np.tile(gradient, 3), slopes.reshape(1, CELLS, 4, -1)).reshape(CELLS, -1, 3, SAMPLES)
    assert found == pytest.approx(np.stack(values, axis=1), abs=1e-5)
    steps = 0.01 * np.eye(2 * WEIGHTS, dtype=np.float32).reshape(-1, 1, 2, WEIGHTS)
    ahead, behind = (shape_changes(gradient, axes, LOCAL + sign * steps)[0] for sign in (1, -1))
    assert rows == pytest.approx(np.moveaxis(ahead - behind, 0, 1) / 0.02, abs=1e-3)


def test_the_equations_and_their_solution_are_those_of_the_dense_jacobian():
    mesh = Mesh(WALL.chart, 7.0)
    rows, residuals = draw(7, mesh.cells, 2 * WEIGHTS, 20), draw(8, mesh.cells, 20)
    dense = np.concatenate(
        [block.T @ np.eye(mesh.size)[slots] for block, slots in zip(rows, mesh.slots, strict=True)]
    )
    matrix, vector = np.zeros((mesh.size, mesh.size), np.float32), np.zeros(mesh.size)
    add_equations(rows, residuals, mesh.slots, 3.0, matrix, vector)
    assert matrix == pytest.approx(3 * dense.T @ dense, abs=1e-3)
    assert vector == pytest.approx(3 * dense.T @ residuals.ravel(), abs=1e-3)
    assert solve(matrix, vector) == pytest.approx(np.linalg.lstsq(dense, residuals.ravel())[0], abs=1e-4)


@pytest.mark.parametrize("diagonal", [0.0, -1.0, np.nan])
def test_a_matrix_that_is_not_positive_definite_is_not_solved(diagonal):
    assert not solve(np.diag([1.0] * 11 + [diagonal] * 5), np.ones(16)).any()


IMAGES, SAMPLE_WEIGHTS = draw(9, 2, 12, 4), abs(draw(10, 12, 4))
SMOOTHER = Smoother(abs(draw(11, 12, 12)), abs(draw(12, 4, 4)))


def smoothed(values):
    return SMOOTHER.along @ values @ SMOOTHER.across


def test_the_local_mean_is_weighted():
    found = IMAGES.copy()
    remove_mean(found, SAMPLE_WEIGHTS, SMOOTHER, smoothed(SAMPLE_WEIGHTS))
    assert found == pytest.approx(
        IMAGES - smoothed(IMAGES * SAMPLE_WEIGHTS) / smoothed(SAMPLE_WEIGHTS), abs=1e-5
    )


def test_the_fitted_pattern_and_its_weighted_residuals_match_the_definition():
    waves, slopes = draw(13, 3, 48), draw(14, 3, 2, 48)
    pattern_fit = fit_pattern(IMAGES, waves, np.linalg.pinv(waves.T), SMOOTHER)
    amplitudes = np.linalg.lstsq(waves.T, IMAGES.reshape(2, -1).T)[0].T
    pattern = (amplitudes @ waves).reshape(IMAGES.shape)
    gain = np.maximum(smoothed(IMAGES * pattern), 0) / smoothed(pattern**2)
    residuals = IMAGES - gain * pattern
    misfit = smoothed(residuals**2)
    for found, expected in zip(pattern_fit, (amplitudes, gain, gain * pattern, misfit), strict=True):
        assert found == pytest.approx(expected, rel=1e-3, abs=1e-4)

    root = np.sqrt(SAMPLE_WEIGHTS / (misfit[1] + 0.2 * np.average(misfit[1], weights=SAMPLE_WEIGHTS))).ravel()
    expected = np.vstack([gain[1].ravel() * np.tensordot(amplitudes[1], slopes, 1), residuals[1].ravel()])
    assert weigh(IMAGES, pattern_fit, 1, SAMPLE_WEIGHTS, slopes) == pytest.approx(root * expected, abs=1e-4)


def test_correlations_are_weighted():
    first, second = (IMAGES * np.sqrt(SAMPLE_WEIGHTS)).reshape(2, -1)
    cosine = first @ second / np.linalg.norm(first) / np.linalg.norm(second)
    assert correlations(IMAGES, IMAGES, SAMPLE_WEIGHTS) == pytest.approx([1, cosine], abs=1e-5)


def test_the_slip_is_that_of_the_strongest_trial():
    carriers, trials = draw(15, 2, 2, 12, 4), draw(16, 2, 12, 9)
    priors, tilts = abs(draw(17, 9)), draw(18, 9, 5).astype(float)
    sums = ((carriers[:, 0] + 1j * carriers[:, 1]) * IMAGES[0]).sum(axis=-1) @ (trials[0] + 1j * trials[1])
    best = (abs(sums) * priors).argmax(axis=1)
    expected = -np.angle(sums[[0, 1], best])[:, None] - tilts[best]
    assert best_slips(IMAGES[0], carriers, trials, priors, tilts) == pytest.approx(expected, abs=1e-4)
