"""A folder of NIfTI or NRRD files as one examination: placed by their affines, named by their sidecars."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from myotag.core.errors import InputError
from myotag.core.names import printable
from myotag.io.formats import stem
from myotag.io.grouping import distinct, grouped
from myotag.io.inventory import Survey
from myotag.io.layout import Layout, layout_of, slice_axis
from myotag.io.overrides import Overrides
from myotag.io.paired_studies import PAIR_SIZES
from myotag.io.pairs import crossed
from myotag.io.scans import Scan, in_ms, open_scan
from myotag.io.series.frames import Frame, Identity, Series, component_of
from myotag.io.series.survey import survey_frames
from myotag.io.series.unreadable import Unreadable
from myotag.io.sidecars import Sidecar
from myotag.io.volumetric import MIN_SLICES, SET_SIZES

# dcm2niix adds the trigger time in ms to a name, unless it is 0, and then what part of the signal it is.
_TRIGGER_TIME = re.compile(r"_t(\d+)(?![a-z\d])")
_PART = re.compile(r"_(ph|real|imaginary)(?=_t\d+$|$)")
_PARTS = {"ph": "PHASE", "real": "REAL", "imaginary": "IMAGINARY"}
_PHASE_NUMBER = re.compile(r"(?<![a-z])(?:frame|fr|phase|ph|time|t|vol|volume)[_-]?(\d+)", re.I)
_LAST_NUMBER = re.compile(r"[_.\s-]*(\d{1,9})$")
# In dcm2niix's usual names, when the examination began; in those of BIDS, whose and which it is.
_START = re.compile(r"_(\d{8})(\d{6})_")
_SUBJECT, _SESSION = (re.compile(rf"(?<![a-z]){key}-([a-z\d]+)", re.I) for key in ("sub", "ses"))
_FEWEST_PHASES = 3
_SAME_PLANE_MM = 1.0


@dataclass(frozen=True)
class Phase:
    """The place of a one-frame file in its cine, and the name that all the cine's files share."""

    cine: str
    number: float
    time_ms: float | None = None


def survey_converted(paths: Sequence[Path], overrides: Overrides) -> Survey | None:
    """None if the files are no examination: a pair, a set of tagged volumes, or without a place."""
    scans, unreadable = [], []
    for path in paths:
        try:
            scans.append(open_scan(path))
        except InputError as error:
            unreadable.append(Unreadable(path, str(error), _series(path, Sidecar.of(path))))
    if not _is_examination(scans):
        if unreadable:
            raise InputError(unreadable[0].problem)
        return None
    contents = _survey(scans, unreadable, overrides)
    if len(paths) == 2 and contents.study and len(contents.study.slices) > 1:
        from myotag.tags import find_tags

        first, *_, last = ((cine, find_tags(cine)) for cine in contents.study.slices)
        if crossed(first, last):
            return None  # They are meant as a pair.
    return contents


def _is_examination(scans: Sequence[Scan]) -> bool:
    placed, phases = [scan for scan in scans if scan.is_placed], phases_of(scans)
    if not placed:
        # Without geometry, only their names can say that files are one cine.
        cines = {(phase.cine, scan.path.parent) for scan, phase in phases.items()}
        return len(phases) == len(scans) and len(cines) == 1
    if phases or any(Sidecar(scan.notes).number("SeriesNumber") for scan in placed):
        return True
    if len(scans) in SET_SIZES and all(
        len(scan.shape) > 3 and min(scan.shape[:3]) >= MIN_SLICES for scan in scans
    ):
        return False
    return len(scans) not in PAIR_SIZES or not all(_same_middle(placed[0], scan) for scan in placed)


def phases_of(scans: Sequence[Scan]) -> dict[Scan, Phase]:
    """Of those files that their sidecars or names show to be the frames of a cine."""
    stills = [scan for scan in scans if scan.frames == 1]
    phases = {}
    for alike in grouped(stills, lambda scan: (scan.path.parent, _without(_TRIGGER_TIME, scan))):
        stated = [Sidecar(scan.notes).number("TriggerDelayTime", "TriggerTime") for scan in alike]
        if stated.count(None) > 1:
            stated = [float(match[1]) if (match := _last(_TRIGGER_TIME, scan)) else None for scan in alike]
        times = np.array([time or 0 for time in stated])
        if len(alike) >= _FEWEST_PHASES and distinct(times) and (ms := in_ms(np.sort(times))) is not None:
            for scan, rank in zip(alike, times.argsort().argsort(), strict=True):
                phases[scan] = Phase(_without(_TRIGGER_TIME, scan), float(rank), float(ms[rank]))
    numbered = {
        scan: match for scan in stills if scan not in phases and (match := _last(_PHASE_NUMBER, scan))
    }
    for alike in grouped(numbered, lambda scan: (scan.path.parent, _without(_PHASE_NUMBER, scan))):
        if len(alike) >= _FEWEST_PHASES:
            phases |= {scan: Phase(_without(_PHASE_NUMBER, scan), float(numbered[scan][1])) for scan in alike}
    return phases


