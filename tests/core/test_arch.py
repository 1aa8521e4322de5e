import numpy as np
import pytest
import shapely

from myotag.core.polygons import area, headings
from myotag.core.wall import Label, Wall

SPACING = (1.0, 1.25)


def u_shape(turn=0.0, counts=(40, 55)):
    """Half ellipses, with a wall that thins from 10 mm at the base to 5 mm at the apex."""
    axes = np.stack([headings(turn), headings(turn + np.pi / 2)])
    inner, outer = (
        100 + headings(np.linspace(0, np.pi, count)) * radii @ axes
        for count, radii in zip(counts, ([22, 75], [32, 80]), strict=True)
    )
    return Wall(inner, outer, closed=False)


@pytest.mark.parametrize("turn", [0.0, 2.0, 4.0])
def test_depths_run_from_border_to_border_and_along_from_hinge_to_hinge(turn):
    wall, along = u_shape(turn), np.linspace(0, 2 * np.pi, 41)
    inner, middle, outer = wall.at(along, np.array([-1.0, 0.0, 1.0])).swapaxes(0, 1)
    assert area(wall.endocardium) > 0
    for points, border in ((inner, wall.endocardium), (outer, wall.epicardium)):
        assert shapely.distance(shapely.points(points), shapely.LineString(border)).max() < 0.6
        assert points[[0, -1]] == pytest.approx(border[[0, -1]], abs=0.6)
    steps = np.diff(middle, axis=0)
    lengths = np.linalg.norm(steps, axis=1, keepdims=True)
    assert lengths == pytest.approx(lengths.mean(), rel=0.02)
    assert wall.tangents((along[1:] + along[:-1]) / 2) == pytest.approx(steps / lengths, abs=0.02)


def test_locating_undoes_placing_also_beyond_the_hinges():
    arch = u_shape(1.0).chart
    along, depths = np.linspace(-0.3, 2 * np.pi + 0.3, 77), np.linspace(-1.3, 2, 5)
    found, outwards, half = arch.locate(arch.points(along, depths).reshape(-1, 2))
    assert found == pytest.approx(along.repeat(5), abs=1e-4)
    assert outwards / half == pytest.approx(np.tile(depths, 77), abs=1e-3)


def test_the_atrium_is_outside_the_wall():
    distances = u_shape().chart.distance_mm(np.array([[127.0, 94.0], [127.0, 112.0], [100.0, 110.0]]))
    assert distances == pytest.approx([6, -4.7, 21.8], abs=0.5)


def test_labels_leave_no_sliver_along_the_base():
    wall = u_shape()
    longer = Wall(wall.endocardium, np.r_[[[132, 96]], wall.epicardium, [[68, 96]]], closed=False)
    labels = longer.labels((160, 200), SPACING)
    assert set(labels[:85, 80:120].ravel()) == {Label.BACKGROUND, Label.CAVITY}
    assert np.sum(labels == Label.CAVITY) * 1.25 == pytest.approx(np.pi * 22 * 75 / 2, rel=0.02)


def test_an_open_wall_scales_with_its_pixels():
    wall, along, depths = u_shape(), np.linspace(0, 2 * np.pi, 9), np.array([-1.0, 1.0])
    assert wall.scaled(0.1).at(along, depths) == pytest.approx(0.1 * wall.at(along, depths))
