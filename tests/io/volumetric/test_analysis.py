import numpy as np
import pytest

import myotag
from myotag.store.archive import load_result
from tests.io.volumetric.phantoms import save_nifti, tag_axes, thick_volumes, volume, wall_tracks

SCANS = {
    "three volumes, 35 degrees off the heart": lambda: thick_volumes(35),
    "one grid": lambda: [volume(tag_axes().T)],
}


@pytest.mark.parametrize("scan", SCANS.values(), ids=SCANS)
def test_wall_points_are_followed_in_space_unaided(tmp_path, scan):
    truth, study = wall_tracks(), myotag.load(save_nifti(tmp_path / "scan", scan()))
    result = myotag.analyze(study)
    errors = np.linalg.norm(result.heart.positions(truth[0]) - truth, axis=2)
    assert np.sqrt(np.mean(errors**2, axis=1)).max() < 0.5
    result.save(tmp_path / "result")
    stored = load_result(tmp_path / "result").study.long_axis[1]
    np.testing.assert_allclose(stored.tag_waves, study.long_axis[1].tag_waves, atol=1e-6)
