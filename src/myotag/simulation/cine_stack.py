"""Simulated studies over the anatomy of an untagged one."""

from collections.abc import Sequence

import numpy as np

from myotag.core.arrays import Labels
from myotag.core.study import USUAL_STEP_MM, Study
from myotag.simulation.anatomy import Anatomy, Part
from myotag.simulation.beat import Beat
from myotag.simulation.cine import cine_anatomy, cine_slices
from myotag.simulation.protocol import Protocol, View
from myotag.simulation.stack import StackPhantom, beat_at, simulate_stack


def simulate_over_cine(
    study: Study, masks: Sequence[Labels], seed: int, *, beat: Beat, protocol: Protocol, view: View
) -> StackPhantom:
    """Lay tags over the first labelled frame of an untagged, bright-blood study, and make it beat."""
    labelled = np.flatnonzero(np.any([mask.any(axis=(1, 2)) for mask in masks], axis=0))
    frame, rng = int(labelled[0]) if len(labelled) else 0, np.random.default_rng(seed)
    images, labels = (
        np.stack([part.frames[frame] for part in study.slices]),
        np.stack([mask[frame] for mask in masks]),
    )
    sizes = np.count_nonzero(labels, axis=(1, 2))
    if sizes.any() and sizes[sizes > 0][0] < sizes[sizes > 0][-1]:  # The apex comes first.
        images, labels = images[::-1], labels[::-1]
    cines = cine_slices(images, labels, study.slices[0].spacing_mm)
    anatomies = [cine_anatomy(cine, rng) for cine in cines]
    positions = study.positions_mm
    step_mm = USUAL_STEP_MM if positions is None or len(positions) < 2 else float(abs(positions[1]))
    beats = [beat_at(beat, cine.level) for cine in cines]
    return simulate_stack(
        anatomies, beats, protocol, view, rng, step_mm=step_mm, septum_angle=septum_angle(anatomies)
    )


def septum_angle(anatomies: Sequence[Anatomy]) -> float:
    """The direction of the right ventricle from the left, over a stack."""
    offsets = [np.argwhere(each.parts == Part.RIGHT_VENTRICLE) - each.heart.size // 2 for each in anatomies]
    return float(np.arctan2(*np.concatenate(offsets).sum(axis=0)))
