import json

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk

from myotag.core.errors import InputError
from myotag.export.nifti import write_images, write_labels
from myotag.io import load
from myotag.io.masks import load_masks
from tests.io.exports import (
    NORMAL,
    ORIGIN,
    SPACING,
    X_AXIS,
    assert_clean,
    cine,
    ring_labels,
    save,
    stack,
    tagged,
)


def labelled(folder, images):
    study = load(save(folder / "dicom", images))
    labels = [
        np.roll(ring_labels(len(part.frames)), index, axis=1) for index, part in enumerate(study.slices)
    ]
    write_labels(folder, study, labels)
    return study, labels, json.loads((folder / "labels.json").read_text())


def assert_overlays(path, index, part, labels):
    """SimpleITK finds the slice's labels where it finds the pixels of its DICOM file."""
    ours, source = sitk.ReadImage(path), sitk.ReadImage(part.dicom_frames[0][0].filename)
    for x, y in [(0, 0), (47, 0), (0, 55), (47, 55)]:
        place = ours.TransformIndexToPhysicalPoint([x, y, index, 0][: ours.GetDimension()])[:3]
        np.testing.assert_allclose(place, source.TransformIndexToPhysicalPoint((x, y, 0)), atol=1e-3)
    np.testing.assert_array_equal(sitk.GetArrayFromImage(ours)[: len(labels), index], labels)


@pytest.mark.parametrize("spacing", [SPACING, SPACING[::-1]])
def test_an_independent_reader_puts_labels_on_the_source_of_an_oblique_stack(tmp_path, spacing):
    study, labels, legend = labelled(tmp_path, stack(spacing=spacing)[:-1])
    for index, part in enumerate(study.slices):
        assert_overlays(tmp_path / "labels.nii.gz", index, part, labels[index])
    assert legend["labels"] == {"0": "background", "1": "cavity", "2": "myocardium"}
    assert [entry["frames"] for entry in legend["slices"]] == [5, 5, 4]


@pytest.mark.parametrize(
    "last",
    [
        {"level": 3},
        {"level": 2, "spacing": (1.5, 1.5)},
        {"level": 2, "ImagePositionPatient": np.round(ORIGIN - 16 * NORMAL + 3 * X_AXIS, 5).tolist()},
    ],
    ids=["gap", "other spacing", "shifted"],
)
def test_an_irregular_stack_claims_no_geometry_and_each_slice_gets_its_own(tmp_path, last):
    study, labels, legend = labelled(tmp_path, stack([0, 1]) + cine(number=3, **last))
    header = nib.load(tmp_path / "labels.nii.gz").header
    assert (header["sform_code"], header["qform_code"], legend["patient_geometry"]) == (0, 0, False)
    for part, array, entry in zip(study.slices, labels, legend["slices"], strict=True):
        assert_overlays(tmp_path / entry["file"], 0, part, array)


def test_slices_of_different_sizes_are_padded_and_read_back(tmp_path):
    study = load(save(tmp_path / "dicom", cine() + cine(tagged(1)[:4, :50].copy(), level=1, number=2)))
    labels = [ring_labels(), ring_labels()[:4, :50]]
    write_labels(tmp_path, study, labels)
    for read, written in zip(load_masks(tmp_path / "labels.nii.gz", study), labels, strict=True):
        np.testing.assert_array_equal(read, written)
    with pytest.raises(InputError, match="regular volume"):
        write_images(tmp_path / "images.nii", study)


def test_labels_of_a_nifti_input_get_its_affine_back(tmp_path):
    affine = np.diag([-1.5, 1.25, 8, 1])
    nib.save(nib.Nifti1Image(tagged().T[:, :, None], affine), tmp_path / "in.nii")
    write_labels(tmp_path, load(tmp_path / "in.nii"), [ring_labels()])
    np.testing.assert_array_equal(nib.load(tmp_path / "labels.nii.gz").affine, affine)


def test_images_load_back_with_spacing_timing_and_geometry(tmp_path):
    write_images(tmp_path / "images.nii.gz", load(save(tmp_path / "dicom", stack())))
    assert_clean(load(tmp_path / "images.nii.gz"))


def test_images_without_geometry_or_timing_gain_none(tmp_path):
    write_images(
        tmp_path / "images.nii", load(np.stack([tagged(), tagged(1)]), spacing=(1, 1, 9), axes="ztyx")
    )
    study = load(tmp_path / "images.nii")
    assert (study.slice_step_mm, study.slices[1].plane, study.slices[1].times_ms) == (9, None, None)
