"""Random batches for the short-axis wall network."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from myotag.core.arrays import Floats, Images, Labels, Mask
from myotag.core.polygons import headings
from myotag.core.wall import Label
from myotag.segmentation.evidence.network_inputs import wall_inputs
from myotag.segmentation.evidence.window import SIZE, STEP_MM, Window
from myotag.training.degrading import degraded
from myotag.training.examples import UNSPECIFIED_BACKGROUND, WallExample

# Cutting a sequence costs as much as learning from a frame, so each cut serves this many batches, in
# which it takes turns with this many others.
FRAMES_FOR_EACH_CUT, TURNS = 6, 4
# Shares of images that are shown without their sequence, that are stretched as figures are, and cropped.
LONE_SHARE, STRETCHED_SHARE, CROPPED_SHARE = 0.25, 0.12, 0.22
# Dice rewards a generous wall, and more so a thin one. At these thicknesses in mm, these logits cancel that
# on phantom sequences. In a real lone image much of the wall shows no tags, and it is drawn too thin.
THINNING = (5.0, 8.0, 13.0), (1.7, 0.85, 0.1)
LONE_THINNING = -0.6
# Real apices are contoured further out than the middle of a thick slice shows them. Where a ring's outer
# radius is under the first of these, this logit moves both its borders outwards, as far as they are unclear.
APICAL_RADII_MM, WIDENING = (24.0, 30.0), 1.2

_PIXELS = np.stack(np.meshgrid(np.arange(SIZE), np.arange(SIZE)), axis=-1).astype(np.float32)


def ring_batches(examples: Sequence[WallExample], size: int) -> Callable[[int], tuple[np.ndarray, ...]]:
    """For each step: inputs, labels and head starts."""

    @lru_cache(maxsize=2 * TURNS)
    def cuts(group: int, turn: int) -> list[tuple[Images, Labels, Images]]:
        rng = np.random.default_rng([group, turn, 6])
        return [_cut(examples[index], rng) for index in rng.integers(len(examples), size=size)]

    def batch(step: int) -> tuple[np.ndarray, ...]:
        group, frame, turn = step // (TURNS * FRAMES_FOR_EACH_CUT), step // TURNS, step % TURNS
        chosen = [[part[frame % FRAMES_FOR_EACH_CUT] for part in cut] for cut in cuts(group, turn)]
        return tuple(np.stack(parts) for parts in zip(*chosen, strict=True))

    return batch


def _cut(example: WallExample, rng: np.random.Generator) -> tuple[Images, Labels, Images]:
    """Some frames of one sequence, in a window that is shifted, turned, stretched and perhaps mirrored."""
    lone = rng.random() < LONE_SHARE
    # The first two frames are the hardest and the ones that tracking starts from.
    chosen = [
        int(rng.choice(example.labelled[:2] if rng.random() < 0.1 else example.labelled))
        for _ in range(FRAMES_FOR_EACH_CUT)
    ]
    # The locator also proposes other round things, such as the great vessels, and they must be refused.
    astray = rng.random() < (0.02 if example.radii_mm[0] else 0.55)
    center_mm = example.center_mm + astray * rng.uniform(20, 55) * headings(rng.uniform(0, 7))
    window = _window(center_mm, rng, 0.45 if rng.random() < STRETCHED_SHARE * (1 + lone) else 0.08)
    frames = (example.frames[chosen] if lone else example.frames).astype(np.float32)
    frames = degraded(window.cut(frames, example.spacing_mm), rng)
    labels = window.cut_labels(example.labels[chosen], example.spacing_mm)
    if rng.random() < CROPPED_SHARE:
        seen = _crop(np.isin(labels, (Label.CAVITY, Label.MYOCARDIUM)).max(axis=0), rng)
        frames, labels = frames * seen, labels * (seen | (labels <= Label.MYOCARDIUM))
    inputs = (
        np.concatenate([wall_inputs(frame[None]) for frame in frames])
        if lone
        else wall_inputs(frames, chosen)
    )
    return inputs, labels, np.tile(_head_starts(example, lone=lone), (len(chosen), 1))


def _head_starts(example: WallExample, *, lone: bool) -> Images:
    """For background, cavity, wall and right ventricle."""
    (cavity_mm, outer_mm), real = example.radii_mm, example.labels[0].max() == UNSPECIFIED_BACKGROUND
    if not cavity_mm:
        return np.zeros(4, np.float32)
    apical = 0 if real else np.interp(outer_mm, APICAL_RADII_MM, (1, 0))
    thinning = 0 if real else (1 - 0.5 * apical) * np.interp(outer_mm - cavity_mm, *THINNING)
    widening = WIDENING * apical
    return np.array([widening, -widening, LONE_THINNING if lone else thinning, widening], np.float32)


def _window(center_mm: Floats, rng: np.random.Generator, stretch: float) -> Window:
    # A simulated image is not much larger than the window, so half the windows keep their corners inside it.
    angles = rng.uniform(0, 7), rng.choice([rng.uniform(0, 7), rng.integers(4) * np.pi / 2])
    along, turned = (headings(angle + np.array([0, np.pi / 2])) for angle in angles)
    zoom = np.exp(rng.uniform(-0.14, 0.18) + np.array([0.7, -0.3]) * rng.uniform(0, stretch))
    turn = along.T @ np.diag(zoom) @ along @ turned * [rng.choice([-1, 1]), 1]
    shift_mm = rng.normal(0, 8 if rng.random() < 0.2 else 3.5, 2)
    return Window.around(center_mm + shift_mm, turn=turn)


def _crop(ventricle: Mask, rng: np.random.Generator) -> Mask:
    """The pixels that are left when the image ends near the ventricle, on four sides and perhaps a corner."""
    inside = (
        _PIXELS[ventricle] if ventricle.any() else _PIXELS[SIZE // 4 : -SIZE // 4, SIZE // 4 : -SIZE // 4]
    )
    angles = rng.choice([0, rng.uniform(0, 7)]) + np.r_[np.arange(4) * np.pi / 2, rng.uniform(0, 7)]
    directions = headings(angles[: 4 + (rng.random() < 0.25)]).T.astype(np.float32)
    margins = rng.uniform(-2, rng.choice([8, 30]), directions.shape[1]) / STEP_MM
    return np.all(_PIXELS @ directions < (inside.reshape(-1, 2) @ directions).max(axis=0) + margins, axis=-1)
