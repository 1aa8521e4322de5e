"""Training the bundled long-axis locator, wall network and prior, from simulation."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from myotag._runtime.progress import Progress
from myotag.segmentation.energy import Weights
from myotag.segmentation.evidence.sources import Network
from myotag.segmentation.model import BUNDLED, Model, load_model
from myotag.segmentation.shape.control_points import wall_through
from myotag.segmentation.shape.prior import ShapePrior, fit_prior
from myotag.training.long_axis_batches import ViewExample, locator_views, pose_batch, view_batches

WALL_STEPS, LOCATOR_STEPS = 22_000, 9000
# The prior is fitted to one wall of each of this many views.
PRIOR_SHAPES = 1500


def train_long_axis(
    examples: Sequence[ViewExample], weights: Weights, output: Path, progress: Progress
) -> None:
    """Write long-axis-locator.onnx and long-axis.npz."""
    locator = train_locator(examples, LOCATOR_STEPS, output / "long-axis-locator.checkpoint", progress)
    (output / "long-axis-locator.onnx").write_bytes(locator)
    wall = train_wall(examples, WALL_STEPS, output / "long-axis.checkpoint", progress)
    Model(Network(wall), fit_long_axis_prior(examples), weights).save(output / "long-axis.npz")


def fit_long_axis_prior(examples: Sequence[ViewExample]) -> ShapePrior:
    """From walls at any time of the beat."""
    rng, walls = (
        np.random.default_rng(0),
        [[*example.walls.values()] for example in examples if example.walls],
    )
    return fit_prior([wall_through(own[rng.integers(len(own))]) for own in walls[:PRIOR_SHAPES]])


def train_locator(examples: Sequence[ViewExample], steps: int, checkpoint: Path, progress: Progress) -> bytes:
    """The network that proposes poses. It starts from the short-axis locator."""
    import torch

    from myotag.training.descent import descend, pose_loss
    from myotag.training.unet import locator_network, started_from, to_onnx

    views = [locator_views(example, np.random.default_rng(index)) for index, example in enumerate(examples)]

    def batch(step: int) -> tuple[np.ndarray, ...]:
        return pose_batch(examples, views, np.random.default_rng(step))

    start = (BUNDLED / "locator.onnx").read_bytes()
    network = started_from(locator_network(maps=3), start, torch.from_numpy(batch(0)[0]))
    network.head[-1].bias.data[0] = -5  # Hardly any place is a centre.
    descend(
        network,
        batch,
        pose_loss,
        steps=steps,
        rate=4e-3,
        checkpoint=checkpoint,
        bfloat16=True,
        progress=progress,
    )
    return to_onnx(network)


def train_wall(examples: Sequence[ViewExample], steps: int, checkpoint: Path, progress: Progress) -> bytes:
    """The network that gives the evidence. It starts from the short-axis one."""
    import torch

    from myotag.training.descent import descend, long_axis_loss
    from myotag.training.quantising import CALIBRATION_STEPS, quantised
    from myotag.training.unet import LongAxisNet, started_from, to_onnx

    batch, start = view_batches(examples), load_model().source
    assert isinstance(start, Network)
    network = started_from(LongAxisNet(), start.onnx, torch.from_numpy(batch(0)[0]))
    descend(
        network,
        batch,
        long_axis_loss,
        steps=steps,
        rate=3e-3,
        checkpoint=checkpoint,
        bfloat16=True,
        progress=progress,
    )
    return quantised(to_onnx(network), (batch(step)[0] for step in CALIBRATION_STEPS))
