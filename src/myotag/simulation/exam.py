"""A whole study of one subject: short-axis slices and long-axis views, each in its own breath-hold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from myotag._runtime.threads import in_parallel
from myotag.core.study import Plane, Study
from myotag.simulation.beat import Beat, control_beat
from myotag.simulation.protocol import Protocol, View
from myotag.simulation.scan import Scan, scan_plane
from myotag.simulation.subject import TURNS_DEG, Subject, draw_subject
from myotag.simulation.truth import Truth
from myotag.simulation.ventricle import Build

# The usual views first, then those half-way between them.
LONG_AXIS_TURNS_DEG = (TURNS_DEG["4ch"], TURNS_DEG["2ch"], TURNS_DEG["3ch"], 20.0, 78.0, 136.0)
# The diaphragm carries the heart mostly along the body: shares of a shift along patient x, y and z.
BREATHING = np.array([0.3, 0.4, 0.87])


@dataclass(frozen=True, eq=False)
class Exam:
    """A study with its truth. `phantoms` are the short-axis slices, from base to apex."""

    study: Study
    phantoms: tuple[Scan, ...]
    long_axis: tuple[Scan, ...]
    truth: Truth


def slice_levels(count: int) -> list[float]:
    """From 0 (valve) to 1 (tip). Up to six slices lie inside the ventricle; more run past both its ends."""
    span = 0.72 if count <= 6 else 1.3
    return [0.5 + span * ((index + 0.5) / count - 0.5) for index in range(count)]


def scan_subject(
    subject: Subject,
    seed: int = 0,
    *,
    slices: int | Sequence[float] = 3,
    long_axis: int | Sequence[float] = 0,
    protocol: Protocol = Protocol(),  # noqa: B008 (frozen)
    view: View = View(),  # noqa: B008
    breathing_mm: float = 0.0,
    rate_spread: float = 0.0,
    planning_deg: float = 0.0,
) -> Exam:
    """Image a subject. `seed` draws the noise and the breath-holds.

    Parameters
    ----------
    slices, long_axis
        How many of each; or the slices' levels, and the views' turns about the long axis in degrees.
    breathing_mm, rate_spread
        The RMS shift of a breath-hold, and the spread of its heart rate as a share. Both average to nothing.
    planning_deg
        The spread of the angle by which planes miss the ventricle's axis.
    """
    rng = np.random.default_rng([seed, 5])
    levels = slice_levels(slices) if isinstance(slices, int) else slices
    turns = LONG_AXIS_TURNS_DEG[:long_axis] if isinstance(long_axis, int) else long_axis
    tilt_x, tilt_y = rng.normal(0, planning_deg, 2)
    middle = subject.short_axis(0.5, tilt_deg=(tilt_x, tilt_y))
    length = subject.heart.ventricle.length_mm
    planes = [replace(middle, origin=middle.origin + (0.5 - at) * length * middle.normal) for at in levels]
    for turn in turns:
        miss = length / 2 * np.radians(rng.normal(0, planning_deg))
        planes.append(subject.long_axis(turn, miss_apex_mm=miss, miss_valve_mm=np.clip(-miss, -4, 4)))
    shifts = breathing_mm * BREATHING * rng.standard_normal((len(planes), 3))
    rates = rate_spread * rng.standard_normal(len(planes))
    holds = zip(
        planes, rng.spawn(len(planes)), shifts - shifts.mean(axis=0), rates - rates.mean(), strict=True
    )

    def scan(hold: tuple[Plane, np.random.Generator, np.ndarray, float]) -> Scan:
        plane, noise, shift, rate = hold
        return scan_plane(subject, plane, protocol, view, noise, shift_mm=shift, pace=float(np.exp(rate)))

    scans = in_parallel(scan, list(holds))
    short, long = tuple(scans[: len(levels)]), tuple(scans[len(levels) :])
    study = Study(
        tuple(phantom.slice for phantom in short), long_axis=tuple(phantom.slice for phantom in long)
    )
    return Exam(study, short, long, Truth(subject, protocol.times_ms, protocol.reference_frame))


def simulate_study(
    seed: int = 0,
    *,
    slices: int = 3,
    long_axis: int = 0,
    beat: Beat | None = None,
    build: Build = Build.NORMAL,
    protocol: Protocol = Protocol(),  # noqa: B008 (frozen)
    view: View = View(),  # noqa: B008
) -> Exam:
    """Draw a subject who holds every breath alike, and image it. Without a `beat`, that is drawn too."""
    subject = draw_subject(seed, build=build, beat=beat or control_beat(seed, build))
    return scan_subject(subject, seed, slices=slices, long_axis=long_axis, protocol=protocol, view=view)
