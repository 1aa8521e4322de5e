"""A saved result holds no DICOM headers. To write its DICOM-SEG again, the old one says what it refers to."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydicom import Dataset, dcmread

from myotag.core.study import Study
from myotag.export.dicom_seg import OPTIONAL_IDENTITY
from myotag.io.files import reading


def with_sources(study: Study, paths: Iterable[Path]) -> Study:
    """The study with a header for each frame, from the segmentation objects that were written for it."""
    planes = [cine.plane for cine in study.views if cine.plane]
    places = np.array([[*each.origin, *each.x_axis, *each.y_axis] for each in planes])
    sources: list[dict[int, tuple[Dataset, int]]] = [{} for _ in planes]
    for path in paths:
        with reading(path, "a DICOM-SEG file of myotag"):
            phase, seg = int(path.stem.split("-")[1]), dcmread(path, stop_before_pixels=True)
            axes = seg.SharedFunctionalGroupsSequence[0].PlaneOrientationSequence[0].ImageOrientationPatient
            series = {
                instance.ReferencedSOPInstanceUID: each.SeriesInstanceUID
                for each in seg.ReferencedSeriesSequence
                for instance in each.ReferencedInstanceSequence
            }
            for group in seg.PerFrameFunctionalGroupsSequence:
                place = [*group.PlanePositionSequence[0].ImagePositionPatient, *axes]
                index = np.linalg.norm(places - np.array(place, float), axis=1).argmin()
                source = group.DerivationImageSequence[0].SourceImageSequence[0]
                sources[index][phase] = _header(seg, source, series[source.ReferencedSOPInstanceUID])
    views = tuple(
        replace(cine, dicom_frames=tuple(frames[phase] for phase in range(len(cine.frames))))
        for cine, frames in zip(study.views, sources, strict=True)
    )
    return replace(study, slices=views[: len(study.slices)], long_axis=views[len(study.slices) :])


def _header(seg: Dataset, source: Dataset, series_uid: str) -> tuple[Dataset, int]:
    """The patient and study are the segmentation's own; the rest is what it says of its source."""
    kept = [element for element in seg if element.VR != "SQ" or element.keyword in OPTIONAL_IDENTITY]
    header = Dataset({element.tag: copy(element) for element in kept})
    header.SOPClassUID, header.SOPInstanceUID = source.ReferencedSOPClassUID, source.ReferencedSOPInstanceUID
    header.SeriesInstanceUID = series_uid
    if "ReferencedFrameNumber" not in source:
        del header.NumberOfFrames
    return header, int(source.get("ReferencedFrameNumber", 1)) - 1
