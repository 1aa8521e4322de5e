"""The whole heart's segments, and what each of its curves means."""

from dataclasses import dataclass

from myotag.measures.catalogue import LONGER, THICKER
from myotag.measures.segments import FOUR_WALLS, SIX_WALLS

AHA_SEGMENTS = (
    *(f"{level} {wall}" for level in ("basal", "mid") for wall in SIX_WALLS),
    *(f"apical {wall}" for wall in FOUR_WALLS),
    "apex",
)
NUMBERED_SEGMENTS = (
    *(
        f"{level} sector {number + 1}"
        for level, count in (("basal", 6), ("mid", 6), ("apical", 4))
        for number in range(count)
    ),
    "apex",
)


@dataclass(frozen=True)
class Quantity:
    """One measure, in words.

    Attributes
    ----------
    digits, limit
        Its decimals on a page, and the end of its scale, which is the same for every study.
    rests_on_prior
        Whether it owes much to the assumption that the wall keeps its volume.
    """

    name: str
    title: str
    definition: str
    unit: str
    sign: str
    digits: int
    limit: float
    rests_on_prior: bool = False


_SHEAR = "c is counter-clockwise seen from the apex, l is towards the base and r is outwards"


def _strain(name: str, title: str, what: str, sign: str, *, large: bool = False) -> Quantity:
    definition = f"Green-Lagrange strain in 3D: {what}"
    return Quantity(
        name, title, definition, "fraction", sign, 2 if large else 3, 0.8 if large else 0.3, large
    )


def _by_name(*measures: Quantity) -> dict[str, Quantity]:
    return {measure.name: measure for measure in measures}


TENSOR = _by_name(
    _strain("ecc", "Circumferential strain", "around the wall", LONGER),
    _strain("ell", "Longitudinal strain", "along the wall", LONGER),
    _strain("err", "Radial strain", "across the wall", THICKER, large=True),
    _strain("ecl", "Circumferential-longitudinal shear", "the shear within the wall's surface", _SHEAR),
    _strain("ecr", "Circumferential-radial shear", "the shear between layers, around the wall", _SHEAR),
    _strain("elr", "Longitudinal-radial shear", "the shear between layers, along the wall", _SHEAR),
    _strain("e1", "Largest principal strain", "the largest eigenvalue", LONGER, large=True),
    _strain("e2", "Middle principal strain", "the middle eigenvalue", LONGER),
    _strain("e3", "Smallest principal strain", "the smallest eigenvalue", LONGER),
    Quantity(
        "thickening",
        "Wall thickening",
        "The gain in a layer's thickness, as a share of that on the reference frame. Unlike err, it owes "
        "nothing to shear",
        *("fraction", THICKER, 2, 0.8),
        rests_on_prior=True,
    ),
)
