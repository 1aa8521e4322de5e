"""The tracked wall as a mesh of points, for maps and exports."""

from dataclasses import dataclass

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.motion import Motion
from myotag.core.options import StrainDefinition
from myotag.core.wall import Wall
from myotag.measures.catalogue import mapped_values
from myotag.measures.kinematics import Kinematics

SPOKES = 48
# From the endocardium to the epicardium.
DEPTHS = np.linspace(-1, 1, 5)


@dataclass(frozen=True, eq=False)
class TrackedWall:
    """`positions` in image mm has shape (frames, spokes, depths, 2); each of `values` lacks the last axis."""

    positions: Floats
    values: dict[str, Floats]
    closed: bool

    def cell_means(self, name: str) -> Floats:
        """A value's mean over the four corners of each cell."""
        nodes = self.values[name]
        along = nodes + np.roll(nodes, -1, axis=1) if self.closed else nodes[:, 1:] + nodes[:, :-1]
        return (along[..., 1:] + along[..., :-1]) / 4


def tracked_wall(
    motion: Motion, wall: Wall, definition: StrainDefinition = StrainDefinition.GREEN_LAGRANGE
) -> TrackedWall:
    """A wall with its mapped measures, and its confidence, at each point."""
    tissue = Kinematics(motion, wall, np.linspace(0, 2 * np.pi, SPOKES, endpoint=not wall.closed), DEPTHS)
    values = mapped_values(tissue, definition)
    return TrackedWall(tissue.positions, values | {"confidence": tissue.confidence}, wall.closed)
