from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from myotag.core.polygons import area, headings
from myotag.simulation import (
    Beat,
    Infarct,
    Protocol,
    Tagging,
    View,
    cine_anatomy,
    cine_slices,
    draw_anatomy,
    simulate_slice,
    simulate_study,
)
from tests.studies import SHORT_PROTOCOL, SMALL_VIEW, one_slice, three_slices, wall_dice


def phantom_of(beat=Beat(), protocol=SHORT_PROTOCOL, view=SMALL_VIEW):  # noqa: B008
    return simulate_slice(draw_anatomy(1, 0.3), beat, protocol, view, np.random.default_rng(0))


def mid_wall(phantom):
    wall = phantom.contours(0)
    return (wall.endocardium + wall.epicardium) / 2


def test_true_tracks_start_where_they_are_asked_to():
    phantom = phantom_of(Beat(infarct=Infarct(1.0)))
    assert phantom.track(mid_wall(phantom))[0] == pytest.approx(mid_wall(phantom), abs=1e-6)


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_tags_move_with_the_true_tracks(mirrored):
    view = View((120, 140), (1.0, 1.1), angle_deg=70, mirrored=mirrored)
    phantom = phantom_of(protocol=replace(SHORT_PROTOCOL, frames=6, snr=200, tag_spacing_mm=9), view=view)
    tracks = phantom.track(mid_wall(phantom)) / view.spacing_mm

    def seen(frame, at):
        return map_coordinates(phantom.slice.frames[frame], tracks[at].T[::-1])

    assert np.corrcoef(seen(0, 0), seen(5, 5))[0, 1] > 0.93
    assert np.corrcoef(seen(0, 0), seen(5, 0))[0, 1] < 0.4


def test_labels_and_contours_agree_while_tissue_passes_through_the_plane():
    phantom = phantom_of(Beat(through_plane_mm=2.0))
    drawn = phantom.contours(5).labels(SMALL_VIEW.shape, SMALL_VIEW.spacing_mm)
    assert wall_dice(drawn, phantom.labels[5]) > 0.96


def test_the_wall_shortens_and_its_area_grows_as_asked():
    phantom = phantom_of(Beat(shortening=0.15, area_growth=0.25, unevenness=0, systole_ms=320))
    start, end = phantom.contours(0), phantom.contours(5)
    lengths = np.linalg.norm(np.diff(phantom.track(mid_wall(phantom)), axis=1), axis=2).sum(axis=1)
    walls = [area(each.epicardium) - area(each.endocardium) for each in (start, end)]
    assert lengths[5] / lengths[0] == pytest.approx(0.85, abs=0.01)
    assert walls[1] / walls[0] == pytest.approx(1.25, abs=0.02)


def test_an_infarct_shortens_less_than_the_opposite_wall():
    phantom = phantom_of(Beat(infarct=Infarct(np.pi / 2), unevenness=0))
    steps = np.linalg.norm(np.diff(phantom.track(mid_wall(phantom)), axis=1), axis=2)
    stretch = steps[5] / steps[0]
    assert stretch[25:35].mean() > 0.95
    assert stretch[85:95].mean() < 0.84


def test_the_apex_turns_counter_clockwise_against_the_base():
    def turn(phantom):
        spots = phantom.track(mid_wall(phantom)) @ [1, -1j]
        spots -= spots.mean(axis=1, keepdims=True)
        return np.angle(spots[5] / spots[0], deg=True).mean()

    base, _, apex = three_slices().phantoms
    assert turn(base) < 0 < turn(apex)


def test_blood_loses_its_tags_at_once_and_muscle_slowly():
    phantom = phantom_of(protocol=Protocol(frames=4, first_frame_ms=2, frame_ms=220, snr=100, shading=0))

    def contrast(frame, label):
        values = phantom.slice.frames[frame][phantom.labels[frame] == label]
        return np.subtract(*np.percentile(values, [75, 25])) / values.mean()

    assert contrast(1, 1) < 0.3 * contrast(0, 1)
    assert contrast(1, 2) > contrast(3, 2) > 0.3 * contrast(1, 2)


@pytest.mark.parametrize(
    ("level", "closed", "cavity"), [(-0.1, 0, 0), (0.03, 0, 1), (0.5, 1, 1), (1.0, 0, 0)]
)
def test_levels_run_from_the_atria_to_the_tip(level, closed, cavity):
    anatomy = draw_anatomy(4, level)
    assert anatomy.closed_ring == closed
    assert (anatomy.parts == 1).any() == cavity


def test_a_labelled_cine_image_gives_its_wall_and_its_right_ventricle():
    protocol = Protocol(Tagging.NONE, frames=1, first_frame_ms=0, blood=3, fat=1, washout_ms=1e-3, shading=0)
    cine = simulate_study(
        1, slices=1, protocol=replace(protocol, first_frame_ms=5), view=SMALL_VIEW
    ).phantoms[0]
    (taken,) = cine_slices(cine.slice.frames, cine.labels, SMALL_VIEW.spacing_mm)
    rng = np.random.default_rng(0)
    phantom = simulate_slice(cine_anatomy(taken, rng), Beat(), SHORT_PROTOCOL, SMALL_VIEW, rng)
    assert wall_dice(phantom.labels[0], cine.labels[0]) > 0.88
    assert headings(phantom.anatomy.insertion_angle) @ headings(cine.anatomy.insertion_angle) > 0.9


def test_a_seed_gives_the_same_images():
    again = simulate_study(1, slices=1, protocol=SHORT_PROTOCOL, view=SMALL_VIEW)
    assert np.array_equal(again.study.slices[0].frames, one_slice().study.slices[0].frames)
