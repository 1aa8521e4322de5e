import json
from dataclasses import replace

import highdicom as hd
import nibabel as nib
import numpy as np
import pytest

import myotag
from myotag.core.errors import InputError
from myotag.core.reasons import Reason
from myotag.export.extras import EXTRAS
from myotag.report.content import content
from myotag.review.commands import Exclude, SetCenter, SetInsertion
from myotag.review.session import Session
from myotag.segmentation.model import load_model
from myotag.segmentation.walls import Segmentation
from myotag.training.reviewed import load_reviewed
from myotag.view_result import SliceResult
from tests.cli.test_commands import run
from tests.io import exports
from tests.report.results import bare, flagged, one_image
from tests.review.hand import accept, drag_point
from tests.studies import analyzed, three_slices, wall_dice


def pin(session, index=1, frame=0):
    to_mm = session.automatic.slices[index].contours[frame].points[16] + [4, 0]
    drag_point(session, index, to_mm, frame)
    return to_mm


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def test_saving_rewrites_every_output_and_keeps_the_automatic_result(tmp_path):
    analyzed().save(tmp_path, export=set(EXTRAS) - {"seg"})
    before, session = contents(tmp_path), Session(tmp_path)
    pin(session)
    assert session.unsaved
    session.save()
    after = contents(tmp_path)
    assert not session.unsaved
    assert before.keys() < after.keys()
    assert {name for name in before if after[name] == before[name]} == {
        ".myotag-lock",
        "heart.pvd",
        "labels.json",
        "maps/maps.json",
        "wall.pvd",
    }
    assert all(
        after[f"automatic/{name}"] == before[name] for name in ("strain.csv", "labels.nii.gz", "summary.json")
    )
    assert summary(tmp_path)["slices"][1]["review"]["corrected"]
    saved = myotag.load_result(tmp_path)
    assert saved.automatic.slices[1].peak_ecc == analyzed().slices[1].peak_ecc != saved.slices[1].peak_ecc


def test_crash_straight_after_a_pin_loses_nothing(session):
    to_mm = pin(session)
    unfinished = analyzed().save(session.directory).slices[1]
    assert "drag-unfinished" in [reason.code for reason in unfinished.reasons]
    reopened = Session(session.directory)
    found = reopened.result().slices[1].contours
    np.testing.assert_array_equal(found[0].points[16], to_mm)
    assert found[4].points[16, 0] > session.automatic.slices[1].contours[4].points[16, 0] + 1
    assert reopened.unsaved


def test_accepting_makes_a_slice_ok_and_says_that_a_person_did(session):
    accept(session, 2)
    session.save()
    entry = summary(session.directory)["slices"][2]
    assert (entry["status"], entry["reasons"], entry["review"]["accepted"]) == ("ok", [], True)
    assert entry["review"]["accepted_despite"][0] == "A doubt."
    assert summary(session.directory)["twist"]["apical_slice"] == 2
    pin(session, 2)
    assert session.result().slices[2].status == "review"


def test_accepting_contours_does_not_vouch_for_strain_that_came_later(tmp_path):
    one_image().save(tmp_path)
    accept(Session(tmp_path), 0)
    (result,) = myotag.analyze(one_image().study).save(tmp_path).slices
    assert result.status == "review"
    assert result.reasons == result.strain_reasons


def test_excluded_slice_leaves_labels_strain_and_twist(session):
    session.edit(Exclude(slice=0))
    session.save()
    document = summary(session.directory)
    assert (document["slices"][0]["status"], document["slices"][0]["peak_ecc"]) == ("no-ventricle", None)
    assert document["twist"] is None or document["twist"]["basal_slice"] == 1
    assert [entry.get("level") for entry in document["slices"]] == [None, "mid", "apical"]
    labels = np.asarray(nib.load(session.directory / "labels.nii.gz").dataobj)
    assert labels.any(axis=(0, 1, 3)).tolist() == [False, True, True]


def test_click_outlines_a_missed_ventricle(tmp_path):
    result, phantom = analyzed(), three_slices().phantoms[1]
    missed = SliceResult(result.slices[1].tags, Segmentation(reasons=(Reason("no-ring", "Missed."),)))
    replace(result, slices=(result.slices[0], missed, result.slices[2])).save(tmp_path)
    session = Session(tmp_path)
    session.edit(SetCenter(slice=1, at=tuple(phantom.contours(0).center + 3)))
    assert wall_dice(session.result().labels(1), phantom.labels).mean() > 0.8
    assert session.result().slices[1].peak_ecc < -0.1


