import json
from functools import cache

import nibabel as nib
import numpy as np
import pytest

import myotag
from myotag import InputError
from myotag.export.nifti import write_images, write_labels
from myotag.simulation import Protocol, View, simulate_study
from tests.cli.test_commands import run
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
