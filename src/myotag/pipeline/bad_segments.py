"""Segments that a person marked as bad. Their tags count as lost, in every frame and for every measure."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from myotag.core.arrays import Floats, Mask
from myotag.correction import Stretch
from myotag.measures.strain import Layout
from myotag.view_result import SliceResult

# After its borders have moved, a segment is bad if this share of it was marked. It is under the third of an
# apical segment that is left when one of six falls evenly on two of four.
MIN_MARKED_SHARE = 0.25


def stretch_of(layout: Layout, segment: int) -> Stretch:
    """Where one of the layout's segments lies along the wall."""
    start, end = sorted(layout.borders[segment : segment + 2])
    return float(start), float(end)


def marked_segments(layout: Layout, stretches: Sequence[Stretch]) -> list[int]:
    """The indices of the layout's segments that these stretches mark."""
    places = _places(layout.borders[:-1], layout.borders[1:])
    return np.flatnonzero(_within(places, stretches).mean(axis=0) >= MIN_MARKED_SHARE).tolist()


def toggled(stretches: Sequence[Stretch], segment: Stretch) -> tuple[Stretch, ...]:
    """The stretches with this segment's or, if they mark it already, without those that lie on it."""
    places = _places(*segment)
    if _within(places, stretches).mean() < MIN_MARKED_SHARE:
        return (*stretches, segment)
    return tuple(stretch for stretch in stretches if not _within(places, [stretch]).any())


def without_bad_segments(view: SliceResult, layout: Layout | None) -> SliceResult:
    """The view, with no confidence in its motion over the marked segments of this layout."""
    if not (layout and view.motion and view.correction and view.correction.bad_stretches):
        return view
    motion = view.motion
    along = motion.chart.stations(motion.quality.shape[-1])
    bad = np.isin(layout.segment_of(along), marked_segments(layout, view.correction.bad_stretches))
    return replace(view, motion=replace(motion, quality=motion.quality * ~bad))


def _places(starts: Floats | float, ends: Floats | float) -> Floats:
    return np.linspace(starts, ends, 41)[1::2]


def _within(along: Floats, stretches: Sequence[Stretch]) -> Mask:
    starts, ends = np.reshape(stretches, (-1, 2)).T
    return ((along[..., None] - starts) % (2 * np.pi) < ends - starts).any(axis=-1)
