"""Models from a lab's own labelled scans."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib.util import find_spec
from itertools import chain

import numpy as np

from myotag._runtime.progress import Progress, silent
from myotag._runtime.threads import in_parallel
from myotag.core.arrays import Labels
from myotag.core.errors import InputError
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.io.dataset import LabelledStudy
from myotag.segmentation.evidence.sources import Network
from myotag.segmentation.given import scale_of_masks
from myotag.segmentation.long_axis import trace_open_walls
from myotag.segmentation.model import Model, load_model
from myotag.segmentation.shape.prior import fit_prior
from myotag.segmentation.shape.tracing import trace_contours
from myotag.tags import find_tags
from myotag.training.examples import (
    UNSPECIFIED_BACKGROUND,
    WallExample,
    simulated_wall_example,
    wall_example,
)
from myotag.training.long_axis_batches import ViewExample
from myotag.training.long_axis_labelled import fine_tune_long_axis, view_example, with_own_shapes
from myotag.training.paper import WEIGHTS, fit_mixtures, sample_features
from myotag.training.ring_batches import ring_batches

MIN_IMAGES = 3
BATCH = 16
FINE_TUNING_RATE = 2e-4
# Half of what fine-tuning sees is simulated, so that the network keeps what a small data set does not show:
# the right ventricle, and slices without a ventricle.
SIMULATED_FOR_EACH_STEP = 0.5


def train_paper_model(studies: Iterable[LabelledStudy], *, progress: Progress = silent) -> Model:
    """Fit the mixtures and the shape prior to every frame whose mask shows a closed ring.

    Masks that show a U give the long-axis prior. Mixtures cannot find hinges, so that network stays.
    """
    samples, shapes = [], []
    views: list[ViewExample] = []
    for cine, masks, rings in _labelled_slices(studies, views):
        tags = find_tags(cine)
        samples += [sample_features(cine, tags, frame, masks[frame], ring) for frame, ring in rings.items()]
        shapes.append(rings.values())
    model = load_model("paper")
    if samples:
        model = Model(fit_mixtures(samples, progress=progress), fit_prior([*chain(*shapes)]), WEIGHTS)
    return replace(model, long_axis=with_own_shapes(views) if views else None)


def fine_tune(studies: Iterable[LabelledStudy], *, steps: int, progress: Progress = silent) -> Model:
    """Continue training the default model's networks, each if there are masks for it. The priors stay."""
    if not (find_spec("torch") and find_spec("onnx")):
        raise InputError(
            'Fine-tuning needs PyTorch and ONNX. In the source folder, run: pip install ".[train]"'
        )
    own = []
    views: list[ViewExample] = []
    for cine, masks, rings in _labelled_slices(studies, views):
        example = wall_example(
            cine, masks, np.mean([ring.center for ring in rings.values()], axis=0), np.array([*rings])
        )
        example.labels[example.labels == 0] = UNSPECIFIED_BACKGROUND
        own.append(example)
    seeds = range(int(np.clip(SIMULATED_FOR_EACH_STEP * steps, 2, 1000)))
    model = _fine_tune_rings(own, seeds, steps, progress) if own else load_model()
    if views:
        model = replace(model, long_axis=fine_tune_long_axis(views, seeds, steps, FINE_TUNING_RATE, progress))
    return model


def _fine_tune_rings(own: list[WallExample], seeds: range, steps: int, progress: Progress) -> Model:
    from myotag.training.descent import descend, ring_loss
    from myotag.training.unet import to_onnx, wall_network, with_weights

    simulated = in_parallel(lambda seed: simulated_wall_example(seed, ()), seeds, progress, "Simulating")
    examples = own * len(simulated) + simulated * len(own)
    base = load_model()
    assert isinstance(base.source, Network)
    network = with_weights(wall_network(), base.source.onnx)
    descend(
        network,
        ring_batches(examples, BATCH),
        ring_loss,
        steps=steps,
        rate=FINE_TUNING_RATE,
        progress=progress,
    )
    return replace(base, source=Network(to_onnx(network)))


def _labelled_slices(
    studies: Iterable[LabelledStudy], views: list[ViewExample]
) -> Iterator[tuple[Slice, Labels, dict[int, Wall]]]:
    """The slices with rings, one study in memory at a time. Long-axis views are added to `views`."""
    count = 0
    for labelled in studies:
        study = labelled.study
        # Models are shown every heart at an adult's size, so they learn at it.
        scale = scale_of_masks(study, in_parallel(find_tags, study.views), labelled.masks, None)
        for cine, masks in zip(study.scaled(1 / scale).views, labelled.masks, strict=True):
            if arches := trace_open_walls(masks, cine.spacing_mm):
                views.append(view_example(cine, arches))
                continue
            traced = (trace_contours(mask, cine.spacing_mm) for mask in masks)
            if rings := {frame: ring for frame, ring in enumerate(traced) if ring is not None}:
                count += len(rings)
                yield cine, masks, rings
    opened = sum(len(view.walls) for view in views)
    if 0 < opened < MIN_IMAGES:
        raise InputError(f"Only {opened} masks show a long-axis wall; training needs {MIN_IMAGES} or more.")
    if count < MIN_IMAGES and (count or not opened):
        raise InputError(
            f"Only {count} masks show a closed ring of myocardium; training needs {MIN_IMAGES} or more."
        )
