import nibabel as nib
import numpy as np
import pytest

from myotag.core.errors import InputError
from myotag.io import load
from tests.io.exports import NORMAL, ORIGIN, SPACING, STEP_MM, X_AXIS, Y_AXIS, assert_clean, tagged

VOLUME = np.stack([tagged(level) for level in range(3)], axis=1).T
AFFINE = np.eye(4)
AFFINE[:3] = np.stack([SPACING[0] * X_AXIS, SPACING[1] * Y_AXIS, -STEP_MM * NORMAL, ORIGIN], axis=1) * [
    [-1],
    [-1],
    [1],
]


@pytest.fixture
def write(tmp_path):
    def write(array, affine=AFFINE, zooms=(*SPACING, STEP_MM, 40), units=("mm", "msec")):
        image = nib.Nifti1Image(array, affine)
        image.header.set_zooms(zooms[: array.ndim])
        image.header.set_xyzt_units(*units)
        nib.save(image, tmp_path / "cœur 1.nii.gz")
        return tmp_path / "cœur 1.nii.gz"

    return write


def test_metres_and_seconds_give_the_same_study_as_mm_and_ms(write):
    assert_clean(load(write(VOLUME)), times=40 * np.arange(5))
    metres = write(
        VOLUME, np.diag([1e-3] * 3 + [1]) @ AFFINE, (0.0018, 0.0014, 0.008, 0.04), ("meter", "sec")
    )
    assert_clean(load(metres), times=40 * np.arange(5))


def test_an_unset_pixdim_yields_to_the_sform(write):
    assert_clean(load(write(VOLUME, zooms=(1, 1, 1, 1), units=("mm", "sec"))), times=None)


def test_a_unit_sform_yields_to_pixdim_and_gives_no_patient_geometry(write):
    study = load(write(VOLUME, np.diag([-1, -1, 1, 1])))
    assert (study.slices[0].spacing_mm, study.slice_step_mm, study.slices[0].plane) == (
        SPACING,
        STEP_MM,
        None,
    )


def test_two_different_spacings_are_refused_until_one_is_given(write):
    path = write(VOLUME, zooms=(1.2, 1.2, 8, 40))
    with pytest.raises(InputError, match=r"1.2 x 1.2 mm in pixdim and 1.8 x 1.4 mm in its sform"):
        load(path)
    assert_clean(load(path, spacing=SPACING), times=40 * np.arange(5))
    assert load(path, spacing=1.2).slices[0].plane is None


def test_a_default_header_is_not_taken_for_one_mm(write):
    with pytest.raises(InputError, match="no pixel spacing"):
        load(write(VOLUME, np.eye(4), (1, 1, 1, 1), ("unknown", "unknown")))


def test_millimetres_labelled_as_metres_are_refused(write):
    with pytest.raises(InputError, match="1800 x 1400 mm"):
        load(write(VOLUME, units=("meter", "msec")))


def test_times_need_a_unit(write):
    assert load(write(VOLUME, units=("mm", "unknown"))).slices[0].times_ms is None


def test_a_2d_file_is_one_frame(write):
    np.testing.assert_array_equal(load(write(VOLUME[:, :, 0, 0])).slices[0].frames, tagged()[:1])


def test_the_third_axis_is_time_or_slices_where_header_and_pixels_agree(write):
    (part,) = load(write(tagged().T, np.diag([*SPACING, 1, 1]), (*SPACING, 1))).slices
    np.testing.assert_array_equal(part.frames, tagged())
    unlike = np.random.default_rng(0).random((48, 56, 4))
    assert len(load(write(unlike)).slices) == 4


def test_a_third_axis_in_doubt_must_be_named(write):
    path = write(tagged().T)
    with pytest.raises(InputError, match="`axes=xyt` or `axes=xyz`"):
        load(path)
    assert len(load(path, axes="xyz").slices) == 5
    assert len(load(path, axes="xyt").slices) == len(load(path, frame_time=30).slices) == 1


def test_axes_in_another_order_keep_their_geometry(write):
    path = write(VOLUME.transpose(2, 0, 1, 3), AFFINE[:, [2, 0, 1, 3]], (STEP_MM, *SPACING, 40))
    assert_clean(load(path, axes="zxyt"), times=40 * np.arange(5))
