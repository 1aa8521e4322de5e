from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.line_phantoms import line_phantom
from myotag.motion import strain_across_lines, track, track_points
from myotag.tags import TagPattern, find_tags
from tests.motion.rings import POINTS, TAGS, WALL, WAVES, TaggedRing, rms_mm

LINES, ACROSS, ALONG = TagPattern(WAVES[:1], (0,), 0), np.array([0.8, 0.6]), np.array([-0.6, 0.8])


def strain_of(gradient):
    motion = SimpleNamespace(directions=ACROSS[None], gradients=lambda _: np.asarray(gradient))
    return strain_across_lines(motion, POINTS)[..., 0]


def test_the_strain_across_lines_is_blind_to_rotation_and_to_motion_along_them():
    squeeze = np.eye(2) - 0.2 * np.outer(ACROSS, ACROSS)
    slide = np.eye(2) + np.outer(ALONG, [0.3, -0.4])
    assert strain_of(squeeze) == pytest.approx((0.8**2 - 1) / 2)
    assert strain_of([[0.6, -0.8], [0.8, 0.6]] @ squeeze @ slide) == pytest.approx((0.8**2 - 1) / 2)


def test_lines_in_one_direction_give_the_strain_across_them():
    ring = TaggedRing()
    motion = track(ring.slice(directions=1), LINES, WALL)
    steps = [ring.track(POINTS + step)[6] - ring.track(POINTS - step)[6] for step in 0.01 * np.eye(2)]
    true, found = strain_of(np.stack(steps, axis=-1) / 0.02), strain_across_lines(motion, POINTS)[6, :, 0]
    shortened = true < -0.1
    assert motion.directions == pytest.approx(ACROSS[None])
    assert found[shortened].mean() == pytest.approx(true[shortened].mean(), abs=0.015)
    assert motion.confidence(POINTS).min() > 0.9


def test_points_move_only_across_lines_in_one_direction():
    ring = TaggedRing()
    with pytest.warns(UserWarning, match="37 degrees"):
        positions, _ = track_points(ring.slice(directions=1), LINES, POINTS, wall=WALL)
    assert rms_mm(positions @ ACROSS[:, None], ring.track(POINTS) @ ACROSS[:, None]) < 0.35
    assert (positions - POINTS) @ ALONG == pytest.approx(0, abs=1e-9)


def test_each_direction_has_its_own_confidence():
    part = TaggedRing().slice()
    part.frames[8:] = TaggedRing().slice(directions=1).frames[8:]
    motion = track(part, TAGS, WALL)
    kept, lost = motion.confidence_by_direction(POINTS)[8:].mean(axis=(0, 1))
    assert kept > 0.9
    assert max(lost, motion.confidence(POINTS)[8:].mean()) < 0.2


def test_inverted_lines_are_fresh_and_trusted_from_the_first_frame():
    ring = TaggedRing(inverted=True, fading=0.85)
    part = ring.slice(directions=1)
    motion = track(part, find_tags(part), WALL)
    assert motion.reference_frame == 0
    assert rms_mm(motion.positions(POINTS) @ ACROSS[:, None], ring.track(POINTS) @ ACROSS[:, None]) < 0.4
    assert motion.confidence(POINTS).mean(axis=1).min() > 0.9


@pytest.mark.parametrize("subject", ["healthy", "patient"])
@pytest.mark.parametrize("tagging", ["spamm", "cspamm"])
def test_line_phantoms_of_another_simulator_are_tracked_unaided(data, subject, tagging):
    found, true, confidence = line_phantom(data, subject, tagging, "xy")
    assert rms_mm(found, true) < 0.4
    assert confidence.mean() > 0.9
