from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from myotag.core.study import Plane, Slice, Study
from myotag.core.wall import Wall
from myotag.measures import Level, lay_out_segments, measure_strain, measure_twist
from myotag.measures.orientation import _insertions
from myotag.motion import track
from myotag.segmentation.shape.control_points import circles
from myotag.simulation import Beat, Infarct, Protocol, View, simulate_study
from myotag.tags import find_tags
from tests.studies import turn_deg

# In the simulator's frame x is lateral and y inferior, so this is the middle of the inferolateral wall.
INFARCT = Infarct(angle=np.radians(30), width=1.1)
ORIENTATIONS = list(product([False, True], repeat=3))
CENTER = np.array([50.0, 50.0])


@pytest.fixture(scope="module")
def stack():
    beat, protocol = Beat(infarct=INFARCT, unevenness=0.3), Protocol(frames=9, frame_ms=60.0)
    return simulate_study(2, beat=beat, protocol=protocol, view=View((88, 88)))


def reoriented(phantom, flip_x, flip_y, transpose):
    """The slice and its wall after flipping and transposing the pixels, with the patient left in place."""
    part, wall = phantom.slice, phantom.contours(0)
    signs = np.array([-1 if flip_x else 1, -1 if flip_y else 1])
    corner = (signs < 0) * (np.array(part.frames.shape[:0:-1]) - 1) * part.spacing_mm
    order = slice(None, None, -1 if transpose else 1)
    frames = part.frames[:, :: signs[1], :: signs[0]]
    axes = (signs[:, None] * [part.plane.x_axis, part.plane.y_axis])[order]
    plane = Plane(part.plane.to_patient(corner), *axes)
    part = replace(part, frames=np.ascontiguousarray(frames.mT if transpose else frames), plane=plane)
    way = -1 if (flip_x + flip_y + transpose) % 2 else 1
    lines = (((line - corner) * signs)[::way, order].copy() for line in (wall.endocardium, wall.epicardium))
    return part, Wall(*lines)


def plain(radii_mm, step_mm=None):
    """A study without patient geometry, and its walls."""
    study = Study((Slice(np.zeros((2, 4, 4), np.float32), (1.0, 1.0)),) * len(radii_mm), step_mm)
    return study, [radius and circles(CENTER, radius, radius + 8) for radius in radii_mm]


def at(*degrees):
    return np.squeeze(
        CENTER + 30 * np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], axis=1)
    )


def name_at(layout, degrees):
    return layout.names[layout.segment_of(np.radians([degrees]))[0]]


@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_an_infarct_lands_in_its_segment_and_twist_keeps_its_sign(stack, orientation):
    order = -1 if orientation[0] else 1
    parts, walls = zip(
        *(reoriented(phantom, *orientation) for phantom in stack.phantoms[::order]), strict=True
    )
    layouts = lay_out_segments(Study(parts), walls)
    strains = [
        measure_strain(track(part, find_tags(part), wall), wall, part.times_ms, layout)
        for part, wall, layout in zip(parts, walls, layouts, strict=True)
    ]
    weakest = [
        strain.segments[
            np.argmax(strain.summaries.at(summary="end_systolic", measure="ecc", layer="mid").values)
        ]
        for strain in strains[::order]
    ]
    assert weakest == ["basal inferolateral", "mid inferolateral", "apical lateral"]
    turns = [turn_deg(phantom) for phantom in stack.phantoms]
    assert measure_twist(strains, layouts).peak_deg == pytest.approx(turns[-1] - turns[0], abs=1)


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("turn", [0, 130])
def test_the_septum_and_a_given_insertion_point_settle_the_view(mirror, turn):
    anterior, inferior = turn - mirror * 120, turn + mirror * 125
    layouts = lay_out_segments(
        *plain([25, 22, 15]),
        insertion_points=[None, at(anterior), None],
        septum_ends=[at(inferior, anterior)] * 3,
    )
    assert [layout.seen_from_apex for layout in layouts] == [mirror == 1] * 3
    names = [name_at(layouts[0], turn + mirror * degrees) for degrees in (-90, -150, 150, 90, 30, -30)]
    assert names == list(layouts[0].names)
    assert [name_at(layouts[2], turn + mirror * degrees) for degrees in (-130, -140, 130, 40)] == list(
        layouts[2].names
    )
    assert [number for layout in layouts for number in layout.aha_numbers] == list(range(1, 17))


