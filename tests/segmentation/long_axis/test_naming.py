import numpy as np
import pytest

from myotag.core.study import TOWARDS_BASE, Plane
from myotag.segmentation.evidence.network_inputs import AZIMUTHS
from myotag.segmentation.long_axis.naming import name_view
from tests.segmentation.scenes import arch

UPRIGHT, NO_IDEA = arch(angle=0.0), np.zeros((1, AZIMUTHS))
# Across the ventricle, the direction that is nearest to the patient's feet.
DOWN = np.array([0, 0, -1]) + TOWARDS_BASE[2] * TOWARDS_BASE
DOWN /= np.linalg.norm(DOWN)
LEFT = np.cross(DOWN, TOWARDS_BASE)


def seen_at(degrees):
    return 12 * np.cos(np.radians(np.arange(AZIMUTHS) * 360 / AZIMUTHS - degrees))[None]


def plane(first_side):
    return Plane(np.zeros(3), first_side, -TOWARDS_BASE)


@pytest.mark.parametrize(
    ("first_side", "view", "sides"),
    [
        (DOWN, "two-chamber", ("inferior", "anterior")),
        (-DOWN, "two-chamber", ("anterior", "inferior")),
        (LEFT, "four-chamber", ("anterolateral", "inferoseptal")),
        (-(LEFT + DOWN) / np.sqrt(2), "three-chamber", ("anteroseptal", "inferolateral")),
    ],
)
def test_geometry_alone_names_a_view(first_side, view, sides):
    assert LEFT[0] > 0
    assert name_view(NO_IDEA, UPRIGHT, plane(first_side)) == (view, sides)


def test_the_images_alone_name_a_view_or_leave_it_open():
    assert name_view(seen_at(170), UPRIGHT, None) == ("four-chamber", ("inferoseptal", "anterolateral"))
    assert name_view(np.maximum(seen_at(105), seen_at(285)), UPRIGHT, None) == ("two-chamber", None)
    assert name_view(NO_IDEA, UPRIGHT, None) == ("oblique", None)
    assert name_view(4 * seen_at(138), UPRIGHT, None)[0] == "oblique"


def test_geometry_outranks_the_images_unless_it_is_made_up():
    assert name_view(seen_at(285), UPRIGHT, plane(DOWN))[1] == ("inferior", "anterior")
    assert name_view(seen_at(285), UPRIGHT, Plane(np.zeros(3), DOWN, LEFT))[1] == ("anterior", "inferior")
