"""Labelled sequences cut to the networks' windows, and random batches of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from myotag.core.arrays import Floats, Images, Labels
from myotag.core.study import Slice
from myotag.segmentation.evidence.network_inputs import (
    LOCATOR_FRAMES,
    LOCATOR_INTERVAL,
    LOCATOR_STEP_MM,
    locator_inputs,
)
from myotag.simulation import Scan, scan_plane
from myotag.simulation.cine import CineSlice
from myotag.simulation.heart import Part
from myotag.simulation.random_scans import draw_settings
from myotag.training.degrading import displayed
from myotag.training.variety import draw_clinical, draw_cut, draw_scanning

# A lab's images are kept this far around the ventricle, which leaves room to turn and shift the window.
KEPT_MM = 95.0
# The side of a simulated image.
FIELD_MM = 140.0
# The label for "background or right ventricle", on scans where the latter is not drawn.
UNSPECIFIED_BACKGROUND = 4
LOCATOR_CROP = 64
PEAK_WIDTH_MM = 6.0


@dataclass(frozen=True, eq=False)
class WallExample:
    """Frames around a ventricle, their labels, and which frames have labels."""

    frames: np.ndarray
    spacing_mm: tuple[float, float]
    center_mm: Floats
    labels: Labels
    labelled: np.ndarray

    @cached_property
    def radii_mm(self) -> tuple[float, float]:
        """Of a round wall with the first labelled frame's areas."""
        labels = self.labels[self.labelled[0]]
        counts = np.cumsum([np.sum(labels == part) for part in (Part.CAVITY, Part.MYOCARDIUM)])
        inner, outer = np.sqrt(counts * np.prod(self.spacing_mm) / np.pi)
        return inner, outer


def packed(frames: Images) -> np.ndarray:
    """Frames in half the memory."""
    return (frames / (frames.mean() + 1e-20)).astype(np.float16)


def wall_example(cine: Slice, labels: Labels, center_mm: Floats, labelled: np.ndarray) -> WallExample:
    """Keep the part of a labelled slice that lies around the ventricle."""
    left, top = np.maximum((center_mm - KEPT_MM) / cine.spacing_mm, 0).astype(int)
    right, bottom = ((center_mm + KEPT_MM) / cine.spacing_mm).astype(int) + 1
    box = np.s_[:, top:bottom, left:right]
    center_mm = center_mm - np.multiply([left, top], cine.spacing_mm)
    return WallExample(packed(cine.magnitudes[box]), cine.spacing_mm, center_mm, labels[box].copy(), labelled)


def simulated_wall_example(seed: int, cines: Sequence[CineSlice]) -> WallExample:
    """A random phantom; one in thirty looks at the chest beside the heart."""
    rng = np.random.default_rng([seed, 1])
    subject, plane = draw_cut(rng, cines, without_ring=0.11, smooth_walled=seed % 4 > 0)
    protocol, view = draw_scanning(rng, subject.beat.cycle_ms, FIELD_MM, 110 * (seed % 30 == 0))
    return _scanned(scan_plane(subject, plane, protocol, view, rng))


def clinical_wall_example(seed: int) -> WallExample:
    """A random phantom from `draw_clinical`."""
    rng = np.random.default_rng([seed, 10])
    return _scanned(scan_plane(*draw_clinical(rng, FIELD_MM), rng))


def _scanned(scan: Scan) -> WallExample:
    center_mm = scan.view.center_mm - scan.view.offset_mm
    return wall_example(scan.slice, _ring_parts(scan), center_mm, np.arange(scan.protocol.frames))


def _ring_parts(scan: Scan) -> Labels:
    """What the short-axis networks should find: no atrium, and no left ventricle in a long-axis view."""
    wanted = (
        [Part.RIGHT_VENTRICLE] if scan.is_long_axis else [Part.CAVITY, Part.MYOCARDIUM, Part.RIGHT_VENTRICLE]
    )
    return scan.parts * np.isin(scan.parts, wanted)


def _turned(images: np.ndarray, turn: int | np.integer) -> np.ndarray:
    """One of the eight symmetries of the square."""
    images = images[..., :: -1 if turn & 1 else 1, :: -1 if turn & 2 else 1]
    return images.swapaxes(-1, -2) if turn & 4 else images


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
