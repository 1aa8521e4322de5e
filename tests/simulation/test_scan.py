from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from myotag.simulation import (
    Beat,
    Build,
    Infarct,
    Protocol,
    View,
    draw_subject,
    random_scan,
    scan_plane,
    scan_subject,
    simulate_study,
)
from myotag.simulation.heart import Part
from tests.studies import SHORT_PROTOCOL, SMALL_VIEW, one_slice, three_slices, turn_deg, wall_dice

TWO_FRAMES = Protocol(frames=2, frame_ms=310)


def scan_of(beat=Beat(), protocol=TWO_FRAMES, view=SMALL_VIEW, *, level=0.4, turn_deg=None, **breath_hold):  # noqa: B008
    subject = draw_subject(1, build=Build.NORMAL, beat=beat)
    plane = subject.short_axis(level) if turn_deg is None else subject.long_axis(turn_deg)
    return scan_plane(subject, plane, protocol, view, np.random.default_rng(0), **breath_hold)


def mid_wall(scan):
    wall = scan.contours(0)
    return (wall.endocardium + wall.epicardium) / 2


def test_true_tracks_start_where_they_are_asked_to():
    scan = scan_of(Beat(infarct=Infarct(1.0)))
    assert scan.track(mid_wall(scan))[0] == pytest.approx(mid_wall(scan), abs=1e-4)


@pytest.mark.parametrize(("mirrored", "turn_deg"), [(False, None), (True, None), (True, 100.0)])
def test_the_tags_move_with_the_true_tracks(mirrored, turn_deg):
    view = View((130, 140), (1.0, 1.1), angle_deg=70, mirrored=mirrored)
    protocol = replace(TWO_FRAMES, snr=200, tag_spacing_mm=9, thickness_mm=4)
    scan = scan_of(protocol=protocol, view=view, turn_deg=turn_deg, shift_mm=(1, -2, 2), pace=1.1)
    tracks = scan.track(mid_wall(scan)) / view.spacing_mm

    def seen(frame, at):
        return map_coordinates(scan.slice.frames[frame], tracks[at].T[::-1])

    assert np.corrcoef(seen(0, 0), seen(1, 1))[0, 1] > 0.93
    assert np.corrcoef(seen(0, 0), seen(1, 0))[0, 1] < 0.5


@pytest.mark.parametrize("turn_deg", [None, 105.0])
def test_contours_agree_with_the_tissue_that_was_imaged(turn_deg):
    scan = scan_of(Beat(through_plane_mm=2.0), turn_deg=turn_deg)
    assert scan.contours(1).closed == (turn_deg is None)
    drawn = scan.contours(1).labels(SMALL_VIEW.shape, SMALL_VIEW.spacing_mm)
    assert wall_dice(drawn, scan.tissue_parts[1]) > 0.96


def test_the_apex_turns_counter_clockwise_against_the_base():
    base, _, apex = three_slices().phantoms
    assert turn_deg(apex) - turn_deg(base) > 4


def test_blood_loses_its_tags_at_once_and_muscle_slowly():
    protocol = Protocol(frames=4, first_frame_ms=2, frame_ms=220, snr=100, shading=0)
    scan = scan_of(protocol=protocol, level=0.3)

    def contrast(frame, label):
        values = scan.slice.frames[frame][scan.labels[frame] == label]
        return np.subtract(*np.percentile(values, [75, 25])) / values.mean()

    assert contrast(1, 1) < 0.3 * contrast(0, 1)
    assert contrast(1, 2) > contrast(3, 2) > 0.3 * contrast(1, 2)


def test_dark_blood_is_dark_from_the_first_frame():
    scan = scan_of(protocol=replace(TWO_FRAMES, dark_blood=0.9), level=0.3)
    for frame, labels in zip(scan.slice.frames, scan.labels, strict=True):
        assert np.median(frame[labels == 1]) < 0.35 * frame[labels == 2].mean()


@pytest.mark.parametrize(
    ("level", "closed", "middles"),
    [
        (-0.15, False, [Part.LEFT_ATRIUM, Part.LEFT_ATRIUM]),
        (0.06, False, [Part.CAVITY, Part.LEFT_ATRIUM]),
        (0.5, True, [Part.CAVITY, Part.CAVITY]),
        (1.1, False, [Part.OUTSIDE, Part.OUTSIDE]),
    ],
    ids=["atrium", "the valve passes through", "ventricle", "beyond the tip"],
)
def test_levels_run_from_the_atria_to_the_tip(level, closed, middles):
    scan = scan_of(view=View((64, 64)), level=level)
    assert (scan.level, scan.closed_ring) == (pytest.approx(level), closed)
    assert scan.parts[:, 36, 36].tolist() == middles


def test_a_plane_that_misses_the_apex_is_foreshortened():
    true, missed = (random_scan(2, "2ch", frames=2, miss_apex_mm=miss) for miss in (0, 18))
    assert true.name == "2ch"
    assert true.foreshortening < 0.01
    assert missed.foreshortening > 0.06


def test_a_breath_hold_shifts_the_heart_and_not_the_plane():
    subject = draw_subject(1)
    still, moved = (
        scan_subject(subject, slices=2, protocol=TWO_FRAMES, view=View((64, 64)), breathing_mm=size).phantoms[
            0
        ]
        for size in (0, 3)
    )
    plane = moved.slice.plane
    expected = plane.to_image(plane.origin + moved.shift_mm)
    assert np.array_equal(plane.origin, still.slice.plane.origin)
    assert np.linalg.norm(expected) > 0.8
    assert moved.contours(0).center - still.contours(0).center == pytest.approx(expected, abs=0.3)


def test_a_faster_heart_gets_to_the_same_place_sooner():
    usual = scan_of(protocol=Protocol(frames=1, first_frame_ms=240))
    fast = scan_of(protocol=Protocol(frames=1, first_frame_ms=200), pace=1.2)
    assert np.array_equal(fast.labels, usual.labels)


def test_a_seed_gives_the_same_images():
    again = simulate_study(1, slices=1, protocol=SHORT_PROTOCOL, view=SMALL_VIEW)
    assert np.array_equal(again.study.slices[0].frames, one_slice().study.slices[0].frames)
