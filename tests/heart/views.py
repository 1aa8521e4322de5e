"""Views of a simulated heart, with its true walls and the tracker's motion."""

from dataclasses import replace

import numpy as np
import pytest

from myotag.core.study import Plane
from myotag.heart import View, fit_heart, measure_heart
from myotag.measures import lay_out_segments
from myotag.motion import track
from myotag.tags import find_tags


def true_views(exam):
    scans = (*exam.phantoms, *exam.long_axis)
    walls = [tuple(map(scan.contours, range(len(scan.slice.frames)))) for scan in scans]
    layouts = lay_out_segments(exam.study, [frames[0] for frames in walls[: len(exam.phantoms)]])
    layouts += [None] * len(exam.long_axis)
    return [
        View(scan.slice, frames, track(scan.slice, find_tags(scan.slice), frames[0]), layout=layout)
        for scan, frames, layout in zip(scans, walls, layouts, strict=True)
    ]


def measures_of(views, *extra, **options):
    return measure_heart(fit_heart(views, *extra, **options)).measures


def moved(view, shift_mm=0.0, turn=None):
    """The view with its plane turned about the patient's origin, and then shifted."""
    plane, turn = view.plane, np.eye(3) if turn is None else turn
    plane = Plane(turn @ plane.origin + shift_mm, turn @ plane.x_axis, turn @ plane.y_axis)
    return replace(view, cine=replace(view.cine, plane=plane))


def with_motion(view, **changes):
    return replace(view, motion=replace(view.motion, **changes))


def with_cine(view, **changes):
    return replace(view, cine=replace(view.cine, **changes))


def swapped(views, index, view):
    return [*views[:index], view, *views[index + 1 :]]


def assert_alike(measures, others, **tolerances):
    for name, tolerance in tolerances.items():
        assert measures[name].value == pytest.approx(others[name].value, abs=tolerance), name
