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
from myotag.segmentation.model import Model, load_model
from myotag.segmentation.shape.prior import fit_prior
from myotag.segmentation.shape.tracing import trace_contours
from myotag.tags import find_tags
from myotag.training.examples import UNSPECIFIED_BACKGROUND, simulated_wall_example, wall_batch, wall_example
from myotag.training.paper import WEIGHTS, fit_mixtures, sample_features

MIN_IMAGES = 3
FINE_TUNING_RATE = 2e-4
# Half of what fine-tuning sees is simulated, so that the network keeps what a small data set does not show:
# the right ventricle, and slices without a ventricle.
SIMULATED_FOR_EACH_STEP = 0.5


def train_paper_model(studies: Iterable[LabelledStudy], *, progress: Progress = silent) -> Model:
    """Fit the mixtures and the shape prior to every frame whose mask shows a closed ring."""
    samples, shapes = [], []
    for part, masks, rings in _labelled_slices(studies):
        tags = find_tags(part)
        samples += [sample_features(part, tags, frame, masks[frame], ring) for frame, ring in rings.items()]
        shapes.append(rings.values())
    return Model(fit_mixtures(samples, progress=progress), fit_prior([*chain(*shapes)]), WEIGHTS)


def fine_tune(studies: Iterable[LabelledStudy], *, steps: int, progress: Progress = silent) -> Model:
    """Continue training the default model's network. Its shape prior stays."""
    if not (find_spec("torch") and find_spec("onnx")):
        raise InputError(
            'Fine-tuning needs PyTorch and ONNX. In the source folder, run: pip install ".[train]"'
        )
    from myotag.training.descent import descend, wall_loss
    from myotag.training.unet import to_onnx, wall_network, with_weights

    own = []
    for part, masks, rings in _labelled_slices(studies):
        example = wall_example(
            part, masks, np.mean([ring.center for ring in rings.values()], axis=0), np.array([*rings])
        )
        example.labels[example.labels == 0] = UNSPECIFIED_BACKGROUND
        own.append(example)
    seeds = range(int(np.clip(SIMULATED_FOR_EACH_STEP * steps, 2, 1000)))
    simulated = in_parallel(lambda seed: simulated_wall_example(seed, ()), seeds, progress, "Simulating")
    examples = own * len(simulated) + simulated * len(own)
    base = load_model()
    assert isinstance(base.source, Network)
    network = with_weights(wall_network(), base.source.onnx)
    descend(
        network,
        lambda step: wall_batch(examples, np.random.default_rng(step)),
        wall_loss,
        steps=steps,
        rate=FINE_TUNING_RATE,
        progress=progress,
    )
    return replace(base, source=Network(to_onnx(network)))


def _labelled_slices(
    studies: Iterable[LabelledStudy],
) -> Iterator[tuple[Slice, Labels, dict[int, Wall]]]:
    count = 0
    for labelled in studies:
        for part, masks in zip(labelled.study.slices, labelled.masks, strict=True):
            traced = (trace_contours(mask, part.spacing_mm) for mask in masks)
            if rings := {frame: ring for frame, ring in enumerate(traced) if ring is not None}:
                count += len(rings)
                yield part, masks, rings
    if count < MIN_IMAGES:
        raise InputError(
            f"Only {count} masks show a closed ring of myocardium; training needs {MIN_IMAGES} or more."
        )
