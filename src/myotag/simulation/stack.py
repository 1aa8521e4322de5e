"""Whole simulated studies, placed in a patient."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from myotag._runtime.threads import in_parallel
from myotag.core.study import TOWARDS_BASE, Plane, Study
from myotag.simulation.anatomy import Anatomy
from myotag.simulation.beat import Beat
from myotag.simulation.canvas import rotation
from myotag.simulation.drawn_heart import draw_anatomy
from myotag.simulation.phantom import Phantom, simulate_slice
from myotag.simulation.protocol import Protocol, View

# The anatomy's x and y in a typical patient.
TOWARDS_LATERAL = np.cross([0, 0, -1], TOWARDS_BASE) / np.linalg.norm(np.cross([0, 0, -1], TOWARDS_BASE))
TOWARDS_INFERIOR = np.cross(TOWARDS_BASE, TOWARDS_LATERAL)
VENTRICLE_LENGTH_MM = 90.0


@dataclass(frozen=True, eq=False)
class StackPhantom:
    """A study, and the truth of each of its slices, from base to apex."""

    study: Study
    phantoms: tuple[Phantom, ...]


def simulate_stack(
    anatomies: Sequence[Anatomy],
    beats: Sequence[Beat],
    protocol: Protocol,
    view: View,
    rng: np.random.Generator,
    *,
    step_mm: float,
    septum_angle: float = np.pi,
    breathing_mm: float = 0.0,
) -> StackPhantom:
    """Image slices from base to apex, `step_mm` apart.

    `septum_angle` is where the middle of the septum lies in the anatomy's frame, which settles how the
    patient lies. Each breath-hold shifts the heart by about `breathing_mm`.
    """
    in_patient = (
        np.stack([TOWARDS_LATERAL, TOWARDS_INFERIOR], axis=1) @ rotation(np.pi - septum_angle) @ view.axes.T
    )
    phantoms = []
    for index, (anatomy, beat) in enumerate(zip(anatomies, beats, strict=True)):
        x, y = view.offset_mm + breathing_mm * rng.standard_normal(2)
        phantom = simulate_slice(anatomy, beat, protocol, replace(view, offset_mm=(x, y)), rng)
        origin = [40, -30, 10] - index * step_mm * TOWARDS_BASE - in_patient @ view.center_mm
        placed = replace(phantom.slice, plane=Plane(origin, *in_patient.T), thickness_mm=min(step_mm, 8.0))
        phantoms.append(replace(phantom, slice=placed))
    return StackPhantom(Study(tuple(phantom.slice for phantom in phantoms)), tuple(phantoms))


def simulate_study(
    seed: int = 0,
    *,
    slices: int = 3,
    beat: Beat = Beat(),  # noqa: B008 (frozen)
    protocol: Protocol = Protocol(),  # noqa: B008
    view: View = View(),  # noqa: B008
) -> StackPhantom:
    """Draw a subject and image it. Up to six slices lie inside the ventricle; more run past both its ends.

    `beat` is the mid-ventricle's: the base turns clockwise against it, and the apex counter-clockwise.
    """
    span = 0.84 if slices <= 6 else 1.3
    levels = 0.5 + span * ((np.arange(slices) + 0.5) / slices - 0.5)
    return simulate_stack(
        in_parallel(partial(draw_anatomy, seed), levels.tolist()),
        [beat_at(beat, level) for level in levels],
        protocol,
        view,
        np.random.default_rng(seed),
        step_mm=VENTRICLE_LENGTH_MM * span / slices,
    )


def beat_at(beat: Beat, level: float) -> Beat:
    """A mid-ventricular beat carried to another level, with a twist in proportion to its shortening."""
    return replace(beat, rotation_deg=beat.rotation_deg + 80 * beat.shortening * (level - 0.5))
