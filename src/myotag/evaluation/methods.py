"""The three methods of Xiang et al., Fig. 5, and variants of theirs with one part changed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from myotag.core.wall import Wall
from myotag.evaluation.active_shapes import ShapeModel, search_shapes
from myotag.evaluation.voronoi import VoronoiEnergy
from myotag.mrf import Solver, fastpd, trws
from myotag.segmentation.energy import Energy
from myotag.segmentation.evidence.maps import Evidence
from myotag.segmentation.model import Model
from myotag.segmentation.search import FROM_AFAR, search


@dataclass(frozen=True, eq=False)
class Learned:
    """What the methods have learned from one set of training images."""

    model: Model
    shapes: ShapeModel


Method = Callable[[Learned, Evidence, Wall], Wall]


def mrf(
    learned: Learned,
    evidence: Evidence,
    start: Wall,
    *,
    energy: type[Energy] = Energy,
    solver: Solver = trws,
    whole_moves: bool = True,
    **weights: float,
) -> Wall:
    """The iterated MRF search. `weights` replace the model's own."""
    model = learned.model
    return search(
        energy(evidence, model.prior, replace(model.weights, **weights)),
        start,
        replace(FROM_AFAR, whole_moves=whole_moves),
        solver=solver,
    )


def active_shapes(learned: Learned, evidence: Evidence, start: Wall) -> Wall:
    """The active shape model."""
    return search_shapes(evidence, learned.shapes, learned.model.weights, start)


METHODS: Mapping[str, Method] = {
    "exact": mrf,
    "Voronoi": partial(mrf, energy=VoronoiEnergy),
    "ASM": active_shapes,
}
ABLATIONS: Mapping[str, Method] = {
    "no boundary term": partial(mrf, boundary=0.0),
    "no prior": partial(mrf, within=0.0, between=0.0),
    "Fast-PD": partial(mrf, solver=fastpd),
    "no whole moves": partial(mrf, whole_moves=False),
    "Voronoi, no whole moves": partial(mrf, energy=VoronoiEnergy, whole_moves=False),
}
