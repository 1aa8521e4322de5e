"""Single views with a known truth, from easy to hopeless, on which intervals are fitted and then tested.

The two sets share no seed and no subject: the first takes real anatomy from Sunnybrook, the second from ACDC.
"""

import os
import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Self, TypeVar

import numpy as np

from benchmarks.hard_cases import degraded_cases
from benchmarks.phantoms import DIAGNOSES, acdc_slices, draw_case
from benchmarks.plain_rings import PlainRing
from myotag.core.arrays import Floats, Labels
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.measures import SliceStrain, measure_strain
from myotag.measures.long_axis import lay_out_arch
from myotag.measures.strain import DEPTHS, Layout
from myotag.simulation import Protocol, Scan, Subject, Tagging, View, draw_subject, scan_plane
from myotag.simulation.cine import CineSlice
from myotag.simulation.random_scans import draw_settings
from myotag.training.sunnybrook import load_sunnybrook
from tests.sizes import HEARTS, sized

FITTING, TESTING = 510_000, 920_000
ALONG = np.linspace(0, 2 * np.pi, 73)
# The truth has this many times, so that what the frames miss of a peak or a rate counts as error.
TIMES = 64
STEP_MM = 0.2
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Truth:
    """The true `Motion` of a wall. `table` has a position and a gradient by time, `ALONG` and `DEPTHS`."""

    wall: Wall
    times_ms: Floats
    table: Floats
    reference_frame = 0
    directions = np.eye(2)

    @classmethod
    def of(cls, wall: Wall, times_ms: Floats, track: Callable[[Floats], Floats]) -> Self:
        points = wall.at(ALONG, DEPTHS)[:, :, None] + STEP_MM * np.eye(3, 2, -1)
        table = track(points.reshape(-1, 2)).reshape(-1, *points.shape)
        table[..., 1:, :] = (table[..., 1:, :] - table[..., :1, :]) / STEP_MM
        return cls(wall, times_ms, table.mT.astype(np.float32))

    def strain(self, layout: Layout) -> SliceStrain:
        """In the segments that an analysis laid out."""
        own = layout if self.wall.closed else lay_out_arch(self.wall, None)
        return measure_strain(self, self.wall, self.times_ms, own)

    def positions(self, points: Floats) -> Floats:
        return self._at(points)[..., 0]

    def gradients(self, points: Floats) -> Floats:
        return self._at(points)[..., 1:]

    def confidence(self, points: Floats) -> Floats:
        return np.ones((len(self.times_ms), len(points)))

    def _at(self, points: Floats) -> Floats:
        along, outwards, half = self.wall.chart.locate(points)
        place = (along % (2 * np.pi) if self.wall.closed else along) / ALONG[1]
        lower = np.clip(place.astype(int), 0, len(ALONG) - 2)
        depth, share = np.abs((outwards / half)[:, None] - DEPTHS).argmin(axis=1), place - lower
        before, after = self.table[:, lower, depth], self.table[:, lower + 1, depth]
        return before + share[:, None, None] * (after - before)


@dataclass(frozen=True, eq=False)
class Phantom:
    """`mask` is the user's, on the reference frame."""

    cine: Slice
    truth: Truth
    mask: Labels | None = None


def _of_scan(scan: Scan) -> Phantom:
    start_ms = scan.protocol.times_ms[scan.reference_frame]
    step_ms = (0.95 * scan.subject.beat.cycle_ms - start_ms) / TIMES
    fine = replace(
        scan.protocol, frames=TIMES, first_frame_ms=start_ms, frame_ms=step_ms, frames_before_tags=0
    )
    times_ms = scan.slice.times_ms[scan.reference_frame] + step_ms * np.arange(TIMES)
    truth = Truth.of(scan.contours(scan.reference_frame), times_ms, replace(scan, protocol=fine).track)
    return Phantom(scan.slice, truth)


def drawn_settings(
    subject: Subject, rng: np.random.Generator, field_mm: float, badness: float
) -> tuple[Protocol, View]:
    """Any usual protocol for a `badness` of 0. At 1, noise, fading, slow blood and ghosts leave little."""
    protocol, view = draw_settings(rng, subject.beat.cycle_ms, field_mm, 6, Tagging.GRID)
    degraded = replace(
        protocol,
        first_frame_ms=min(protocol.first_frame_ms, 0.05 * subject.beat.cycle_ms),
        snr=protocol.snr * 0.15**badness,
        fading_ms=protocol.fading_ms * 0.45**badness,
        washout_ms=protocol.washout_ms * 5**badness,
        thickness_mm=protocol.thickness_mm * (1 + badness),
        ghosting=protocol.ghosting + 0.2 * badness * rng.random(),
    )
    return degraded, view


