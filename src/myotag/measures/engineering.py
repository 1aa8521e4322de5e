"""Strain as (L - L0) / L0. All is measured and judged as Green-Lagrange strain, and only given so."""

from dataclasses import replace

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.labelled import Labelled
from myotag.core.options import StrainDefinition

# The measures that are a change of length along one direction; and the two directions of each shear.
STRETCHES = frozenset({"ecc", "ell", "err", "ett", "e1", "e2", "e3", "e_lines"})
SHEARS = {"ecl": ("ecc", "ell"), "ecr": ("ecc", "err"), "elr": ("ell", "err")}
WORDS = {
    StrainDefinition.GREEN_LAGRANGE: "Green-Lagrange strain",
    StrainDefinition.ENGINEERING: "engineering strain",
}
# A fold in the tracked wall has no length. It is taken to keep this share, so that nothing divides by 0.
LEAST_STRETCH = 0.05


def expressed(values: dict[str, Floats], definition: StrainDefinition) -> dict[str, Floats]:
    """Measures of points, by name, with their Green-Lagrange strains in this definition.

    An engineering shear is the angle in radians by which a right angle closes.

    >>> expressed({"ecc": np.array([-0.18])}, StrainDefinition.ENGINEERING)
    {'ecc': array([-0.2])}
    """
    if definition == StrainDefinition.GREEN_LAGRANGE:
        return values
    stretches = {name: _stretch(values[name]) for name in values.keys() & STRETCHES}
    shears = {
        name: np.arcsin(np.clip(2 * values[name] / (stretches[first] * stretches[second]), -1, 1))
        for name, (first, second) in SHEARS.items()
        if name in values
    }
    return values | shears | {name: stretch - 1 for name, stretch in stretches.items()}


def slopes(summaries: Labelled, definition: StrainDefinition) -> Labelled:
    """For summaries in this definition, how many times as fast each grows as its Green-Lagrange twin.

    Errors, and the limits that they are held against, grow as much. The first axes are summary and measure.
    """
    factors, names = np.ones_like(summaries.values), summaries.labels("measure")
    if definition == StrainDefinition.GREEN_LAGRANGE:
        return replace(summaries, values=factors)
    peaks = dict(zip(names, np.nan_to_num(summaries.at(summary="peak").values), strict=True))
    for row, summary in zip(factors, summaries.labels("summary"), strict=True):
        if summary.endswith(("_ms", "_index")):
            continue
        # The wall moves fastest about half-way to its peak.
        reached = 0.5 if summary.endswith("_rate") else 1
        for slope, name in zip(row, names, strict=True):
            if name in STRETCHES:
                slope /= 1 + reached * peaks[name]
            elif name in SHEARS:
                slope *= 2 / np.prod([1 + reached * peaks[side] for side in SHEARS[name]], axis=0)
    return replace(summaries, values=factors)


def scale_limit(name: str, limit: float, definition: StrainDefinition) -> float:
    """The end of a measure's colour scale, to the nearest 0.05. Scales of 0.5 or more are for thickening."""
    if definition == StrainDefinition.GREEN_LAGRANGE or name not in {*STRETCHES, *SHEARS}:
        return limit
    return round(20 * abs(float(_stretch(np.array(limit if limit >= 0.5 else -limit))) - 1)) / 20


def worded(text: str, definition: StrainDefinition) -> str:
    """A measure's definition, for strain that is given so."""
    return text.replace(WORDS[StrainDefinition.GREEN_LAGRANGE], WORDS[definition])


def _stretch(green_lagrange: Floats) -> Floats:
    return np.sqrt(np.maximum(1 + 2 * green_lagrange, LEAST_STRETCH**2))
