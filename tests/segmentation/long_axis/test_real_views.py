from dataclasses import replace

import numpy as np
import pytest

from myotag.evaluation.scores import dice
from myotag.io import load
from myotag.io.dataset import load_dataset
from myotag.segmentation.long_axis import detect_long_axis
from myotag.tags import find_tags
from tests.segmentation.long_axis.views import outlined


@pytest.mark.parametrize("mirrored", [False, True])
def test_two_labelled_views_are_outlined_unaided(data, mirrored):
    scores = []
    for labelled in load_dataset(data / "tagged" / "ndm-long-axis"):
        [view], [masks] = labelled.study.slices, labelled.masks
        if mirrored:
            view, masks = replace(view, frames=view.frames.mT.copy()), masks.mT
        for wall, mask in zip(outlined(view).contours, masks, strict=True):
            scores.append(dice(wall.labels(mask.shape, view.spacing_mm) == 2, mask == 2))
    assert np.mean(scores) >= 0.80


def test_real_slices_of_the_atria_and_beyond_the_tip_are_not_long_axis(data):
    slices = load(data / "tagged" / "amrg" / "short-axis").slices
    for cine in (*slices[:3], *slices[-3:]):
        assert detect_long_axis(replace(cine, plane=None), find_tags(cine)) is None
