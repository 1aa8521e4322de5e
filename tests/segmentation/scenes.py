"""Evidence whose answer is known."""

import numpy as np

from myotag.segmentation.evidence.maps import Evidence
from myotag.segmentation.evidence.window import SIZE, STEP_MM, Window

CENTER = np.array([70.0, 64.0])
WINDOW = Window.around(CENTER)


def ring_evidence(inner_mm, outer_mm):
    y, x = STEP_MM * (np.indices((SIZE, SIZE)) - (SIZE - 1) / 2)
    radius = np.hypot(x, y)
    maps = [2 * (radius - outer_mm), 2 * (inner_mm - radius), 0 * radius, 0 * radius - 20]
    return Evidence(WINDOW, np.array(maps, np.float32))


def random_evidence(seed):
    coarse = np.random.default_rng(seed).normal(0, 4, (3, SIZE // 8, SIZE // 8))
    return Evidence(WINDOW, np.kron(coarse, np.ones((8, 8))).astype(np.float32))
