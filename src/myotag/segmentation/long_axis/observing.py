"""What the long-axis network says of a view."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from myotag.core.arrays import Floats, Images
from myotag.core.study import Slice
from myotag.core.wall import Label, Wall
from myotag.segmentation.evidence.maps import Evidence
from myotag.segmentation.evidence.network_inputs import AZIMUTHS, wall_inputs
from myotag.segmentation.evidence.sources import Network
from myotag.segmentation.long_axis.pose import Pose
from myotag.segmentation.model import Model
from myotag.segmentation.shape.control_points import resampled


@dataclass(frozen=True, eq=False)
class Observation:
    """Each attribute has one entry for each frame.

    Attributes
    ----------
    ends_mm
        The four `ENDS` of the borders, shape (frames, 4, 2).
    agreement
        Myocardial Dice between what the network sees in the window and in its mirror image.
    is_long_axis, is_foreshortened
        Probabilities that the window shows an upright long-axis ventricle, and that its apex is missed.
    azimuth_logits
        For the wall on which the borders start, at even steps from the anterior wall towards the septum.
    """

    evidence: list[Evidence]
    ends_mm: Floats
    agreement: Floats
    is_long_axis: Floats
    is_foreshortened: Floats
    azimuth_logits: Floats


def observe(cine: Slice, model: Model, pose: Pose, frames: Sequence[int] | None = None) -> Observation:
    """Run a long-axis model's network on the window at `pose` and on its mirror image, and average."""
    assert isinstance(model.source, Network)
    window = pose.window()
    images = window.cut(cine.magnitudes, cine.spacing_mm)
    maps, ends, verdicts = model.source.outputs(wall_inputs(images, frames))
    other_maps, other_ends, others = model.source.outputs(wall_inputs(images[..., ::-1].copy(), frames))
    # In the mirror the borders run the other way, and start on the opposite wall.
    other_maps, other_ends = other_maps[..., ::-1], other_ends[:, [1, 0, 3, 2], :, ::-1]
    others[:, 2:] = np.roll(others[:, 2:], AZIMUTHS // 2, axis=1)
    verdicts = (verdicts + others).astype(np.float64) / 2
    first, second = (each[:, Label.MYOCARDIUM] == each.max(axis=1) for each in (maps, other_maps))
    return Observation(
        [Evidence(window, each) for each in (maps + other_maps) / 2],
        window.to_image(2 * _peaks((ends + other_ends) / 2) + 0.5),
        2 * (first & second).sum(axis=(1, 2)) / (first.sum(axis=(1, 2)) + second.sum(axis=(1, 2)) + 1e-9),
        expit(verdicts[:, 0]),
        expit(verdicts[:, 1]),
        verdicts[:, 2:],
    )


def observe_long_axis(cine: Slice, model: Model, wall: Wall) -> list[Evidence]:
    """Each frame's evidence, around the reference frame's `wall`. `model` is from `long_axis_model`."""
    return observe(cine, model, Pose.of(resampled(wall))).evidence


def _peaks(logits: Images) -> Floats:
    """The mean place, (x, y), around each map's highest point. A second peak far from it does not count."""
    y, x = np.indices(logits.shape[2:]).reshape(2, -1)
    flat = logits.reshape(*logits.shape[:2], -1)
    best = flat.argmax(axis=2)[..., None]
    near = (np.abs(x - x[best]) <= 3) & (np.abs(y - y[best]) <= 3)
    return softmax(np.where(near, flat, -np.inf), axis=2) @ np.c_[x, y].astype(np.float64)