@pytest.mark.parametrize("index", [1, 2])
def test_insertion_point_shows_where_it_was_put(session, index):
    to_mm = session.automatic.slices[index].wall.epicardium[5]
    session.edit(SetInsertion(slice=index, at=tuple(to_mm)))
    assert session.result().slices[index].layout.source == "given"
    np.testing.assert_allclose(content(session.result())["slices"][index]["insertion"], to_mm, atol=0.02)


def test_later_analysis_with_another_model_keeps_what_was_corrected_and_accepted(session):
    pin(session)
    accept(session, 2)
    reviewed = session.result()
    saved = myotag.segment(three_slices().study, model="paper").save(session.directory, overwrite=True)
    assert [np.array_equal(saved.labels(at), reviewed.labels(at)) for at in range(3)] == [False, True, True]
    np.testing.assert_array_equal(session.result().labels(0), saved.labels(0))


def test_other_images_are_refused_and_nothing_changes(session, tmp_path, capsys):
    pin(session)
    before = contents(session.directory)
    with pytest.raises(InputError, match="made on other images"):
        bare().save(session.directory)
    np.save(tmp_path / "other.npy", bare().study.slices[0].frames)
    assert (
        run("analyze", tmp_path / "other.npy", "--spacing", 1.5, "--axes", "tyx", "-o", session.directory)
        == 2
    )
    assert "Locating" not in capsys.readouterr().err
    assert contents(session.directory) == before


@pytest.mark.parametrize(("text", "message"), [("{", "damaged"), ('{"format_version": 3}', "newer myotag")])
def test_unreadable_corrections_stop_the_save(session, text, message):
    (session.directory / "corrections.json").write_text(text)
    with pytest.raises(InputError, match=message):
        analyzed().save(session.directory)
    assert (session.directory / "corrections.json").read_text() == text


def test_corrections_travel_with_a_result_that_is_saved_elsewhere(session, tmp_path):
    accept(session, 2)
    session.save()
    myotag.load_result(session.directory).save(tmp_path / "copy")
    assert flagged(2).save(tmp_path / "copy").slices[2].status == "ok"


def test_result_of_a_model_file_needs_that_file(tmp_path):
    load_model().save(tmp_path / "own.npz")
    replace(bare(), options=replace(bare().options, model="file")).save(tmp_path / "out")
    for model in (None, "paper"):
        with pytest.raises(InputError, match="`model`"):
            Session(tmp_path / "out", model)
    assert not Session(tmp_path / "out", tmp_path / "own.npz").unsaved


@pytest.mark.parametrize("pack", [list, lambda images: [exports.enhanced(images)]])
def test_dicom_seg_is_written_again_on_the_same_images(tmp_path, pack):
    study = myotag.load(exports.save(tmp_path / "dicom", pack(exports.stack())))
    myotag.segment(study, center=(20, 30)).save(tmp_path / "out", export=["seg"])
    path, session = tmp_path / "out" / "seg" / "phase-003.dcm", Session(tmp_path / "out")
    old = hd.seg.segread(path)
    session.edit(Exclude(slice=next(at for at, each in enumerate(session.automatic.slices) if each.contours)))
    session.save()
    new = hd.seg.segread(path)
    for keyword in (
        "PatientName",
        "StudyInstanceUID",
        "ReferencedSeriesSequence",
        "PerFrameFunctionalGroupsSequence",
    ):
        assert new[keyword].value == old[keyword].value
    assert new.pixel_array.sum() == sum(np.count_nonzero(session.result().labels(at)[3]) for at in range(3))
    assert new.pixel_array.sum() < old.pixel_array.sum()


def test_training_takes_only_slices_that_a_person_accepted_or_corrected(session, tmp_path):
    bare().save(tmp_path / "untouched")
    with pytest.raises(InputError, match="no slice that a person accepted"):
        list(load_reviewed(tmp_path))
    pin(session, 0)
    session.edit(Exclude(slice=0))
    pin(session, 1)
    findings = session.result()
    (labelled,) = load_reviewed(tmp_path)
    np.testing.assert_array_equal(labelled.masks, [findings.labels(1)])
    assert run("train", tmp_path, "-o", tmp_path / "model.npz") == 0
    assert load_model(tmp_path / "model.npz").digest != load_model("paper").digest
