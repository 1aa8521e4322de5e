from dataclasses import replace

import numpy as np
import pytest

import myotag
from myotag.motion import track, track_points
from myotag.motion.tracker import _Tracker
from tests.motion.rings import OUTER_MM, POINTS, TAGS, WALL, TaggedRing, rms_mm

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


def signed_areas(positions, shape):
    """Of the cells of a grid of tracks, shape (frames, rows - 1, columns - 1)."""
    grid = positions.reshape(len(positions), *shape, 2) @ [1, 1j]
    return ((grid[:, 1:, 1:] - grid[:, :-1, :-1]).conj() * (grid[:, 1:, :-1] - grid[:, :-1, 1:])).imag / 2


def test_tracks_pass_smoothly_from_the_wall_to_still_tissue_and_are_trusted_only_where_right():
    radii = np.arange(22, 50, 0.25)
    line = WALL.center + np.outer(radii, [-0.8, 0.6])
    positions, confidence = track_points(RING.slice(), TAGS, line, wall=WALL)
    assert np.linalg.norm(np.diff(positions, axis=1), axis=-1).max() < 0.7
    true = np.where(radii[:, None] < OUTER_MM, RING.track(line), line)
    errors = np.linalg.norm(positions - true, axis=-1)
    # The contours may be 2 mm off, so tissue that near moves with the wall.
    judged = (radii < OUTER_MM) | (radii > OUTER_MM + 4)
    assert errors[:, judged][confidence[:, judged] > 0.5].max() < 1.5
    assert confidence[:, (radii < OUTER_MM) | (radii > 44)].min() > 0.7


@pytest.mark.parametrize("frame", [0, 3])
def test_a_cavity_that_closes_does_not_fold(frame):
    motion = track(RING.slice(), TAGS, WALL)
    crossing = replace(motion, coefficients=3.3 * motion.coefficients)
    endocardium = crossing.positions(WALL.endocardium)[6]
    assert np.vecdot(endocardium - endocardium.mean(axis=0), WALL.endocardium - WALL.center).min() < 0
    side = np.arange(-20, 20.1, 0.5)
    grid = WALL.center + np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)
    positions, confidence = track_points(RING.slice(), TAGS, grid, frame=frame, motion=crossing)
    assert signed_areas(positions, (len(side),) * 2).min() > 0
    assert confidence[6, np.linalg.norm(grid - WALL.center, axis=1) < 12].max() < 0.5


def test_a_track_does_not_depend_on_the_other_points():
    points = WALL.center + np.outer([26, 35, 42], [0.6, -0.8])
    motion = track(RING.slice(), TAGS, WALL)
    together = track_points(RING.slice(), TAGS, points, motion=motion)[0]
    alone = [track_points(RING.slice(), TAGS, point[None], motion=motion)[0] for point in points]
    assert np.concatenate(alone, axis=1) == pytest.approx(together, abs=0.3)


def test_following_points_of_the_wall_tracks_it_once(monkeypatch):
    runs, run = [], _Tracker.run
    monkeypatch.setattr(_Tracker, "run", lambda tracker: runs.append(tracker) or run(tracker))
    study = myotag.Study((RING.slice(),))
    myotag.segment(study)
    in_outlining = len(runs)
    myotag.track(study, POINTS[1::3] / study.slices[0].spacing_mm)
    assert len(runs) == 2 * in_outlining > 0
