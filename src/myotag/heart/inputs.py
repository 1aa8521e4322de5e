"""What the heart is fitted to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.errors import InputError
from myotag.core.options import Level
from myotag.core.study import Plane, Slice
from myotag.core.wall import Wall
from myotag.measures import SegmentLayout
from myotag.motion import WallMotion

# A view's tags are read at so many stations of a ring and of a U, about one for every 10 mm of wall, and at
# these depths.
RING_STATIONS, ARCH_STATIONS = 16, 20
DEPTHS = np.array([0, -0.6, 0.6])


@dataclass(frozen=True, eq=False)
class View:
    """One cine, from one breath-hold, and what was found in its plane.

    Attributes
    ----------
    walls
        One for each frame: closed in short axis, open in long axis. None at all says that the ventricle does
        not reach this plane.
    closed_shares
        For each frame, the share of a ring that has wall.
    weight
        From 1 down to 0, for a view that is to have no say.
    layout
        Of a ring. Only the side that it is seen from and the insertion point are read.
    sides
        The walls on which a U starts and ends, such as "anterior".
    position_mm
        Along its stack, for a slice without patient geometry.
    level
        Of a slice, if a person gave it.
    """

    cine: Slice
    walls: tuple[Wall, ...] = ()
    motion: WallMotion | None = None
    closed_shares: Floats | None = None
    weight: float = 1.0
    layout: SegmentLayout | None = None
    sides: tuple[str, ...] | None = None
    position_mm: float | None = None
    level: Level | None = None

    @property
    def plane(self) -> Plane | None:
        """Where it lies in the patient, or else in its stack."""
        if self.cine.plane is not None or self.position_mm is None:
            return self.cine.plane
        return Plane(np.array([0, 0, self.position_mm], np.float64), *np.eye(3)[:2])

    @property
    def is_long_axis(self) -> bool:
        """Whether its wall is a U."""
        return bool(self.walls) and not self.walls[0].closed

    @property
    def has_own_breath_hold(self) -> bool:
        """Views that were cut from one volume share their position and their pace."""
        return self.cine.tag_waves is None

    @property
    def reference_frame(self) -> int:
        """The first frame with fresh tags; 0 if there are none."""
        return self.motion.reference_frame if self.motion else 0

    @property
    def wall(self) -> Wall:
        """On the reference frame."""
        return self.walls[self.reference_frame]

    @property
    def stations(self) -> Floats:
        """The values of `along` at which its tags are read."""
        count = ARCH_STATIONS if self.is_long_axis else RING_STATIONS
        return (np.arange(count) + 0.5) * (2 * np.pi / count)

    @cached_property
    def tracks(self) -> Floats:
        """Of the tags at its stations, in image mm: shape (frames, DEPTHS, stations, 2)."""
        assert self.motion is not None
        points = self.motion.chart.points(self.stations, DEPTHS).swapaxes(0, 1)
        return self.motion.positions(points.reshape(-1, 2)).reshape(-1, *points.shape)

    @cached_property
    def shortening(self) -> Floats:
        """Of its mid-line in each frame, as a share of its length."""
        lengths = np.linalg.norm(np.diff(self.tracks[:, 0], axis=1), axis=2).sum(axis=1)
        return 1 - lengths / lengths[self.reference_frame]

    def to_patient(self, points_mm: Floats) -> Floats:
        """Image mm, shape (..., 2), to the space of its `plane`, shape (..., 3)."""
        assert self.plane is not None
        return self.plane.to_patient(points_mm)


@dataclass(frozen=True, eq=False)
class TagObservations:
    """Where the tissue that is seen at some places came from, as far as its tags show. In patient mm.

    Attributes
    ----------
    positions
        Shape (frames, n, 3). Each of the n is the same voxel, or the same tissue, in every frame.
    directions
        Unit vectors across the tags, shape (k, 3) or (n, k, 3).
    origins
        The component along each direction of where the tissue lay on the reference frame, shape (frames, n,
        k).
    weights
        From 0 to 1, shape (frames, n, k).
    periods_mm
        Shape (k,), if origins are known only up to whole tags. The fit then takes the nearest to what it
        expects from the frames before.
    breath_hold
        The index of a view whose shift and pace these share.
    error_mm
        The standard deviation of an origin, if all were independent: one number, or shape (n, k).
    """

    positions: Floats
    directions: Floats
    origins: Floats
    weights: Floats
    times_ms: Floats | None = None
    reference_frame: int = 0
    periods_mm: Floats | None = None
    breath_hold: int | None = None
    error_mm: float | Floats = 0.4

    def __post_init__(self) -> None:
        shape = (*self.positions.shape[:2], self.directions.shape[-2])
        if not self.origins.shape == self.weights.shape == shape:
            raise InputError(
                f"`origins` and `weights` must have the shape {shape}: frames, points, directions."
            )
        if not all(
            np.isfinite(array).all()
            for array in (self.positions, self.directions, self.origins, self.weights)
        ):
            raise InputError("Tag observations must be finite. Give those that are unknown a weight of 0.")
