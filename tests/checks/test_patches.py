import numpy as np

from myotag.checks.patches import Patches
from myotag.core.study import Slice
from myotag.tags import TagPattern


def test_phasors_are_each_patchs_detail_times_the_wave_of_its_own_series():
    series = np.random.default_rng(0).random((2, 3, 23, 31), np.float32)
    cine = Slice(series.mean(axis=0), (1.9, 2.66), tag_sources=tuple(series))
    tags = TagPattern(2 * np.pi / 7 * np.array([[0.6, 0.8], [-0.8, 0.6]]), (1, 0), 0)
    patches = Patches.of(cine, tags)

    def tiles(images):
        return images[:, :20, :28].reshape(3, 4, 5, 4, 7).swapaxes(2, 3).reshape(3, 16, 5, 7)

    y, x = np.indices((5, 7))
    for direction, (source, vector) in enumerate(zip(tags.sources, tags.wave_vectors, strict=True)):
        detail = tiles(series[source]) - tiles(series[source]).mean(axis=(2, 3), keepdims=True)
        wave = np.exp(-1j * (1.9 * vector[0] * x + 2.66 * vector[1] * y))
        np.testing.assert_allclose(
            patches.phasors[:, direction], (detail * wave).mean(axis=(2, 3)), atol=1e-5
        )
    np.testing.assert_allclose(patches.brightness, tiles(cine.frames).mean(axis=(2, 3)), rtol=1e-5)
    np.testing.assert_allclose(patches.centers_mm[5], [10 * 1.9, 7 * 2.66])