def test_a_known_view_picks_the_anterior_end_and_a_stray_septum_is_outvoted():
    ends = [at(-110, 130), at(125, -115), at(0, 100)]
    layouts = lay_out_segments(*plain([25, 22, 15]), septum_ends=ends, seen_from_apex=True)
    assert [name_at(layout, -80) for layout in layouts] == [
        "basal anterior",
        "mid anterior",
        "apical anterior",
    ]
    assert {layout.source for layout in layouts} == {"image"}


@pytest.mark.parametrize(
    ("radii_mm", "options", "missing"),
    [
        ([25, 22, 15], {"septum_ends": [at(-120, 120)] * 3}, "seen from the apex or the base"),
        (
            [25, 22, 15],
            {"insertion_points": [at(-120)], "base_first": True},
            "seen from the apex or the base",
        ),
        ([25, 22, 15], {"seen_from_apex": True}, "insertion point"),
        ([25], {"insertion_points": [at(-120)], "seen_from_apex": True}, "basal, mid or apical"),
        ([25, 25, 24], {"insertion_points": [at(-120)], "seen_from_apex": True}, "basal, mid or apical"),
    ],
)
def test_sectors_are_numbered_when_the_input_does_not_settle_their_names(radii_mm, options, missing):
    layout = lay_out_segments(*plain(radii_mm), **options)[0]
    assert (layout.names[0], layout.aha_numbers) == ("sector 1", None)
    assert missing in layout.note


def test_a_given_level_names_a_single_slice(stack):
    phantom = stack.phantoms[1]
    (layout,) = lay_out_segments(Study((phantom.slice,)), [phantom.contours(0)], level=Level.MID)
    assert name_at(layout, 90) == "mid inferior"


def test_levels_are_thirds_of_the_ventricle_not_of_the_stack():
    study, walls = plain([None, 10, 14, 18, 22, 24, 25, None, None], step_mm=10.0)
    layouts = lay_out_segments(study, walls, insertion_points=[None, at(0)], seen_from_apex=True)
    assert [layout and layout.level for layout in layouts[:8]] == [
        None,
        *np.repeat(list(Level)[::-1], 2),
        None,
    ]
    assert layouts[1].depth_mm == 50


def test_a_given_direction_outranks_patient_geometry(stack):
    walls = [phantom.contours(0) for phantom in stack.phantoms]
    layout = lay_out_segments(stack.study, walls, base_first=False)[0]
    assert (layout.level, layout.seen_from_apex) == (Level.APICAL, False)


@pytest.mark.parametrize("base_first", [False, True])
def test_a_given_direction_settles_the_view_of_a_mouse_whose_slices_are_under_a_mm_apart(base_first):
    study, walls = plain([24, 20])
    planes = [Plane(np.array([0.0, 0, height]), *np.eye(3)[:2]) for height in (10, 0)]
    study = Study(tuple(replace(cine, plane=plane) for cine, plane in zip(study.slices, planes, strict=True)))
    mouse = [wall.scaled(0.08) for wall in walls]
    assert lay_out_segments(study.scaled(0.08), mouse, base_first=base_first)[0].seen_from_apex is base_first


def test_planes_far_from_a_short_axis_settle_nothing(stack):
    axial = [Plane(np.array([5.0, 5, 10 * index]), *np.eye(3)[:2]) for index in range(3)]
    study = Study(
        tuple(replace(part, plane=plane) for part, plane in zip(stack.study.slices, axial, strict=True))
    )
    assert (
        lay_out_segments(study, [phantom.contours(0) for phantom in stack.phantoms])[0].seen_from_apex is None
    )


def test_an_insertion_point_gives_way_to_the_other_slices_without_a_jump():
    views, septa = dict.fromkeys(range(5), True), dict.fromkeys(range(5), 0.0)
    kept = []
    for stray in np.radians(np.arange(0, 70, 2)):
        ends = {index: np.array([0.0, 2.0]) + stray * (index == 4) for index in views}
        insertions, _ = _insertions(views, septa, {}, ends)
        kept.append(np.degrees(insertions[4] - insertions[0]))
    assert kept[5] == pytest.approx(10)
    assert kept[-1] == pytest.approx(0)
    assert np.abs(np.diff(kept)).max() < 2.001
