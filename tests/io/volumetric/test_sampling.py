import numpy as np
from scipy.spatial.transform import Rotation

from myotag.core.study import Plane
from myotag.io.volumetric.sampling import slab
from myotag.io.volumetric.volume import Volume


def test_a_slab_is_exact_on_a_quadratic_field_and_empty_outside():
    affine = np.eye(4)
    affine[:3] = np.c_[Rotation.random(None, np.random.default_rng(0)).as_matrix() * [1, 2, 5], [3, -4, 9]]

    def field(points):
        return points[..., 0] * points[..., 1] / 20 + points[..., 2]

    nodes = np.moveaxis(np.indices((40, 20, 12)), 0, -1) @ affine[:3, :3].T + affine[:3, 3]
    volume = Volume(np.float32([field(nodes), -field(nodes)]), affine)
    points = volume.to_patient(np.random.default_rng(0).uniform([8, 6, 3], [30, 14, 8], (4, 5, 3)))
    np.testing.assert_allclose(
        slab(volume, points, np.array([0, 0, 6.0])), [field(points), -field(points)], atol=1e-3
    )
    assert not slab(volume, points + 500, np.array([0, 0, 6.0])).any()


def test_leaning_tags_say_nothing_of_motion_along_their_axis():
    plane, waves = Plane(np.zeros(3), *np.eye(3)[:2]), np.array([[0.8, 0, -0.6], [0.3, 0.9, 0.2]])
    normals = plane.tag_normals(np.eye(2), waves)
    np.testing.assert_allclose(normals @ np.cross(*waves), 0, atol=1e-12)
    np.testing.assert_allclose(normals[:, :2], np.eye(2), atol=1e-12)
