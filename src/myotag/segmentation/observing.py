"""From a slice and a centre to each frame's evidence."""

from collections.abc import Sequence

import numpy as np

from myotag.core.arrays import Floats, Images
from myotag.core.study import Slice
from myotag.segmentation.evidence.maps import Evidence
from myotag.segmentation.evidence.sources import Source
from myotag.segmentation.evidence.window import Window
from myotag.tags import TagPattern


def observe(
    part: Slice,
    tags: TagPattern | None,
    source: Source,
    center_mm: Floats,
    frames: Sequence[int] | None = None,
) -> list[Evidence]:
    """Evidence on the window around a point, for some frames or all."""
    window = Window.around(center_mm)
    chosen = list(range(len(part.frames)) if frames is None else frames)
    maps = source.log_likelihoods(window.cut(part.magnitudes, part.spacing_mm), tags, chosen)
    return evidence_within(part, window, maps)


def evidence_within(part: Slice, window: Window, maps: Images) -> list[Evidence]:
    """Evidence from a window's log-likelihoods. Outside the image all classes are equally likely (Eq. 14)."""
    np.copyto(maps[:, :3], 0, where=window.beyond(part.frames.shape[1:], part.spacing_mm))
    return [Evidence(window, each) for each in maps]
