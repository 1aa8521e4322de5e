"""How often the checks of a cine find a fault, and how often they cry wolf. Prints Markdown tables.

python -m benchmarks.checks [clean] [real] [crops] [simulated] [cost]

Needs MYOTAG_DATA. All sections take about three minutes.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import myotag
from benchmarks.faults import CODES, spoiled
from benchmarks.phantoms import SEED, frozen_cases
from benchmarks.tables import print_header, print_row, run_sections
from myotag.checks import motion_reasons, sequence_reasons
from myotag.core.study import Slice, Study
from myotag.simulation import Scan, Tagging, View, draw_protocol, draw_subject, scan_plane
from myotag.view_result import SliceResult

# A result is wrong if its peak Ecc, or that of a segment, is this far from the clean cine's.
WRONG_GLOBAL, WRONG_SEGMENT = 0.015, 0.05

# A cine, and others of its stack.
Subject = tuple[Slice, Sequence[Slice]]


def checked(cine: Slice) -> tuple[SliceResult, list[str]]:
    """The analysis of a cine, and the codes that the checks give it."""
    (result,) = myotag.analyze(Study((cine,))).views
    return result, [reason.code for reason in result.reasons if reason.code in CODES]


def cines(data: Path, pattern: str) -> list[Slice]:
    return [cine for path in sorted(data.glob(pattern)) for cine in myotag.load(path).slices]


def drawn_phantoms(count: int, tagging: Tagging = Tagging.GRID) -> Iterator[Scan]:
    """Healthy and failing hearts under any protocol, on seeds that no threshold was chosen on."""
    for index in range(count):
        rng = np.random.default_rng([SEED, index, 4])
        level = rng.uniform(0.22, 0.82)
        subject = draw_subject(2000 + index)
        protocol = draw_protocol(rng, subject.beat.cycle_ms)
        frames = int(rng.integers(9, 13)) if index % 3 == 0 else protocol.frames
        protocol = replace(
            protocol,
            tagging=tagging,
            frames=frames,
            frame_ms=protocol.frame_ms * protocol.frames / frames,
            first_frame_ms=rng.uniform(5, 40),
            frames_before_tags=int(index % 5 == 0),
        )
        view = View((128, 128), angle_deg=rng.uniform(0, 360))
        yield scan_plane(subject, subject.short_axis(level), protocol, view, rng)


def clean(data: Path) -> None:
    groups = {
        "Real, tagged short axis": cines(data, "tagged/amrg/short-axis")
        + cines(data, "tagged/ndm/images/*")
        + cines(data, "tagged/landmarks/*.nii.gz")
        + cines(data, "tagged/unlabelled/*"),
        "Real, tagged long axis": cines(data, "tagged/amrg/long-axis/*")
        + cines(data, "tagged/ndm-long-axis/images/*"),
        "Real, untagged": cines(data, "cine/sunnybrook-dicom") + cines(data, "tagged/amrg/untagged"),
        "Line phantoms": cines(data, "tagged/line-phantoms/*/*.nii.gz"),
        "Frozen phantoms": (case.phantom.slice for case in frozen_cases(data)),
        "Drawn phantoms, grid": (phantom.slice for phantom in drawn_phantoms(150)),
        "Drawn phantoms, other tags or none": (
            phantom.slice for tagging in list(Tagging)[1:] for phantom in drawn_phantoms(10, tagging)
        ),
    }
    print_header("Clean cines", "Slices", "Flagged")
    for name, group in groups.items():
        codes = [checked(cine)[1] for cine in group]
        print_row(name, len(codes), dict(Counter(each[0] for each in codes if each)) or 0)


def real(data: Path) -> None:
    amrg, ndm = cines(data, "tagged/amrg/short-axis"), cines(data, "tagged/ndm/images/*")
    subjects = [(amrg[index], amrg[index + 1 : index + 3]) for index in range(4, 12)]
    subjects += [(cine, [other for other in ndm[::-1] if other is not cine]) for cine in ndm]
    _print_faults(subjects + [(cine, ()) for cine in cines(data, "tagged/unlabelled/*")])


def crops(data: Path) -> None:
    _print_faults((cine, ()) for cine in cines(data, "tagged/landmarks/*.nii.gz"))


def simulated(data: Path) -> None:
    _print_faults((phantom.slice, ()) for phantom in drawn_phantoms(20))


def cost(data: Path) -> None:
    (cine,) = cines(data, "tagged/amrg/short-axis/0054")
    result, _ = checked(cine)
    steps = {
        "analyze": lambda: myotag.analyze(Study((cine,))),
        "sequence_reasons": lambda: sequence_reasons(cine, result.tags, result.wall),
        "motion_reasons": lambda: motion_reasons(cine, result.tags, result.wall, result.motion),
    }
    print_header("Step", "CPU ms")
    for name, step in steps.items():
        seconds = np.diff([(step(), time.process_time())[1] for _ in range(30)])
        print_row(name, f"{1e3 * np.median(seconds):.1f}")


def _print_faults(subjects: Iterable[Subject]) -> None:
    rng, counts = np.random.default_rng(SEED), defaultdict(Counter)
    for cine, neighbours in subjects:
        truth, _ = checked(cine)
        if truth.strain is None:
            continue
        for name, cause, faulty in spoiled(cine, truth.tags, truth.wall, neighbours, rng):
            result, codes = checked(faulty)
            if codes:
                outcome = "Its cause" if cause in codes else "Another cause"
            elif result.status == myotag.Status.OK:
                outcome = "`ok`, wrong" if _is_wrong(result, truth) else "`ok`, right"
            else:
                outcome = "Doubted otherwise"
            counts[name][outcome] += 1
    outcomes = ("Its cause", "Another cause", "Doubted otherwise", "`ok`, right", "`ok`, wrong")
    print_header("Fault", "Cines", *outcomes)
    for name, count in counts.items():
        print_row(name, count.total(), *(count[outcome] for outcome in outcomes))


def _is_wrong(result: SliceResult, truth: SliceResult) -> bool:
    found, wanted = (
        np.array([each.strain.curve("ecc", segment).min() for segment in each.strain.segments])
        for each in (result, truth)
    )
    segments_differ = len(found) == len(wanted) and np.abs(found - wanted).max() > WRONG_SEGMENT
    return abs(found[0] - wanted[0]) > WRONG_GLOBAL or segments_differ


if __name__ == "__main__":
    run_sections(clean, real, crops, simulated, cost)
