"""Gradient descent with checkpoints."""

from collections.abc import Callable
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from myotag._runtime.progress import Progress, silent
from myotag._runtime.threads import in_parallel
from myotag.training.examples import UNSPECIFIED_BACKGROUND

# The inputs, then all that the loss needs.
Batch = tuple[np.ndarray, ...]
CHECKPOINT_STEPS = 500
# Batches that are drawn at once, on all cores.
DRAWN_TOGETHER = 32


def descend(
    network: nn.Module,
    draw_batch: Callable[[int], Batch],
    loss: Callable[..., Tensor],
    *,
    steps: int,
    rate: float,
    checkpoint: Path | None = None,
    bfloat16: bool = False,
    progress: Progress = silent,
) -> None:
    """Train in place with AdamW; the rate warms up, holds, and falls to zero. Resumes from `checkpoint`.

    `bfloat16` takes 40% less time on processors that have instructions for it, and far longer on others.
    """
    network.train().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(
        network.parameters(), rate, betas=(0.9, 0.98), weight_decay=0.03, fused=True
    )
    done = 0
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint, weights_only=True)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["done"]
    remaining = range(done, steps)
    batches = chain.from_iterable(
        in_parallel(draw_batch, remaining[first : first + DRAWN_TOGETHER])
        for first in range(0, len(remaining), DRAWN_TOGETHER)
    )
    for step, batch in zip(progress(remaining, "Training"), batches, strict=True):
        for group in optimiser.param_groups:
            group["lr"] = rate * min((step + 1) / min(200, 0.1 * steps), 1, (steps - step) / (0.6 * steps))
        inputs, *targets = map(torch.from_numpy, batch)
        optimiser.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            outputs = network(inputs.contiguous(memory_format=torch.channels_last))
        loss(outputs, *targets).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True)
        optimiser.step()
        if checkpoint and ((step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == steps):
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict(), "done": step + 1}
            torch.save(state, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)


def wall_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy, plus each image's soft Dice, which makes a small apex count as much as a base."""
    labels = labels.long()
    log_shares = logits.float().contiguous().log_softmax(dim=1)
    either = torch.logaddexp(log_shares[:, 0], log_shares[:, 3])
    entropy = -torch.where(
        labels == UNSPECIFIED_BACKGROUND, either, log_shares.gather(1, labels.clamp(max=3)[:, None])[:, 0]
    ).mean()
    shares, truth = log_shares[:, 1:3].exp(), torch.stack([labels == 1, labels == 2], dim=1)
    overlap = (2 * (shares * truth).sum(dim=(2, 3)) + 10) / ((shares + truth).sum(dim=(2, 3)) + 10)
    return 2 * entropy + ((1 - overlap) * overlap.new_tensor([0.2, 0.6])).sum(dim=1).mean()


def locator_loss(logits: Tensor, peaks: Tensor) -> Tensor:
    """Binary cross-entropy against a blob at the centre, summed over each image."""
    return nn.functional.binary_cross_entropy_with_logits(logits[:, 0], peaks, reduction="sum") / (
        10 * len(peaks)
    )


def long_axis_loss(
    outputs: tuple[Tensor, Tensor, Tensor], labels: Tensor, ends: Tensor, verdicts: Tensor
) -> Tensor:
    """`wall_loss`, and cross-entropies for the ends and the verdicts. A verdict of NaN is not known.

    Windows without an upright long-axis ventricle teach the first verdict alone. Were they all background,
    the network would leave out the wall wherever it doubts the view.
    """
    logits, maps, said = (output.float() for output in outputs)
    shown, known = verdicts[:, 0] > 0, ~verdicts[:, :2].isnan()
    entropies = nn.functional.binary_cross_entropy_with_logits(
        said[:, :2], verdicts[:, :2].nan_to_num(), reduction="none"
    )
    azimuths = -(verdicts[:, 2:].nan_to_num() * said[:, 2:].log_softmax(dim=1)).sum(dim=1)
    judged = 0.2 * (entropies * known).sum(dim=1).mean() + 0.06 * azimuths.mean()
    if not shown.any():
        return judged
    placed = -(ends[shown].flatten(2) * maps[shown].flatten(2).log_softmax(dim=2)).sum(dim=2).mean()
    return wall_loss(logits[shown], labels[shown]) + 0.08 * placed + judged


def pose_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    """`locator_loss`, and near the centre the error in the way to the apex."""
    outputs, peaks = outputs.float(), targets[:, 0]
    errors = nn.functional.smooth_l1_loss(outputs[:, 1:], targets[:, 1:], reduction="none", beta=0.1)
    return locator_loss(outputs, peaks) + (errors.sum(dim=1) * peaks).sum() / (10 * len(peaks))
