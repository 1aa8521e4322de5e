import numpy as np
import pytest

from myotag.core.study import Plane, Slice
from myotag.segmentation.long_axis.crossing import misses_apex, pose_from_rings, ring_offsets
from myotag.segmentation.shape.control_points import circles
from tests.segmentation.scenes import CENTER, arch

X, Y, Z = np.eye(3)
FRAMES = np.zeros((1, 4, 4), np.float32)
# The base is at z = 0, and the cavity's tip at z = -85.
VIEW = Slice(FRAMES, (1.0, 1.0), plane=Plane(np.array([0, 0, CENTER[1] - 42.5]), X, -Z))


def stack(depths=range(10, 80, 10), length=85.0, wall=9.0, shift=(0.0, 0.0)):
    slices = []
    for depth in depths:
        radii = [(24 + more) * np.sqrt(1 - (depth / (length + more)) ** 2) for more in (0, wall)]
        ring = circles(np.array([CENTER[0], 0.0]) + shift, *radii)
        slices.append((Slice(FRAMES, (1.0, 1.0), plane=Plane(-depth * Z, X, Y)), [ring]))
    return slices


def test_rings_say_where_the_ventricle_lies_in_a_plane_along_them():
    pose = pose_from_rings(VIEW, stack())
    assert pose.center_mm == pytest.approx(CENTER, abs=3)
    assert pose.along == pytest.approx([0, 1])


def test_a_plane_beside_or_parallel_to_the_rings_or_without_geometry_gets_no_pose():
    assert pose_from_rings(VIEW, stack(shift=(0, 40))) is None
    assert pose_from_rings(stack()[0][0], stack()) is None
    assert pose_from_rings(Slice(FRAMES, (1.0, 1.0)), stack()) is None


def test_rings_correct_a_walls_thickness_but_not_for_their_own_breath_hold():
    offsets, says = ring_offsets(VIEW, stack(wall=12, shift=(4, 0)), 0, arch(angle=0.0))
    assert offsets[[3, 17, 24, 38]] == pytest.approx([0, 0, 3, -3], abs=0.5)
    assert says[[3, 10]] == pytest.approx([1, 0], abs=0.05)


def test_a_cavity_past_the_apex_shows_foreshortening_and_a_short_stack_cannot_say():
    wall = arch(angle=0.0)
    assert misses_apex(VIEW, stack(range(10, 100, 12), length=105), 0, wall) is True
    assert misses_apex(VIEW, stack(), 0, wall) is False
    assert misses_apex(VIEW, stack([10, 30]), 0, wall) is None
