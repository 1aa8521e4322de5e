import copy

import highdicom as hd
import numpy as np
import pytest
from pydicom.sr.coding import Code

from myotag.core.errors import InputError
from myotag.export.dicom_seg import write_segmentations
from myotag.export.nifti import write_images
from myotag.io import load
from myotag.io.masks import load_masks
from tests.io.exports import SPACING, X_AXIS, Y_AXIS, enhanced, item, ring_labels, save, stack

LABELS = np.stack([np.roll(ring_labels(), level, axis=2) for level in range(3)])
TISSUE = Code("85756007", "SCT", "Tissue")
IDENTITY = dict.fromkeys(["PatientBirthDate", "PatientSex", "AccessionNumber", "StudyID", "StudyDate"], "")
IMAGES = stack(one_series=True, **IDENTITY)
FRAME = 2
DRAWN = LABELS[:, FRAME]
EXPECTED = np.where(np.arange(5)[:, None, None] == FRAME, LABELS, 0)
CORNER = np.broadcast_to((np.indices(DRAWN.shape[1:]) < 5).all(axis=0), DRAWN.shape)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return load(save(tmp_path_factory.mktemp("dicom"), IMAGES))


def foreign(path, segments, *, kind="BINARY", sources=IMAGES[FRAME::5], codes=None, change=None):
    """Another program's object, from a mask by each segment's label."""
    descriptions = [
        hd.seg.SegmentDescription(number, label, TISSUE, (codes or {}).get(label, TISSUE), "MANUAL")
        for number, label in enumerate(segments, 1)
    ]
    pixels = np.stack(list(segments.values()), axis=-1).astype(float if kind == "FRACTIONAL" else np.uint8)
    segmentation = hd.seg.Segmentation(sources, pixels, kind, descriptions, hd.UID(), 5, hd.UID(), 1, *"abcd")
    for group in segmentation.PerFrameFunctionalGroupsSequence if change else []:
        change(group)
    if change:
        del segmentation.SourceImageSequence
    segmentation.save_as(path)
    return path


def unreferenced(group):
    del group.DerivationImageSequence


@pytest.mark.parametrize("source", ["classic", "enhanced", "nifti"])
def test_our_own_export_reads_back(tmp_path, source):
    study = load(save(tmp_path / "dicom", [enhanced(stack())] if source == "enhanced" else stack()))
    write_segmentations(tmp_path, study, LABELS)
    if source == "nifti":
        write_images(tmp_path / "images.nii", study)
        study = load(tmp_path / "images.nii")
    np.testing.assert_array_equal(load_masks(tmp_path / "seg", study), LABELS)
    np.testing.assert_array_equal(load_masks(tmp_path / "seg/phase-002.dcm", study, frame=0), EXPECTED)


@pytest.mark.parametrize(
    ("segments", "options"),
    [
        ({"RV cavity": CORNER, "LV myocardium": DRAWN == 2, "LV": DRAWN == 1}, {}),
        ({"RV cavity": CORNER, "LV myocardium": DRAWN == 2, "LV": DRAWN == 1}, {"kind": "LABELMAP"}),
        ({"endo": DRAWN == 1, "epi": DRAWN > 0}, {"kind": "FRACTIONAL"}),
        ({"Segment_1": DRAWN == 2}, {}),
        ({"Segment_1": DRAWN == 1, "Segment_2": DRAWN > 0}, {}),
        ({"a": DRAWN == 2, "b": CORNER}, {"codes": {"a": Code("74281007", "SCT", "Myocardium")}}),
    ],
    ids=["labels", "label map", "filled", "ring", "numbers", "code"],
)
def test_segments_are_told_by_label_code_or_number(tmp_path, study, segments, options):
    np.testing.assert_array_equal(load_masks(foreign(tmp_path / "seg", segments, **options), study), EXPECTED)


def test_unnamed_segments_in_another_order_need_their_numbers(tmp_path, study):
    path = foreign(tmp_path / "seg", {"a": CORNER, "b": DRAWN == 2, "c": DRAWN == 1})
    with pytest.raises(InputError, match="`cavity=3` `myocardium=2`"):
        load_masks(path, study)
    np.testing.assert_array_equal(load_masks(path, study, cavity=3), EXPECTED)


def test_an_object_that_refers_to_no_image_goes_by_geometry_and_time_or_frame(tmp_path, study):
    def timed(group):
        unreferenced(group)
        group.CardiacSynchronizationSequence = item(NominalCardiacTriggerDelayTime=103.0)

    wall = {"wall": DRAWN == 2}
    np.testing.assert_array_equal(load_masks(foreign(tmp_path / "a", wall, change=timed), study), EXPECTED)
    path = foreign(tmp_path / "b", wall, change=unreferenced)
    with pytest.raises(InputError, match="`frame`"):
        load_masks(path, study)
    np.testing.assert_array_equal(load_masks(path, study, frame=FRAME), EXPECTED)


def test_segments_on_slices_that_the_study_lacks_are_left_out(tmp_path):
    middle = load(save(tmp_path / "dicom", IMAGES[5:10]))
    np.testing.assert_array_equal(
        load_masks(foreign(tmp_path / "seg", {"wall": DRAWN == 2}), middle), EXPECTED[1:2]
    )


def test_two_objects_of_unknown_frames_are_not_laid_on_each_other(tmp_path, study):
    for name, frame in (("ed", 0), ("es", 3)):
        foreign(tmp_path / name, {"wall": LABELS[:, frame] == 2}, change=unreferenced)
    with pytest.raises(InputError, match="twice"):
        load_masks(tmp_path, study, frame=0)


def on_other_pixels(path, wall, shift_mm, axes, spacing):
    sources = copy.deepcopy(IMAGES[FRAME::5])
    for image in sources:
        image.Rows, image.Columns = wall.shape[1:]
        image.ImagePositionPatient = np.round(np.add(image.ImagePositionPatient, shift_mm), 5).tolist()
        image.ImageOrientationPatient = np.round(np.ravel(axes), 8).tolist()
        image.PixelSpacing = list(spacing[::-1])
    return foreign(path, {"wall": wall}, sources=sources, change=unreferenced)


def test_a_cropped_flipped_and_transposed_object_is_put_back(tmp_path, study):
    wall = (DRAWN == 2)[:, 50:10:-1, 3:40].swapaxes(1, 2)
    shift = 3 * SPACING[0] * X_AXIS + 50 * SPACING[1] * Y_AXIS
    path = on_other_pixels(tmp_path / "seg", wall, shift, (-Y_AXIS, X_AXIS), SPACING[::-1])
    np.testing.assert_array_equal(load_masks(path, study, frame=FRAME), EXPECTED)


@pytest.mark.parametrize(
    ("shift", "spacing", "message"),
    [
        (0.9 * X_AXIS, SPACING, "other pixels"),
        (0, (3.6, 2.8), "other pixels"),
        (4 * np.cross(X_AXIS, Y_AXIS), SPACING, "none of the study's slices"),
    ],
)
def test_an_object_on_another_grid_is_refused(tmp_path, study, shift, spacing, message):
    path = on_other_pixels(tmp_path / "seg", DRAWN == 2, shift, (X_AXIS, Y_AXIS), spacing)
    with pytest.raises(InputError, match=message):
        load_masks(path, study, frame=FRAME)


def test_images_and_truncated_objects_are_no_masks(tmp_path, study):
    with pytest.raises(InputError, match="is not a mask"):
        load_masks(save(tmp_path / "dicom", IMAGES), study)
    path = foreign(tmp_path / "seg", {"wall": DRAWN == 2})
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match="truncated"):
        load_masks(path, study)
