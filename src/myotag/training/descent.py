"""Gradient descent with checkpoints."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from myotag._runtime.progress import Progress, silent
from myotag.training.examples import UNSPECIFIED_BACKGROUND

# The inputs, then all that the loss needs.
Batch = tuple[np.ndarray, ...]
CHECKPOINT_STEPS = 500


def descend(
    network: nn.Module,
    draw_batch: Callable[[int], Batch],
    loss: Callable[..., Tensor],
    *,
    steps: int,
    rate: float,
    until: int | None = None,
    checkpoint: Path | None = None,
    bfloat16: bool = False,
    orthogonal: bool = False,
    progress: Progress = silent,
) -> None:
    """Train in place with AdamW; the rate warms up, holds, and falls to zero. Resumes from `checkpoint`.

    It pauses after `until` steps, if that is given.
    `bfloat16` takes 40% less time on processors that have instructions for it, and far longer on others.
    With `orthogonal`, the filters take Muon's steps, which needs those instructions too.
    """
    network.train().to(memory_format=torch.channels_last)
    filters = [weight for weight in network.parameters() if orthogonal and weight.ndim == 4]
    # Muon takes matrices. These share their memory with the filters.
    matrices = [_as_matrix(weight.detach()) for weight in filters]
    others = [weight for weight in network.parameters() if not any(weight is own for own in filters)]
    optimisers: list[torch.optim.Optimizer] = [
        torch.optim.AdamW(others, rate, betas=(0.9, 0.98), weight_decay=0.03, fused=True)
    ]
    if orthogonal:
        optimisers.append(torch.optim.Muon(matrices, rate, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"))
    parts: list[Any] = [network, *optimisers]
    done = 0
    if checkpoint and checkpoint.exists():
        done, states = torch.load(checkpoint, weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    for step in progress(range(done, until or steps), "Training"):
        inputs, *targets = map(torch.from_numpy, draw_batch(step))
        network.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            outputs = network(inputs.contiguous(memory_format=torch.channels_last))
        loss(outputs, *targets).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True)
        for matrix, weight in zip(matrices, filters, strict=True):
            matrix.grad = None if weight.grad is None else _as_matrix(weight.grad)
        share = min((step + 1) / min(200, 0.1 * steps), 1, (steps - step) / (0.6 * steps))
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()
        if checkpoint and ((step + 1) % CHECKPOINT_STEPS == 0 or step + 1 in (until, steps)):
            torch.save((step + 1, [part.state_dict() for part in parts]), checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)


def _as_matrix(filters: Tensor) -> Tensor:
    return filters.permute(0, 2, 3, 1).view(len(filters), -1)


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


def ring_loss(logits: Tensor, labels: Tensor, head_starts: Tensor) -> Tensor:
    """`wall_loss`, with a head start for each image's classes. The network learns to draw less of those."""
    return wall_loss(logits + head_starts[..., None, None], labels)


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
