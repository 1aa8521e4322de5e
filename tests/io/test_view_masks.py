import json

import numpy as np
import pytest
from pydicom import dcmread

from myotag.core.errors import InputError
from myotag.core.study import Study
from myotag.core.wall import Wall
from myotag.export.dicom_seg import write_segmentations
from myotag.export.nifti import write_labels
from myotag.io import load, load_masks, load_view_masks
from myotag.review.seg_sources import with_sources
from tests.io.exports import SHAPE, SPACING, fan, long_axis, ring_labels, save, stack, tagged

ARC = np.stack([np.cos(np.linspace(0, np.pi, 21)), np.sin(np.linspace(0, np.pi, 21))], axis=1)
U = Wall([22, 7.5] + ARC * [9, 30], [22, 7.5] + ARC * [14, 35], closed=False)
U_LABELS = np.array([U.labels(SHAPE, (1.0, 1.0))] * 5)
NONE = 0 * U_LABELS


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return load(save(tmp_path_factory.mktemp("dicom"), stack([0, 1]) + fan((0, 90))))


def write_view(folder, view, index, labels=U_LABELS):
    write_labels(folder, Study((view,)), [labels])
    (folder / "labels.nii.gz").rename(folder / f"labels-long-axis-{index}.nii.gz")


def write_contours(folder, **kinds):
    borders = {"endocardium_px": U.endocardium.tolist(), "epicardium_px": U.epicardium.tolist()}
    frames = [{"frame": frame, **borders} for frame in range(5)]
    document = {
        "format_version": 1,
        "slices": [{"spacing_mm": SPACING, "frames": []}] * kinds["slices"],
        "long_axis": [{"series_number": n, "spacing_mm": SPACING, "frames": frames} for n in kinds["views"]],
    }
    (folder / "contours.json").write_text(json.dumps(document))
    return folder


def test_a_folder_of_label_files_covers_the_views_that_it_names(tmp_path, study):
    write_view(tmp_path, study.long_axis[1], 1)
    np.testing.assert_array_equal(load_view_masks(tmp_path, study), [NONE, NONE, NONE, U_LABELS])
    write_labels(tmp_path, Study(study.slices), [ring_labels()] * 2)
    np.testing.assert_array_equal(load_view_masks(tmp_path, study), [*[ring_labels()] * 2, NONE, U_LABELS])
    np.testing.assert_array_equal(load_masks(tmp_path, study), [ring_labels()] * 2)


@pytest.mark.parametrize(("index", "message"), [(0, "lies elsewhere"), (2, "run from 0 to 1")])
def test_a_label_file_under_another_view_s_number_is_refused(tmp_path, study, index, message):
    write_view(tmp_path, study.long_axis[1], index)
    with pytest.raises(InputError, match=message):
        load_view_masks(tmp_path, study)


def test_contours_find_their_views_by_series_number(tmp_path, study):
    masks = load_view_masks(write_contours(tmp_path, slices=2, views=[12, 13]), study)
    np.testing.assert_array_equal(masks, [NONE, NONE, NONE, U_LABELS])
    assert not np.any(load_view_masks(write_contours(tmp_path, slices=2, views=[]), study))
    with pytest.raises(InputError, match="none of the images' long-axis views"):
        load_view_masks(write_contours(tmp_path, slices=2, views=[21, 22]), study)


def test_a_lone_cine_takes_the_long_axis_masks_of_its_result(tmp_path):
    lone = load(tagged(), spacing=SPACING)
    write_view(tmp_path, lone.slices[0], 0)
    np.testing.assert_array_equal(load_masks(tmp_path, lone), [U_LABELS])
    contours = write_contours(tmp_path, slices=0, views=[None]) / "contours.json"
    np.testing.assert_array_equal(load_masks(contours, lone), [U_LABELS])


def test_a_binary_u_is_given_its_cavity(tmp_path):
    np.save(tmp_path / "wall.npy", U_LABELS == 2)
    (labels,) = load_masks(tmp_path / "wall.npy", load(tagged(), spacing=SPACING))
    np.testing.assert_array_equal(labels, U_LABELS)


@pytest.mark.parametrize("with_slices", [True, False])
def test_segmentation_objects_of_all_views_read_back(tmp_path, study, with_slices):
    study = study if with_slices else Study((), long_axis=study.long_axis)
    labels = [ring_labels()] * len(study.slices) + [U_LABELS, U_LABELS[:, ::-1]]
    write_segmentations(tmp_path, study, labels)
    np.testing.assert_array_equal(load_view_masks(tmp_path / "seg", study), labels)
    assert len(load_masks(tmp_path / "seg", study)) == len(study.slices)


def test_a_view_keeps_its_frame_of_reference_and_sources_when_saved_again(tmp_path):
    moved = long_axis(11, FrameOfReferenceUID="1.9")
    study = load(save(tmp_path / "dicom", stack([0, 1]) + moved), series=[1, 2, 11])
    for _ in range(2):
        write_segmentations(tmp_path, study, [ring_labels(), ring_labels(), U_LABELS])
        slices, view = (dcmread(tmp_path / "seg" / f"phase-002{end}.dcm") for end in ("", "-1"))
        assert (slices.FrameOfReferenceUID, view.FrameOfReferenceUID) == ("1.2.3.4", "1.9")
        assert slices.SeriesInstanceUID != view.SeriesInstanceUID
        (source,) = view.ReferencedSeriesSequence[0].ReferencedInstanceSequence
        assert source.ReferencedSOPInstanceUID == moved[2].SOPInstanceUID
        study = with_sources(study, sorted((tmp_path / "seg").iterdir()))


@pytest.mark.parametrize("name", ["ndm_2ch", "ndm_3ch"])
def test_real_u_shaped_masks_are_read(data, name):
    study = load(data / f"tagged/ndm-long-axis/images/{name}.nii.gz")
    (labels,) = load_view_masks(data / f"tagged/ndm-long-axis/labels/{name}.nii.gz", study)
    assert set(np.unique(labels)) == {0, 1, 2}
