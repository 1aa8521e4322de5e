from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import myotag
from myotag.core.wall import Label
from myotag.segmentation.model import load_model
from myotag.segmentation.observing import observe
from myotag.simulation import Build, Protocol, View, draw_subject, scan_plane


@cache
def thin_walled(seed):
    """Its surroundings turn and slide with it. The model was not trained on these seeds."""
    subject = draw_subject(10**6 + seed, build=Build.THIN)
    subject = replace(subject, beat=replace(subject.beat, drag=1.0))
    view, protocol = View((100, 100), (1.4, 1.4)), Protocol(frames=12, frame_ms=55.0)
    return scan_plane(subject, subject.short_axis(0.45), protocol, view, np.random.default_rng(seed))


@pytest.mark.parametrize("count", [1, 12], ids=["a lone image", "a sequence"])
@pytest.mark.parametrize("transposed", [False, True], ids=["mirrored", "transposed"])
def test_the_network_sees_the_same_however_the_image_lies(transposed, count):
    thin_wall = thin_walled(1)
    cine = replace(thin_wall.slice, frames=thin_wall.slice.frames[-count:])
    other = replace(
        cine, frames=np.ascontiguousarray(cine.frames.mT if transposed else cine.frames[..., ::-1])
    )
    points = thin_wall.contours(11).points[None]
    moved = points[..., ::-1].copy() if transposed else points * [-1, 1] + [99 * 1.4, 0]
    shares = []
    for shown, at in ((cine, points), (other, moved)):
        (evidence,) = observe(shown, None, load_model().source, at[0].mean(axis=0), [count - 1])
        shares.append(evidence.sample(evidence.shares, at)[Label.MYOCARDIUM])
    # On the borders the evidence is most delicate.
    assert 0.2 < shares[0].mean() < 0.8
    assert np.abs(shares[0] - shares[1]).mean() < 0.02


def test_thin_walls_are_not_drawn_thick():
    ratios = []
    for scan in map(thin_walled, range(6)):
        found = myotag.segment(myotag.Study((scan.slice,))).labels(0)
        ratios.append(np.sum(found == Label.MYOCARDIUM) / np.sum(scan.labels == Label.MYOCARDIUM))
    assert np.mean(ratios) == pytest.approx(1, abs=0.1)
