from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.faults import breathed, changed, joined, reordered
from myotag.checks import sequence_reasons
from myotag.core.study import Slice
from myotag.simulation import Beat, Protocol, Tagging, simulate_study
from myotag.tags import find_tags
from tests.checks.cines import VIEW, codes, faults, stack


def found(cine, phantom=None):
    phantom = phantom or stack().phantoms[1]
    return codes(sequence_reasons(cine, find_tags(phantom.slice), phantom.contours(0)))


def simulated(beat=Beat(), **settings):  # noqa: B008 (frozen)
    return simulate_study(3, slices=1, beat=beat, protocol=Protocol(**settings), view=VIEW).phantoms[0]


@pytest.mark.parametrize("factor", [1, 0.1])
def test_each_fault_is_given_its_own_cause_at_any_pixel_size(factor):
    phantom = stack().phantoms[1]
    tags, wall = find_tags(phantom.slice).scaled(factor), phantom.contours(0).scaled(factor)
    wanted, named = {}, {}
    for name, (code, cine) in faults().items():
        wanted[name] = [] if code in ("late-start", "too-few-frames") else [code]
        named[name] = codes(sequence_reasons(cine.scaled(factor), tags, wall))
    assert named == wanted


@pytest.mark.parametrize("name", ["Slices end to end", "Reversed", "Shuffled", "Frame of another slice"])
def test_order_is_checked_where_no_ventricle_was_found(name):
    code, cine = faults()[name]
    assert codes(sequence_reasons(cine, find_tags(stack().phantoms[1].slice), None)) == [code]


@pytest.mark.parametrize("tagging", Tagging)
def test_every_kind_of_tags_passes_clean_and_shows_a_jump_and_a_shuffle(tagging):
    phantom = simulated(tagging=tagging, frames=16, frame_ms=45.0)
    assert found(phantom.slice, phantom) == []
    jumped = breathed(phantom.slice, 6, np.array([2.0, -6.0]), phantom.contours(0))
    assert found(jumped, phantom) == ["breath-jump"]
    shuffled = reordered(phantom.slice, np.random.default_rng(1).permutation(16))
    assert found(shuffled, phantom) == ["frames-out-of-order"]


@pytest.mark.parametrize(
    ("beat", "settings"),
    [
        (Beat(), {"frames": 9, "frame_ms": 85.0}),
        (Beat(), {"frames": 12, "frame_ms": 60.0, "frames_before_tags": 2}),
        (Beat(), {"frames": 12, "frame_ms": 60.0, "tag_flip_deg": 180.0, "snr": 10.0}),
        (Beat(shortening=0.03), {"frames": 12, "frame_ms": 60.0, "fading_ms": 250.0}),
        (Beat(0.24, shift_mm=(4, 3), drag=1, systole_ms=200, cycle_ms=430), {"frames": 10}),
    ],
)
def test_clean_cines_pass(beat, settings):
    phantom = simulated(beat, **settings)
    assert found(phantom.slice, phantom) == []


def test_frames_that_were_windowed_one_by_one_to_8_bits_pass():
    cine = stack().phantoms[1].slice
    windowed = changed(cine, slice(None), lambda image: np.rint(255 * image / np.quantile(image, 0.99)))
    assert found(replace(cine, frames=windowed.frames.clip(0, 255))) == []


@pytest.mark.parametrize("frames", [1, 2])
def test_last_frames_that_caught_the_next_beats_tags_pass(frames):
    cine = stack().phantoms[1].slice
    mixed = replace(cine, frames=(cine.frames[:frames] + cine.frames[-frames:]) / 2)
    assert found(joined(cine, mixed)) == []


def test_two_series_of_one_slice_in_turn_are_named():
    phantom = simulated(tagging=Tagging.LINE_PAIR, frames=16, frame_ms=45.0)
    cine = Slice(np.stack(phantom.slice.tag_sources, axis=1).reshape(32, *VIEW.shape), VIEW.spacing_mm)
    assert codes(sequence_reasons(cine, find_tags(cine), phantom.contours(0))) == ["slices-interleaved"]


def test_a_jump_is_found_though_the_heart_comes_back():
    there = breathed(stack().phantoms[1].slice, 5, np.array([0.0, 6.0]))
    assert found(breathed(there, 10, np.array([0.0, -6.0]))) == ["breath-jump"]


def test_frames_missing_from_the_middle_are_flagged():
    phantom = simulated(frames=30, frame_ms=26.0)
    assert found(reordered(phantom.slice, np.r_[:12, 20:30]), phantom) == ["abrupt-change"]


@given(
    st.tuples(st.integers(1, 16), st.integers(1, 70), st.integers(1, 70)),
    st.sampled_from([0, 1e-20, 1, 1e20]),
    st.sampled_from([0, -3]),
    st.booleans(),
)
def test_any_pixels_give_at_most_one_reason_and_no_error(shape, gain, offset, tagged):
    phantom = stack().phantoms[1]
    frames = (np.random.default_rng(0).random(shape, np.float32) + offset) * np.float32(gain)
    tags = find_tags(phantom.slice) if tagged else None
    for wall in (None, phantom.contours(0)):
        assert len(sequence_reasons(Slice(frames, VIEW.spacing_mm), tags, wall)) <= 1
