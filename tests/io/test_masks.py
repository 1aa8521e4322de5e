import nibabel as nib
import numpy as np
import pytest
from PIL import Image

from myotag.core.errors import InputError
from myotag.export.nifti import write_images, write_labels
from myotag.io import load
from myotag.io.dataset import load_dataset
from myotag.io.masks import load_masks
from myotag.io.nifti import study_affine
from tests.io.exports import SPACING, cine, ring_labels, save, stack, tagged

LABELS = ring_labels()
LABELS[3] = 0
STUDY = load(tagged(), spacing=SPACING)


def write(path, masks):
    nib.save(nib.Nifti1Image(masks.T[:, :, None], np.eye(4)), path)
    return path


@pytest.mark.parametrize(
    "stored",
    [
        LABELS,
        LABELS * np.float32(1.0001),
        np.where(LABELS, LABELS, np.nan),
        (LABELS == 2) * np.uint8(255),
        (LABELS == 2) * 1.0,
    ],
    ids=["integers", "floats", "NaN outside", "0/255 ring", "0/1 ring"],
)
def test_masks_stored_in_any_values_give_the_same_labels(tmp_path, stored):
    (labels,) = load_masks(write(tmp_path / "mask.nii.gz", stored), STUDY)
    assert labels.dtype == np.uint8
    np.testing.assert_array_equal(labels, LABELS)


def test_filled_endocardial_and_epicardial_pictures_are_combined(tmp_path):
    for name, masks in (("endo", LABELS == 1), ("epi", LABELS > 0)):
        (tmp_path / name).mkdir()
        for frame, mask in enumerate(masks):
            Image.fromarray(mask * np.uint8(255)).save(tmp_path / name / f"{frame}.png")
    np.testing.assert_array_equal(load_masks(tmp_path, STUDY)[0], LABELS)


def test_an_array_of_masks_may_have_time_last(tmp_path):
    np.save(tmp_path / "mask.npy", LABELS.transpose(1, 2, 0))
    np.testing.assert_array_equal(load_masks(tmp_path / "mask.npy", STUDY)[0], LABELS)


@pytest.mark.parametrize("name", ["mask.nii.gz", "mask.npy", "mask.png"])
def test_a_mask_of_one_frame_goes_where_it_is_told(tmp_path, name):
    write(tmp_path / "mask.nii.gz", LABELS[2:3])
    np.save(tmp_path / "mask.npy", LABELS[2])
    Image.fromarray(LABELS[2]).save(tmp_path / "mask.png")
    expected = np.zeros_like(LABELS)
    expected[2] = LABELS[2]
    np.testing.assert_array_equal(load_masks(tmp_path / name, STUDY, frame=2)[0], expected)
    for frame, message in ((None, "unlike the images"), (5, "no frame 5"), ([1, 2], "one for each")):
        with pytest.raises(InputError, match=message):
            load_masks(tmp_path / name, STUDY, frame=frame)


def test_each_slice_of_a_volume_may_lie_on_its_own_frame(tmp_path):
    study = load(save(tmp_path / "dicom", stack()))
    image = nib.Nifti1Image(LABELS[:3].T, study_affine(study))
    nib.save(image.as_reoriented(np.array([[2, -1], [0, 1], [1, -1]])), tmp_path / "mask.nii")
    expected = np.zeros((3, *LABELS.shape))
    expected[range(3), [1, 0, 4]] = LABELS[:3]
    np.testing.assert_array_equal(load_masks(tmp_path / "mask.nii", study, frame=[1, 0, 4]), expected)


def test_a_mask_of_all_frames_ignores_the_frame(tmp_path):
    np.testing.assert_array_equal(load_masks(write(tmp_path / "mask.nii", LABELS), STUDY, frame=1)[0], LABELS)


