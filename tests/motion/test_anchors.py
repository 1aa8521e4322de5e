from dataclasses import replace

import numpy as np
import pytest

from myotag.core.errors import InputError
from myotag.motion import Anchor, anchored, track
from tests.motion import arches
from tests.motion.rings import POINTS, TAGS, WALL, TaggedRing, rms_mm
from tests.motion.slips import segment_errors, slipping, worst_node

RING, ARCH = TaggedRing(frames=17), arches.TaggedArch(frames=17)
CINE, END_SYSTOLE = RING.slice(), 8


@pytest.fixture(scope="module")
def motion():
    return track(CINE, TAGS, WALL)


@pytest.mark.parametrize(
    ("phantom", "wall", "along"),
    [(RING, WALL, 0.6), (RING, WALL, 3.8), (ARCH, arches.WALL, 1.0)],
    ids=["ring", "ring, opposite", "arch"],
)
def test_one_drag_undoes_a_slip_in_all_the_frames_that_follow_it(phantom, wall, along):
    cine = slipping(phantom.slice(), wall, phantom.track, along)
    slipped = track(cine, TAGS, wall)
    mended = anchored(cine, TAGS, slipped, [worst_node(slipped, wall, phantom.track, END_SYSTOLE)])
    assert segment_errors(slipped, wall, phantom.track)[END_SYSTOLE].max() > 0.05
    assert segment_errors(mended, wall, phantom.track)[6:].max() < 0.02
    assert mended.quality[6:].min() > 0.5


@pytest.mark.parametrize("scale", [1.0, 0.1])
def test_a_slip_of_the_whole_wall_is_undone_where_it_began_and_no_earlier(scale):
    cine, jumped = RING.slice(), np.arange(RING.frames) >= 4
    cine.frames[jumped] = np.roll(cine.frames[jumped], 4, axis=2)

    def tracks(points):
        return RING.track(points) + jumped[:, None, None] * [4 * cine.spacing_mm[0], 0]

    slipped = track(cine, TAGS, WALL)
    assert rms_mm(slipped.positions(POINTS), tracks(POINTS)) > 5
    node = worst_node(slipped, WALL, tracks, END_SYSTOLE)
    node = Anchor(tuple(np.multiply(node.point_mm, scale)), node.frame, np.multiply(node.position_mm, scale))
    mended = anchored(cine.scaled(scale), TAGS.scaled(scale), slipped.scaled(scale), [node])
    assert rms_mm(mended.positions(scale * POINTS) / scale, tracks(POINTS)) < 0.3


def test_a_node_that_is_dropped_beside_its_own_tag_snaps_back(motion):
    mended = anchored(CINE, TAGS, motion, [worst_node(motion, WALL, RING.track, END_SYSTOLE)])
    assert np.array_equal(mended.coefficients, motion.coefficients)


def test_anchors_that_the_tags_deny_are_met_gently_and_lose_confidence(motion):
    points = WALL.at(np.array([0.6, 0.9]), np.zeros(1))[:, 0]
    wanted = motion.positions(points)[[8, 11], [0, 1]] - [2.8, 2.1]
    anchors = [Anchor(tuple(points[0]), 8, tuple(wanted[0])), Anchor(tuple(points[1]), 11, tuple(wanted[1]))]
    bent = anchored(CINE, TAGS, motion, anchors)
    assert bent.positions(points)[[8, 11], [0, 1]] == pytest.approx(wanted, abs=0.01)
    assert bent.confidence(points)[8, 0] < 0.5
    moved = np.linalg.norm(bent.positions(points) - motion.positions(points), axis=-1)[:, 0]
    assert moved[0] == 0
    assert np.abs(np.diff(moved)).max() < 1.3
    opposite = WALL.at(np.array([3.9]), np.zeros(1))[0]
    assert rms_mm(bent.positions(opposite), motion.positions(opposite)) < 0.1


@pytest.mark.parametrize(
    "change", [{"frame": 0}, {"frame": 17}, {"point_mm": (0.0, 0.0)}, {"position_mm": (np.nan, 1.0)}]
)
def test_an_anchor_that_can_hold_nothing_is_refused(motion, change):
    with pytest.raises(InputError):
        anchored(CINE, TAGS, motion, [replace(worst_node(motion, WALL, RING.track, 8), **change)])


@pytest.mark.parametrize(("phantom", "wall"), [(RING, WALL), (ARCH, arches.WALL)], ids=["ring", "arch"])
@pytest.mark.parametrize("frame", [2, END_SYSTOLE, 16])
def test_motion_is_measured_from_the_frame_that_is_chosen(phantom, wall, frame):
    true = phantom.track(wall.at(np.linspace(0.1, 6.2, 30), np.array([-0.6, 0, 0.6])).reshape(-1, 2))
    chosen = track(phantom.slice(), TAGS.from_frame(frame), wall.through(phantom.track(wall.points)[frame]))
    assert chosen.reference_frame == frame
    assert rms_mm(chosen.positions(true[frame]), true) < 0.35
    assert rms_mm(chosen.as_tagged().positions(true[frame]), true[0]) < 0.35
    assert chosen.confidence(true[frame]).mean() > 0.9
