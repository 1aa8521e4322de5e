from dataclasses import replace

import numpy as np
import pytest

import myotag
from myotag.core.study import Slice
from myotag.simulation import Protocol, Tagging, View, simulate_study
from myotag.tags import find_tags


def slice_with(**settings):
    view = View((100, 128), (1.3, 1.7))
    return simulate_study(2, slices=1, protocol=Protocol(frames=4, **settings), view=view).study.slices[0]


@pytest.mark.parametrize(("spacing", "angle"), [(6.0, 45.0), (7.3, 20.0), (10.0, 80.0)])
def test_spacing_and_angles_are_measured_in_mm_on_non_square_pixels(spacing, angle):
    tags = find_tags(slice_with(tag_spacing_mm=spacing, tag_angle_deg=angle))
    assert tags.spacing_mm == pytest.approx(spacing, rel=0.02)
    assert sorted(tags.angles_deg) == pytest.approx([angle, angle + 90], abs=1.5)


def test_lines_have_one_direction_and_a_pair_has_one_from_each_series():
    assert find_tags(slice_with(tagging=Tagging.LINES)).sources == (0,)
    assert find_tags(slice_with(tagging=Tagging.LINE_PAIR)).sources == (0, 1)


def test_the_fresh_frame_is_found_however_each_frame_is_windowed():
    part = slice_with(frames_before_tags=1)
    gains = np.array([9, 1, 2, 5], np.float32)[:, None, None]
    assert find_tags(replace(part, frames=part.frames * gains)).reference_frame == 1


def test_untagged_noisy_and_blank_images_have_no_tags():
    noise = np.random.default_rng(0).rayleigh(size=(3, 64, 64)).astype(np.float32)
    assert find_tags(slice_with(tagging=Tagging.NONE)) is None
    assert find_tags(Slice(noise, (1.4, 1.4))) is None
    assert find_tags(Slice(0 * noise, (1.4, 1.4))) is None


def test_real_scans(data):
    grid = find_tags(myotag.load(data / "tagged/amrg/short-axis/0053").slices[0])
    assert grid.spacing_mm == pytest.approx(7.0, abs=0.1)
    assert grid.reference_frame == 0
    assert find_tags(myotag.load(data / "tagged/unlabelled/late-tags.nii.gz").slices[0]).reference_frame == 1
    assert find_tags(myotag.load(data / "tagged/amrg/untagged").slices[0]) is None


def test_in_a_tight_crop_the_tags_are_those_of_the_fresh_frame_and_not_of_the_turned_ones():
    pixels = np.moveaxis(np.indices((44, 44))[::-1], 0, -1) @ [1, 1j] - (21.5 + 21.5j)
    origins = [pixels * np.exp(-1j * np.radians(45 + turn)) for turn in (0, 5, 7, 7, 6, 5)]
    frames = [(2 + np.cos(1.2 * each.real)) * (2 + np.cos(1.2 * each.imag)) for each in origins]
    noise = np.random.default_rng(0).normal(0, 0.2, np.shape(frames))
    tags = find_tags(Slice((frames + noise).astype(np.float32), (1.3, 1.3)))
    assert tags.reference_frame == 0
    assert sorted(tags.angles_deg) == pytest.approx([45, 135], abs=0.5)
