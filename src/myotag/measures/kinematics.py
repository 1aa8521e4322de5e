"""How a grid of points in the wall moves and deforms. Every measure is a function of this."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.motion import Motion
from myotag.core.wall import Wall


@dataclass(frozen=True, eq=False)
class Kinematics:
    """The wall's tissue at each `along` and `depths`. Arrays start with the axes (frames, along, depths).

    `turn` is the sign that makes a change of image angle counter-clockwise.
    """

    motion: Motion
    wall: Wall
    along: Floats
    depths: Floats
    turn: int = -1

    @cached_property
    def points(self) -> Floats:
        """On the reference frame, shape (along, depths, 2)."""
        return self.wall.at(self.along, self.depths)

    @cached_property
    def lengths(self) -> Floats:
        """The length of wall that each point stands for, shape (along, depths)."""
        around = np.concatenate([self.points[-1:], self.points, self.points[:1]])
        steps = np.gradient(around, axis=0)[1:-1] if self.wall.closed else np.gradient(self.points, axis=0)
        return np.linalg.norm(steps, axis=-1)

    @cached_property
    def positions(self) -> Floats:
        """In image mm."""
        return self.motion.positions(self.points.reshape(-1, 2)).reshape(-1, *self.points.shape)

    @cached_property
    def confidence(self) -> Floats:
        """From 0 to 1."""
        return self.motion.confidence(self.points.reshape(-1, 2)).reshape(-1, *self.points.shape[:2])

    @cached_property
    def gradients(self) -> Floats:
        """Deformation gradients, in the image's axes."""
        return self.motion.gradients(self.points.reshape(-1, 2)).reshape(-1, *self.points.shape, 2)

    @cached_property
    def strain(self) -> "Strain":
        """Green-Lagrange strain, in the wall's axes."""
        return green_lagrange(self.gradients, self.wall.tangents(self.along)[:, None])


@dataclass(frozen=True, eq=False)
class Strain:
    """The components of an in-plane strain tensor."""

    along: Floats
    across: Floats
    shear: Floats

    def principal(self, sign: int) -> Floats:
        """The larger eigenvalue for a `sign` of 1, and the smaller for -1."""
        return (self.along + self.across) / 2 + sign * np.sqrt(
            (self.along - self.across) ** 2 / 4 + self.shear**2
        )


def green_lagrange(gradients: Floats, tangents: Floats) -> Strain:
    """E = (FᵀF - I) / 2, along unit tangents and across them."""
    x, y = tangents[..., 0], tangents[..., 1]
    (xx, xy), (yx, yy) = np.ascontiguousarray(np.moveaxis(gradients, (-2, -1), (0, 1)))
    along_x, along_y, across_x, across_y = xx * x + xy * y, yx * x + yy * y, xy * x - xx * y, yy * x - yx * y
    return Strain(
        (along_x**2 + along_y**2 - 1) / 2,
        (across_x**2 + across_y**2 - 1) / 2,
        (along_x * across_x + along_y * across_y) / 2,
    )
