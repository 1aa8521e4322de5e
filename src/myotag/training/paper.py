"""Fitting the paper's model: three mixtures on Gabor features, and the shape prior."""

from collections.abc import Iterable

import cv2
import numpy as np

from myotag._runtime.progress import Progress, silent
from myotag.core.arrays import Labels
from myotag.core.errors import InputError
from myotag.core.study import Slice
from myotag.core.wall import Label, Wall
from myotag.segmentation.energy import Weights
from myotag.segmentation.evidence.gabor import gabor_features
from myotag.segmentation.evidence.sources import MixtureSource
from myotag.segmentation.evidence.window import STEP_MM, Window
from myotag.segmentation.mixture import fit_mixture
from myotag.tags import TagPattern

# Background is sampled this near the heart: it is the only background that a contour meets.
BACKGROUND_REACH_MM = 12.0
MAX_SAMPLES = 30_000
COMPONENTS = (1, 2, 4, 8, 12)
# Phantoms' Dice is flat around these values, and their epicardium has no bias. Real scans settled the cap: at
# 1 it lets apical contours into the liver, and at 0.6 it thins basal walls.
WEIGHTS = Weights(boundary=2.5, within=0.4, between=0.3, max_wall_reward=0.75)


def sample_features(
    cine: Slice,
    tags: TagPattern | None,
    frame: int,
    labels: Labels,
    contours: Wall,
    *,
    count: int = 300,
) -> list[np.ndarray]:
    """Up to `count` feature vectors of each class from one labelled frame."""
    window = Window.around(contours.center)
    features = gabor_features(window.cut(cine.magnitudes[frame][None], cine.spacing_mm)[0], tags)
    classes = window.cut_labels(labels[None], cine.spacing_mm)[0]
    away = cv2.distanceTransform((classes == 0).astype(np.uint8), cv2.DIST_L2, 3) * STEP_MM
    rng = np.random.default_rng(frame)
    return [
        rng.permutation(features[:, (classes == label) & (away < BACKGROUND_REACH_MM)].T)[:count]
        for label in Label
    ]


def fit_mixtures(
    sampled: Iterable[list[np.ndarray]], *, max_samples: int = MAX_SAMPLES, progress: Progress = silent
) -> MixtureSource:
    """Fit a mixture for each class to the output of `sample_features` on many frames."""
    rng = np.random.default_rng(0)
    mixtures = []
    for label, parts in progress(
        list(zip(Label, zip(*sampled, strict=True), strict=True)), "Fitting mixtures"
    ):
        samples = rng.permutation(np.concatenate(parts))[:max_samples]
        if len(samples) < 50:
            raise InputError(
                f"Only {len(samples)} pixels are labelled {label.name.lower()}. Add labelled images."
            )
        mixtures.append(fit_mixture(samples, components=COMPONENTS, min_variance=2e-3))
    return MixtureSource(tuple(mixtures))
