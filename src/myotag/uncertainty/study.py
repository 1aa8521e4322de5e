"""Which views' doubts are the study's."""

from collections.abc import Collection, Sequence

import numpy as np

from myotag.core.arrays import Floats
from myotag.measures.summaries import LOST_TAGS

# What an atrium, an outflow tract or a tip looks like.
LIKE_AN_END = frozenset(
    {"part-open", "open-ring", "hardly-shortens", "off-axis", "elongated", "no-clear-ring"}
)
# The heart's fit sees these for itself, and weighs them point by point.
SEEN_BY_THE_FIT = LOST_TAGS | {"part-open", "open-ring", "foreshortened", "one-direction", "wide-error"}
# These make a view poor, and cast no doubt on the others.
MERELY_POOR = SEEN_BY_THE_FIT | {"poor-borders", "at-edge"}


def beyond_the_ventricle(codes: Sequence[Collection[str] | None], places: Floats | None) -> set[int]:
    """The slices at either end of a stack that show an atrium, the outflow tract, the tip or nothing.

    `codes` are those of each slice's reasons, and None without a wall. `places` run from 0 at the valve to 1
    at the cavity's tip, if the heart's ends are known.
    """
    rings = [index for index, own in enumerate(codes) if own is not None and LIKE_AN_END.isdisjoint(own)]
    if not rings:
        return set()
    outside = set() if places is None else set(np.flatnonzero(np.abs(places - 0.5) > 0.5).tolist())
    return outside | {*range(rings[0]), *range(rings[-1] + 1, len(codes))}
