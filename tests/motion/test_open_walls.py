import numpy as np
import pytest

from myotag.motion import carry_wall, track, track_points
from tests.motion.arches import POINTS, WALL, TaggedArch
from tests.motion.rings import TAGS, rms_mm

ARCH = TaggedArch()


@pytest.fixture(scope="module")
def motion():
    return track(ARCH.slice(), TAGS, WALL)


@pytest.mark.parametrize(
    "arch",
    [ARCH, TaggedArch(shortening=0.2, frames=5), TaggedArch(lean=1.0, shortening=0.08)],
    ids=["healthy", "over a tag between frames", "one side still"],
)
def test_the_wall_is_followed_from_hinge_to_hinge(arch):
    motion = track(arch.slice(), TAGS, WALL)
    assert rms_mm(motion.positions(POINTS), arch.track(POINTS)) < 0.3
    assert motion.confidence(POINTS).mean(axis=1).min() > 0.9


def test_gradients_are_the_derivatives_of_positions_also_beyond_the_hinges(motion):
    points = WALL.at(np.linspace(-0.2, 2 * np.pi + 0.2, 50), np.array([-0.8, 0.1, 1.5])).reshape(-1, 2)
    steps = [motion.positions(points + step) - motion.positions(points - step) for step in 0.1 * np.eye(2)]
    assert motion.gradients(points) == pytest.approx(np.stack(steps, axis=-1) / 0.2, abs=0.01)


def test_origins_undo_positions(motion):
    assert motion.origins(motion.positions(POINTS)[6], 6) == pytest.approx(POINTS, abs=1e-3)


def test_the_atrium_has_no_confidence_and_moves_no_further_than_the_hinge(motion):
    hinge, beyond = WALL.at(np.array([0.0, -0.5]), np.zeros(1))
    assert not motion.confidence(beyond).any()
    assert rms_mm(motion.positions(beyond) - beyond, motion.positions(hinge) - hinge) < 1.5


def test_contours_are_carried_and_stay_open(motion):
    carried = carry_wall(ARCH.slice(), TAGS, motion, WALL)
    assert not carried[6].closed
    assert rms_mm(carried[6].points, ARCH.track(WALL.points)[6]) < 1.0


def test_points_of_end_systole_are_followed_both_ways(motion):
    true = ARCH.track(POINTS)
    assert rms_mm(track_points(ARCH.slice(), TAGS, true[6], frame=6, motion=motion)[0], true) < 0.35


def test_a_mouse_moves_as_an_adult_does(motion):
    small = track(ARCH.slice().scaled(0.1), TAGS.scaled(0.1), WALL.scaled(0.1))
    assert rms_mm(10 * small.positions(0.1 * POINTS), motion.positions(POINTS)) < 0.01


@pytest.mark.parametrize(
    "points", [WALL.points + 500, 0.05 * WALL.points + 45], ids=["outside the image", "a speck in the blood"]
)
def test_nothing_to_track_gives_finite_motion_without_confidence(points):
    motion = track(ARCH.slice(), TAGS, WALL.through(points))
    assert np.isfinite(motion.coefficients).all()
    assert motion.quality.mean() < 0.2
