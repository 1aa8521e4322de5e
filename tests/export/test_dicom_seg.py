import sys

import highdicom as hd
import numpy as np
import pytest
from pydicom import dcmread

from myotag.core.errors import InputError
from myotag.export.dicom_seg import write_segmentations
from myotag.export.extras import check_extras
from myotag.io import load
from myotag.review.seg_sources import with_sources
from tests.io.exports import (
    SPACING,
    X_AXIS,
    Y_AXIS,
    assert_clean,
    cine,
    enhanced,
    item,
    ring_labels,
    save,
    stack,
    tagged,
)

LABELS = [np.roll(ring_labels(), level, axis=1) for level in range(3)]


def test_each_phase_reads_back_to_the_same_masks_on_the_same_images(tmp_path):
    images = stack()[:-1]
    study = load(save(tmp_path / "dicom", images))
    write_segmentations(tmp_path, study, [LABELS[0], LABELS[1] * 0, LABELS[2][:4]])
    for phase in range(5):
        segmentation = hd.seg.segread(tmp_path / "seg" / f"phase-{phase:03}.dcm")
        sources = [image.SOPInstanceUID for image in images[phase::5]]
        masks = segmentation.get_pixels_by_source_instance(sources, combine_segments=True)
        np.testing.assert_array_equal(
            masks, np.array([LABELS[0], LABELS[1] * 0, LABELS[2]])[: len(sources), phase]
        )
    assert (segmentation.PatientName, segmentation.StudyInstanceUID) == ("Fantôme^Un", "1.2.3")
    assert [series.SeriesInstanceUID for series in segmentation.ReferencedSeriesSequence] == [
        "1.2.3.5.1",
        "1.2.3.5.2",
    ]


def test_frames_of_an_enhanced_file_are_referred_to_by_number_and_keep_their_place(tmp_path):
    file = enhanced(stack())
    study = load(save(tmp_path / "dicom", [file]))
    write_segmentations(tmp_path, study, LABELS)
    segmentation = hd.seg.segread(tmp_path / "seg" / "phase-001.dcm")
    masks = segmentation.get_pixels_by_source_frame(file.SOPInstanceUID, [2, 7, 12], combine_segments=True)
    np.testing.assert_array_equal(masks, np.array(LABELS)[:, 1])
    volume = segmentation.get_volume(combine_segments=True)
    for part, labels in zip(study.slices, LABELS, strict=True):
        places = part.plane.to_patient(np.argwhere(labels[1] == 2)[:, ::-1] * SPACING)
        assert (volume.array[*volume.map_reference_to_indices(places, round_output=True).T] == 2).all()
    assert_clean(load(tmp_path))


def test_a_slice_on_another_grid_gets_an_object_of_its_own(tmp_path):
    study = load(save(tmp_path / "dicom", cine() + cine(level=1, number=2, axes=(-X_AXIS, -Y_AXIS))))
    write_segmentations(tmp_path, study, LABELS[:2])
    segmentation = hd.seg.segread(tmp_path / "seg" / "phase-000-1.dcm")
    orientation = segmentation.SharedFunctionalGroupsSequence[0].PlaneOrientationSequence[0]
    np.testing.assert_allclose(orientation.ImageOrientationPatient, [*-X_AXIS, *-Y_AXIS], atol=1e-6)


def test_input_that_is_not_dicom_is_refused(tmp_path):
    with pytest.raises(InputError, match="needs DICOM input"):
        write_segmentations(tmp_path, load(tagged(), spacing=1), LABELS[:1])


def test_decimal_strings_keep_to_the_standards_16_characters(tmp_path):
    write_segmentations(tmp_path, load(save(tmp_path / "dicom", stack())), LABELS)
    segmentation = hd.seg.segread(tmp_path / "seg" / "phase-000.dcm")
    numbers = [element for element in segmentation.iterall() if element.VR == "DS" and element.VM == 1]
    assert "SpacingBetweenSlices" in {element.keyword for element in numbers}
    assert max(len(str(element.value)) for element in numbers) <= 16


def test_without_highdicom_the_export_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "highdicom", None)
    with pytest.raises(InputError, match="pip install"):
        check_extras(["seg"], load(save(tmp_path, stack())), analyzed=False)


def test_each_object_has_the_identity_and_the_frame_of_reference_of_its_own_images(tmp_path):
    identity = {
        "IssuerOfPatientID": "Hôpital",
        "PatientIdentityRemoved": "YES",
        "DeidentificationMethod": "all",
    }
    images = stack(**identity, DeidentificationMethodCodeSequence=item(CodeMeaning="Profil réduit"))
    for image in images:
        image.FrameOfReferenceUID = image.SeriesInstanceUID
    study = load(save(tmp_path / "dicom", images))
    write_segmentations(tmp_path, study, LABELS)
    write_segmentations(tmp_path, with_sources(study, sorted(tmp_path.glob("seg/*"))), LABELS)
    references = {image.SOPInstanceUID: image.FrameOfReferenceUID for image in images}
    for segmentation in map(dcmread, tmp_path.glob("seg/phase-002*")):
        (source,) = segmentation.ReferencedSeriesSequence[0].ReferencedInstanceSequence
        assert segmentation.FrameOfReferenceUID == references.pop(source.ReferencedSOPInstanceUID)
        assert {keyword: segmentation.get(keyword) for keyword in identity} == identity
        assert segmentation.DeidentificationMethodCodeSequence[0].CodeMeaning == "Profil réduit"
    assert len(references) == 12
