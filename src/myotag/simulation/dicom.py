"""Simulated cines as a scanner would export them: a series of MR images for each."""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

import numpy as np
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.valuerep import DSfloat

from myotag.core.study import Slice

GREY_LEVELS = 4095


def write_dicom(
    folder: Path,
    cines: Sequence[Slice],
    *,
    descriptions: Sequence[str] | None = None,
    series_numbers: Sequence[int] | None = None,
    beats_ms: Sequence[float] | None = None,
) -> None:
    """Write cines that have planes and times. Those of one series number, as a volume's, share a series.

    A line-tagged pair is written as two series, as it was acquired. The same pixels give the same files.
    """
    fingerprint = sha256(b"".join(cine.frames[0].tobytes() for cine in cines)).hexdigest()
    gain = GREY_LEVELS / max(float(cine.frames.max()) for cine in cines)

    def identifier(*names: object) -> uid.UID:
        return uid.generate_uid(entropy_srcs=[fingerprint, repr(names)])

    shared = {
        "SOPClassUID": uid.MRImageStorage,
        "Modality": "MR",
        "Manufacturer": "myotag",
        "PatientName": "Phantom",
        "PatientID": f"phantom-{fingerprint[:8]}",
        "PatientPosition": "HFS",
        "StudyInstanceUID": identifier("study"),
        "FrameOfReferenceUID": identifier("frame of reference"),
        "ImageType": ["ORIGINAL", "PRIMARY", "M"],
        "ScanningSequence": "GR",
        "SequenceVariant": "SP",
        "ScanOptions": "CG",
        "MRAcquisitionType": "2D",
    }
    counts: dict[int, int] = {}
    for index, cine in enumerate(cines):
        assert cine.plane is not None
        assert cine.times_ms is not None
        geometry = {
            "SeriesDescription": descriptions[index] if descriptions else "tagging",
            "ImagePositionPatient": _decimals(*cine.plane.origin),
            "ImageOrientationPatient": _decimals(*cine.plane.x_axis, *cine.plane.y_axis),
            "PixelSpacing": _decimals(*cine.spacing_mm[::-1]),
            "SliceThickness": cine.thickness_mm and _decimals(cine.thickness_mm),
            "CardiacNumberOfImages": len(cine.frames),
            "NominalInterval": round(beats_ms[index]) if beats_ms else None,
        }
        for direction, frames in enumerate(cine.tag_sources if len(cine.tag_sources) == 2 else [cine.frames]):
            series = (series_numbers[index] if series_numbers else index + 1) + 100 * direction
            (folder / f"{series:04}").mkdir(parents=True, exist_ok=True)
            for frame, time_ms in zip(frames, cine.times_ms, strict=True):
                counts[series] = number = counts.get(series, 0) + 1
                image = Dataset()
                for keyword, value in (shared | geometry).items():
                    setattr(image, keyword, value)
                image.SeriesNumber, image.SeriesInstanceUID = series, identifier(series)
                image.InstanceNumber, image.SOPInstanceUID = number, identifier(series, number)
                image.TriggerTime = _decimals(time_ms)
                pixels = np.rint(np.minimum(gain * frame, GREY_LEVELS)).astype(np.uint16)
                image.file_meta = FileMetaDataset()
                image.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
                image.set_pixel_data(pixels, "MONOCHROME2", 12, generate_instance_uid=False)
                image.save_as(folder / f"{series:04}" / f"{number:05}.dcm", enforce_file_format=True)


def _decimals(*values: float) -> list[DSfloat]:
    return [DSfloat(round(float(value), 7)) for value in values]
