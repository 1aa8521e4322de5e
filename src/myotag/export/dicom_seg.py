"""Labels as DICOM Segmentation objects. They carry the patient's identity, as they must to join the study."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import highdicom as hd
import numpy as np
from pydicom import Dataset, uid
from pydicom.sr.coding import Code
from pydicom.valuerep import format_number_as_ds

from myotag.core.arrays import Labels
from myotag.core.errors import InputError
from myotag.core.study import Plane, Slice, Study
from myotag.core.wall import Label
from myotag.io.dicom.grouping import clustered, grouped
from myotag.version import __version__

# Clear of the numbers that scanners give.
_FIRST_SERIES_NUMBER = 9000
_STRUCTURES = {
    Label.CAVITY: Code("87878005", "SCT", "Left ventricle"),
    Label.MYOCARDIUM: Code("74281007", "SCT", "Myocardium"),
}
_ANATOMICAL_STRUCTURE = Code("91723000", "SCT", "Anatomical Structure")
# Type 2 in the patient and study modules: present, though anonymisers drop them.
_IDENTITY = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex"),
    *("AccessionNumber", "StudyID", "StudyDate", "StudyTime", "ReferringPhysicianName"),
)


@dataclass(frozen=True, eq=False)
class _Image:
    """One labelled frame, and the DICOM image that it lies on."""

    part: Slice
    plane: Plane
    labels: Labels
    header: Dataset
    index: int
    frame_of_reference: str

    def shares_grid(self, other: "_Image") -> bool:
        alike = (
            self.labels.shape == other.labels.shape and self.frame_of_reference == other.frame_of_reference
        )
        return alike and np.allclose(
            [*self.plane.x_axis, *self.plane.y_axis, *self.part.spacing_mm],
            [*other.plane.x_axis, *other.plane.y_axis, *other.part.spacing_mm],
            atol=2e-4,
        )


def check_source(study: Study) -> None:
    """Refuse, before any long work, a study that a segmentation object could not refer to."""
    if not all(cine.dicom_frames and cine.plane is not None for cine in study.views):
        raise InputError(
            "DICOM-SEG needs DICOM input with patient geometry, and slices as they were acquired. Use "
            "labels.nii.gz for this input."
        )


def write_segmentations(
    directory: Path, study: Study, labels: Sequence[Labels], *, corrected: bool = False
) -> None:
    """Write seg/phase-N.dcm for each frame, from a (frames, rows, columns) array for each of `study.views`.

    One object holds one pixel grid, so long-axis views and slices on other grids go to phase-N-1.dcm and on.
    """
    check_source(study)
    (directory / "seg").mkdir(exist_ok=True)
    study_uid = study.views[0].dicom_frames[0][0].get("StudyInstanceUID") or hd.UID()
    references = _frames_of_reference(study)
    # Identifiers are copied as they are, valid or not, or the objects would not match their study.
    with warnings.catch_warnings(action="ignore"):
        for phase in range(max(map(len, labels))):
            images = [
                _Image(cine, cine.plane, array[phase], *cine.dicom_frames[phase], reference)
                for cine, array, reference in zip(study.views, labels, references, strict=True)
                if phase < len(array) and cine.plane is not None
            ]
            # A DICOM series has one frame of reference.
            series_uids = {reference: hd.UID() for reference in set(references)}
            for grid, alike in enumerate(clustered(images, _Image.shares_grid)):
                name = f"phase-{phase:03}" + (f"-{grid}" if grid else "")
                reference = alike[0].frame_of_reference
                uids = {"StudyInstanceUID": study_uid, "FrameOfReferenceUID": reference}
                segmentation = _segmentation(alike, uids, series_uids[reference], phase, grid, corrected)
                segmentation.save_as(directory / "seg" / f"{name}.dcm")


def _frames_of_reference(study: Study) -> list[str]:
    """Each view's UID. Slices share the first's, as an anonymiser may have given each its own."""
    unknown = hd.UID()
    own = [cine.dicom_frames[0][0].get("FrameOfReferenceUID") or unknown for cine in study.views]
    moved = [
        any(doubt.code == "other-frame-of-reference" for doubt in cine.warnings) for cine in study.slices
    ]
    stack = [index for index, apart in enumerate(moved) if not apart]
    return [own[stack[0]] if index in stack else reference for index, reference in enumerate(own)]


def _segmentation(
    images: list[_Image], uids: dict[str, str], series_uid: str, phase: int, grid: int, corrected: bool
) -> Dataset:
    stand_ins = [_stand_in(image, images[0], uids | {"SeriesInstanceUID": series_uid}) for image in images]
    algorithm = hd.AlgorithmIdentificationSequence(
        "myotag", Code("123110", "DCM", "Artificial Intelligence"), __version__
    )
    segments = [
        hd.seg.SegmentDescription(
            int(label),
            label.name.lower(),
            _ANATOMICAL_STRUCTURE,
            code,
            "SEMIAUTOMATIC" if corrected else "AUTOMATIC",
            algorithm,
        )
        for label, code in _STRUCTURES.items()
    ]
    segmentation = hd.seg.Segmentation(
        source_images=stand_ins,
        pixel_array=np.stack([image.labels for image in images]),
        segmentation_type="BINARY",
        segment_descriptions=segments,
        series_instance_uid=series_uid,
        series_number=_FIRST_SERIES_NUMBER + phase,
        sop_instance_uid=hd.UID(),
        instance_number=grid + 1,
        manufacturer="myotag",
        manufacturer_model_name="myotag",
        software_versions=__version__,
        device_serial_number="none",
        series_description=f"myotag phase {phase}, not for diagnosis",
        omit_empty_frames=False,
    )
    segmentation.SpecificCharacterSet = "ISO_IR 192"
    for keyword in _IDENTITY:
        setattr(segmentation, keyword, str(images[0].header.get(keyword) or ""))
    _refer_to_sources(
        segmentation,
        {stand_in.SOPInstanceUID: image for stand_in, image in zip(stand_ins, images, strict=True)},
    )
    return segmentation


def _stand_in(image: _Image, grid: _Image, uids: dict[str, str]) -> Dataset:
    """A plain single-frame header for an image.

    highdicom takes sources from one series or one multi-frame file only, and a phase spans many.
    """
    header = Dataset()
    for keyword, value in (dict.fromkeys(_IDENTITY, "") | uids).items():
        setattr(header, keyword, value)
    header.SOPClassUID, header.SOPInstanceUID, header.Modality = uid.MRImageStorage, hd.UID(), "MR"
    header.Rows, header.Columns = image.labels.shape
    geometry = {
        "ImagePositionPatient": image.plane.origin,
        "ImageOrientationPatient": [*grid.plane.x_axis, *grid.plane.y_axis],
        "PixelSpacing": grid.part.spacing_mm[::-1],
        "SliceThickness": [grid.part.thickness_mm or 1.0],
    }
    for keyword, numbers in geometry.items():
        setattr(header, keyword, [format_number_as_ds(float(number)) for number in np.asarray(numbers)])
    return header


def _refer_to_sources(segmentation: Dataset, images: dict[str, _Image]) -> None:
    """Point the references to stand-ins at the real images."""
    references = [*segmentation.get("SourceImageSequence", [])]
    for group in segmentation.PerFrameFunctionalGroupsSequence:
        references += group.DerivationImageSequence[0].SourceImageSequence
    # Frames share reference items, so all are looked up before any is changed.
    for reference, image in [(item, images[item.ReferencedSOPInstanceUID]) for item in references]:
        reference.update(_reference(image))
        if "NumberOfFrames" in image.header and image.header.get("SOPClassUID") != uid.MRImageStorage:
            reference.ReferencedFrameNumber = image.index + 1
    segmentation.ReferencedSeriesSequence = []
    for members in grouped(images.values(), lambda image: image.header.get("SeriesInstanceUID")):
        series = Dataset()
        series.SeriesInstanceUID = members[0].header.get("SeriesInstanceUID")
        files = grouped(members, lambda image: image.header.get("SOPInstanceUID"))
        series.ReferencedInstanceSequence = [_reference(frames[0]) for frames in files]
        segmentation.ReferencedSeriesSequence.append(series)


def _reference(image: _Image) -> Dataset:
    reference = Dataset()
    reference.ReferencedSOPClassUID = image.header.get("SOPClassUID")
    reference.ReferencedSOPInstanceUID = image.header.get("SOPInstanceUID")
    return reference
