"""Training the bundled short-axis wall network: on phantoms, and then on a real study as well."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path

import numpy as np

from myotag._runtime.progress import Progress
from myotag.core.wall import Label
from myotag.training.descent import descend, ring_loss
from myotag.training.examples import WallExample
from myotag.training.quantising import CALIBRATION_STEPS, quantised
from myotag.training.ring_batches import ring_batches
from myotag.training.unet import to_onnx, wall_network

BATCH, RATE = 32, 4e-3
# Real examples join after this share of the steps, and are then this share of what is shown.
PHANTOM_STEPS_SHARE, REAL_SHARE = 0.3, 0.11
# Where borders are unclear a network draws the usual wall, so walls outside this range, in mm, are shown
# twice, and slices without one three times.
USUAL_WALLS_MM = (6.0, 12.0)
# Added after training, to balance the wall's area: on phantoms it is 2% too small without.
WALL_LOGIT = 0.4


def train_rings(
    phantoms: Sequence[WallExample],
    label_real: Callable[[bytes], Sequence[WallExample]],
    steps: int,
    checkpoint: Path,
    progress: Progress,
) -> bytes:
    """The network, in integers. `label_real` is given the half-trained one, and may return no examples."""
    least, most = USUAL_WALLS_MM
    unusual = [phantom for phantom in phantoms if not least < np.ptp(phantom.radii_mm) < most]
    shown = [*phantoms, *unusual, *(phantom for phantom in unusual if not phantom.radii_mm[0])]
    network, batch = wall_network(), ring_batches(shown, BATCH)
    train = partial(descend, steps=steps, rate=RATE, bfloat16=True, orthogonal=True, progress=progress)
    first_part = checkpoint.with_suffix(".first")
    train(network, batch, ring_loss, checkpoint=first_part, until=round(PHANTOM_STEPS_SHARE * steps))
    if real := label_real(to_onnx(deepcopy(network))):
        batch = ring_batches(
            shown + [*real] * round(REAL_SHARE / (1 - REAL_SHARE) * len(shown) / len(real)), BATCH
        )
    if not checkpoint.exists():
        checkpoint.write_bytes(first_part.read_bytes())
    train(network, batch, ring_loss, checkpoint=checkpoint)
    network.head[1].bias.data.view(-1, 4)[Label.MYOCARDIUM] += WALL_LOGIT
    return quantised(to_onnx(network), (batch(step)[0] for step in CALIBRATION_STEPS))
