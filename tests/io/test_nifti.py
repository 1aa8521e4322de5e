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


@pytest.mark.parametrize(("step", "step_ms"), [(40, 40), (0.04, 40), (1, None), (2.5, None), (0.8, None)])
def test_a_time_step_without_a_unit_counts_if_one_unit_makes_it_a_beat(write, step, step_ms):
    times = load(write(VOLUME, zooms=(*SPACING, STEP_MM, step), units=("mm", "unknown"))).slices[0].times_ms
    assert (None if times is None else times[1]) == step_ms


def test_a_sidecar_gives_the_times_that_the_header_lacks(write, tmp_path):
    (tmp_path / "cœur 1.json").write_text('{"RepetitionTime": 0.04, "SeriesNumber": "x"}')
    assert_clean(load(write(VOLUME, zooms=(*SPACING, STEP_MM, 1))), times=40 * np.arange(5))


@pytest.mark.parametrize(
    ("sidecar", "message"),
    [('{"SeriesDescription": "DENSE_sax"}', "DENSE"), ('{"ImageType": ["P"]}', "phase")],
)
def test_a_file_that_its_sidecar_shows_to_be_of_no_use_is_refused(write, tmp_path, sidecar, message):
    (tmp_path / "cœur 1.json").write_text(sidecar)
    with pytest.raises(InputError, match=message):
        load(write(VOLUME))


@pytest.mark.parametrize("order", [(2, 0, 1), (0, 2, 1)])
@pytest.mark.parametrize("levels", [slice(None), slice(1)], ids=["stack", "slice"])
def test_a_volume_that_was_turned_to_ras_is_sliced_as_it_was_acquired(write, order, levels):
    zooms = (*np.array([*SPACING, STEP_MM])[list(order)], 40)
    study = load(write(VOLUME[:, :, levels].transpose(*order, 3), AFFINE[:, [*order, 3]], zooms))
    np.testing.assert_array_equal([part.frames for part in study.slices], VOLUME.T.swapaxes(0, 1)[levels])
    np.testing.assert_allclose(study.slices[0].plane.x_axis, X_AXIS, atol=1e-5)


def test_slices_that_turning_to_ras_reversed_run_from_base_to_apex(write):
    turned = AFFINE @ [[0, 1, 0, 0], [0, 0, 1, 0], [-1, 0, 0, 2], [0, 0, 0, 1]]
    path = write(VOLUME.transpose(2, 0, 1, 3)[::-1], turned, (STEP_MM, *SPACING, 40))
    assert_clean(load(path), times=40 * np.arange(5))


@pytest.mark.parametrize("given", ["a.hdr", "a.img", "."])
def test_a_header_and_image_pair_is_read_from_either_file(write, tmp_path, given):
    image = nib.load(write(VOLUME))
    (folder := tmp_path / "pair").mkdir()
    nib.save(nib.Nifti1Pair(image.dataobj, image.affine, image.header), folder / "a.hdr")
    assert_clean(load(folder / given), times=40 * np.arange(5))
    assert {file.name for file in load(folder / given).files} == {"a.hdr", "a.img"}


def test_an_analyze_pair_has_a_spacing_but_no_geometry(tmp_path):
    nib.save(nib.AnalyzeImage(VOLUME.astype(np.int16), AFFINE), tmp_path / "a.hdr")
    part = load(tmp_path / "a.hdr").slices[1]
    np.testing.assert_array_equal(part.frames, tagged(1))
    assert (part.spacing_mm, part.plane) == (SPACING, None)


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
