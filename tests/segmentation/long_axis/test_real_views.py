from dataclasses import replace

import numpy as np
import pytest

from myotag.evaluation.scores import dice
from myotag.io.dataset import load_dataset
from myotag.mrf import trws
from myotag.segmentation.long_axis import detect_long_axis, outline_long_axis
from myotag.segmentation.model import load_model
from myotag.tags import find_tags


def outlined(view):
    tags = find_tags(view)
    return outline_long_axis(view, tags, detect_long_axis(view, tags), load_model(), trws)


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
