import numpy as np
import pytest

from myotag.core.polygons import spokes
from myotag.motion import carry_wall, track
from tests.motion.rings import TAGS, WALL, TaggedRing, rms_mm


@pytest.mark.parametrize("drift_mm", [-2.5, 0.0, 2.5])
def test_contours_keep_to_a_wall_that_drifts_through_the_tissue(drift_mm):
    ring = TaggedRing(drift_mm=drift_mm, turn_deg=15)
    part = ring.slice()
    carried = carry_wall(part, TAGS, track(part, TAGS, WALL), WALL)
    true = ring.track(WALL.points + drift_mm * np.vstack([spokes(16), spokes(24)]))[6]
    assert np.array_equal(carried[0].points, WALL.points)
    assert rms_mm(carried[6].points, true) < 1.2


def test_a_mouse_is_carried_as_an_adult_is():
    def carried(scale):
        part, tags, wall = (each.scaled(scale) for each in (TaggedRing(drift_mm=2.5).slice(), TAGS, WALL))
        return carry_wall(part, tags, track(part, tags, wall), wall)[6].points / scale

    assert carried(0.1) == pytest.approx(carried(1.0), abs=0.05)
