"""The maps that the data term integrates."""

from functools import cached_property

import numpy as np

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Images
from myotag.core.wall import Label
from myotag.segmentation.evidence.window import Window

# No class falls further below the best than this log-ratio: a model is least right in its tails.
MAX_LOG_RATIO = 5.0
# Even without a transition, a boundary has this probability.
MIN_BOUNDARY_PROBABILITY = 0.02
RIGHT_VENTRICLE = len(Label)


class Evidence:
    """What one frame says about each pixel of a window.

    `log_likelihoods` has shape (classes, rows, columns) and may lack a constant for each pixel. Classes are
    those of `Label`; a fourth, the right ventricle, is a kind of background.

    Attributes
    ----------
    shares
        Probability of each `Label`, with equal priors.
    right_ventricle
        The part of the background's probability that is that pool, shape (1, rows, columns).
    log_ratios
        The integrands of Xiang et al., Eq. 5: over the cavity, then over all inside the epicardium.
    """

    def __init__(self, window: Window, log_likelihoods: Images) -> None:
        self.window = window
        # NumPy's exp and log use vector instructions, and a kernel's do not.
        maps = _shares_and_ratios(np.exp(_below_best(log_likelihoods.reshape(len(log_likelihoods), -1))))
        maps = maps.reshape(-1, *window.shape)
        self.shares, self.right_ventricle, self.log_ratios = maps[:3], maps[3:4], maps[4:]
        np.log(self.log_ratios, out=self.log_ratios)

    @cached_property
    def boundary_costs(self) -> Images:
        """The integrands of Eq. 6: -log of the endocardial, then the epicardial, transition probability.

        After Paragios and Deriche, a pixel is on a boundary if, along any of four directions, the pixel
        before it is myocardium and the one after it is the other class, or the reverse.
        """
        rows, columns = self.window.shape
        padded = np.pad(self.shares, ((0, 0), (1, 1), (1, 1)), mode="edge")
        others = [Label.CAVITY, Label.BACKGROUND]
        probability = np.zeros((2, rows, columns), np.float32)
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
            before = padded[:, 1 - down : 1 - down + rows, 1 - right : 1 - right + columns]
            after = padded[:, 1 + down : 1 + down + rows, 1 + right : 1 + right + columns]
            transition = before[Label.MYOCARDIUM] * after[others] + after[Label.MYOCARDIUM] * before[others]
            np.maximum(probability, transition, out=probability)
        return -np.log(probability + np.float32(MIN_BOUNDARY_PROBABILITY))

    def sample(self, maps: Images, points_mm: Floats) -> Images:
        """Interpolate maps of shape (count, rows, columns) at points of shape (m, n, 2); zero off them."""
        return self.window.sample(maps, points_mm)


@kernel(fastmath=FAST)
def _below_best(log_likelihoods: Images) -> Images:
    classes, pixels = log_likelihoods.shape
    best, below = log_likelihoods[0].copy(), np.empty((classes, pixels), np.float32)
    for kind in range(1, classes):
        for pixel in range(pixels):
            best[pixel] = max(best[pixel], log_likelihoods[kind, pixel])
    for kind in range(classes):
        for pixel in range(pixels):
            below[kind, pixel] = max(log_likelihoods[kind, pixel] - best[pixel], np.float32(-30))
    return below


@kernel(fastmath=FAST)
def _shares_and_ratios(likelihoods: Images) -> Images:
    """Rows: the shares of background, cavity, wall and right ventricle, then the two ratios."""
    pixels = likelihoods.shape[1]
    maps = np.empty((6, pixels), np.float32)
    has_right, least = np.float32(len(likelihoods) > RIGHT_VENTRICLE), np.float32(np.exp(-MAX_LOG_RATIO))
    for pixel in range(pixels):
        right = has_right * likelihoods[len(likelihoods) - 1, pixel]
        outside, cavity, wall = likelihoods[0, pixel] + right, likelihoods[1, pixel], likelihoods[2, pixel]
        scale, floor = np.float32(1) / (outside + cavity + wall), least * max(outside, cavity, wall)
        maps[0, pixel], maps[1, pixel] = scale * outside, scale * cavity
        maps[2, pixel], maps[3, pixel] = scale * wall, scale * right
        maps[4, pixel] = max(wall, floor) / max(cavity, floor)
        maps[5, pixel] = max(outside, floor) / max(wall, floor)
    return maps
