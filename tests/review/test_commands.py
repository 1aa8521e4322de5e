"""What each edit keeps, takes back and refuses."""

from functools import cache

import numpy as np
import pytest

import myotag
from myotag.core.errors import InputError
from myotag.correction import Pin
from myotag.review import commands as edit
from myotag.review.document import editable
from myotag.review.session import Session
from myotag.review.studies import OpenStudy
from myotag.review.tabs import Step
from tests.motion.rings import WALL, TaggedRing
from tests.motion.slips import segment_errors, slipping
from tests.report.results import blank, one_image
from tests.review.hand import accept, drag_point, drag_worst_node
from tests.studies import analyzed, one_slice, three_slices


def codes(session, index):
    return [reason.code for reason in session.result().views[index].reasons]


def outwards(session, index, point, distance_mm, frame=0):
    wall = session.automatic.slices[index].contours[frame]
    spoke = wall.points[point] - wall.center
    return wall.points[point] + distance_mm * spoke / np.linalg.norm(spoke)


@cache
def slipped():
    """A result whose tracks slip by a tag in one sector before systole ends, and the true tracks."""
    ring = TaggedRing(frames=17)
    cine = slipping(ring.slice(), WALL, ring.track, along=0.6)
    masks = WALL.labels(cine.frames.shape[1:], cine.spacing_mm)
    return myotag.analyze(myotag.Study((cine,)), masks=masks), ring.track


@pytest.mark.parametrize("reference", [None, 1])
def test_dragging_a_node_undoes_a_slip_even_if_the_reference_then_changes(tmp_path, reference):
    result, tracks = slipped()
    result.save(tmp_path, report=False)
    session, (view,) = Session(tmp_path), result.slices
    assert segment_errors(view.motion, view.wall, tracks)[9].max() > 0.05
    drag_worst_node(session, 0, tracks, 9)
    session.edit(edit.SetFrame(slice=0, kind="reference_frame", frame=reference))
    session.save()
    (mended,) = myotag.load_result(tmp_path).slices
    points = view.wall.at(view.wall.chart.stations(24), np.zeros(1))[:, 0]
    true = tracks(points)
    assert np.abs(mended.motion.positions(true[reference or 0]) - true)[7:].max() < 1.2
    if reference is None:
        assert segment_errors(mended.motion, view.wall, tracks)[9].max() < 0.02
    assert editable(session.result())[0]["nodes"]["held"][0][1] == 9


def test_nodes_lie_on_the_dark_crossings_of_the_tags():
    cine, view = analyzed().study.slices[1], analyzed().slices[1]
    nodes = editable(analyzed())[1]["nodes"]
    linked = nodes["positions"][0][np.unique(nodes["links"])]
    columns, rows = np.rint(linked / cine.spacing_mm).astype(int).T
    muscle = cine.frames[0][three_slices().phantoms[1].labels[0] == 2]
    assert len(linked) > view.wall.chart.length_mm / view.tags.spacing_mm / 2
    assert np.median(cine.frames[0][rows, columns]) < np.quantile(muscle, 0.2)


def test_a_drag_off_the_muscle_needs_review_until_it_is_seen_and_accepted(session):
    drag_point(session, 1, outwards(session, 1, 22, 2), point=22)
    assert codes(session, 1) == []
    drag_point(session, 1, outwards(session, 1, 22, 15), point=22)
    session.edit(edit.Accept(slice=1, seen=()))
    assert "off-muscle" in codes(session, 1)
    session.edit(edit.Accept(slice=1))
    accept(session, 1)
    assert "off-muscle" not in codes(session, 1)
    drag_point(session, 1, outwards(session, 1, 22, 0), point=22)
    assert "off-muscle" not in codes(session, 1)


def test_a_node_that_is_dragged_off_the_wall_needs_review(session):
    wall = session.automatic.slices[1].wall
    point, at = tuple(wall.at(np.zeros(1), np.zeros(1))[0, 0]), tuple(outwards(session, 1, 16, 8, frame=5))
    session.edit(edit.DragNode(slice=1, point=point, frame=5, at=at))
    assert "grid-off-wall" in codes(session, 1)
    session.edit(edit.DragNode(slice=1, point=point, frame=5, at=None))
    assert not session.unsaved


def test_excluding_and_bringing_back_keeps_the_acceptance(session):
    accept(session, 2)
    for status in ("no-ventricle", "ok"):
        session.edit(edit.Exclude(slice=2))
        assert session.result().slices[2].status == status


def test_a_new_centre_says_what_it_took_back_and_keeps_the_rest(session):
    study, wall = OpenStudy(session.directory), session.automatic.slices[1].wall
    actions = [
        edit.DragPoint(slice=1, pin=Pin(0, 16), at=tuple(wall.points[16] + 1)),
        edit.SetLevel(slice=1, level="basal"),
        edit.SetCenter(slice=1, at=tuple(wall.center)),
    ]
    shown = study.session.revision
    steps = [Step(number=number, shown=shown, action=action) for number, action in enumerate(actions, 1)]
    assert ["pins" in outcome.get("notice", "") for outcome in study.tabs["a"].take(steps)] == [
        False,
        False,
        True,
    ]
    correction = session.settle()[1]
    assert (correction.pins, correction.level) == ((), "basal")


def refusals(wall):
    node = tuple(wall.points[0])
    return [
        edit.SetInsertion(slice=0, at=tuple(wall.center)),
        edit.SetInsertion(slice=0, at=tuple(wall.center + wall.diameter_mm)),
        edit.DragNode(slice=0, point=node, frame=0, at=node),
        edit.DragNode(slice=0, point=node, frame=10, at=node),
        edit.DragNode(slice=0, point=tuple(wall.center), frame=3, at=node),
        edit.DragNode(slice=0, point=node, frame=3, at=None),
        edit.SetFrame(slice=0, kind="reference_frame", frame=9),
        edit.SetFrame(slice=0, kind="end_systolic_frame", frame=0),
        edit.MarkSegment(slice=0, stretch=(2, 1)),
    ]


def test_edits_that_make_no_sense_are_refused(session):
    for command in refusals(session.automatic.slices[0].wall):
        with pytest.raises(InputError):
            session.edit(command)
    assert not (session.directory / "corrections.json").exists()


@pytest.mark.parametrize(
    ("result", "commands"),
    [
        (blank, [edit.Accept(slice=0), edit.Exclude(slice=0), edit.SetInsertion(slice=0, at=(9, 9))]),
        (one_image, [edit.DropStrain(slice=0), edit.SetLevel(slice=0, level="mid")]),
    ],
)
def test_a_view_without_a_ventricle_or_strain_refuses_edits_of_them(tmp_path, result, commands):
    result().save(tmp_path)
    for command in commands:
        with pytest.raises(InputError):
            Session(tmp_path).edit(command)


def test_analyze_refuses_an_insertion_point_in_the_cavity():
    center = one_slice().phantoms[0].contours(0).center / one_slice().study.slices[0].spacing_mm
    with pytest.raises(InputError, match="cavity"):
        myotag.analyze(one_slice().study, insertion=tuple(center))
