"""Labels as DICOM Segmentation objects. They carry the patient's identity, as they must to join the study."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import highdicom as hd
import numpy as np
from pydicom import DataElement, Dataset, uid
from pydicom.sr.coding import Code
from pydicom.valuerep import format_number_as_ds

from myotag.core.arrays import Labels
from myotag.core.errors import InputError
from myotag.core.study import Plane, Slice, Study
from myotag.core.wall import Label
from myotag.io.dicom.attributes import Attributes
from myotag.io.grouping import clustered, grouped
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
# The rest that an archive files an object by, or that says how its patient was made anonymous.
OPTIONAL_IDENTITY = (
    *(
        "IssuerOfPatientID",
        "IssuerOfPatientIDQualifiersSequence",
        "TypeOfPatientID",
        "OtherPatientIDsSequence",
    ),
    *("PatientIdentityRemoved", "DeidentificationMethod", "DeidentificationMethodCodeSequence"),
    *("LongitudinalTemporalInformationModified", "IssuerOfAccessionNumberSequence", "StudyDescription"),
    *("PatientSpeciesDescription", "PatientSpeciesCodeSequence", "PositionReferenceIndicator"),
    *("ClinicalTrialSponsorName", "ClinicalTrialProtocolID", "ClinicalTrialProtocolName"),
    *("ClinicalTrialSiteID", "ClinicalTrialSiteName", "ClinicalTrialSubjectID", "ClinicalTrialTimePointID"),
)


@dataclass(frozen=True, eq=False)
class _Image:
    """One labelled frame, and the DICOM image that it lies on."""

    cine: Slice
    plane: Plane
    labels: Labels
    header: Dataset
    index: int
    uids: tuple[str, str]

    def shares_grid(self, other: "_Image") -> bool:
        alike = self.labels.shape == other.labels.shape and self.uids == other.uids
        return alike and np.allclose(
            [*self.plane.x_axis, *self.plane.y_axis, *self.cine.spacing_mm],
            [*other.plane.x_axis, *other.plane.y_axis, *other.cine.spacing_mm],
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

    One object holds one pixel grid, in one frame of reference, so views on others go to phase-N-1.dcm and on.
    """
    check_source(study)
    (directory / "seg").mkdir(exist_ok=True)
    unknown = (hd.UID(), hd.UID())
    # Identifiers are copied as they are, valid or not, or the objects would not match their study.
    with warnings.catch_warnings(action="ignore"):
        for phase in range(max(map(len, labels))):
            images = [
                _Image(cine, cine.plane, array[phase], header, index, _uids(header, unknown))
                for cine, array in zip(study.views, labels, strict=True)
                for header, index in cine.dicom_frames[phase : phase + 1]
                if cine.plane is not None
            ]
            # A DICOM series has one study and one frame of reference.
            series_uids = {image.uids: hd.UID() for image in images}
            for grid, alike in enumerate(clustered(images, _Image.shares_grid)):
                name = f"phase-{phase:03}" + (f"-{grid}" if grid else "")
                segmentation = _segmentation(alike, series_uids[alike[0].uids], phase, grid, corrected)
                segmentation.save_as(directory / "seg" / f"{name}.dcm")


def _uids(header: Dataset, unknown: tuple[str, str]) -> tuple[str, str]:
    """Of an image's study and frame of reference. A viewer lays a segmentation only on images of its own."""
    return header.get("StudyInstanceUID") or unknown[0], header.get("FrameOfReferenceUID") or unknown[1]


def _segmentation(images: list[_Image], series_uid: str, phase: int, grid: int, corrected: bool) -> Dataset:
    uids = dict(zip(("StudyInstanceUID", "FrameOfReferenceUID"), images[0].uids, strict=True))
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
        setattr(segmentation, keyword, Attributes(images[0].header).text(keyword))
    for keyword in OPTIONAL_IDENTITY:
        with suppress(Exception):  # No export fails over junk in these.
            if images[0].header.get(keyword):
                segmentation[keyword] = _decoded(images[0].header[keyword])
    _refer_to_sources(
        segmentation,
        {stand_in.SOPInstanceUID: image for stand_in, image in zip(stand_ins, images, strict=True)},
    )
    return segmentation


def _decoded(element: DataElement) -> DataElement:
    """A copy that is free of its file's character set."""
    if element.VR == "SQ":
        items = [Dataset({inner.tag: _decoded(inner) for inner in item}) for item in element.value]
        return DataElement(element.tag, "SQ", items)
    return DataElement(element.tag, element.VR, element.value)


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
        "PixelSpacing": grid.cine.spacing_mm[::-1],
        "SliceThickness": [grid.cine.thickness_mm or 1.0],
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
