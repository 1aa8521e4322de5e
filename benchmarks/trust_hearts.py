"""The intervals of whole hearts, against simulated truths and between repeats of a real study."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

import myotag
from benchmarks.tables import print_header, print_row
from benchmarks.trust_phantoms import TESTING, cached, drawn_settings
from myotag import Result, Status, Study
from myotag.core.arrays import Floats
from myotag.export.nifti import write_images
from myotag.heart import HEART_MEASURES
from myotag.simulation import Tagging, Truth, draw_subject, scan_subject, scan_volume, true_row

COUNT, VOLUMES = 24, 4
COMPONENTS = ("ecc", "ell", "err")


@dataclass(frozen=True, eq=False)
class TrueHeart:
    """`peaks` is by component and segment."""

    study: Study
    row: dict[str, float]
    peaks: Floats

    @classmethod
    def of(cls, study: Study, truth: Truth) -> Self:
        return cls(study, true_row(truth), np.array([*map(truth.peaks, COMPONENTS)]))


def _true_heart(seed: int) -> TrueHeart:
    """Every third is degraded, every fourth has dark blood, and every fifth has a whole stack."""
    subject, rng = draw_subject(seed), np.random.default_rng([seed, 14])
    protocol, view = drawn_settings(subject, rng, 170, rng.uniform(0.3, 0.8) * (seed % 3 == 0))
    protocol = replace(protocol, dark_blood=rng.uniform(0.6, 0.97) * (seed % 4 == 1))
    exam = scan_subject(
        subject,
        seed,
        slices=12 if seed % 5 == 2 else 3,
        long_axis=3,
        protocol=protocol,
        view=view,
        breathing_mm=rng.uniform(1, 3),
        rate_spread=rng.uniform(0.01, 0.05),
        planning_deg=2.0,
    )
    return TrueHeart.of(exam.study, exam.truth)


def _true_volume(seed: int) -> TrueHeart:
    """Volumetric tags over dark blood, read from files as a user's would be."""
    subject, rng = draw_subject(seed), np.random.default_rng([seed, 15])
    drawn, _ = drawn_settings(subject, rng, 120, 0)
    protocol = replace(
        drawn,
        tagging=Tagging.CSPAMM_MAGNITUDE,
        tag_spacing_mm=14.0,
        frames=16,
        frame_ms=drawn.frame_ms * drawn.frames / 16,
        frames_before_tags=0,
        dark_blood=0.9,
    )
    exam = scan_volume(
        subject, seed, protocol=protocol, field_mm=120.0, voxel_mm=1.2, step_mm=7.7, breathing_mm=2.0
    )
    with tempfile.TemporaryDirectory() as folder:
        for index, volume in enumerate(exam.volumes):
            write_images(Path(folder, f"{index}.nii"), volume)
        return TrueHeart.of(myotag.load(folder), exam.truth)


def heart_pairs(first_seed: int) -> Iterator[tuple[str, Result, TrueHeart]]:
    for seed in range(first_seed + 50_000, first_seed + 50_000 + COUNT):
        heart = cached(f"heart-{seed}", partial(_true_heart, seed))
        yield "Both axes", myotag.analyze(heart.study), heart
        yield (
            "One axis",
            myotag.analyze(replace(heart.study, **{("slices", "long_axis")[seed % 2]: ()})),
            heart,
        )
    for seed in range(first_seed + 60_000, first_seed + 60_000 + VOLUMES):
        heart = cached(f"heart-{seed}", partial(_true_volume, seed))
        yield "Dark-blood volumes", myotag.analyze(heart.study), heart


def print_hearts(pairs: Iterable[tuple[str, Result, TrueHeart]]) -> None:
    cells, statuses = defaultdict(lambda: defaultdict(list)), defaultdict(list)
    for kind, result, truth in pairs:
        statuses[kind].append(result.status == Status.OK)
        if not (strain := result.heart_strain):
            continue
        for name, estimate in strain.measures.items():
            if estimate.value is not None and estimate.error is not None:
                measure = HEART_MEASURES[name]
                held = abs(estimate.value - truth.row[name]) <= estimate.error
                for row in (f"`{name}`" if measure.headline else measure.group, "All measures"):
                    cells[row][kind].append(
                        (held, estimate.trusted, estimate.error if row[0] == "`" else np.nan)
                    )
        for component, true in zip(COMPONENTS, truth.peaks, strict=True):
            for segment, peak in zip(strain.peaks.labels("segment")[1:17], true[1:17], strict=True):
                estimate = strain.estimate("peak", component, segment)
                if estimate.value is not None and "sector" not in segment:
                    held = abs(estimate.value - peak) <= estimate.error
                    cells[f"Segments' peak `{component}`"][kind].append(
                        (held, estimate.trusted, estimate.error)
                    )
    print_header(
        "", *(f"{kind}: {what}" for kind in statuses for what in ("held", "trusted", "median half-width"))
    )
    for row in sorted(cells, key=lambda row: (row == "All measures", row[0] != "`")):
        print_row(row, *(cell for kind in statuses for cell in _summed(cells[row][kind])))
    print(
        f"\nStudies that are `ok`: { {kind: f'{sum(own)} of {len(own)}' for kind, own in statuses.items()} }"
    )


def _summed(rows: list[tuple[bool, bool, float]]) -> tuple[str, str, str]:
    if not rows:
        return "", "", ""
    held, trusted, errors = np.transpose(rows)
    width = "" if np.isnan(errors[0]) else f"{np.median(errors):.3g}"
    return f"{held.sum():.0f} of {len(held)}", f"{trusted.mean():.0%}", width


def hearts(_: Path) -> None:
    print_hearts(heart_pairs(TESTING))


def views_left_out(data: Path) -> None:
    study = myotag.load(data / "tagged" / "amrg")
    whole, slices, arches = myotag.analyze(study).heart_strain.measures, study.slices, study.long_axis
    parts = {
        "Every other view": [(slices[first::2], arches[first::2]) for first in (0, 1)],
        "Three slices, three views": [(slices[first:12:3], arches[first % 2 :: 2]) for first in (3, 4, 5)],
        "One axis alone": [(slices, ()), ((), arches)],
    }
    print_header("amrg's heart, from", "Measures held", "Not held", "Studies that are `ok`")
    for kind, chosen in parts.items():
        results = [myotag.analyze(replace(study, slices=rings, long_axis=others)) for rings, others in chosen]
        given = [
            (name, abs(estimate.value - whole[name].value) <= estimate.error)
            for result in results
            for name, estimate in result.heart_strain.measures.items()
            if None not in (estimate.error, whole[name].value)
        ]
        missed = [name for name, held in given if not held]
        ok = sum(result.status == Status.OK for result in results)
        print_row(
            kind, f"{len(given) - len(missed)} of {len(given)}", ", ".join(missed), f"{ok} of {len(results)}"
        )
