"""The faults through `analyze`, which finds the tags and the wall in the spoiled cine itself."""

import nibabel as nib
import numpy as np
import pytest

import myotag
from benchmarks.faults import CODES, breathed, joined, reordered
from myotag import Status
from myotag.checks import NOT_ONE_CINE
from myotag.core.study import Study
from tests.checks.cines import codes, faults, stack


def analyzed(cine):
    return myotag.analyze(Study((cine,))).slices[0]


def assert_flagged(view, code):
    assert view.status == Status.REVIEW
    assert CODES.intersection(codes(view.reasons)) == {code}
    assert (view.strain is None) == (code in NOT_ONE_CINE)


@pytest.fixture(scope="module")
def amrg(data):
    """Three slices, two apart, about the middle of the ventricle."""
    return [myotag.load(data / f"tagged/amrg/short-axis/00{folder}").slices[0] for folder in (52, 54, 56)]


def test_the_simulated_cine_is_ok_before_it_is_spoiled():
    assert analyzed(stack().phantoms[1].slice).status == Status.OK


@pytest.mark.parametrize(
    "name",
    [
        "Frame replaced by another",
        "Frame of another slice",
        "Neighbouring frames swapped",
        "In text order (1, 10, 11...)",
        "Two beats",
        "Slices end to end",
        "Slices and frames scrambled",
        "Jump of 5-8 mm, whole image",
        "Jump of 5-8 mm, near the heart",
        "Jump of one tag, near the heart",
        "First 1 missing",
        "First 3 missing",
        "Thinned to four or five frames",
    ],
)
def test_a_simulated_fault_is_reported_with_its_cause_alone(name):
    code, cine = faults()[name]
    assert_flagged(analyzed(cine), code)


def test_a_real_cine_that_starts_45_ms_after_tagging_is_ok_without_its_times(amrg):
    view = analyzed(reordered(amrg[1], slice(None)))
    assert view.status == Status.OK
    assert view.peak_ecc == pytest.approx(analyzed(amrg[1]).peak_ecc, abs=0.001)


@pytest.mark.parametrize("missing", [1, 2, 3])
def test_real_cines_without_their_first_frames_start_late(amrg, missing):
    for cine in amrg:
        assert_flagged(analyzed(reordered(cine, slice(missing, None))), "late-start")


def test_every_fifth_frame_of_a_real_cine_is_too_few_and_every_second_enough(amrg):
    assert_flagged(analyzed(reordered(amrg[1], slice(None, None, 5))), "too-few-frames")
    assert analyzed(reordered(amrg[1], slice(None, None, 2))).status == Status.OK


@pytest.mark.parametrize("jump_mm", [(0, 5), (8, 0), (4.95, 4.95)])
@pytest.mark.parametrize("whole_image", [True, False])
def test_a_breath_in_a_real_cine_is_seen_even_if_it_is_one_tag_long(amrg, jump_mm, whole_image):
    wall = None if whole_image else analyzed(amrg[1]).wall
    assert_flagged(analyzed(breathed(amrg[1], 5, np.array(jump_mm), wall)), "breath-jump")


def test_a_breath_just_after_tagging_is_seen(data):
    (cine,) = myotag.load(data / "tagged/unlabelled/twelve-frames.nii.gz").slices
    assert "breath-jump" in codes(analyzed(breathed(cine, 1, np.array([6.7, -4.0]))).reasons)


def test_real_slices_end_to_end_get_no_strain(amrg):
    assert_flagged(analyzed(joined(*amrg)), "slices-end-to-end")


def test_a_real_stack_stored_time_fastest_under_an_xyzt_header_gets_no_strain(amrg, tmp_path):
    voxels = joined(*amrg).frames.reshape(20, 3, *amrg[0].frames.shape[1:]).T
    nib.save(nib.Nifti1Image(voxels, np.diag([*amrg[0].spacing_mm, 16, 1])), tmp_path / "tagged.nii")
    for view in myotag.analyze(myotag.load(tmp_path / "tagged.nii")).slices:
        assert_flagged(view, "frames-out-of-order")


@pytest.mark.parametrize(("replaced", "by"), [(5, 20), (10, 25), (14, 3)])
def test_a_real_frame_replaced_by_another_is_named(data, replaced, by):
    (cine,) = myotag.load(data / "tagged/ndm/images/apical.nii.gz").slices
    frames = np.arange(len(cine.frames))
    assert_flagged(analyzed(reordered(cine, np.where(frames == replaced, by, frames))), "stray-frame")


@pytest.mark.parametrize(
    "pattern",
    [
        "amrg/short-axis/004*",
        "ndm*/images/*",
        "landmarks/*.nii.gz",
        "unlabelled/*",
        "line-phantoms/*/*-x.nii.gz",
    ],
)
def test_no_clean_reference_cine_is_flagged(data, pattern):
    paths = sorted((data / "tagged").glob(pattern))
    assert paths
    for path in paths:
        assert CODES.isdisjoint(codes(myotag.analyze(myotag.load(path)).views[0].reasons)), path.name
