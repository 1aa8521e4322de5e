"""Finding the left ventricle in the full field of view.

One network proposes centres, and a wall network takes a closer look at each: the model's own or, for a
model of mixtures, the default's.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from myotag.core.arrays import Floats
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.segmentation.evidence.network_inputs import (
    LOCATOR_STEP_MM,
    SYSTOLE,
    locator_frames,
    locator_inputs,
)
from myotag.segmentation.evidence.sources import Network, Source
from myotag.segmentation.model import BUNDLED, Model, load_model
from myotag.segmentation.observing import observe
from myotag.segmentation.spokes import cavity_center, first_guess
from myotag.segmentation.support import support
from myotag.tags import TagPattern

MAX_PROPOSALS = 3
# The locator's confidence: below the first a place is not looked at, and below the second it must be `SURE`.
MIN_PROPOSAL = 0.001
FAINT_PROPOSAL = 0.03
# Mean probability of myocardium around the ring: below the first there is no ventricle; above the second,
# no other place is looked at.
MIN_CONFIDENCE = 0.35
SURE = 0.85


@dataclass(frozen=True, eq=False)
class Detection:
    """A place that may be the ventricle: rough contours on two frames, and how sure the network is."""

    center_mm: Floats
    contours: dict[int, Wall]
    confidence: float
    off_axis: bool = False


def locate(cine: Slice, tags: TagPattern | None, model: Model) -> Detection | None:
    """The most convincing ventricle in a slice, if there is one."""
    best = None
    for center, heat in propose(cine, tags):
        detection = look_at(cine, tags, center, model)
        if detection.confidence > max(
            best.confidence if best else 0, MIN_CONFIDENCE if heat > FAINT_PROPOSAL else SURE
        ):
            best = detection
        if detection.confidence > SURE:
            break
    return best


def look_at(cine: Slice, tags: TagPattern | None, near_mm: Floats, model: Model) -> Detection:
    """Examine one place in early and in full systole, when blood has lost its tags and the wall has not."""
    first = tags.reference_frame if tags else 0
    frames = sorted(
        {first + round(share * (len(cine.frames) - 1 - first)) for share in (SYSTOLE / 3, SYSTOLE)}
    )
    evidence = observe(cine, tags, wall_network(model), near_mm, frames)
    contours = [first_guess(maps, cavity_center(maps, cavity_center(maps, near_mm))) for maps in evidence]
    confidence = [support(maps, guess).wall.mean() for maps, guess in zip(evidence, contours, strict=True)]
    center = np.average([guess.center for guess in contours], axis=0, weights=np.add(confidence, 1e-3))
    return Detection(center, dict(zip(frames, contours, strict=True)), float(max(confidence)))


def wall_network(model: Model) -> Source:
    """The model's own network or, for a model of mixtures, the default's."""
    return model.source if isinstance(model.source, Network) else load_model().source


def propose(cine: Slice, tags: TagPattern | None) -> list[tuple[Floats, float]]:
    """Likely centres in image mm with the locator's confidence, the likeliest first."""
    return [(center, heat) for center, heat, _ in located_peaks(_locator(), cine, tags)]


def located_peaks(
    locator: Network, cine: Slice, tags: TagPattern | None
) -> list[tuple[Floats, float, Floats]]:
    """The highest peaks of a locator's first map: their places and heights, and the other maps there."""
    frames = cine.magnitudes[locator_frames(len(cine.frames), tags.reference_frame if tags else 0)]
    inputs = locator_inputs(frames, cine.spacing_mm)
    rows, columns = inputs.shape[1:]
    padded = np.pad(inputs, ((0, 0), (0, -rows % 8), (0, -columns % 8)), mode="edge")
    maps = locator(padded[None])[0, :, : (rows + 1) // 2, : (columns + 1) // 2]
    heat = 0.5 + 0.5 * np.tanh(maps[0] / 2)
    peaks = np.argwhere((heat == cv2.dilate(heat, np.ones((7, 7), np.uint8))) & (heat > MIN_PROPOSAL))
    centers: list[tuple[Floats, float, Floats]] = []
    for row, column in peaks[np.argsort(-heat[tuple(peaks.T)], kind="stable")][:MAX_PROPOSALS]:
        patch = np.pad(heat, 1)[row : row + 3, column : column + 3]
        offset = np.array([patch.sum(axis=0), patch.sum(axis=1)]) @ [-1, 0, 1] / patch.sum()
        place = (offset + np.array([column, row]) + 0.5) * 2 * LOCATOR_STEP_MM - np.array(cine.spacing_mm) / 2
        centers.append((place, float(heat[row, column]), maps[1:, row, column].astype(np.float64)))
    return centers


@cache
def _locator() -> Network:
    return Network((BUNDLED / "locator.onnx").read_bytes())