def test_a_wrong_mapping_is_refused_with_the_right_one(tmp_path):
    other_convention = np.array([0, 3, 2], np.uint8)[LABELS]
    other_convention[:, 28:38, :8][other_convention[:, 28:38, :8] == 0] = 1
    path = write(tmp_path / "mask.nii", other_convention)
    with pytest.raises(InputError, match="`cavity=3` `myocardium=2`"):
        load_masks(path, STUDY)
    np.testing.assert_array_equal(load_masks(path, STUDY, cavity=3)[0], LABELS)


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (np.array([0, 2, 1], np.uint8)[LABELS], "`cavity=2` `myocardium=1`"),
        ((LABELS > 0) * np.uint8(255), "not a closed ring"),
        (LABELS * 0.4, "interpolated"),
        (tagged(), "is it an image"),
        (LABELS[:4], "unlike the images"),
        (LABELS.swapaxes(1, 2), "unlike the images"),
    ],
)
def test_what_is_no_mask_of_these_images_is_refused(tmp_path, stored, message):
    with pytest.raises(InputError, match=message):
        load_masks(write(tmp_path / "mask.nii", stored), STUDY)


@pytest.mark.parametrize("orientation", [[[0, 1], [1, -1], [2, -1]], [[2, -1], [0, 1], [1, -1]]])
def test_a_flipped_or_transposed_mask_is_put_back_by_its_affine(tmp_path, orientation):
    study = load(save(tmp_path / "dicom", stack()))
    labels = np.stack([np.roll(LABELS, level, axis=2) for level in range(3)])
    image = nib.Nifti1Image(labels.transpose(3, 2, 0, 1), study_affine(study))
    nib.save(image.as_reoriented(np.array(orientation)), tmp_path / "mask.nii")
    np.testing.assert_array_equal(load_masks(tmp_path / "mask.nii", study), labels)


def test_a_mask_from_elsewhere_in_the_patient_is_refused(tmp_path):
    write_labels(tmp_path, load(save(tmp_path / "other", cine(level=1))), [LABELS])
    with pytest.raises(InputError, match="elsewhere in the patient"):
        load_masks(tmp_path / "labels.nii.gz", load(save(tmp_path / "dicom", cine())))


def test_contour_files_go_by_instance_number_with_their_origin_at_a_corner(tmp_path):
    study = load(save(tmp_path / "dicom", stack()))
    for name, (low, high) in {"0103-i": (12, 18), "0103-o": (10, 20), "0001-i": (12, 18)}.items():
        square = f"{low} {low}\n{high} {low}\n{high} {high}\n{low} {high}\n"
        (tmp_path / f"IM-0001-{name}contour-manual.txt").write_text(square)
    expected = np.zeros((3, *LABELS.shape))
    expected[1, 2, 10:20, 10:20], expected[1, 2, 12:18, 12:18] = 2, 1
    np.testing.assert_array_equal(load_masks(tmp_path, study), expected)


@pytest.mark.parametrize(
    ("image", "mask"), [("images/{}.nii.gz", "labels/{}.nii"), ("{}.nii.gz", "{}_seg.nii.gz")]
)
def test_a_dataset_pairs_by_name_and_groups_subjects_by_the_first_underscore(tmp_path, image, mask):
    for index, name in enumerate(["A.1_ED", "a.1_ES", "b-2"]):
        paths = [tmp_path / pattern.format(name) for pattern in (image, mask)]
        for path in paths:
            path.parent.mkdir(exist_ok=True)
        write_images(paths[0], STUDY)
        write(paths[1], np.roll(LABELS, index, axis=0))
    found = list(load_dataset(tmp_path))
    assert [each.subject for each in found] == ["a.1", "a.1", "b-2"]
    np.testing.assert_array_equal(found[2].masks[0], np.roll(LABELS, 2, axis=0))
    paths[1].unlink()
    with pytest.raises(InputError, match=r"b-2.nii.gz has no mask"):
        load_dataset(tmp_path)


def test_the_reference_data_sets_load(data):
    assert [each.subject for each in load_dataset(data / "tagged/ndm")] == ["apical", "basal-a", "basal-b"]
    assert len({each.subject for each in load_dataset(data / "cine/acdc", cavity=3)}) == 25
