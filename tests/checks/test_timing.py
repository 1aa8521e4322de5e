from dataclasses import replace

import numpy as np
import pytest

from benchmarks.faults import reordered
from myotag.checks import motion_reasons, sequence_reasons
from myotag.motion import track
from myotag.simulation import Beat, Protocol, View, simulate_study
from myotag.tags import TagPattern, find_tags
from tests.checks.cines import VIEW, codes
from tests.motion.arches import WALL, TaggedArch
from tests.motion.rings import WAVES


def found(beat=Beat(), view=VIEW, *, factor=1.0, spacing_error=0.0, **settings):  # noqa: B008 (frozen)
    (phantom,) = simulate_study(3, slices=1, beat=beat, protocol=Protocol(**settings), view=view).phantoms
    cine = replace(phantom.slice, times_ms=None).scaled(factor)
    tags = find_tags(phantom.slice).scaled(factor * (1 + spacing_error))
    wall = phantom.contours(tags.reference_frame).scaled(factor)
    return codes(motion_reasons(cine, tags, wall, track(cine, tags, wall)))


@pytest.mark.parametrize("factor", [1, 0.1])
@pytest.mark.parametrize(
    ("first_frame_ms", "wanted"), [(40, []), (80, ["late-start"]), (150, ["late-start"])]
)
def test_a_late_start_shows_in_the_tags_at_any_pixel_size(first_frame_ms, wanted, factor):
    assert found(first_frame_ms=first_frame_ms, frames=10, frame_ms=55.0, factor=factor) == wanted


def test_a_late_start_is_judged_by_what_it_costs_not_by_the_clock():
    assert found(Beat(shortening=0.06), first_frame_ms=80.0, frames=10, frame_ms=55.0) == []
    fast = Beat(systole_ms=150, cycle_ms=400)
    assert found(fast, first_frame_ms=40.0, frames=10, frame_ms=25.0) == ["late-start"]


def test_a_late_start_shows_in_the_relaxed_wall_if_the_spacing_was_taken_from_bent_tags():
    settings = {"first_frame_ms": 130.0, "frames": 16, "frame_ms": 50.0, "fading_ms": 900.0}
    assert found(spacing_error=-0.07, **settings) == ["late-start"]


def test_an_unsure_spacing_is_no_late_start_in_a_tight_crop():
    assert found(view=View((52, 52), (1.5, 1.5)), spacing_error=0.03, frames=10, frame_ms=55.0) == []


@pytest.mark.parametrize(("frames", "wanted"), [(5, ["too-few-frames"]), (9, []), (12, [])])
def test_frames_too_far_apart_for_the_peak_are_flagged(frames, wanted):
    assert found(frames=frames, frame_ms=np.round(750 / frames)) == wanted


@pytest.mark.parametrize(("missing", "wanted"), [(0, []), (2, ["late-start"])])
def test_a_late_start_shows_in_a_long_axis_wall(missing, wanted):
    arch = TaggedArch()
    cine, wall = reordered(arch.slice(), slice(missing, None)), WALL.through(arch.track(WALL.points)[missing])
    tags = TagPattern(WAVES, (0, 0), 0)
    assert codes(motion_reasons(cine, tags, wall, track(cine, tags, wall))) == wanted
    assert sequence_reasons(cine, tags, wall) == ()
