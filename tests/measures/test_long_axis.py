import numpy as np
import pytest

from myotag.core.wall import Wall
from myotag.measures import lay_out_arch

ANGLES = np.linspace(0, np.pi, 41)
WALL = Wall(
    *(np.c_[wide * np.cos(ANGLES), long * np.sin(ANGLES)] for wide, long in ((22, 80), (31, 86))),
    closed=False,
)


@pytest.mark.parametrize(
    ("sides", "numbers"),
    [
        (("anterior", "inferior"), (1, 7, 13, 17, 15, 10, 4)),
        (("anterolateral", "inferoseptal"), (6, 12, 16, 17, 14, 9, 3)),
        (("anteroseptal", "inferolateral"), (2, 8, 14, 17, 16, 11, 5)),
        (None, None),
    ],
)
def test_segments_have_their_aha_numbers_where_the_sides_are_known(sides, numbers):
    assert lay_out_arch(WALL, sides).aha_numbers == numbers


def test_segments_run_from_hinge_over_apex_to_hinge():
    layout = lay_out_arch(WALL, ("anterior", "inferior"))
    names = [layout.names[index] for index in layout.segment_of(np.pi * np.array([0.01, 0.43, 0.7, 1, 1.99]))]
    assert names == ["basal anterior", "mid anterior", "apical anterior", "apex", "basal inferior"]
