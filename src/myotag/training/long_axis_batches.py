"""Labelled sequences for the long-axis networks, and random batches of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from myotag.core.arrays import Floats, Images, Labels, Mask
from myotag.core.polygons import headings
from myotag.core.wall import Wall
from myotag.segmentation.evidence.maps import RIGHT_VENTRICLE
from myotag.segmentation.evidence.network_inputs import (
    AZIMUTHS,
    LOCATOR_STEP_MM,
    VERDICTS,
    locator_frames,
    locator_inputs,
    wall_inputs,
)
from myotag.segmentation.long_axis.pose import SHAPE, USUAL_LENGTH_MM, Pose
from myotag.segmentation.shape.control_points import ENDS, wall_through
from myotag.training.degrading import degraded, displayed
from myotag.training.examples import LOCATOR_CROP, UNSPECIFIED_BACKGROUND

BATCH = 16
# Cutting a sequence costs as much as learning from a frame, so each cut serves this many batches.
FRAMES_FOR_EACH_CUT = 4
# Long-axis ventricles that are shown lying or upside down, and so must be refused.
MISPLACED_SHARE = 0.04
PEAK_WIDTH_MM = 9.0

_GRID = np.stack(np.meshgrid(np.arange(SHAPE[1]), np.arange(SHAPE[0])), axis=-1).astype(np.float64)


@dataclass(frozen=True, eq=False)
class ViewExample:
    """A sequence, and what is known of it.

    Attributes
    ----------
    pose
        Of the reference frame; in a view that is not long-axis, any pose over the heart.
    walls
        Control points of the labelled frames. There are none if the view is not long-axis.
    right_heart
        Its blood, in each frame, if known.
    azimuth_deg, foreshortened
        As the network's verdicts; NaN if unknown.
    """

    frames: np.ndarray
    spacing_mm: tuple[float, float]
    reference_frame: int
    pose: Pose
    walls: dict[int, Floats]
    right_heart: Labels | None = None
    azimuth_deg: float = np.nan
    foreshortened: float = np.nan


def view_batches(examples: Sequence[ViewExample]) -> Callable[[int], tuple[np.ndarray, ...]]:
    """For each step: inputs, labels, maps of the borders' ends, and verdicts."""

    @lru_cache(maxsize=4)
    def cuts(group: int) -> list[list[tuple[np.ndarray, ...]]]:
        rng = np.random.default_rng([group, 4])
        return [_cut(examples[index], rng) for index in rng.integers(len(examples), size=2 * BATCH)]

    def batch(step: int) -> tuple[np.ndarray, ...]:
        group, turn = divmod(step, 2 * FRAMES_FOR_EACH_CUT)
        chosen = [cut[turn // 2] for cut in cuts(group)[turn % 2 :: 2]]
        return tuple(np.stack(parts) for parts in zip(*chosen, strict=True))

    return batch


def _cut(example: ViewExample, rng: np.random.Generator) -> list[tuple[np.ndarray, ...]]:
    """Some frames of one sequence, in a window that is misplaced, stretched, bent and perhaps mirrored."""
    misplaced, mirrored = rng.random() < MISPLACED_SHARE, rng.random() < 0.5
    to_image, to_pixels = _placement(example.pose, rng, misplaced=misplaced, mirrored=mirrored)
    places = (to_image / example.spacing_mm).astype(np.float32)
    labelled = np.array([*example.walls] or range(len(example.frames)))
    # The first frames are the hardest, and the ones that strain starts from.
    early = labelled[labelled <= max(example.reference_frame + 1, labelled[0])]
    chosen = [int(rng.choice(early if rng.random() < 0.15 else labelled)) for _ in range(FRAMES_FOR_EACH_CUT)]
    frames = np.stack(
        [cv2.remap(each.astype(np.float32), places, None, cv2.INTER_CUBIC) for each in example.frames]
    )
    seen = _crop(rng)
    frames = degraded(np.maximum(frames, 0), rng) * seen
    if rng.random() < 0.04:
        inputs = np.concatenate([wall_inputs(frames[[frame]]) for frame in chosen])
    else:
        inputs = wall_inputs(frames, chosen)

    verdicts = np.full(VERDICTS, np.nan, np.float32)
    verdicts[0] = bool(example.walls) and not misplaced
    if not verdicts[0]:
        nothing = np.zeros(SHAPE, np.uint8), np.zeros((len(ENDS), *inputs.shape[2:]), np.float32)
        return [(each, *nothing, verdicts) for each in inputs]
    offsets = np.arange(AZIMUTHS) * (2 * np.pi / AZIMUTHS) - np.radians(example.azimuth_deg + 180 * mirrored)
    nearness = np.exp(12 * np.cos(offsets))
    verdicts[1], verdicts[2:] = example.foreshortened, nearness / nearness.sum()
    samples: list[tuple[np.ndarray, ...]] = []
    for frame, each in zip(chosen, inputs, strict=True):
        wall = wall_through(to_pixels(example.walls[frame]))
        if mirrored:
            wall = Wall(wall.endocardium[::-1].copy(), wall.epicardium[::-1].copy(), closed=False)
        labels = wall.labels(SHAPE, (1.0, 1.0))
        if example.right_heart is None:
            labels[labels == 0] = UNSPECIFIED_BACKGROUND
        else:
            beside = cv2.remap(example.right_heart[frame], places, None, cv2.INTER_NEAREST)
            labels[(labels == 0) & (beside > 0) & seen] = RIGHT_VENTRICLE
        samples.append((each, labels, _blobs(wall.points[ENDS]), verdicts))
    return samples


def _placement(
    pose: Pose, rng: np.random.Generator, *, misplaced: bool, mirrored: bool
) -> tuple[Floats, Callable[[Floats], Floats]]:
    """Where each pixel of a random window lies in the image, and the way back."""
    window, rough = pose.window(), 2.5 if rng.random() < 0.25 else 1.0
    angle = rng.uniform(1.1, 2 * np.pi - 1.1) if misplaced else rng.normal(0, 0.08 * rough)
    stretch = np.exp(rng.uniform(-0.16, 0.2) + rng.normal(0, 0.06, 2)) * [-1 if mirrored else 1, 1]
    matrix = headings(angle + np.array([0, np.pi / 2])) * stretch[:, None]
    middle, shift = (np.array(SHAPE[::-1]) - 1) / 2, rng.normal(0, 2 * rough, 2)
    waves, phases = rng.normal(0, 0.045, (2, 4)), rng.uniform(0, 2 * np.pi, 4)
    sways = rng.normal(0, 1.0, (4, 2)) * rng.uniform(0.3, 1.3)
    taper = rng.uniform(-0.12, 0.22) / middle[1]

    def bend(pixels: Floats) -> Floats:
        moves = np.sin((pixels @ waves + phases).astype(np.float32)) @ sways
        moves[..., 0] += taper * (pixels[..., 0] - middle[0]) * (pixels[..., 1] - middle[1])
        return moves

    def to_pixels(points_mm: Floats) -> Floats:
        pixels = straight = (window.to_pixels(points_mm) - middle - shift) @ np.linalg.inv(matrix) + middle
        for _ in range(5):
            pixels = straight - bend(pixels)
        return pixels

    return window.to_image((_GRID + bend(_GRID) - middle) @ matrix + middle + shift), to_pixels


def _crop(rng: np.random.Generator) -> Mask:
    """The pixels that the image covers: now and then not all."""
    seen = np.ones(SHAPE, bool)
    if rng.random() < 0.12:
        for direction in headings(rng.uniform(0, 7) + np.arange(4) * np.pi / 2):
            reach = np.hypot(*(direction * SHAPE[::-1])) * rng.uniform(0.36, 0.55)
            seen &= (_GRID - _GRID.mean(axis=(0, 1))) @ direction < reach
    return seen


def _blobs(points_px: Floats) -> Images:
    """For each point, a distribution over the window at half its resolution."""
    x, y = (
        np.exp(-0.5 * ((np.arange(size // 2) - (at[:, None] - 0.5) / 2) / 0.7) ** 2) + 1e-12
        for size, at in zip(SHAPE[::-1], points_px.T, strict=True)
    )
    blobs = y[:, :, None] * x[:, None]
    return (blobs / blobs.sum(axis=(1, 2), keepdims=True)).astype(np.float32)


def locator_views(example: ViewExample, rng: np.random.Generator) -> list[np.ndarray]:
    """The locator's inputs for a sequence, for it as exported, and for one of its images; channels last."""
    frames = example.frames[locator_frames(len(example.frames), example.reference_frame)].astype(np.float32)
    shown = frames, displayed(frames, rng), frames[[rng.integers(len(frames))] * len(frames)]
    return [np.moveaxis(locator_inputs(each, example.spacing_mm), 0, -1).astype(np.float16) for each in shown]


def pose_batch(
    examples: Sequence[ViewExample], views: Sequence[list[np.ndarray]], rng: np.random.Generator
) -> tuple[Images, Images]:
    """Locator inputs at any turn and size, and at half their resolution a peak and the way to the apex."""
    inputs, targets = [], []
    y, x = 2 * np.indices((LOCATOR_CROP // 2,) * 2) + 0.5
    for index in rng.integers(len(examples), size=BATCH):
        example, view = examples[index], views[index][rng.choice(3, p=[0.45, 0.45, 0.1])]
        zoom = np.exp(rng.uniform(-0.25, 0.25))
        turn = zoom * headings(rng.uniform(0, 7) + np.array([0, rng.choice([-1, 1]) * np.pi / 2]))
        center = (example.pose.center_mm + np.array(example.spacing_mm) / 2) / LOCATOR_STEP_MM - 0.5
        peak = LOCATOR_CROP / 2 + rng.uniform(-12, 12, 2)
        image = cv2.warpAffine(
            view.astype(np.float32),
            np.c_[turn, peak - turn @ center],
            (LOCATOR_CROP, LOCATOR_CROP),
            borderMode=cv2.BORDER_REFLECT if rng.random() < 0.5 else cv2.BORDER_REPLICATE,
        )
        image[..., :3] += rng.normal(0, 0.2)
        image[..., 3:] *= rng.uniform(0.7, 1.35)
        inputs.append(np.moveaxis(image, -1, 0))
        heat = np.exp(
            -((x - peak[0]) ** 2 + (y - peak[1]) ** 2) / (2 * (PEAK_WIDTH_MM / LOCATOR_STEP_MM) ** 2)
        )
        way = turn @ (example.pose.apex_mm - example.pose.base_mm) / USUAL_LENGTH_MM
        targets.append([heat * bool(example.walls), np.full_like(x, way[0]), np.full_like(x, way[1])])
    return np.stack(inputs), np.array(targets, np.float32)
