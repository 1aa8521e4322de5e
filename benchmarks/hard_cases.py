"""Phantoms over ACDC anatomy beyond the frozen set: whole stacks, and scans that are too poor to trust."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.phantoms import DIAGNOSES, SEED, SHORTENING, acdc_stack
from myotag.core.study import USUAL_STEP_MM
from myotag.simulation import (
    Beat,
    Phantom,
    Protocol,
    StackPhantom,
    View,
    cine_anatomy,
    draw_anatomy,
    draw_beat,
    draw_protocol,
    simulate_slice,
    simulate_stack,
)
from myotag.simulation.cine import CineSlice
from myotag.simulation.cine_stack import septum_angle
from myotag.simulation.stack import beat_at


def acdc_stacks(data: Path) -> Iterator[tuple[str, StackPhantom]]:
    """Two subjects of each diagnosis, with a drawn slice of atria above and one beyond the tip below."""
    paths = sorted((data / "cine" / "acdc").glob("*_ED.nii.gz"))
    for path in (path for index, path in enumerate(paths) if index % 5 in (1, 3)):
        number = int(path.name[:3])
        diagnosis, rng = DIAGNOSES[(number - 1) // 20], np.random.default_rng([SEED, number, 1])
        real = [cine_anatomy(cine, rng) for cine in acdc_stack(path)]
        anatomies = [draw_anatomy(number, -0.15), *real, draw_anatomy(number, 1.1)]
        shortening = rng.uniform(*SHORTENING[diagnosis])
        beat = Beat(shortening, shortening, through_plane_mm=0.5, seed=number)
        protocol = Protocol(
            tag_spacing_mm=rng.uniform(6, 8),
            frames=12,
            frame_ms=52.0,
            fading_ms=rng.uniform(400, 800),
            snr=rng.uniform(16, 35),
        )
        view = View((112, 112), (1.4, 1.4), angle_deg=rng.uniform(0, 360), mirrored=bool(rng.integers(2)))
        beats = [beat_at(beat, float(np.clip(each.level, 0, 1))) for each in anatomies]
        yield (
            diagnosis,
            simulate_stack(
                anatomies,
                beats,
                protocol,
                view,
                rng,
                step_mm=USUAL_STEP_MM,
                septum_angle=septum_angle(real),
                breathing_mm=2.0,
            ),
        )


def degraded_cases(cines: Sequence[CineSlice], count: int, seed: int = SEED) -> Iterator[Phantom]:
    """From ordinary to hopeless: noise, fast fading, slow blood, thick slices and ghosts, all together."""
    for index in range(count):
        rng = np.random.default_rng([seed, index, 2])
        cine, badness = cines[int(rng.integers(len(cines)))], rng.random()
        beat = draw_beat(rng, cine.level)
        usual = draw_protocol(rng, beat.cycle_ms, cine.level)
        protocol = replace(
            usual,
            frames=10,
            frame_ms=0.075 * beat.cycle_ms,
            snr=30 * 0.15**badness,
            fading_ms=usual.fading_ms * 0.45**badness,
            washout_ms=usual.washout_ms * 5**badness,
            slice_blur_mm=usual.slice_blur_mm * (1 + badness),
            ghosting=0.2 * badness * rng.random(),
        )
        view = View((100, 100), (1.4, 1.4), angle_deg=rng.uniform(0, 360))
        yield simulate_slice(cine_anatomy(cine, rng), beat, protocol, view, rng)
