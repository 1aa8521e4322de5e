"""Which cines lie at one level of a stack, and the one slice that they make."""

from dataclasses import replace

from myotag.core.errors import InputError
from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.io.grouping import clustered
from myotag.io.pairs import arranged, merged, parallel_planes, same_plane
from myotag.io.series.cines import Cine

_OTHER_LEFT_OUT = Reason(
    "pair-times-differ",
    "The other series of this slice's pair has different trigger times, and was left out.",
)


def parallel(first: Cine, second: Cine) -> bool:
    """Whether two cines could belong to one stack."""
    return first.plane is None or second.plane is None or parallel_planes(first.plane, second.plane)


def same_level(first: Cine, second: Cine) -> bool:
    """Without geometry nothing shows that two cines lie at one position, so each is its own slice."""
    if first.plane is None or second.plane is None:
        return False
    frame = second.frames[0]
    return same_plane(first.plane, second.plane, frame.shape, frame.spacing_mm)


def count_levels(cines: list[Cine]) -> int:
    """How many planes these cines lie in."""
    return len(clustered(cines, same_level))


def combine(cines: list[Cine]) -> tuple[Slice, dict[Cine, str]]:
    """A complementary or line-tagged pair, or else the last repeat, and the part that each cine plays."""
    if len(cines) == 1:
        return cines[0].slice, {cines[0]: ""}
    # A repeat is made because the first attempt was poor, unless the repeat itself was cut short.
    longest = max(len(cine.frames) for cine in cines)
    best_first = sorted(
        cines, key=lambda cine: (len(cine.frames) >= 0.75 * longest, cine.acquired), reverse=True
    )
    # A grid is of use alone, so a damaged earlier attempt can be left out. Half a pair of lines cannot.
    if (tags := best_first[0].tags) and len(tags.wave_vectors) == 2:
        best_first[1:] = filter(_is_sound, best_first[1:])
    arrangement = arranged([(cine.slice, cine.tags) for cine in best_first])
    directions = sorted(
        (
            sorted((best_first[index] for index in pair), key=lambda cine: cine.acquired)
            for pair in arrangement
        ),
        key=lambda pair: pair[0].acquired,
    )
    first = directions[0][0]
    if sum(map(len, directions)) == 1:
        return first.slice, {first: ""}
    combined = merged([[cine.slice for cine in pair] for pair in directions])
    if combined is None:
        return replace(first.slice, warnings=(*first.slice.warnings, _OTHER_LEFT_OUT)), {first: ""}
    return combined, {
        cine: "one of a complementary pair" if len(pair) == 2 else "one of a line-tagged pair"
        for pair in directions
        for cine in pair
    }


def _is_sound(cine: Cine) -> bool:
    try:
        return cine.slice is not None
    except InputError:
        return False
