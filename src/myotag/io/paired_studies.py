"""One study from the two files or arrays of a pair, or the four of a complementary pair in each direction."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from myotag.core.errors import InputError
from myotag.core.study import Slice, Study
from myotag.io.pairs import Acquisition, arranged, merged, same_plane

PAIR_SIZES = (2, 4)


def paired(name: str, studies: Sequence[Study]) -> tuple[Study, str]:
    """The study, on the first one's pixels, and what kind of pair it is."""
    from myotag.tags import find_tags

    def refusal(cause: str) -> InputError:
        return InputError(
            f"{name} holds {len(studies)} volumes that are no pair: {cause}. Give one, or two of the same "
            "slices, with line tags in two directions or with complementary tags."
        )

    if len(studies) not in PAIR_SIZES:
        raise refusal("a pair is two, and two pairs are four")
    if len({len(study.slices) for study in studies}) > 1:
        raise refusal("they differ in their number of slices")
    levels = list(zip(*(study.slices for study in studies), strict=True))
    if cause := next(
        filter(None, (_mismatch(first, cine) for first, *rest in levels for cine in rest)), None
    ):
        raise refusal(cause)

    # Tags may not show at either end of a stack, so the slices that have them speak for all.
    acquisitions = [[(cine, find_tags(cine)) for cine in level] for level in levels]
    votes = Counter(arranged(level) for level in acquisitions if all(tags for _, tags in level))
    arrangement = max(votes, key=votes.__getitem__, default=())
    if sum(map(len, arrangement)) < len(studies):
        raise refusal(_unlike_a_pair(acquisitions[len(levels) // 2]))
    slices = []
    for level in levels:
        if (cine := merged([[level[index] for index in pair] for pair in arrangement])) is None:
            raise refusal("their frames lie at different times")
        slices.append(cine)
    kind = "a complementary pair" if len(arrangement[0]) == 2 else "a line-tagged pair"
    return replace(studies[0], slices=tuple(slices)), kind


def _mismatch(first: Slice, other: Slice) -> str | None:
    """Why two slices cannot be laid on each other, if they cannot."""
    if (first.times_ms is None or other.times_ms is None) and len(first.frames) != len(other.frames):
        return "they differ in their number of frames, and have no times to match them by"
    if first.plane and other.plane:
        together = same_plane(first.plane, other.plane, other.frames.shape[1:], other.spacing_mm)
        return None if together else "they lie at different places in the patient"
    if first.plane or other.plane:
        return "only some have patient geometry"
    same_size = np.allclose(first.spacing_mm, other.spacing_mm, rtol=1e-3)
    return None if same_size and first.frames.shape[1:] == other.frames.shape[1:] else "their pixels differ"


def _unlike_a_pair(acquisitions: Sequence[Acquisition]) -> str:
    directions = [0 if tags is None else len(tags.wave_vectors) for _, tags in acquisitions]
    if not all(directions):
        return f"number {directions.index(0) + 1} shows no tags"
    if 2 in directions:
        return f"number {directions.index(2) + 1} has a grid of tags"
    return "two have the same direction of lines, and are not complementary"
