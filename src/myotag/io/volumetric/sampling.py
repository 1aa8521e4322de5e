"""Slabs of a volume, at any angle."""

import numpy as np

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Images
from myotag.io.volumetric.volume import Volume


def slab(volume: Volume, points: Floats, through_mm: Floats) -> Images:
    """The mean over a stretch `through_mm` about each point of shape (rows, columns, 3), in every frame.

    The result has shape (frames, rows, columns), and is 0 outside the volume.
    """
    count = int(np.ceil(np.linalg.norm(through_mm) / volume.step_mm(through_mm)))
    depths = (np.arange(count) + 0.5) / count - 0.5
    places = volume.to_voxels(points[..., None, :] + depths[:, None] * through_mm)
    means = _cubic_means(volume.frames_last, places.reshape(-1, count, 3))
    return np.ascontiguousarray(means.T).reshape(-1, *points.shape[:2])


@kernel(fastmath=FAST, nogil=True)
def _cubic_means(voxels: Images, places: Floats) -> Images:
    """Catmull-Rom values of voxels (i, j, k, frames), averaged over those places (n, m, 3) inside them."""
    means = np.zeros((len(places), voxels.shape[3]), np.float32)
    indices, weights = np.empty((3, 4), np.intp), np.empty((3, 4), np.float32)
    for point in range(len(places)):
        mean, inside = means[point], 0
        for place in places[point]:
            if not _taps(place, voxels.shape, indices, weights):
                continue
            inside += 1
            for i in range(4):
                for j in range(4):
                    for k in range(4):
                        weight = weights[0, i] * weights[1, j] * weights[2, k]
                        if abs(weight) > 1e-6:
                            frames = voxels[indices[0, i], indices[1, j], indices[2, k]]
                            for frame in range(len(mean)):
                                mean[frame] += weight * frames[frame]
        for frame in range(len(mean)):
            mean[frame] /= max(inside, 1)
    return means


@kernel(fastmath=FAST)
def _taps(place: Floats, shape: tuple[int, ...], indices: np.ndarray, weights: Images) -> bool:
    """Fill in four indices and weights along each axis, if the place is inside."""
    for axis in range(3):
        if not -0.5 <= place[axis] <= shape[axis] - 0.5:
            return False
        before = int(np.floor(place[axis]))
        t = place[axis] - before
        weights[axis, 0] = -0.5 * t * (1 - t) ** 2
        weights[axis, 1] = 1 + t * t * (1.5 * t - 2.5)
        weights[axis, 2] = t * (0.5 + t * (2 - 1.5 * t))
        weights[axis, 3] = -0.5 * t * t * (1 - t)
        for tap in range(4):
            indices[axis, tap] = min(max(before - 1 + tap, 0), shape[axis] - 1)
    return True
