import json
from dataclasses import replace

import numpy as np
import pytest

import myotag
from myotag.core.reasons import Reason
from myotag.pipeline import measure
from myotag.review.session import Session
from myotag.segmentation.quality import POOR_BORDERS
from tests.review.hand import accept, drag_point
from tests.studies import analyzed


def reviewing(folder, **changes):
    base, *others = analyzed().slices
    measure(replace(analyzed(), slices=(replace(base, **changes), *others))).save(folder)
    return Session(folder)


def test_accepting_an_open_ring_makes_no_strain(tmp_path):
    open_ring = replace(analyzed().slices[0].segmentation, closed_shares=np.full(10, 0.5))
    session = reviewing(tmp_path, segmentation=open_ring)
    accept(session, 0)
    assert session.result().slices[0].strain is None


def test_accepting_does_not_vouch_for_lost_tags(tmp_path):
    motion = analyzed().slices[0].motion
    quality = motion.quality.copy()
    quality[3:, :, : quality.shape[-1] // 4] = 0
    session = reviewing(tmp_path, motion=replace(motion, quality=quality))
    accept(session, 0)
    view = session.result().slices[0]
    assert [note.code for note in view.notes] == ["segments-lost"]
    assert not all(view.estimate("peak", "ecc", name).trusted for name in view.layout.names)


def test_accepting_does_not_vouch_for_a_doubt_that_comes_later(tmp_path):
    doubted = analyzed().slices[0].segmentation.doubted(Reason("poor-borders", "Uncertain."))
    session = reviewing(tmp_path, segmentation=doubted)
    accept(session, 0)
    assert session.result().slices[0].status == "ok"
    late = tuple(replace(cine, times_ms=cine.times_ms + 150) for cine in analyzed().study.slices)
    again = myotag.analyze(myotag.Study(late)).save(tmp_path)
    assert [reason.code for reason in again.slices[0].reasons] == ["late-reference", "wide-error"]


def test_a_doubt_that_the_interval_covers_is_the_same_once_a_drag_is_read_back(tmp_path):
    view = analyzed().slices[0]
    session = reviewing(tmp_path, segmentation=view.segmentation.doubted(POOR_BORDERS))
    drag_point(session, 0, view.wall.points[16] + 1)
    assert session.result().slices[0].status == Session(tmp_path).result().slices[0].status == "ok"


@pytest.fixture
def amrg(data, tmp_path):
    myotag.analyze(myotag.load(data / "tagged/amrg/short-axis")).save(tmp_path, report=False)
    return Session(tmp_path)


def outlined(session):
    """From the base, where the rings are open."""
    return [index for index, view in enumerate(session.automatic.slices) if view.contours]


def test_accepting_the_most_basal_real_rings_changes_no_strain(amrg):
    for index in outlined(amrg)[:2]:
        accept(amrg, index)
    assert [view.peak_ecc for view in amrg.result().slices] == [
        view.peak_ecc for view in amrg.automatic.slices
    ]
    # A ring that was doubted gains its full say in the heart's fit.
    assert amrg.result().twist.peak_deg == pytest.approx(amrg.automatic.twist.peak_deg, abs=0.5)


def test_the_page_the_files_and_a_fresh_run_agree_after_a_drag(amrg):
    index = outlined(amrg)[0]
    to_mm = tuple(amrg.automatic.slices[index].wall.points[16] + [1.5, 0])
    drag_point(amrg, index, to_mm)
    shown = amrg.result().volumes.ejection_fraction
    amrg.save()
    assert json.loads((amrg.directory / "summary.json").read_bytes())["volumes"]["ejection_fraction"] == shown
    assert myotag.analyze(amrg.automatic.study).save(amrg.directory).volumes.ejection_fraction == shown