def _drawn_scan(seed: int, *, long_axis: bool = False, badness: float = 0.0, **settings: float) -> Scan:
    subject, rng = draw_subject(seed), np.random.default_rng([seed, 11])
    protocol, view = drawn_settings(subject, rng, 170 if long_axis else 140, badness)
    protocol = replace(protocol, **settings)
    if long_axis:
        plane = subject.long_axis(rng.uniform(0, 180), miss_apex_mm=rng.normal(0, 2))
    else:
        plane = subject.short_axis(rng.uniform(0.22, 0.8), tilt_deg=tuple(rng.normal(0, 4, 2)))
    return scan_plane(subject, plane, protocol, view, rng)


@cache
def _anatomy(data: Path, testing: bool) -> Sequence[tuple[CineSlice, str | None]]:
    if not testing:
        subjects = load_sunnybrook(data / "cine" / "sunnybrook").values()
        return [(cine, None) for cines in subjects for cine in cines if 0.15 < cine.level < 0.8]
    return [
        (cine, DIAGNOSES[(int(path.name[:3]) - 1) // 20])
        for path in sorted((data / "cine" / "acdc").glob("*_ED.nii.gz"))
        for cine in acdc_slices(path)
        if 0.15 < cine.level < 0.8
    ]


def _ordinary(_: Path, seed: int) -> Phantom:
    return _of_scan(_drawn_scan(seed))


def _ordinary_on_anatomy(data: Path, seed: int) -> Phantom:
    rng, cines = np.random.default_rng([seed, 12]), _anatomy(data, seed >= TESTING)
    cine, diagnosis = cines[rng.integers(len(cines))]
    return _of_scan(draw_case(cine, diagnosis or str(rng.choice(DIAGNOSES)), False, rng))


def _degraded(_: Path, seed: int, *, long_axis: bool = False) -> Phantom:
    return _of_scan(_drawn_scan(seed, long_axis=long_axis, badness=np.random.default_rng(seed).random()))


def _degraded_on_anatomy(data: Path, seed: int) -> Phantom:
    return _of_scan(next(degraded_cases([cine for cine, _ in _anatomy(data, seed >= TESTING)], 1, seed)))


def _dark_blood(_: Path, seed: int) -> Phantom:
    return _of_scan(_drawn_scan(seed, dark_blood=np.random.default_rng(seed).uniform(0.6, 0.97)))


def _plain_ring(_: Path, seed: int) -> Phantom:
    rng = np.random.default_rng([seed, 13])
    ring, times_ms = PlainRing.drawn(rng), np.linspace(0, 850, TIMES)
    return Phantom(ring.scan(rng), Truth.of(ring.wall, times_ms, partial(ring.track, times_ms=times_ms)))


def _late_start(_: Path, seed: int) -> Phantom:
    """The truth is that of the whole cine. Every other one does not say when it starts."""
    whole = _of_scan(_drawn_scan(seed, frames_before_tags=0))
    missing = 1 + seed % 3
    times_ms = whole.cine.times_ms[missing:] if seed % 2 else None
    return replace(whole, cine=replace(whole.cine, frames=whole.cine.frames[missing:], times_ms=times_ms))


def _small(_: Path, seed: int) -> Phantom:
    heart = HEARTS[("infant", "mouse", "child", "rat")[seed % 4]]
    study, scan = sized(heart, seed)
    (cine,), truth = study.slices, _of_scan(scan).truth
    factor = cine.spacing_mm[0] / scan.slice.spacing_mm[0]
    times_ms = truth.times_ms * cine.times_ms[-1] / scan.slice.times_ms[-1]
    return Phantom(cine, Truth(truth.wall.scaled(factor), times_ms, truth.table * [factor, 1, 1]))


def _with_mask(_: Path, seed: int) -> Phantom:
    scan = _drawn_scan(seed, badness=np.random.default_rng(seed).random() ** 2)
    return replace(_of_scan(scan), mask=scan.labels[scan.reference_frame])


# How each kind is made, and how many there are in a set.
KINDS = {
    "Ordinary": (_ordinary, 70),
    "Ordinary, real anatomy": (_ordinary_on_anatomy, 40),
    "Degraded": (_degraded, 60),
    "Degraded, real anatomy": (_degraded_on_anatomy, 30),
    "Dark blood": (_dark_blood, 20),
    "Plain rings": (_plain_ring, 40),
    "Late starts": (_late_start, 24),
    "Children and rodents": (_small, 24),
    "With masks": (_with_mask, 20),
    "Long axis": (lambda _, seed: _of_scan(_drawn_scan(seed, long_axis=True)), 30),
    "Long axis, degraded": (partial(_degraded, long_axis=True), 20),
}


def cached(name: str, make: Callable[[], T]) -> T:
    """What `make` gives. It is kept in the folder that MYOTAG_CACHE names, if that is set."""
    if not (folder := os.environ.get("MYOTAG_CACHE")):
        return make()
    path = Path(folder, f"{name}.pickle")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def phantoms(data: Path, first_seed: int) -> Iterator[tuple[str, Phantom]]:
    """The `FITTING` or the `TESTING` set, each phantom with its kind."""
    for number, (kind, (make, count)) in enumerate(KINDS.items()):
        for seed in range(first_seed + 1000 * number, first_seed + 1000 * number + count):
            yield kind, cached(f"phantom-{seed}", partial(make, data, seed))
