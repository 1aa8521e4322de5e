import numpy as np
import pytest

from myotag.motion import track, track_points
from tests.motion.rings import POINTS, TAGS, WALL, TaggedRing, rms_mm

RING = TaggedRing()
STILL = np.array([[14.0, 15.0], [17.0, 13.0], [100.0, 98.0]])


@pytest.mark.parametrize("wall", [WALL, None], ids=["with a wall", "points as the wall"])
@pytest.mark.parametrize("frame", [None, 6])
def test_points_on_any_frame_are_followed_both_ways(wall, frame):
    true = RING.track(POINTS)
    positions, confidence = track_points(RING.slice(), TAGS, true[frame or 0], frame=frame, wall=wall)
    assert positions[frame or 0] == pytest.approx(true[frame or 0])
    assert rms_mm(positions, true) < 0.35
    assert confidence.mean() > 0.9


@pytest.mark.parametrize("wall", [WALL, None])
def test_points_away_from_the_wall_follow_their_own_tissue(wall):
    part = RING.slice()
    part.frames[4:] = np.roll(part.frames[4:], 1, axis=2)
    positions, confidence = track_points(part, TAGS, STILL, wall=wall)
    assert rms_mm(positions[:4], STILL) < 0.25
    assert rms_mm(positions[4:], np.add(STILL, [part.spacing_mm[0], 0])) < 0.25
    assert confidence.min() > 0.9


def test_a_point_in_the_blood_has_no_confidence():
    assert track_points(RING.slice(), TAGS, WALL.center[None], wall=WALL)[1].max() < 0.5


def test_a_motion_that_is_given_is_not_tracked_again():
    other = TaggedRing(shortening=0.05)
    positions, _ = track_points(RING.slice(), TAGS, POINTS, motion=track(other.slice(), TAGS, WALL))
    assert rms_mm(positions, other.track(POINTS)) < 0.35


@pytest.mark.parametrize("wall", [WALL.scaled(0.1), None], ids=["with a wall", "points as the wall"])
def test_points_in_a_mouse_are_followed_as_well(wall):
    part, tags = RING.slice().scaled(0.1), TAGS.scaled(0.1)
    for points, true in ((POINTS, RING.track(POINTS)), (STILL, STILL)):
        positions, confidence = track_points(part, tags, 0.1 * points, wall=wall)
        assert rms_mm(10 * positions, true) < 0.35
        assert confidence.mean() > 0.9
