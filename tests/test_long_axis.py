"""Long-axis views, from the study to the files and the review."""

import csv
import json
from dataclasses import replace
from functools import cache

import nibabel as nib
import numpy as np
import pytest

import myotag
from myotag.core.reasons import Reason
from myotag.review.commands import Exclude
from myotag.review.session import Session
from tests.exams import clinical, clinical_result
from tests.review.hand import drag_point
from tests.store.test_archive import assert_same
from tests.studies import wall_dice


@cache
def lone(factor=1.0):
    cine = replace(clinical().study.long_axis[1], plane=None).scaled(factor)
    return myotag.analyze(myotag.Study((cine,)))


def test_each_view_gets_its_name_its_wall_and_its_strain():
    result = clinical_result()
    assert [view.segmentation.view for view in result.long_axis] == [
        "four-chamber",
        "two-chamber",
        "three-chamber",
    ]
    for index, (view, scan) in enumerate(zip(result.long_axis, clinical().long_axis, strict=True)):
        assert wall_dice(result.labels(3 + index), scan.labels).mean() > 0.8
        assert view.peak_ell == pytest.approx(scan.peak_ell, abs=0.02)
    assert {number for view in result.long_axis for number in view.layout.aha_numbers} == set(range(1, 18))


def test_the_valve_descends_as_the_true_hinges_do():
    for view, scan in zip(clinical_result().long_axis, clinical().long_axis, strict=True):
        first, last = (scan.hinges(frame).mean(axis=0) for frame in (0, scan.end_systole))
        axis = scan.apex(0) - first
        assert view.strain.peak_valve_descent_mm == pytest.approx(
            (last - first) @ axis / np.hypot(*axis), abs=1.5
        )


def test_a_lone_cine_without_geometry_is_entry_0_at_any_size(tmp_path):
    lone().save(tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_bytes())
    assert summary["slices"] == []
    assert summary["long_axis"][0]["peak_ell"] == pytest.approx(clinical().long_axis[1].peak_ell, abs=0.02)
    assert lone(0.1).long_axis[0].peak_ell == pytest.approx(lone().long_axis[0].peak_ell, abs=1e-3)


def test_long_axis_views_alone_are_a_study():
    result = myotag.analyze(myotag.Study((), long_axis=clinical().study.long_axis))
    assert [view.peak_ell for view in result.long_axis] == pytest.approx(
        [scan.peak_ell for scan in clinical().long_axis], abs=0.02
    )


@pytest.mark.parametrize("frame", [0, 4, slice(None)])
def test_a_mask_of_a_u_gives_its_strain(frame):
    scan = clinical().long_axis[0]
    result = myotag.analyze(
        myotag.Study((scan.slice,)),
        masks=scan.labels[frame],
        mask_frame=frame if isinstance(frame, int) else None,
    )
    assert result.long_axis[0].peak_ell == pytest.approx(scan.peak_ell, abs=0.012)
    assert wall_dice(result.labels(0), scan.labels).mean() > 0.87


def test_a_header_that_shows_the_long_axis_doubts_a_ring_and_not_a_u():
    header = Reason("long-axis-view", "The header shows a long-axis view.")
    cines = (clinical().study.slices[1], clinical().study.long_axis[0])
    ring, arch = (myotag.segment(myotag.Study((replace(cine, warnings=(header,)),))) for cine in cines)
    assert header in ring.slices[0].reasons
    assert header not in arch.long_axis[0].reasons


def test_one_long_axis_view_gives_no_volumes_for_want_of_a_second():
    assert lone().volumes.code == "one-view"


def test_the_files_hold_the_views_and_agree(tmp_path):
    result = clinical_result().save(tmp_path, export=["points", "vtk"])
    assert_same(myotag.load_result(tmp_path), result)
    entry = json.loads((tmp_path / "summary.json").read_bytes())["long_axis"][2]
    assert {"series_number", "view", "status", "reasons", "peak_ell"} <= entry.keys()
    with (tmp_path / "strain-long-axis.csv").open() as file:
        rows = [
            row
            for row in csv.DictReader(file)
            if (row["long_axis"], row["segment"], row["layer"]) == ("2", "global", "mid")
        ]
    # The peak is read between the frames.
    assert min(float(row["ell"]) for row in rows) == pytest.approx(entry["peak_ell"], abs=0.002)
    assert min(float(row["ell_rate"]) for row in rows) < -0.3 < 0.1 < max(float(row["ett"]) for row in rows)

    labels = nib.load(tmp_path / "labels-long-axis-2.nii.gz")
    np.testing.assert_array_equal(np.asarray(labels.dataobj)[:, :, 0].T, result.labels(5))
    frame = json.loads((tmp_path / "contours.json").read_bytes())["long_axis"][2]["frames"][3]
    in_patient = nib.affines.apply_affine(labels.affine, np.c_[frame["hinges_px"], [0, 0]]) * [-1, -1, 1]
    assert in_patient == pytest.approx(np.array(frame["hinges_patient_mm"]), abs=0.01)
    assert (tmp_path / "points-long-axis.csv").read_text().startswith("long_axis,point")


@pytest.mark.parametrize("point", [0, 5, 31, 36])
def test_a_pin_moves_its_place_in_every_frame_and_is_kept(tmp_path, point):
    clinical_result().save(tmp_path)
    before, session = clinical_result().long_axis[0].contours, Session(tmp_path)
    towards = before[0].center - before[0].points[point]
    move = (3 if point < 21 else -3) * towards / np.hypot(*towards)
    drag_point(session, 3, before[0].points[point] + move, point=point)
    session.save()
    after = myotag.load_result(tmp_path).long_axis[0].contours
    assert after[0].points[point] == pytest.approx(before[0].points[point] + move)
    assert (after[5].points[point] - before[5].points[point]) @ move / 3 > 1
    assert np.abs(after[0].points - before[0].points)[[16, 17] if point < 21 else [3, 4]].max() < 2.5
    again = myotag.analyze(clinical().study).save(tmp_path)
    np.testing.assert_array_equal(again.long_axis[0].wall.points, after[0].points)


def test_corrections_of_slices_hold_once_long_axis_views_are_added(tmp_path):
    myotag.analyze(myotag.Study(clinical().study.slices)).save(tmp_path)
    Session(tmp_path).edit(Exclude(slice=1))
    assert clinical_result().save(tmp_path).slices[1].status == "no-ventricle"
