from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from myotag.core.study import Slice
from myotag.measures import SegmentLayout, measure_strain
from myotag.motion import track
from myotag.segmentation.shape.control_points import circles
from myotag.simulation import Beat, Protocol, Tagging, View, simulate_study
from myotag.tags import find_tags
from tests.motion.rings import POINTS, TAGS, WALL, TaggedRing, rms_mm


def simulate(beat, **protocol):
    settings = Protocol(frames=12, frame_ms=55.0, **protocol)
    return simulate_study(3, slices=1, beat=beat, protocol=settings, view=View((88, 88))).phantoms[0]


@pytest.mark.parametrize(
    "ring",
    [TaggedRing(), TaggedRing(delay=0.3), TaggedRing(frames=5, turn_deg=12)],
    ids=["even", "one side late", "over half a tag between frames"],
)
def test_the_wall_is_followed_between_blood_and_still_tissue(ring):
    assert rms_mm(track(ring.slice(), TAGS, WALL).positions(POINTS), ring.track(POINTS)) < 0.3


@pytest.mark.parametrize(("inner_mm", "outer_mm"), [(19, 33), (23, 29), (19, 29), (23, 33)])
def test_contours_two_millimetres_off_do_little_harm(inner_mm, outer_mm):
    ring = TaggedRing()
    motion = track(ring.slice(), TAGS, circles(WALL.center, inner_mm, outer_mm))
    assert rms_mm(motion.positions(POINTS), ring.track(POINTS)) < 0.45


@pytest.mark.parametrize(
    "tagging", [Tagging.GRID, Tagging.LINE_PAIR, Tagging.CSPAMM, Tagging.CSPAMM_MAGNITUDE]
)
def test_every_pattern_with_two_directions_is_tracked(tagging):
    phantom = simulate(Beat(), tagging=tagging, tag_spacing_mm=8.0)
    wall = phantom.contours(0)
    motion = track(phantom.slice, find_tags(phantom.slice), wall)
    middle = (wall.endocardium + wall.epicardium) / 2
    assert rms_mm(motion.positions(middle), phantom.track(middle)) < 0.3


def test_frames_before_the_fresh_tags_are_tracked_too():
    phantom = simulate(Beat(), frames_before_tags=2, fading_ms=700.0)
    wall = phantom.contours(2)
    motion = track(phantom.slice, find_tags(phantom.slice), wall)
    middle = (wall.endocardium + wall.epicardium) / 2
    true = phantom.track(middle)[:2]
    assert np.array_equal(motion.positions(middle)[2], middle)
    assert rms_mm(motion.positions(middle)[:2], true) < 0.4 < rms_mm(middle, true)


def test_rigid_motion_gives_no_strain_in_any_segment_or_layer():
    beat = Beat(0.0, 0.0, rotation_deg=10.0, shear_deg=0.0, shift_mm=(4, -3), unevenness=0.0)
    phantom = simulate(beat)
    wall = phantom.contours(0)
    strain = measure_strain(track(phantom.slice, find_tags(phantom.slice), wall), wall, None, SegmentLayout())
    beats = np.array([beat.activation(time) for time in phantom.protocol.times_ms])
    assert np.abs(strain.curves.along("measure", ["ecc", "err"]).values).max() < 0.005
    assert strain.curve("rotation_deg") == pytest.approx(10 * (beats - beats[0]), abs=0.3)


def test_confidence_falls_when_the_tags_are_gone():
    confidence = track(TaggedRing().slice(last_tagged_frame=7), TAGS, WALL).confidence(POINTS)
    assert confidence[:8].min() > 0.9
    assert confidence[8:].mean(axis=1).max() < 0.2


def test_separate_windowing_of_frames_changes_nothing():
    part = TaggedRing().slice()
    gains = np.geomspace(1e-3, 1e6, len(part.frames), dtype=np.float32)[:, None, None]
    plain, scaled = (track(each, TAGS, WALL) for each in (part, replace(part, frames=part.frames * gains)))
    assert rms_mm(plain.positions(POINTS), scaled.positions(POINTS)) < 0.01


def test_the_result_does_not_depend_on_the_number_of_threads():
    results = []
    for threads in (1, 4):
        with threadpool_limits(threads):
            results.append(track(TaggedRing().slice(), TAGS, WALL).coefficients)
    assert np.array_equal(*results)


@pytest.mark.parametrize(
    ("scale", "wall"),
    [(0, WALL), (1, WALL.through(WALL.points + np.array([500, -300]))), (1, circles(WALL.center, 0.5, 1))],
    ids=["blank images", "outside the image", "a speck in the blood"],
)
def test_nothing_to_track_gives_finite_motion_without_confidence(scale, wall):
    part = TaggedRing().slice()
    motion = track(Slice(part.frames * scale, part.spacing_mm), TAGS, wall)
    assert np.isfinite(motion.coefficients).all()
    assert motion.quality.mean() < 0.2
