import numpy as np
import pytest
from scipy.ndimage import center_of_mass, gaussian_filter

from myotag.core.errors import InputError
from myotag.io import load, survey
from myotag.tags import find_tags
from tests.io import exports
from tests.io.volumetric.phantoms import (
    APEX,
    EQUATOR,
    TAGS_MM,
    TIMES,
    save_nifti,
    series,
    tag_axes,
    thick_volumes,
    volume,
)

NORMALS = tag_axes().T


@pytest.fixture(scope="module")
def thick():
    return thick_volumes()


def assert_resliced(study, tags_mm=TAGS_MM):
    """The stack runs from above the valve to the apex, and each long-axis view holds the axis."""
    heights = [(cine.plane.origin - EQUATOR) @ exports.NORMAL for cine in study.slices]
    assert np.all(np.diff(study.positions_mm) * study.positions_mm[-1] > 0)
    assert heights[0] - heights[-1] > 70
    assert len(study.long_axis) == 6
    for view in study.long_axis:
        assert np.abs((np.array([APEX, EQUATOR]) - view.plane.origin) @ view.plane.normal).max() < 3
    for view in (study.slices[len(heights) // 2], study.long_axis[0]):
        tags = find_tags(view)
        assert len(tags.wave_vectors) == 2
        np.testing.assert_allclose(np.linalg.norm(view.tag_waves, axis=1), 2 * np.pi / tags_mm, rtol=0.04)
        np.testing.assert_allclose(view.times_ms, TIMES)
        assert view.warnings == ()


def test_three_volumes_of_their_own_orientations_give_the_same_views_from_nifti_and_dicom(tmp_path, thick):
    images = [image for number, each in enumerate(thick, 1) for image in series(number, *each)]
    untagged = exports.cine(exports.tagged(angles=()), number=9, SeriesDescription="cine")
    nifti = load(save_nifti(tmp_path / "nifti", thick))
    found = survey(exports.save(tmp_path / "dicom", images + untagged))
    assert_resliced(nifti)
    assert [finding.used for finding in found.findings] == [True, True, True, False]
    for ours, theirs in zip(nifti.views, found.study.views, strict=True):
        np.testing.assert_allclose(ours.plane.origin, theirs.plane.origin, atol=0.5)


@pytest.mark.parametrize("tilt_deg", [20, 45, 180])
def test_the_views_follow_the_heart_however_the_tags_lie(tmp_path, tilt_deg):
    assert_resliced(load(save_nifti(tmp_path, thick_volumes(tilt_deg))))


def test_volumes_may_be_coarse_along_two_axes_and_tagged_through_their_slices(tmp_path):
    volumes = [volume(NORMALS[[axis]], voxel_mm=np.roll([1.6, 8, 8], axis)) for axis in range(3)]
    assert_resliced(load(save_nifti(tmp_path, volumes)))


def test_magnitude_cspamm_shows_its_tags_at_half_their_spacing(tmp_path):
    volumes = [volume(NORMALS[[axis]], voxel_mm=np.roll([1, 4, 4], axis), folded=True) for axis in range(3)]
    assert_resliced(load(save_nifti(tmp_path, volumes)), TAGS_MM / 2)


def test_six_volumes_are_three_complementary_pairs(tmp_path, thick):
    study = load(save_nifti(tmp_path, thick + thick_volumes(sign=-1)))
    assert_resliced(study)
    assert all(source.min() < -0.8 * source.max() for source in study.slices[5].tag_sources)
    with pytest.raises(InputError, match="not three complementary pairs"):
        load(save_nifti(tmp_path, thick + thick))


def test_one_volume_with_a_grid_is_resliced_from_nifti_and_dicom(tmp_path):
    grid = volume(tag_axes(15).T, voxel_mm=(2.0, 2.0, 2.8))
    assert_resliced(load(save_nifti(tmp_path / "nifti", [grid])))
    assert_resliced(load(exports.save(tmp_path / "dicom", series(1, *grid))))


def test_arrays_are_resliced_with_a_warning_that_they_may_be_mirrored():
    arrays = [volume(NORMALS[[axis]], voxel_mm=(2.4, 2.4, 2.4))[0] for axis in range(3)]
    study = load(arrays, spacing=(2.4, 2.4, 2.4), axes="xyzt")
    assert [warning.code for warning in study.long_axis[0].warnings] == ["volume-without-geometry"]
    with pytest.raises(InputError, match="no step between them"):
        load(arrays, spacing=2.4, axes="xyzt")


@pytest.mark.parametrize("fault", ["none", "interleaved brightness", "tags laid anew in each slice"])
def test_a_stack_of_thin_slices_with_a_2d_grid_stays_a_stack(tmp_path, fault):
    voxels, affine = volume(NORMALS[:2], voxel_mm=(2.0, 2.0, 4.0))
    if fault == "interleaved brightness":
        voxels[:, :, ::2] //= 2
    if fault == "tags laid anew in each slice":
        for level, shift in enumerate(np.random.default_rng(0).integers(0, 4, (voxels.shape[2], 2))):
            voxels[:, :, level] = np.roll(voxels[:, :, level], shift, axis=(0, 1))
    study = load(save_nifti(tmp_path, [(voxels, affine)]))
    assert (len(study.slices), study.long_axis) == (voxels.shape[2], ())


def test_line_tagged_stacks_in_short_and_long_axis_stay_slices(tmp_path, thick):
    volumes = [thick[0], volume(NORMALS[[1]], voxel_mm=(2.0, 2.0, 7.0)), thick[2]]
    images = [
        image
        for number, each in enumerate(volumes, 1)
        for image in series(number, *each, MRAcquisitionType="2D")
    ]
    assert all(cine.dicom_frames for cine in load(exports.save(tmp_path, images)).views)


def test_tagged_slices_are_preferred_to_volumes_until_series_chooses(tmp_path, thick):
    images = [image for number, each in enumerate(thick, 11) for image in series(number, *each)]
    exports.assert_clean(load(exports.save(tmp_path, exports.stack() + images)))
    assert_resliced(load(tmp_path, series=[11, 12, 13]))


def test_volumes_of_two_examinations_are_never_merged(tmp_path, thick):
    images = [*series(1, *thick[0]), *series(2, *thick[1]), *series(3, *thick[2], StudyInstanceUID="1.2.9")]
    with pytest.raises(InputError, match="2 examinations"):
        load(exports.save(tmp_path, images))


@pytest.mark.parametrize(
    ("third", "message"),
    [([0], "not tagged in three directions"), ([], "3 has no tags"), ([0, 1], "3 has a grid")],
)
def test_three_volumes_that_do_not_span_space_are_refused(tmp_path, thick, third, message):
    with pytest.raises(InputError, match=message):
        load(save_nifti(tmp_path, [*thick[:2], volume(NORMALS[third], voxel_mm=(2.0, 2.0, 7.0))]))


def test_volumes_of_shifted_breath_holds_are_brought_together(tmp_path):
    shifts = np.array([[4.0, -3, 1], [-4, 0, 3], [0, 3, -4]])
    study = load(save_nifti(tmp_path, thick_volumes(shifts_mm=shifts)))
    view = study.slices[len(study.slices) // 2]
    # Each set's wall is the part of its image that changes.
    changes = [gaussian_filter(source.std(axis=0), 2) for source in view.tag_sources]
    first, second = (center_of_mass(change > 0.5 * change.max()) for change in changes)
    assert np.linalg.norm(np.subtract(first, second) * view.spacing_mm) < 2


def test_volumes_that_lie_apart_are_refused(tmp_path, thick):
    voxels, affine = thick[2]
    elsewhere = affine + np.outer([200, 0, 0, 0], [0, 0, 0, 1])
    with pytest.raises(InputError, match="different places"):
        load(save_nifti(tmp_path, [*thick[:2], (voxels, elsewhere)]))


def test_volumes_of_one_frame_are_refused(tmp_path, thick):
    with pytest.raises(InputError, match="of one frame"):
        load(save_nifti(tmp_path, [(voxels[..., :1], affine) for voxels, affine in thick]))


def test_a_mouse_is_resliced_as_an_adult_is(tmp_path, thick):
    adult = load(save_nifti(tmp_path / "adult", thick))
    small = np.diag([0.08, 0.08, 0.08, 1])
    mouse = load(save_nifti(tmp_path / "mouse", [(voxels, small @ affine) for voxels, affine in thick]))
    for ours, theirs in zip(adult.views, mouse.scaled(1 / 0.08).views, strict=True):
        np.testing.assert_allclose(ours.plane.origin, theirs.plane.origin, atol=0.5)
