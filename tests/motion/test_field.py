import numpy as np
import pytest

from myotag.core.polygons import spokes
from myotag.core.ring import SPOKES, Ring
from myotag.motion import track
from myotag.motion.field import Profiles, basis
from tests.motion.rings import INNER_MM, OUTER_MM, POINTS, TAGS, WALL, TaggedRing, rms_mm


@pytest.fixture(scope="module")
def motion():
    return track(TaggedRing().slice(), TAGS, WALL)


def test_gradients_are_the_derivatives_of_positions(motion):
    steps = [motion.positions(POINTS + step) - motion.positions(POINTS - step) for step in 0.005 * np.eye(2)]
    assert motion.gradients(POINTS) == pytest.approx(np.stack(steps, axis=-1) / 0.01, abs=5e-3)


def test_on_a_spoke_the_slope_of_an_uneven_ring_is_that_of_both_sides():
    angles = np.arange(SPOKES) * (2 * np.pi / SPOKES)
    ring = Ring(np.zeros(2), 25 + 4 * np.cos(4 * angles), 5 + 2 * np.sin(3 * angles))
    points = ring.points(angles, np.array([-0.5]))[:, 0]
    cells, weights = basis(ring, Profiles(), points, 16, slopes=True)
    for axis, step in enumerate(1e-4 * np.eye(2), 1):
        ahead, behind = (
            basis(ring, Profiles(), points + sign * step, 16, slopes=False, cells=cells)[1]
            for sign in (1, -1)
        )
        assert weights[:, axis] == pytest.approx((ahead - behind)[:, 0] / 2e-4, abs=1e-4)


def test_origins_undo_positions(motion):
    assert motion.origins(motion.positions(POINTS)[6], 6) == pytest.approx(POINTS, abs=1e-3)


@pytest.mark.parametrize("radius_mm", [INNER_MM - 4, OUTER_MM + 4])
def test_motion_continues_gently_beside_the_wall(motion, radius_mm):
    beside = WALL.center + radius_mm * spokes(24)
    assert rms_mm(motion.positions(beside), TaggedRing().track(beside)) < 2.0
    assert np.linalg.det(motion.gradients(beside)).min() > 0


def test_far_from_the_wall_there_is_no_confidence(motion):
    far = WALL.center + np.array([[0.0, 0], [45, 0], [0, -4000]])
    assert not motion.confidence(far).any()
    assert np.abs(motion.positions(far) - far).max() < 15
