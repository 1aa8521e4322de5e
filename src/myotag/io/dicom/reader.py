"""From DICOM files to a study, and an account of the rest."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from myotag.core.errors import InputError
from myotag.io.dicom.cines import Cine
from myotag.io.dicom.frames import Frame, check_deflated, read_frames
from myotag.io.dicom.grouping import grouped
from myotag.io.dicom.ordering import find_cines
from myotag.io.dicom.selection import select
from myotag.io.inventory import Finding, Survey
from myotag.io.overrides import Overrides


def survey_dicom(name: str, paths: list[Path], overrides: Overrides) -> Survey:
    """A file that cannot be parsed stops the study, as it may be one of its frames."""
    check_deflated(name, paths)
    frames: list[Frame] = []
    ignored = Counter[str]()
    for path in paths:
        listing = read_frames(path)
        if isinstance(listing, str):
            ignored[listing] += 1
        else:
            frames += listing
    if not frames:
        raise InputError(f"{name} holds no MR images, only {' and '.join(ignored)}.")

    cines = find_cines(frames, overrides)
    if copies := len(frames) - sum(len(cine.frames) for cine in cines):
        ignored["second copies of images"] = copies
    verdicts: dict[Cine, str] = {}
    study, problem, files = None, None, tuple(dict.fromkeys(frame.path for frame in frames))
    try:
        study = replace(
            select(cines, overrides, verdicts), slice_step_mm=overrides.slice_step_mm, files=files
        )
    except InputError as error:
        problem = str(error)
    for frame in frames:
        # The study keeps the headers, for DICOM exports, but needs the pixels only once.
        if "PixelData" in frame.header:
            del frame.header.PixelData
    findings = tuple(
        Finding(
            group[0].series.number,
            group[0].series.description,
            len(group),
            max(len(cine.frames) for cine in group),
            group[0].frames[0].shape[::-1],
            study is not None and verdicts[group[0]].startswith("used"),
            verdicts.get(group[0], "undecided"),
        )
        for group in grouped(cines, lambda cine: (cine.series, verdicts.get(cine)))
    )
    return Survey(findings, dict(ignored), study, problem)
