"""Whether intervals hold the truth, and whether a status means something. Prints Markdown tables.

python -m benchmarks.trust [phantoms] [hearts] [real] [repeats] [spoiled] [steady] [cost]
python -m benchmarks.trust fit

Needs MYOTAG_DATA. Simulating takes most of the time; MYOTAG_CACHE names a folder that keeps the phantoms.
`fit` writes the package's weights again, from other phantoms. Run it when a network or the tracker changes.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import myotag
from benchmarks import spoiling
from benchmarks.tables import print_header, print_row, run_sections
from benchmarks.trust_fit import PEAK, fit_weights
from benchmarks.trust_hearts import hearts, views_left_out
from benchmarks.trust_pairs import Pair, analysed, phantom_pairs, real_rings, spoiled_pairs
from benchmarks.trust_phantoms import FITTING, TESTING
from myotag import Status
from myotag.measures.strain import MID
from myotag.measures.summaries import SUMMARIES
from myotag.pipeline.judging import sources_of_error

# A change of peak Ecc beyond this must be flagged, or lie within the interval.
LARGE_MOVE = 0.02


def share(held: Iterable[bool]) -> str:
    held = list(held)
    return f"{sum(held)} of {len(held)} ({np.mean(held):.0%})" if held else ""


def held(pairs: Sequence[Pair], *place: int | slice) -> list[bool]:
    """For each known value at this place of the summaries, whether its interval holds what was expected."""
    flags = []
    for pair in pairs:
        if (misses := pair.misses) is not None:
            miss, error = np.atleast_1d(misses[place], pair.view.strain.errors.values[place])
            flags += (miss <= error)[np.isfinite(miss)].tolist()
    return flags


def by_kind(pairs: Sequence[Pair]) -> dict[str, list[Pair]]:
    kinds = defaultdict(list)
    for pair in pairs:
        kinds[pair.kind].append(pair)
    return {**kinds, "All": list(pairs)}


def peak_misses(pairs: Sequence[Pair]) -> np.ndarray:
    """Of the peak strain along the wall: the miss, the half-width, and whether the view is `ok`."""
    rows = [
        (
            misses[PEAK, 0, 0, MID],
            pair.view.strain.errors.values[PEAK, 0, 0, MID],
            pair.view.status == Status.OK,
        )
        for pair in pairs
        if (misses := pair.misses) is not None
    ]
    table = np.reshape(rows, (-1, 3))
    return table[np.isfinite(table[:, 0])].T


def print_phantoms(pairs: Sequence[Pair]) -> None:
    print("Peak Ecc, or peak Ell in long axis\n")
    print_header(
        "Phantoms",
        "Count",
        "`ok`",
        "Held",
        "Median half-width",
        "Mean error",
        "`ok`, missed and off by over 0.02",
        "Segments held",
    )
    groups = by_kind(pairs) | {
        "Both ordinary kinds": [pair for pair in pairs if pair.kind.startswith("Ordinary")],
        "Any whose wall is drawn over 50% too thick": [
            pair
            for pair in pairs
            if pair.view.wall and pair.view.wall.chart.half_mm.mean() > 1.5 * pair.wall.chart.half_mm.mean()
        ],
    }
    for kind, own in groups.items():
        misses, errors, ok = peak_misses(own)
        print_row(
            kind,
            len(own),
            sum(pair.view.status == Status.OK for pair in own),
            share(misses <= errors),
            f"{np.median(errors):.4f}",
            f"{misses.mean():.4f}",
            int(ok @ (misses > np.maximum(errors, LARGE_MOVE))),
            f"{np.mean(held(own, PEAK, 0, slice(1, None), MID)):.0%}",
        )
    print("\nShort axis, mid-wall: held for the slice / for a segment\n")
    rings = [pair for pair in pairs if pair.wall.closed and pair.misses is not None]
    measures = rings[0].view.strain.measures
    print_header("", *measures)
    for number, summary in enumerate(SUMMARIES):
        flags = (
            [held(rings, number, measure, part, MID) for part in (0, slice(1, None))]
            for measure in range(len(measures))
        )
        print_row(summary, *(" / ".join(f"{np.mean(own):.0%}" for own in pair if own) for pair in flags))
    trusted = np.mean([pair.view.trusted_summaries.values[PEAK, :, 0, MID] for pair in rings], axis=0)
    print_row("Slices' peaks trusted", *(f"{own:.0%}" for own in trusted))


def phantoms(data: Path) -> None:
    print_phantoms(list(phantom_pairs(data, TESTING)))


def real(data: Path) -> None:
    print_header("Ring", "Status", "Peak Ecc", "Half-width", "Segments without a peak", "Radial trusted")
    for name, cine in real_rings(data).items():
        _, view = analysed(cine)
        status = " ".join([f"`{view.status}`", *(f"`{reason.code}`" for reason in view.reasons)])
        cells = ("" if value is None else f"{value:.3f}" for value in (view.peak_ecc, view.peak_ecc_error))
        lost = np.isnan(view.strain.summaries.values[PEAK, 0, 1:, MID]).sum() if view.strain else ""
        print_row(name, status, *cells, lost, "yes" if view.estimate("peak", "err").trusted else "no")
    study = myotag.analyze(myotag.load(data / "tagged" / "amrg"))
    print(f"\namrg as a study: {study.status} {[reason.code for reason in study.reasons]}")
    print(f"Its views: {[[reason.code for reason in view.reasons] for view in study.views]}")


def repeats(data: Path) -> None:
    pairs, rng = [], np.random.default_rng(TESTING)
    for cine in real_rings(data).values():
        _, clean = analysed(cine)
        if clean.peak_ecc:
            again = [
                ("Even frames", spoiling.every(cine, clean, 2)),
                ("Odd frames", spoiling.every(cine, clean, 2, 1)),
            ]
            again += [
                ("Added noise", spoiling.noise(cine, clean, degree, rng)) for degree in (0.1, 0.15, 0.2)
            ]
            pairs += [Pair(kind, *analysed(other), clean.strain) for kind, other in again]
    print("Differences from the whole, clean cine that lie within the repeat's own interval\n")
    print_header(
        "Repeat", "Peak Ecc", "Segments' peak Ecc", "Peak Err", "Median difference", "Median half-width"
    )
    for kind, own in by_kind(pairs).items():
        places = ((0, 0), (0, slice(1, None)), (1, 0))
        cells = (f"{np.median(column):.4f}" for column in peak_misses(own)[:2])
        print_row(kind, *(share(held(own, PEAK, *place, MID)) for place in places), *cells)
    print()
    views_left_out(data)


def print_spoiled(pairs: Sequence[Pair]) -> None:
    print_header(
        "Spoiled by",
        "Count",
        "`ok`",
        f"Moved by over {LARGE_MOVE}",
        "Of those, flagged or covered",
        "Held, if `ok`",
    )
    for kind, own in by_kind(pairs).items():
        misses, errors, ok = peak_misses(own)
        moved, covered = misses > LARGE_MOVE, misses <= errors
        print_row(
            kind,
            len(own),
            int(ok.sum()),
            moved.sum(),
            share((covered | (ok == 0))[moved]),
            share(covered[ok > 0]),
        )


def spoiled(data: Path) -> None:
    print_spoiled(list(spoiled_pairs(data, TESTING)))


def steady(data: Path) -> None:
    rows, rng = defaultdict(list), np.random.default_rng(TESTING)
    for cine in (cine for name, cine in real_rings(data).items() if name.startswith("amrg")):
        _, clean = analysed(cine)
        others = [("Turned", spoiling.turned(cine, quarters)) for quarters in (1, 2, 3)]
        others += [("Mirrored", spoiling.turned(cine, quarters, mirrored=True)) for quarters in (0, 1)]
        others += [("Cropped", spoiling.cropped(cine, clean, margin_mm)) for margin_mm in (4, 12, 30)]
        others += [("Slight noise", spoiling.noise(cine, clean, 0.05, rng)) for _ in range(2)]
        for kind, other in others:
            _, view = analysed(other)
            rows[kind].append((view.status != clean.status, view.peak_ecc_error or np.nan))
    print_header("amrg's closed rings", "Count", "Changes of status", "Widest half-width")
    for kind, own in rows.items():
        changes, errors = np.transpose(own)
        print_row(kind, len(own), int(changes.sum()), f"{np.nanmax(errors):.3f}")


def cost(data: Path) -> None:
    cine, view = analysed(next(iter(real_rings(data).values())))
    start = time.process_time()
    for _ in range(100):
        _ = sources_of_error(cine, replace(view, strain=replace(view.strain))).errors
    print(f"{10 * (time.process_time() - start) / len(cine.frames):.3f} ms of CPU time a frame")


def fit(data: Path) -> None:
    fit_weights([*phantom_pairs(data, FITTING), *spoiled_pairs(data, FITTING)])


if __name__ == "__main__":
    run_sections(
        phantoms, hearts, real, repeats, spoiled, steady, cost, *([fit] if "fit" in sys.argv else [])
    )