def _survey(scans: Sequence[Scan], unreadable: Sequence[Unreadable], overrides: Overrides) -> Survey:
    """`unreadable` are the folder's files whose headers could not be read."""
    phases, failed = phases_of(scans), list(unreadable)
    frames: list[Frame] = []
    layouts = []
    for number, scan in enumerate(scans):
        sidecar, phase = Sidecar(scan.notes), phases.get(scan)
        series = _series(scan.path, sidecar, phase)
        try:
            is_still = phase is not None or series.number is not None
            layouts.append(layout_of(scan, replace(overrides, frame_time_ms=None), is_still=is_still))
        except InputError as error:
            failed.append(Unreadable(scan.path, str(error), series))
        else:
            frames += _frames(layouts[-1], series, sidecar, phase, number)
    contents = survey_frames(frames, failed, overrides)
    if contents.study is None or any(layout.planes for layout in layouts):
        return contents
    if not phases:
        raise InputError(
            "The files' affines do not match their pixel spacing, so they cannot be placed. Give one file."
        )
    study = replace(contents.study, slice_step_mm=layouts[0].step_mm, affine=layouts[0].affine)
    return replace(contents, study=study)


def _series(path: Path, sidecar: Sidecar, phase: Phase | None = None) -> Series:
    """By the sidecar, or else by the file's name without the number that counts its slice or phase."""
    number = sidecar.number("SeriesNumber")
    name = phase.cine if phase else _LAST_NUMBER.sub("", _TRIGGER_TIME.sub("", stem(path)))
    return Series(
        None if number is None else int(number),
        printable(sidecar.text("SeriesDescription") or sidecar.text("ProtocolName") or name),
        sidecar.text("ProtocolName", "SequenceName", "PulseSequenceName"),
    )


def _frames(
    layout: Layout, series: Series, sidecar: Sidecar, phase: Phase | None, file: int
) -> Iterator[Frame]:
    scan, (slices, count, rows, columns) = layout.scan, layout.shape
    name, identity = stem(scan.path), _identity(scan.path, sidecar)
    image_type = sidecar.text("ImageType").split() + [_PARTS[part] for part in _PART.findall(name)]
    time = phase.time_ms if phase else sidecar.number("TriggerDelayTime", "TriggerTime")
    # Files of one frame that say nothing else of their order are in that of the last number in their names.
    counter = _LAST_NUMBER.search(name) if count == 1 and not phase else None
    for level, frame in np.ndindex(slices, count):
        yield Frame(
            scan.path,
            scan.kind,
            frame,
            partial(_pixels, layout, level, frame),
            series,
            identity,
            (rows, columns),
            layout.spacing_mm,
            sidecar.number("SliceThickness") or layout.thickness_mm,
            layout.plane(level),
            time if count == 1 else None if layout.times_ms is None else float(layout.times_ms[frame]),
            phase.number + 1 if phase else None if count == 1 else frame + 1,
            sidecar.text("SeriesInstanceUID") or str(scan.path),
            None if count == 1 else file,
            component_of(image_type),
            sidecar.number("EchoNumber"),
            derivation=("DERIVED" in image_type) + ("SECONDARY" in image_type),
            instance=int(counter[1]) if counter else None,
            level=None if layout.planes else level,
            is_2d=sidecar.text("MRAcquisitionType") == "2D",
        )


def _pixels(layout: Layout, level: int, frame: int) -> NDArray:
    image = layout.voxels()[level, frame]
    return np.abs(image) if image.dtype.kind == "c" else image


def _identity(path: Path, sidecar: Sidecar) -> Identity:
    def found(pattern: re.Pattern[str]) -> str:
        return "".join(pattern.findall(path.as_posix())[-1:])

    date, time = next(iter(_START.findall(path.name)), ("", ""))
    return Identity(
        sidecar.text("PatientID") or found(_SUBJECT),
        sidecar.text("PatientName"),
        sidecar.text("StudyInstanceUID"),
        date or found(_SESSION) or sidecar.text("AcquisitionDateTime")[:10],
        time,
    )


def _last(pattern: re.Pattern[str], scan: Scan) -> re.Match[str] | None:
    return next(reversed(list(pattern.finditer(stem(scan.path)))), None)


def _without(pattern: re.Pattern[str], scan: Scan) -> str:
    name, match = stem(scan.path), _last(pattern, scan)
    return name if match is None else name[: match.start()] + name[match.end() :]


def _same_middle(first: Scan, second: Scan) -> bool:
    """Whether the middle of the second lies in the first's middle plane, and its slices are parallel."""
    normals, middles = [], []
    for scan in (first, second):
        assert scan.affine is not None
        normal = np.cross(*np.delete(scan.affine[:3, :3], slice_axis(scan), axis=1).T)
        normals.append(normal / np.linalg.norm(normal))
        middles.append(scan.affine[:3] @ [*((np.array((*scan.shape, 1)[:3]) - 1) / 2), 1])
    apart_mm = abs((middles[1] - middles[0]) @ normals[0])
    return bool(abs(normals[0] @ normals[1]) > 0.98 and apart_mm < _SAME_PLANE_MM * min(1, *first.sizes_mm))
