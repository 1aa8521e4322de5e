"""The iterated search of Xiang et al., Section 3.2."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from myotag.core.arrays import Floats, Mask
from myotag.core.polygons import centroid, spokes
from myotag.core.wall import Wall
from myotag.mrf import Solver, trws
from myotag.segmentation.energy import Energy
from myotag.segmentation.shape.control_points import layout_of, wall_through
from myotag.segmentation.validity import is_valid

# Three passes came within 1% of the energy that fifty reach, and the next round makes up the rest.
SOLVER_ITERATIONS = 3


@dataclass(frozen=True)
class Schedule:
    """How far a search looks.

    Attributes
    ----------
    steps_mm
        Radius of the neighbourhood of candidates, from coarse to fine.
    labels
        Candidates for each point: 8 (its place and one ring) or 16 (two rings).
    rounds
        Limit for each radius. The scales change between rounds, so in rare cases points could circle forever.
    whole_moves
        Whether to also try shifting and resizing whole contours. The prior holds each round to the current
        scales, so without this a contour of the wrong size can only creep.
    rough_steps
        How many of the first steps leave out the boundary term, whose narrow valleys trap a distant start.
    """

    steps_mm: tuple[float, ...]
    labels: int = 8
    rounds: int = 20
    whole_moves: bool = True
    rough_steps: int = 0


FROM_AFAR = Schedule((6.0, 3.0, 4.0, 2.0, 1.0, 0.5), labels=16, rough_steps=2)
FROM_DETECTION = Schedule((2.0, 1.0, 0.5), labels=16)
FROM_NEIGHBOUR = Schedule((1.0,), rounds=8)
FROM_GUESS = Schedule((0.5,), rounds=4, whole_moves=False)
FROM_BLEND = Schedule((0.4,), rounds=1, whole_moves=False)


def search(
    energy: Energy,
    start: Wall,
    schedule: Schedule,
    *,
    solver: Solver = trws,
    pinned: Mask | None = None,
) -> Wall:
    """Move the control points until nothing moves. Valid contours stay valid; `pinned` points stay put."""
    points = start.points
    for level, step in enumerate(schedule.steps_mm):
        current = energy.without_boundary() if level < schedule.rough_steps else energy
        offsets = step * neighbourhood(schedule.labels, level)
        if pinned is not None:
            offsets = offsets * ~pinned[:, None, None]
        if schedule.whole_moves and pinned is None:
            points = _move_whole(current, points, step / 2)
        for _ in range(schedule.rounds):
            candidates = points[:, None] + offsets
            labels = solver(current.model(candidates), iterations=SOLVER_ITERATIONS).labels
            moved = candidates[np.arange(len(points)), labels]
            if not np.count_nonzero(labels) or not is_valid(moved):
                break
            points = moved
    return wall_through(points)


@cache
def neighbourhood(labels: int, level: int = 0) -> Floats:
    """Offsets spread evenly over the unit disc, the first zero. Each level turns them to new directions."""
    rings = [spokes(7)] if labels == 8 else [0.5 * spokes(5), spokes(labels - 6)]
    turned = np.concatenate([np.zeros((1, 2)), *rings]) @ [1, 1j] * np.exp(2.4j * level)
    return np.stack([turned.real, turned.imag], axis=1)


def _move_whole(energy: Energy, points: Floats, step_mm: float) -> Floats:
    """Descend over shifts of both contours and the size of each, on the exact energy."""
    is_endocardial = layout_of(points).is_endocardial
    outward = points - centroid(points[is_endocardial])
    grow = [
        outward * chosen[:, None] / np.linalg.norm(outward[chosen], axis=1).mean()
        for chosen in (is_endocardial, ~is_endocardial)
    ]
    shifts = np.tile(np.eye(2)[:, None], (1, len(points), 1))
    moves = step_mm * np.array([sign * move for move in (*shifts, *grow, sum(grow)) for sign in (1, -1)])
    (best,) = energy.totals(points[None])
    for _ in range(40):
        totals = energy.totals(points + moves)
        if totals.min() >= best:
            break
        best, points = totals.min(), points + moves[totals.argmin()]
    return points
