"""What measures need of a motion, however it was found."""

from typing import Protocol

from myotag.core.arrays import Floats


class Motion(Protocol):
    """Where tissue of the reference frame lies in every frame. Points have shape (n, axes), in mm."""

    @property
    def reference_frame(self) -> int:
        """The frame on which points are given."""
        ...

    @property
    def directions(self) -> Floats:
        """Unit vectors across each family of tag lines, shape (directions, axes).

        With fewer of them than axes, only motion along them was measured. The rest is a model's guess.
        """
        ...

    def positions(self, points: Floats) -> Floats:
        """Shape (frames, n, axes)."""
        ...

    def gradients(self, points: Floats) -> Floats:
        """Deformation gradients, shape (frames, n, axes, axes): [..., i, j] is d position_i / d point_j."""
        ...

    def confidence(self, points: Floats) -> Floats:
        """From 0 (tags lost, or far from the wall) to 1, shape (frames, n). The weakest direction decides."""
        ...

    def confidence_by_direction(self, points: Floats) -> Floats:
        """Shape (frames, n, directions)."""
        ...
