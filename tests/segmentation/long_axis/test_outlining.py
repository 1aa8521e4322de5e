from dataclasses import replace

import numpy as np
import pytest

from myotag.segmentation.long_axis import detect_long_axis
from myotag.segmentation.validity import is_valid
from myotag.tags import find_tags
from tests.segmentation.long_axis.views import mean_dice, outlined, scanned, subject


def codes(outline):
    return {reason.code for reason in outline.reasons}


def rings():
    scans = map(scanned, (0.3, 0.55, 0.8))
    return [(scan.slice, [scan.contours(frame) for frame in range(10)]) for scan in scans]


@pytest.mark.parametrize(
    ("name", "view", "free_wall", "towards"),
    [
        ("2ch", "two-chamber", "inferior", (0, 1, 0)),
        ("3ch", "three-chamber", "inferolateral", (1, 1, 0)),
        ("4ch", "four-chamber", "anterolateral", (1, 0, 0)),
    ],
)
def test_a_view_is_outlined_and_named_from_its_pixels(name, view, free_wall, towards):
    scan = scanned(name)
    outline = outlined(replace(scan.slice, plane=None))
    hinges = outline.contours[0].endocardium[[0, -1]]
    assert mean_dice(outline, scan) > 0.88
    assert np.linalg.norm(hinges - scan.hinges(0), axis=1).max() < 5
    assert all(is_valid(wall.points) and not wall.closed for wall in outline.contours)
    assert (outline.view, codes(outline)) == (view, set())
    assert (
        outline.sides[np.argmax(subject().to_heart(scan.slice.plane.to_patient(hinges)) @ towards)]
        == free_wall
    )


@pytest.mark.parametrize("level", [-0.2, 0.05, 0.5, 0.9])
def test_a_short_axis_slice_holds_no_long_axis_ventricle(level):
    view = scanned(level).slice
    assert detect_long_axis(view, find_tags(view)) is None


@pytest.mark.parametrize("shape", [(1, 8, 8), (3, 100, 100)])
def test_blank_and_noisy_images_hold_none(shape):
    for frames in (np.zeros(shape, np.float32), np.random.default_rng(0).random(shape, np.float32)):
        assert detect_long_axis(replace(scanned("4ch").slice, frames=frames, times_ms=None), None) is None


def test_a_given_point_rules_out_other_places():
    scan = scanned("4ch")
    tags, center = find_tags(scan.slice), scan.contours(0).center
    assert detect_long_axis(scan.slice, tags, near_mm=center).center_mm == pytest.approx(center, abs=12)
    assert detect_long_axis(scan.slice, tags, near_mm=np.array([4.0, 4.0])) is None


def test_short_axis_walls_keep_a_good_view_good():
    outline = outlined(scanned("4ch").slice, rings())
    assert mean_dice(outline, scanned("4ch")) > 0.88
    assert not outline.reasons


def test_a_plane_far_from_the_apex_is_flagged():
    scan = scanned("2ch", 22.0)
    assert scan.foreshortening > 0.1
    assert "foreshortened" in codes(outlined(scan.slice))


def test_one_image_is_outlined_and_a_wall_that_is_cut_off_is_flagged():
    scan = scanned("2ch")
    assert len(outlined(replace(scan.slice, frames=scan.slice.frames[3:4], times_ms=None)).contours) == 1
    edge = int(scan.contours(0).epicardium[:, 0].max() / 1.5) - 2
    assert "at-edge" in codes(outlined(replace(scan.slice, frames=scan.slice.frames[..., :edge].copy())))
