"""Whether the default model draws walls as thick as they are. Prints a Markdown table.

python -m benchmarks.walls

Needs MYOTAG_DATA, and takes about a minute.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import myotag
from benchmarks.phantoms import SEED, frozen_cases
from benchmarks.segmentation import dice
from benchmarks.tables import print_header, print_row, run_sections
from myotag.core.arrays import Labels
from myotag.core.study import Slice, Study
from myotag.core.wall import Label
from myotag.simulation import Build, Tagging, draw_subject, scan_plane
from myotag.simulation.random_scans import draw_settings
from myotag.training.flat_phantoms import flat_phantom

THIN_MM = 6.0
# Far from the seeds that the model was trained on.
FIRST_SEED = 10**6


def phantoms(data: Path) -> Iterator[tuple[str, Slice, Labels]]:
    for case in frozen_cases(data):
        yield "ACDC anatomy", case.phantom.slice, case.phantom.labels
    for seed in range(FIRST_SEED, FIRST_SEED + 60):
        rng, dragging = np.random.default_rng([SEED, seed]), seed % 2
        subject = draw_subject(seed, build=Build.THIN if seed % 3 == 0 else None)
        subject = replace(subject, beat=replace(subject.beat, drag=dragging))
        protocol, view = draw_settings(rng, subject.beat.cycle_ms, 150, 8, Tagging.GRID, 16)
        scan = scan_plane(subject, subject.short_axis(rng.uniform(0.25, 0.78)), protocol, view, rng)
        yield "drawn, surroundings " + ("dragged" if dragging else "sliding"), scan.slice, scan.labels
    for ring in map(flat_phantom, range(FIRST_SEED, FIRST_SEED + 40)):
        yield "flat rings", Slice(ring.frames.astype(np.float32), ring.spacing_mm), ring.labels


def thickness_mm(labels: Labels, spacing_mm: tuple[float, float]) -> float:
    """Of a round wall with these areas."""
    cavity, wall = (np.sum(labels == part) * np.prod(spacing_mm) for part in (Label.CAVITY, Label.MYOCARDIUM))
    return float(np.sqrt((cavity + wall) / np.pi) - np.sqrt(cavity / np.pi))


def areas(data: Path) -> None:
    groups: dict[str, list[list[float]]] = {}
    for name, cine, truth in phantoms(data):
        found = myotag.segment(Study((cine,))).labels(0)
        ratios = np.sum(found == Label.MYOCARDIUM, axis=(1, 2)) / np.sum(
            truth == Label.MYOCARDIUM, axis=(1, 2)
        )
        thin = [f"walls under {THIN_MM:g} mm"] if thickness_mm(truth[0], cine.spacing_mm) < THIN_MM else []
        for group in (name, *thin, "all"):
            groups.setdefault(group, []).append([dice(found, truth).mean(), ratios.mean() - 1, ratios[0] - 1])
    print_header("Phantoms", "count", "not found", "Dice", "area's bias", "in the first frame", "worst area")
    for name in sorted(groups, key=lambda name: (name == "all", name.lower())):
        table = np.array(groups[name])
        found = table[table[:, 1] > -1]
        scores, bias, first = found.mean(axis=0)
        worst = max(found[:, 1], key=abs)
        print_row(
            name,
            len(table),
            len(table) - len(found),
            f"{scores:.3f}",
            *(f"{x:+.1%}" for x in (bias, first, worst)),
        )


if __name__ == "__main__":
    run_sections(areas)
