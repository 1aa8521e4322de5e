"""Training the bundled models, from the Sunnybrook images, simulation and one real study."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from myotag._runtime.progress import Item, Progress
from myotag.core.study import Study
from myotag.segmentation.energy import Weights
from myotag.segmentation.evidence.sources import Network
from myotag.segmentation.model import Model
from myotag.segmentation.shape.prior import ShapePrior, fit_prior
from myotag.simulation import Scan, Tagging, scan_plane
from myotag.simulation.cine import CineSlice
from myotag.simulation.random_scans import draw_settings
from myotag.tags import find_tags
from myotag.training import examples
from myotag.training.flat_phantoms import flat_phantom
from myotag.training.long_axis_bundled import train_long_axis
from myotag.training.long_axis_simulated import simulated_views
from myotag.training.paper import WEIGHTS, fit_mixtures, sample_features
from myotag.training.self_labelled import self_labelled
from myotag.training.sunnybrook import load_sunnybrook
from myotag.training.variety import draw_cut

PAPER_PHANTOMS = 300
PAPER_FRAMES = 5
WALL_PHANTOMS, CLINICAL_PHANTOMS, FLAT_PHANTOMS = 5000, 2000, 900
WALL_STEPS = 40_000
LOCATOR_PHANTOMS, LOCATOR_STEPS, LOCATOR_RATE = 4000, 8000, 3e-3
LONG_AXIS_SEEDS = range(3400)
# Each task is sent all the cine images, so it makes many phantoms from them.
SEEDS_FOR_EACH_TASK = 125
# A network's evidence already has the wall's shape, so its prior is weak, and a boundary term adds nothing.
NETWORK_WEIGHTS = Weights(boundary=0.0, within=0.1, between=0.01)


def paper_phantom(seed: int, cines: Sequence[CineSlice]) -> Scan:
    """Grid tags over a closed ring, in a few frames spread over the cycle."""
    rng = np.random.default_rng([seed, 3])
    subject, plane = draw_cut(rng, cines, without_ring=0)
    protocol, view = draw_settings(rng, subject.beat.cycle_ms, field_mm=130, off_center_mm=0)
    protocol = replace(
        protocol,
        tagging=Tagging.GRID if protocol.tagging != Tagging.NONE else Tagging.NONE,
        frames=PAPER_FRAMES,
        frames_before_tags=0,
        first_frame_ms=rng.uniform(40, 140),
        frame_ms=0.16 * subject.beat.cycle_ms,
    )
    return scan_plane(subject, plane, protocol, view, rng)


def train_bundled(
    sunnybrook: Path, real: Study | None, output: Path, only: str | None, progress: Progress
) -> None:
    """Write the files of `myotag/bundled`. The networks resume from checkpoints in `output`.

    `real` is a healthy volunteer's tagged stack, which the short-axis network labels and then learns from.
    """
    output.mkdir(parents=True, exist_ok=True)
    if only in (None, "long-axis"):
        made = _simulated(lambda seed, _: simulated_views(seed), LONG_AXIS_SEEDS, (), progress)
        train_long_axis([*chain(*made)], NETWORK_WEIGHTS, output, progress)
    if only == "long-axis":
        return
    cines = [cine for subject in load_sunnybrook(sunnybrook).values() for cine in subject]
    if only in (None, "locator"):
        (output / "locator.onnx").write_bytes(_locator(cines, output / "locator.checkpoint", progress))
    if only == "locator":
        return
    phantoms = [paper_phantom(seed, cines) for seed in progress(range(PAPER_PHANTOMS), "Simulating")]
    phantoms = [phantom for phantom in phantoms if phantom.closed_ring]
    prior = fit_prior([each.contours(frame) for each in phantoms for frame in range(PAPER_FRAMES)])
    if only in (None, "paper"):
        samples = [
            sample_features(each.slice, tags, frame, labels, each.contours(frame), count=60)
            for each in phantoms
            if (tags := find_tags(each.slice))
            for frame, labels in enumerate(each.labels)
        ]
        Model(fit_mixtures(samples, progress=progress), prior, WEIGHTS).save(output / "paper.npz")
    if only in (None, "default"):
        _wall(cines, real, prior, output / "wall.checkpoint", progress).save(output / "default.npz")


def _simulated(
    make: Callable[[int, Sequence[CineSlice]], Item],
    seeds: range,
    cines: Sequence[CineSlice],
    progress: Progress,
) -> list[Item]:
    """One example for each seed, made by a process on each core."""
    chunks = [
        seeds[first : first + SEEDS_FOR_EACH_TASK] for first in range(0, len(seeds), SEEDS_FOR_EACH_TASK)
    ]
    task = delayed(lambda chunk: [make(seed, cines) for seed in chunk])
    made = Parallel(-1, return_as="generator")(map(task, chunks))
    return [
        example for _, chunk in zip(progress(chunks, "Simulating"), made, strict=True) for example in chunk
    ]


def _locator(cines: Sequence[CineSlice], checkpoint: Path, progress: Progress) -> bytes:
    from myotag.training.descent import descend, locator_loss
    from myotag.training.unet import locator_network, to_onnx

    simulated = _simulated(examples.simulated_locator_examples, range(LOCATOR_PHANTOMS), cines, progress)
    network = locator_network()
    descend(
        network,
        lambda step: examples.locator_batch(simulated, np.random.default_rng(step)),
        locator_loss,
        steps=LOCATOR_STEPS,
        rate=LOCATOR_RATE,
        checkpoint=checkpoint,
        progress=progress,
    )
    return to_onnx(network)


def _wall(
    cines: Sequence[CineSlice], real: Study | None, prior: ShapePrior, checkpoint: Path, progress: Progress
) -> Model:
    from myotag.training.ring_bundled import train_rings

    def model(network: bytes) -> Model:
        return Model(Network(network), prior, NETWORK_WEIGHTS)

    flat = _simulated(lambda seed, _: flat_phantom(seed), range(FLAT_PHANTOMS), (), progress)
    varied = _simulated(examples.simulated_wall_example, range(WALL_PHANTOMS), cines, progress)
    clinical = _simulated(
        lambda seed, _: examples.clinical_wall_example(seed), range(CLINICAL_PHANTOMS), (), progress
    )
    return model(
        train_rings(
            flat + varied + 2 * clinical,
            lambda network: self_labelled(real, model(network)) if real else [],
            WALL_STEPS,
            checkpoint,
            progress,
        )
    )
