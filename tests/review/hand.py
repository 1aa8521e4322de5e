"""Deliberately wrong results, and a simulated hand that corrects them from a phantom's truth."""

from dataclasses import replace

import numpy as np

from myotag.correction import Correction, Pin
from myotag.review.commands import Accept, DragNode, DragPoint
from myotag.review.document import editable
from myotag.review.edits import SliceEditor
from myotag.segmentation.spokes import DIRECTIONS, spoke_radii, valid_contours
from tests.studies import wall_dice

FAULTS = ("shifted", "too large", "too thick", "bulging")


def accept(session, index):
    """Press Accept on a page that is up to date."""
    session.edit(Accept(slice=index, seen=[reason.code for reason in session.result().views[index].reasons]))


def drag_point(session, index, to_mm, frame=0, point=16):
    session.edit(DragPoint(slice=index, pin=Pin(frame, point), at=tuple(to_mm)))


def spoiled(findings, fault, angle):
    """A one-slice result with the same fault in every frame, in the direction of an angle."""
    heading = np.array([np.cos(angle), np.sin(angle)])
    bump = np.exp(3 * (DIRECTIONS @ heading - 1))

    def wrong(pair):
        inner, outer = spoke_radii(pair, pair.center)
        if fault == "shifted":
            return pair.through(pair.points + 7 * heading)
        changes = {"too large": (5, 5), "too thick": (-3, 5), "bulging": (10 * bump, 12 * bump)}[fault]
        return valid_contours(pair.center, np.array([inner + changes[0], outer + changes[1]]))

    (result,) = findings.slices
    return replace(
        findings,
        slices=(
            replace(
                result,
                segmentation=replace(result.segmentation, walls=tuple(map(wrong, result.contours))),
                motion=None,
            ),
        ),
    )


def correct(findings, phantom, model, pins):
    """Myocardial Dice, as a mean over the frames, before the first pin and after each.

    On the worst frame, the hand drags the point that is furthest from its true border on to that border.
    """
    editor, correction, part = SliceEditor(findings, 0, model), Correction(), phantom.slice
    contours, scores = findings.slices[0].contours, []
    while True:
        labels = np.array([each.labels(part.frames[0].shape, part.spacing_mm) for each in contours])
        dice = wall_dice(labels, phantom.labels)
        scores.append(float(dice.mean()))
        if len(scores) > pins:
            return scores
        frame = int(dice.argmin())
        own, truth = contours[frame], phantom.contours(frame)
        pairs = ((own.endocardium, truth.endocardium), (own.epicardium, truth.epicardium))
        nearest = np.vstack(
            [line[np.linalg.norm(at[:, None] - line, axis=2).argmin(axis=1)] for at, line in pairs]
        )
        point = int(np.linalg.norm(nearest - own.points, axis=1).argmax())
        correction = editor.carry(editor.pin(correction, Pin(frame, point), tuple(nearest[point])))
        contours = correction.drawing.walls


def drag_worst_node(session, index, tracks, frame, off_mm=(0.5, -0.4)):
    """Drop the page's node that is furthest from its tag a little beside that tag."""
    view = session.result().views[index]
    positions = editable(session.result())[index]["nodes"]["positions"]
    points = positions[view.reference_frame]
    true = tracks(points)[frame]
    worst = np.linalg.norm(positions[frame] - true, axis=1).argmax()
    session.edit(
        DragNode(slice=index, point=tuple(points[worst]), frame=frame, at=tuple(true[worst] + off_mm))
    )
