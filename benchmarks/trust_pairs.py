"""Analyses of single views, each beside what it should have given."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import myotag
from benchmarks import spoiling
from benchmarks.trust_phantoms import phantoms
from myotag.core.arrays import Floats, Labels
from myotag.core.study import Slice, Study
from myotag.core.wall import Wall
from myotag.measures import SliceStrain
from myotag.view_result import SliceResult

# amrg's closed rings, and those of them that are spoiled: one subject should not outweigh the others.
AMRG_RINGS, AMRG_SPOILED = range(4, 12), (4, 6, 8, 10, 11)
AMRG_FIRST_FOLDER = 47
OTHER_RINGS = ("ndm/images/*", "landmarks/*.nii.gz", "unlabelled/*")


@dataclass(frozen=True, eq=False)
class Pair:
    """`expected` is the truth or, for a real cine, the strain of its clean form; `wall` is the true one."""

    kind: str
    cine: Slice
    view: SliceResult
    expected: SliceStrain | None
    wall: Wall | None = None

    @property
    def misses(self) -> Floats | None:
        """With the axes of the strain's summaries, unless the analysis gave another kind of view or none."""
        own, other = self.view.strain, self.expected
        if not (own and other and own.measures == other.measures):
            return None
        # A true U does not name its sides, and starts at the same hinge.
        expected = (
            other.summaries.along("segment", own.segments) if self.view.wall.closed else other.summaries
        )
        return np.abs(own.summaries.values - expected.values)


def analysed(cine: Slice, mask: Labels | None = None) -> tuple[Slice, SliceResult]:
    """A cine as the analysis saw it, alone and without its geometry, and its result."""
    result = myotag.analyze(Study((replace(cine, plane=None),)), masks=None if mask is None else [mask])
    return result.study.views[0], result.views[0]


def phantom_pairs(data: Path, first_seed: int) -> Iterator[Pair]:
    for kind, phantom in phantoms(data, first_seed):
        cine, view = analysed(phantom.cine, phantom.mask)
        alike = view.strain and view.wall.closed == phantom.truth.wall.closed
        yield Pair(kind, cine, view, phantom.truth.strain(view.layout) if alike else None, phantom.truth.wall)


def real_rings(data: Path, of_amrg: range | tuple[int, ...] = AMRG_RINGS) -> dict[str, Slice]:
    stack = myotag.load(data / "tagged" / "amrg" / "short-axis").slices
    rings = {f"amrg {AMRG_FIRST_FOLDER + index:04}": stack[index] for index in of_amrg}
    for path in (path for pattern in OTHER_RINGS for path in sorted((data / "tagged").glob(pattern))):
        source = path.relative_to(data / "tagged").parts[0]
        (rings[f"{source} {path.name.removesuffix('.nii.gz')}"],) = myotag.load(path).slices
    return rings


def spoiled_pairs(data: Path, seed: int) -> Iterator[Pair]:
    rng = np.random.default_rng(seed)
    for cine in real_rings(data, AMRG_SPOILED).values():
        _, clean = analysed(cine)
        for spoil in spoiling.SPOILERS if clean.peak_ecc else ():
            for degree in spoiling.DEGREES:
                kind = spoil.__name__.replace("_", " ").capitalize()
                yield Pair(kind, *analysed(spoil(cine, clean, degree, rng)), clean.strain)
