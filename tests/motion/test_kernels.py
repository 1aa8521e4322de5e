import numpy as np
import pytest
from scipy import ndimage

from myotag.motion.elasticity import jacobians, shape_changes
from myotag.motion.equations import factorise, image_rows, solve
from myotag.motion.field import WEIGHTS
from myotag.motion.mesh import Mesh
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
    rows = np.empty((CELLS, 2, WEIGHTS, 3 * SAMPLES), np.float32)
    jacobians(np.tile(gradient, 3), slopes.reshape(CELLS, 4, -1), rows)
    rows = rows.reshape(CELLS, -1, 3, SAMPLES)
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
    matrix, vector = np.zeros((mesh.size, mesh.size), np.float32), 3 * mesh.pull(rows, residuals)
    mesh.add_normal_matrix(rows, 3.0, matrix)
    assert matrix == pytest.approx(3 * dense.T @ dense, abs=1e-3)
    assert vector == pytest.approx(3 * dense.T @ residuals.ravel(), abs=1e-3)
    expected = np.linalg.lstsq(dense, residuals.ravel())[0]
    assert solve(factorise(matrix), vector) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("diagonal", [0.0, -1.0, np.nan])
def test_a_matrix_that_is_not_positive_definite_is_not_solved(diagonal):
    assert not solve(factorise(np.diag(np.float32([1.0] * 11 + [diagonal] * 5))), np.ones(16)).any()
