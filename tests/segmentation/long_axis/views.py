"""Simulated long-axis views that several tests share."""

from functools import cache

import numpy as np

from myotag.evaluation.scores import dice
from myotag.mrf import trws
from myotag.segmentation.long_axis import detect_long_axis, outline_long_axis
from myotag.segmentation.model import load_model
from myotag.simulation import Build, Protocol, View, draw_subject, scan_plane
from myotag.simulation.subject import TURNS_DEG
from myotag.tags import find_tags

PROTOCOL = Protocol(frames=10, frame_ms=65)


@cache
def subject():
    return draw_subject(1_000_001, build=Build.NORMAL)


@cache
def scanned(name, miss_apex_mm=0.0):
    """A standard view, or the short-axis slice at a level."""
    plane = (
        subject().long_axis(TURNS_DEG[name], miss_apex_mm=miss_apex_mm)
        if name in TURNS_DEG
        else subject().short_axis(name)
    )
    view = View((120, 128), (1.5, 1.5), (9.0, -6.0), angle_deg=130.0, mirrored=name == "3ch")
    return scan_plane(subject(), plane, PROTOCOL, view, np.random.default_rng(0))


def outlined(view, short_axis=(), model="default"):
    tags, model = find_tags(view), load_model(model)
    detection = detect_long_axis(view, tags, short_axis, model=model)
    return outline_long_axis(view, tags, detection, model, trws, short_axis)


def mean_dice(outline, scan):
    found = (wall.labels(scan.labels.shape[1:], scan.slice.spacing_mm) for wall in outline.contours)
    return np.mean([dice(ours == 2, truth == 2) for ours, truth in zip(found, scan.labels, strict=True)])
