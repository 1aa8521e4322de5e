"""Labelled sequences cut to the networks' windows, and random batches of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from myotag.core.arrays import Floats, Images, Labels
from myotag.core.study import Slice
from myotag.segmentation.evidence.network_inputs import (
    LOCATOR_FRAMES,
    LOCATOR_INTERVAL,
    LOCATOR_STEP_MM,
    locator_inputs,
    wall_inputs,
)
from myotag.segmentation.evidence.window import SIZE, Window
from myotag.simulation import Scan, scan_plane
from myotag.simulation.cine import CineSlice
from myotag.simulation.heart import Part
from myotag.simulation.random_scans import draw_settings
from myotag.training.variety import draw_cut

# Windows are stored this much larger on each side, so that training can shift them.
MARGIN_PX = 6
# The label for "background or right ventricle", on scans where the latter is not drawn.
UNSPECIFIED_BACKGROUND = 4
LOCATOR_CROP = 64
PEAK_WIDTH_MM = 6.0


@dataclass(frozen=True, eq=False)
class WallExample:
    """A window's frames and labels, and which frames have labels."""

    frames: np.ndarray
    labels: Labels
    labelled: np.ndarray


def wall_example(cine: Slice, labels: Labels, center_mm: Floats, labelled: np.ndarray) -> WallExample:
    """Cut a labelled slice to a window."""
    window = Window.around(center_mm, SIZE + 2 * MARGIN_PX)
    frames = window.cut(cine.magnitudes, cine.spacing_mm)
    frames = (frames / (frames.mean() + 1e-20)).astype(np.float16)
    return WallExample(frames, window.cut_labels(labels, cine.spacing_mm), labelled)


def simulated_wall_example(
    seed: int, cines: Sequence[CineSlice], *, smooth_walled: bool = True
) -> WallExample:
    """A random phantom; one in twenty looks at the chest beside the heart."""
    rng = np.random.default_rng([seed, 1])
    subject, plane = draw_cut(rng, cines, without_ring=0.11, smooth_walled=smooth_walled)
    protocol, view = draw_settings(rng, subject.beat.cycle_ms, 142, off_center_mm=110 * (seed % 20 == 0))
    scan = scan_plane(subject, plane, protocol, view, rng)
    return wall_example(
        scan.slice, _ring_parts(scan), view.center_mm - view.offset_mm, np.arange(protocol.frames)
    )


def _ring_parts(scan: Scan) -> Labels:
    """What the short-axis networks should find: no atrium, and no left ventricle in a long-axis view."""
    wanted = (
        [Part.RIGHT_VENTRICLE] if scan.is_long_axis else [Part.CAVITY, Part.MYOCARDIUM, Part.RIGHT_VENTRICLE]
    )
    return scan.parts * np.isin(scan.parts, wanted)


def wall_batch(
    examples: Sequence[WallExample], rng: np.random.Generator, size: int = 16
) -> tuple[Images, Labels]:
    """Network inputs and labels: shifted, flipped, windowed, and sometimes cropped or a lone image."""
    inputs, targets = [], []
    for index in rng.integers(len(examples), size=size):
        example = examples[index]
        top, left = rng.integers(0, 2 * MARGIN_PX + 1, 2)
        # The first two frames are the hardest and the ones that tracking starts from.
        chosen = int(rng.choice(example.labelled[:2] if rng.random() < 0.12 else example.labelled))
        kept = slice(chosen, chosen + 1) if rng.random() < 0.06 else slice(None)
        turn = rng.integers(8)
        box = np.s_[..., top : top + SIZE, left : left + SIZE]
        frames = displayed(_turned(example.frames[kept][box], turn).astype(np.float32, order="C"), rng)
        labels = _turned(example.labels[chosen][box], turn).copy()
        if rng.random() < 0.06:
            edge = rng.integers(4, 18)
            frames[:, :edge], labels[:edge] = 0, 0
            frames[:, :, -edge:], labels[:, -edge:] = 0, 0
        inputs.append(wall_inputs(frames, [min(chosen, len(frames) - 1)])[0])
        targets.append(labels)
    return np.stack(inputs), np.stack(targets)


def _turned(images: np.ndarray, turn: int | np.integer) -> np.ndarray:
    """One of the eight symmetries of the square."""
    images = images[..., :: -1 if turn & 1 else 1, :: -1 if turn & 2 else 1]
    return images.swapaxes(-1, -2) if turn & 4 else images


def displayed(frames: Images, rng: np.random.Generator) -> Images:
    """Half the time, the frames as a viewer would export them: with a gamma and a window that clips."""
    if rng.random() < 0.5:
        return frames
    top = float(np.percentile(frames[:, ::4, ::4], rng.uniform(88, 100))) + 1e-6
    shown = np.clip(frames / top - np.float32(rng.uniform(0, 0.08)), 1e-4, 1)
    return cv2.pow(shown.reshape(-1, frames.shape[-1]), rng.uniform(0.7, 1.3)).reshape(frames.shape)


def simulated_locator_examples(seed: int, cines: Sequence[CineSlice]) -> list[np.ndarray]:
    """Locator inputs with the target as their last channel: a sequence twice, and one of its images."""
    rng = np.random.default_rng([seed, 2])
    subject, plane = draw_cut(rng, cines, without_ring=0.15)
    protocol, view = draw_settings(rng, subject.beat.cycle_ms, field_mm=225, off_center_mm=55)
    interval = LOCATOR_INTERVAL * (protocol.frames - 1) * protocol.frame_ms
    protocol = replace(protocol, frames=LOCATOR_FRAMES, frame_ms=interval, frames_before_tags=0)
    phantom = scan_plane(subject, plane, protocol, view, rng)
    frames, lone = phantom.slice.frames, int(rng.integers(LOCATOR_FRAMES))
    examples = []
    for shown, frame in ((frames, 1), (displayed(frames, rng), 1), (frames[[lone] * LOCATOR_FRAMES], lone)):
        inputs = locator_inputs(shown, view.spacing_mm)
        y, x = (np.indices(inputs.shape[1:]) + 0.5) * LOCATOR_STEP_MM
        cavity = np.argwhere(_ring_parts(phantom)[frame] == Part.CAVITY)[:, ::-1]
        center = (cavity.mean(axis=0) + 0.5) * view.spacing_mm if len(cavity) else np.full(2, np.inf)
        peak = np.exp(-((x - center[0]) ** 2 + (y - center[1]) ** 2) / (2 * PEAK_WIDTH_MM**2))
        examples.append(np.concatenate([inputs, peak[None]]).astype(np.float16))
    return examples


def locator_batch(examples: Sequence[list[np.ndarray]], rng: np.random.Generator) -> tuple[Images, Images]:
    """Locator inputs, and targets at half their resolution."""
    crops = []
    for index in rng.integers(len(examples), size=16):
        example = examples[index][rng.choice(3, p=[0.4, 0.4, 0.2])]
        top, left = (rng.integers(side - LOCATOR_CROP + 1) for side in example.shape[1:])
        crops.append(
            _turned(example[:, top : top + LOCATOR_CROP, left : left + LOCATOR_CROP], rng.integers(8))
        )
    batch = np.stack(crops).astype(np.float32)
    inputs = batch[:, :-1]
    inputs[:, :3] += rng.normal(0, 0.2, (len(batch), 1, 1, 1)).astype(np.float32)
    inputs[:, 3:] *= rng.uniform(0.75, 1.3, (len(batch), 1, 1, 1)).astype(np.float32)
    return inputs, batch[:, -1].reshape(len(batch), LOCATOR_CROP // 2, 2, -1, 2).mean(axis=(2, 4))
