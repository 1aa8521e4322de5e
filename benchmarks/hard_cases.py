"""Phantoms over ACDC anatomy beyond the frozen set: whole stacks, and scans that are too poor to trust."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.phantoms import DIAGNOSES, SEED, SHORTENING, acdc_stack
from myotag.core.study import USUAL_STEP_MM
from myotag.simulation import (
    Beat,
    Exam,
    Protocol,
    Scan,
    View,
    draw_heartbeat,
    draw_protocol,
    scan_plane,
    scan_subject,
)
from myotag.simulation.cine import CineSlice
from myotag.simulation.cine_stack import subject_of_slice, subject_of_stack


def acdc_stacks(data: Path) -> Iterator[tuple[str, Exam]]:
    """Two subjects of each diagnosis, with one more slice above and one below."""
    paths = sorted((data / "cine" / "acdc").glob("*_ED.nii.gz"))
    for path in (path for index, path in enumerate(paths) if index % 5 in (1, 3)):
        number = int(path.name[:3])
        diagnosis, rng = DIAGNOSES[(number - 1) // 20], np.random.default_rng([SEED, number, 1])
        beat = Beat(rng.uniform(*SHORTENING[diagnosis]), seed=number)
        subject, levels = subject_of_stack(acdc_stack(path), USUAL_STEP_MM, beat, rng)
        step = levels[1] - levels[0]
        levels = [levels[0] - step, *levels, levels[-1] + step]
        protocol = Protocol(
            tag_spacing_mm=rng.uniform(6, 8),
            frames=12,
            frame_ms=52.0,
            fading_ms=rng.uniform(400, 800),
            snr=rng.uniform(16, 35),
        )
        view = View((112, 112), (1.4, 1.4), angle_deg=rng.uniform(0, 360), mirrored=bool(rng.integers(2)))
        yield (
            diagnosis,
            scan_subject(subject, number, slices=levels, protocol=protocol, view=view, breathing_mm=2.0),
        )


def degraded_cases(cines: Sequence[CineSlice], count: int, seed: int = SEED) -> Iterator[Scan]:
    """From ordinary to hopeless: noise, fast fading, slow blood, thick slices and ghosts, all together."""
    for index in range(count):
        rng = np.random.default_rng([seed, index, 2])
        cine, badness = cines[int(rng.integers(len(cines)))], rng.random()
        beat = draw_heartbeat(rng)
        usual = draw_protocol(rng, beat.cycle_ms)
        protocol = replace(
            usual,
            frames=10,
            frame_ms=0.075 * beat.cycle_ms,
            snr=30 * 0.15**badness,
            fading_ms=usual.fading_ms * 0.45**badness,
            washout_ms=usual.washout_ms * 5**badness,
            thickness_mm=usual.thickness_mm * (1 + badness),
            ghosting=0.2 * badness * rng.random(),
        )
        view = View((100, 100), (1.4, 1.4), angle_deg=rng.uniform(0, 360))
        yield scan_plane(*subject_of_slice(cine, beat, rng), protocol, view, rng)
