"""From a slice and a centre to each frame's evidence."""

from collections.abc import Sequence

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.study import Slice
from myotag.segmentation.evidence.maps import Evidence
from myotag.segmentation.evidence.sources import Source
from myotag.segmentation.evidence.window import SIZE, STEP_MM, Window
from myotag.tags import TagPattern


def observe(
    cine: Slice,
    tags: TagPattern | None,
    source: Source,
    center_mm: Floats,
    frames: Sequence[int] | None = None,
) -> list[Evidence]:
    """Evidence on the window around a point, for some frames or all."""
    window = Window.around(center_mm)
    chosen = list(range(len(cine.frames)) if frames is None else frames)
    maps = source.log_likelihoods(window.cut(cine.magnitudes, cine.spacing_mm), tags, chosen)
    # Outside the image all classes are equally likely (Xiang et al., Eq. 14).
    x, y = (window.origin_mm[:, None] + STEP_MM * np.arange(SIZE)) / np.array(cine.spacing_mm)[:, None]
    rows, columns = cine.frames.shape[1:]
    maps[:, :3, (y < -0.5) | (y > rows - 0.5)] = maps[:, :3, :, (x < -0.5) | (x > columns - 0.5)] = 0
    return [Evidence(window, frame_maps) for frame_maps in maps]
