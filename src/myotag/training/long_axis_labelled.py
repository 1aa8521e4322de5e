"""The long-axis part of a model, from a lab's own labelled views."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from myotag._runtime.progress import Progress
from myotag._runtime.threads import in_parallel
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.segmentation.evidence.sources import Network
from myotag.segmentation.long_axis import long_axis_model
from myotag.segmentation.long_axis.pose import USUAL_LENGTH_MM, Pose
from myotag.segmentation.mixture import Mixture
from myotag.segmentation.model import Model
from myotag.segmentation.shape.control_points import wall_through
from myotag.segmentation.shape.prior import fit_prior
from myotag.tags import find_tags
from myotag.training.examples import packed
from myotag.training.long_axis_batches import ViewExample, view_batches
from myotag.training.long_axis_simulated import simulated_views

# The networks are shown hearts outside this range of lengths, in mm, at the usual one.
ADULT_LENGTHS_MM = (70.0, 125.0)


def view_example(cine: Slice, walls: dict[int, Wall]) -> ViewExample:
    """A view with the traced walls of some frames, at an adult's size."""
    longest = max(walls.values(), key=lambda wall: Pose.of(wall).length_mm)
    length = Pose.of(longest).length_mm
    zoom = 1.0 if ADULT_LENGTHS_MM[0] < length < ADULT_LENGTHS_MM[1] else USUAL_LENGTH_MM / length
    cine = cine.scaled(zoom)
    tags = find_tags(cine)
    return ViewExample(
        packed(cine.magnitudes),
        cine.spacing_mm,
        tags.reference_frame if tags else 0,
        Pose.of(longest.scaled(zoom)),
        {frame: zoom * wall.points for frame, wall in walls.items()},
    )


def with_own_shapes(views: Sequence[ViewExample]) -> Model:
    """The bundled model, with a prior that is half its own and half that of these walls.

    A few subjects alone would give a prior so narrow that it bends everyone else to their shape.
    """
    base = long_axis_model()
    own = fit_prior([wall_through(points) for view in views for points in view.walls.values()])
    mixtures = tuple(
        Mixture(np.r_[a.weights, b.weights] / 2, np.r_[a.means, b.means], np.r_[a.covariances, b.covariances])
        for a, b in zip(own.mixtures, base.prior.mixtures, strict=True)
    )
    return replace(base, prior=replace(own, mixtures=mixtures))


def fine_tune_long_axis(
    views: list[ViewExample], seeds: range, steps: int, rate: float, progress: Progress
) -> Model:
    """Continue training the bundled network, half on these views and half on those simulated from `seeds`."""
    from myotag.training.descent import descend, long_axis_loss
    from myotag.training.unet import LongAxisNet, to_onnx, with_weights

    base = long_axis_model()
    assert isinstance(base.source, Network)
    simulated = [
        example for made in in_parallel(simulated_views, seeds, progress, "Simulating") for example in made
    ]
    network = with_weights(LongAxisNet(), base.source.onnx)
    batches = view_batches(views * len(simulated) + simulated * len(views))
    descend(network, batches, long_axis_loss, steps=steps, rate=rate, progress=progress)
    return replace(base, source=Network(to_onnx(network)))
