"""From DICOM files to a study, and an account of the rest."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from myotag.core.errors import InputError
from myotag.io.dicom.files import PIXEL_DATA, check_deflated
from myotag.io.dicom.headers import read_frames, what_is_left
from myotag.io.dicom.repeating import HeaderReader
from myotag.io.inventory import Survey
from myotag.io.overrides import Overrides
from myotag.io.series.frames import Frame
from myotag.io.series.survey import survey_frames
from myotag.io.series.unreadable import Unreadable


def survey_dicom(name: str, paths: list[Path], overrides: Overrides) -> Survey:
    """Of files that are DICOM, or are named so."""
    check_deflated(name, paths)
    frames: list[Frame] = []
    unreadable = []
    ignored, reader = Counter[str](), HeaderReader()
    for path in paths:
        try:
            listing = read_frames(path, reader)
        except InputError as error:
            if not isinstance(left := what_is_left(path), str):
                unreadable.append(Unreadable(path, str(error), left))
                continue
            listing = left
        if isinstance(listing, str):
            ignored[listing] += 1
        else:
            frames += listing
    if not frames and not unreadable:
        raise InputError(f"{name} holds no MR images, only {' and '.join(ignored)}.")
    contents = survey_frames(frames, unreadable, overrides)
    # The study keeps the headers, for DICOM exports, but needs the pixels only once.
    for frame in frames:
        if frame.header is not None and frame.index == 0:
            del frame.header[PIXEL_DATA]
    return replace(contents, ignored=dict(ignored) | contents.ignored)
