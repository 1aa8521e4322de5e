from base64 import b64decode
from xml.etree import ElementTree

import numpy as np

from myotag.core.polygons import area, spokes
from myotag.export.vtk import WallMesh, write_wall_series


def wall(frames, height):
    ring = spokes(60)[:, None] * np.array([20, 25, 30])[:, None]
    points = np.broadcast_to(np.dstack([ring, np.full((60, 3), height)]), (frames, 60, 3, 3))
    return WallMesh(points, {"ecc": np.full((frames, 60, 3), height) * np.arange(frames)[:, None, None]})


def arrays(path):
    return {
        array.get("Name"): np.frombuffer(b64decode(array.text)[4:], array.get("type").lower())
        for array in ElementTree.parse(path).iter("DataArray")
    }


def test_each_frame_holds_closed_rings_with_their_values(tmp_path):
    write_wall_series(tmp_path, [wall(3, 1.0), wall(2, 9.0)], np.array([20.0, 55, 90]))
    steps = list(ElementTree.parse(tmp_path / "wall.pvd").iter("DataSet"))
    assert [step.get("timestep") for step in steps] == ["20", "55", "90"]
    both, last = (arrays(tmp_path / step.get("file")) for step in steps[1:])
    points = both["points"].reshape(-1, 3).astype(float)
    covered = sum(area(points[quad, :2]) for quad in both["connectivity"].reshape(-1, 4))
    np.testing.assert_allclose(covered, 2 * np.pi * (30**2 - 20**2), rtol=0.005)
    np.testing.assert_array_equal(both["ecc"], points[:, 2])
    assert last["ecc"].tolist() == [2] * 180
