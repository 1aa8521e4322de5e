"""Subjects whose anatomy is that of an untagged scan."""

from collections.abc import Sequence

import numpy as np

from myotag.core.arrays import Floats, Labels
from myotag.core.study import USUAL_STEP_MM, Plane, Study
from myotag.simulation.beat import Beat
from myotag.simulation.cine import CineSlice, Section, cine_section, cine_slices
from myotag.simulation.cine_heart import TIP_MM, stack_sections
from myotag.simulation.subject import VALVE_IN_PATIENT, Subject, heart_axes

USUAL_LENGTH_MM = 88.0
# Rings that span less than this are the middle of a ventricle, and not all of it.
SHORTEST_MM = 55.0
# A lone ring lies between these levels, so that it stays a ring as the base descends.
LONE_RING_LEVELS = (0.24, 0.83)


def subject_of_slice(
    cine: CineSlice, beat: Beat, rng: np.random.Generator, *, thicken_mm: float = 0.0, clear_mm: float = 0.0
) -> tuple[Subject, Plane]:
    """A ventricle that passes through one closed ring, and the ring's plane. See `cine_section`."""
    section = cine_section(cine, rng, thicken_mm=thicken_mm, clear_mm=clear_mm)
    depth = (USUAL_LENGTH_MM + TIP_MM) * np.clip([cine.level], *LONE_RING_LEVELS)
    subject, levels = _subject([section], depth, USUAL_LENGTH_MM, beat, rng)
    return subject, subject.short_axis(levels[0])


def subject_of_stack(
    cines: Sequence[CineSlice], step_mm: float, beat: Beat, rng: np.random.Generator
) -> tuple[Subject, list[float]]:
    """A ventricle that passes through a stack's rings, from base to apex, and each slice's level."""
    rings = [index for index, cine in enumerate(cines) if cine.closed]
    span = step_mm * (rings[-1] - rings[0] + 1)
    length = span if span >= SHORTEST_MM else USUAL_LENGTH_MM
    depths = length / 2 + step_mm * (np.arange(len(cines)) - (rings[0] + rings[-1]) / 2)
    return _subject([cine_section(cine, rng) for cine in cines], depths, length, beat, rng)


def labelled_stack(study: Study, masks: Sequence[Labels]) -> tuple[list[CineSlice], float]:
    """The first labelled frame of an untagged, bright-blood study from base to apex, and the slices' step."""
    labelled = np.flatnonzero(np.any([mask.any(axis=(1, 2)) for mask in masks], axis=0))
    frame = int(labelled[0]) if len(labelled) else 0
    images = np.stack([cine.frames[frame] for cine in study.slices])
    labels = np.stack([mask[frame] for mask in masks])
    sizes = np.count_nonzero(labels, axis=(1, 2))
    if sizes.any() and sizes[sizes > 0][0] < sizes[sizes > 0][-1]:  # The apex comes first.
        images, labels = images[::-1], labels[::-1]
    positions = study.positions_mm
    step_mm = USUAL_STEP_MM if positions is None or len(positions) < 2 else float(abs(positions[1]))
    return cine_slices(images, labels, study.slices[0].spacing_mm), step_mm


def _subject(
    sections: Sequence[Section], depths_mm: Floats, length_mm: float, beat: Beat, rng: np.random.Generator
) -> tuple[Subject, list[float]]:
    axes = heart_axes()
    heart, chest = stack_sections(sections, depths_mm, length_mm, VALVE_IN_PATIENT, axes, rng)
    return Subject(heart, beat, chest, axes), (depths_mm / heart.ventricle.length_mm).tolist()
