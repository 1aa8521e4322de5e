import numpy as np
import pytest

from myotag.evaluation.scores import dice
from myotag.segmentation.long_axis import trace_open_wall
from myotag.segmentation.long_axis.borders import first_guess, untangled
from myotag.segmentation.long_axis.pose import Pose
from myotag.segmentation.shape.control_points import APEX, ENDS, circles
from myotag.segmentation.validity import is_valid
from tests.segmentation.scenes import CENTER, arch, turned_window, wall_evidence

SHAPE, SPACING = (110, 130), (1.1, 1.3)


@pytest.mark.parametrize("angle", [0.0, 2.0, 4.0])
@pytest.mark.parametrize("size", [1.0, 0.1])
def test_a_mask_gives_back_its_wall_at_any_turn_and_size(angle, size):
    truth = arch(angle=angle)
    labels = truth.labels(SHAPE, SPACING)
    traced = trace_open_wall(labels, (SPACING[0] * size, SPACING[1] * size)).scaled(1 / size)
    assert dice(traced.labels(SHAPE, SPACING) == 2, labels == 2) > 0.96
    assert np.linalg.norm(traced.points[ENDS] - truth.points[ENDS], axis=1).max() < 2 * max(SPACING)
    assert np.linalg.norm(traced.endocardium[APEX] - truth.endocardium[APEX]) < 2


def test_rings_whole_or_open_and_masks_without_a_wall_are_no_arch():
    ring = circles(CENTER, 22, 31).labels(SHAPE, SPACING)
    opened = np.where((np.arange(SHAPE[0])[:, None] < 38) & (ring == 2), 0, ring).astype(np.uint8)
    cavity = (arch().labels(SHAPE, SPACING) == 1).astype(np.uint8)
    for labels in (ring, opened, cavity, 2 * cavity, 0 * ring):
        assert trace_open_wall(labels, SPACING) is None


def test_the_first_guess_follows_the_evidence_and_not_the_pose():
    truth = arch(width_mm=18, thickness_mm=13)
    guess = first_guess(wall_evidence(truth, turned_window()), truth.points[ENDS], Pose.of(arch(angle=0.8)))
    assert np.linalg.norm(guess.points - truth.points, axis=1).max() < 1.5


@pytest.mark.parametrize("noise_mm", [2, 5, 40])
def test_any_points_are_made_valid(noise_mm):
    rng, wall = np.random.default_rng(0), arch(thickness_mm=3)
    for _ in range(20):
        assert is_valid(untangled(wall.points + rng.normal(0, noise_mm, (42, 2)), Pose.of(wall)).points)
