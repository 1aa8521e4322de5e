import json
from functools import cache

import nibabel as nib
import numpy as np
import pytest

import myotag
from myotag import InputError
from myotag.export.nifti import write_images, write_labels
from myotag.review.session import Session
from myotag.simulation import Protocol, View, simulate_study
from tests.cli.test_commands import run
from tests.exams import clinical
from tests.review.hand import accept
from tests.studies import one_slice, wall_dice
from tests.test_analysis import true_peak_ecc


@cache
def whole_stack():
    return simulate_study(
        1, slices=13, protocol=Protocol(frames=10, frame_ms=55.0), view=View((88, 88), (1.5, 1.5))
    )


@pytest.mark.parametrize(("frame", "tolerance"), [(0, 0.004), (2, 0.008), (5, 0.012), (slice(None), 0.004)])
def test_a_mask_on_any_frame_or_all_gives_the_true_strain_and_wall(frame, tolerance):
    (phantom,) = one_slice().phantoms
    where = frame if isinstance(frame, int) else None
    result = myotag.analyze(one_slice().study, masks=phantom.labels[frame], mask_frame=where)
    assert result.slices[0].status == "ok"
    assert result.slices[0].peak_ecc == pytest.approx(true_peak_ecc(phantom), abs=tolerance)
    assert wall_dice(result.labels(0), phantom.labels).min() > 0.88


def test_the_users_wall_is_measured_and_not_the_models():
    (phantom,) = one_slice().phantoms
    wall = phantom.contours(0)
    inner_half = type(wall)(wall.endocardium, (wall.endocardium + wall.epicardium) / 2)
    mask = inner_half.labels(phantom.labels.shape[1:], phantom.slice.spacing_mm)
    assert myotag.analyze(one_slice().study, masks=mask).slices[0].peak_ecc < true_peak_ecc(phantom) - 0.015


def test_a_mask_on_the_wrong_frame_is_flagged():
    (view,) = myotag.analyze(one_slice().study, masks=one_slice().phantoms[0].labels[5]).slices
    assert "mask-misplaced" in [reason.code for reason in view.reasons]


def apical_and_long_axis(frame, **options):
    """The reasons' codes and the wall's Dice, for two views that have their true masks of one frame."""
    scans = (clinical().phantoms[2], clinical().long_axis[0])
    study = myotag.Study((scans[0].slice,), long_axis=(scans[1].slice,))
    result = myotag.analyze(study, masks=[scan.labels[frame] for scan in scans], **options)
    codes = [[reason.code for reason in view.reasons] for view in result.views]
    return codes, [wall_dice(result.labels(index), scan.labels)[frame] for index, scan in enumerate(scans)]


def test_the_frame_of_the_masks_holds_for_long_axis_views_too():
    codes, dice = apical_and_long_axis(5, mask_frame=5)
    assert not any("mask-misplaced" in own for own in codes)
    assert min(dice) > 0.9


def test_systolic_masks_on_the_reference_frame_are_flagged_where_they_still_overlap_the_wall():
    codes, _ = apical_and_long_axis(5)
    assert all("mask-misplaced" in own for own in codes)


def test_a_long_axis_mask_that_is_no_u_is_not_passed_over_in_silence():
    study = myotag.Study((), long_axis=clinical().study.long_axis[:1])
    (view,) = myotag.analyze(study, masks=clinical().phantoms[1].labels[0]).long_axis
    assert "mask-unused" in [reason.code for reason in view.reasons]


def test_contours_that_were_accepted_earlier_say_that_they_replace_a_mask(tmp_path):
    study, masks = one_slice().study, one_slice().phantoms[0].labels[0]
    for name, first, notes in (("model", None, ["mask-replaced"]), ("mask", masks, [])):
        myotag.analyze(study, masks=first).save(tmp_path / name, report=False)
        accept(Session(tmp_path / name), 0)
        (view,) = myotag.analyze(study, masks=masks).save(tmp_path / name, report=False).slices
        assert [note.code for note in view.notes] == notes


def test_sums_of_discs_are_not_trusted_if_one_mask_is_misplaced():
    masks = [phantom.labels[0] for phantom in whole_stack().phantoms]
    masks[6] = np.roll(masks[6], 6, axis=1)
    result = myotag.analyze(whole_stack().study, masks=masks)
    assert "mask-misplaced" in [reason.code for reason in result.slices[6].reasons]
    assert result.heart_strain.measures["edv_ml"].reason.code == "slices-doubted"
    assert not result.is_trusted("ejection_fraction")


@pytest.mark.parametrize(
    ("frames", "points"),
    [
        (slice(None), 0.01),
        (0, 0.05),
    ],
    ids=["all frames", "one"],
)
def test_the_command_gives_the_masks_volumes_and_a_report(tmp_path, frames, points):
    stack = whole_stack()
    write_images(tmp_path / "tagged.nii.gz", stack.study)
    write_labels(tmp_path, stack.study, [phantom.labels for phantom in stack.phantoms])
    labels = nib.load(tmp_path / "labels.nii.gz")
    nib.save(
        nib.Nifti1Image(3 * np.asarray(labels.dataobj)[..., frames], labels.affine), tmp_path / "own.nii"
    )
    own = ("--masks", tmp_path / "own.nii", "--cavity", 3, "--myocardium", 6)
    run("analyze", tmp_path / "tagged.nii.gz", "-o", tmp_path / "out", *own)
    volumes = json.loads((tmp_path / "out" / "summary.json").read_bytes())["volumes"]
    voxel_ml = 1.5**2 * abs(stack.study.positions_mm[1]) / 1000
    cavity = voxel_ml * sum((phantom.labels == 1).sum(axis=(1, 2)) for phantom in stack.phantoms)
    assert volumes["end_diastolic_ml"] == pytest.approx(cavity[0], rel=0.02)
    assert volumes["ejection_fraction"] == pytest.approx(1 - cavity.min() / cavity[0], abs=points)
    assert (tmp_path / "out" / "report.html").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"masks": np.zeros((96, 104))}, "no myocardium"),
        ({"masks": np.ones((30, 30))}, "has shape"),
        ({"masks": np.ones((96, 104)), "mask_frame": 10}, "`mask_frame` from 0 to 9"),
        ({"masks": np.ones((96, 104)), "center": (3, 3)}, "`center`"),
        ({"mask_frame": 2}, "Give those"),
    ],
)
def test_masks_that_do_not_fit_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        myotag.analyze(one_slice().study, **options)
