"""Every measure of a wall's motion. One that is added here reaches all tables, pages and exports."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Flag, auto

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.motion import Motion
from myotag.core.options import StrainDefinition
from myotag.core.polygons import headings
from myotag.core.wall import Wall
from myotag.measures.engineering import expressed
from myotag.measures.kinematics import Kinematics
from myotag.motion import strain_across_lines


class Imaging(Flag):
    """What a view shows, and so which measures it has."""

    SHORT_AXIS = auto()
    LONG_AXIS = auto()
    ONE_DIRECTION = auto()

    @staticmethod
    def of(wall: Wall, motion: Motion) -> "Imaging":
        """The kind of a tracked wall."""
        if len(motion.directions) == 1:
            return Imaging.ONE_DIRECTION
        return Imaging.SHORT_AXIS if wall.closed else Imaging.LONG_AXIS


@dataclass(frozen=True)
class Measure:
    """A value at each point of the wall, in each frame.

    Attributes
    ----------
    name, symbol, title
        In tables, on buttons, and on axes.
    peaks
        1 if its peak is its highest value, -1 if its lowest, and 0 if whichever is further from nothing.
    limit, digits
        The end of its colour scale, which is the same for every study, and its decimals on a page.
    mapped
        Whether it is also drawn and exported point by point.
    """

    name: str
    symbol: str
    title: str
    definition: str
    sign: str
    peaks: int
    limit: float
    digits: int
    imaging: Imaging
    function: Callable[[Kinematics], Floats]
    unit: str = "fraction"
    mapped: bool = True


def _rotation_deg(tissue: Kinematics) -> Floats:
    spots, middle = np.moveaxis(tissue.positions, -1, 0), len(tissue.depths) // 2
    shares = tissue.lengths[:, middle] / tissue.lengths[:, middle].sum()
    x, y = spots - (spots[..., middle] @ shares)[..., None, None]
    first_x, first_y = x[tissue.motion.reference_frame], y[tissue.motion.reference_frame]
    return tissue.turn * np.degrees(np.arctan2(y * first_x - x * first_y, x * first_x + y * first_y))


def _displacement_across_lines(tissue: Kinematics) -> Floats:
    return (tissue.positions - tissue.points) @ headings(
        np.arctan2(*tissue.motion.directions[0, ::-1]) % np.pi
    )


def _strain_across_lines(tissue: Kinematics) -> Floats:
    return strain_across_lines(tissue.motion, tissue.points.reshape(-1, 2)).reshape(-1, *tissue.lengths.shape)


LONGER, THICKER = "negative is shortening", "positive is thickening"
_PLANE = Imaging.SHORT_AXIS | Imaging.LONG_AXIS

_MEASURES = (
    Measure(
        "ecc",
        "Ecc",
        "Circumferential strain",
        "In-plane Green-Lagrange strain along the wall's mid-line",
        LONGER,
        peaks=-1,
        limit=0.3,
        digits=3,
        imaging=Imaging.SHORT_AXIS,
        function=lambda tissue: tissue.strain.along,
    ),
    Measure(
        "err",
        "Err",
        "Radial strain",
        "In-plane Green-Lagrange strain at right angles to the wall's mid-line",
        THICKER,
        peaks=1,
        limit=0.6,
        digits=2,
        imaging=Imaging.SHORT_AXIS,
        function=lambda tissue: tissue.strain.across,
    ),
    Measure(
        "ell",
        "Ell",
        "Longitudinal strain",
        "In-plane Green-Lagrange strain along the wall's mid-line, in a long-axis view",
        LONGER,
        peaks=-1,
        limit=0.3,
        digits=3,
        imaging=Imaging.LONG_AXIS,
        function=lambda tissue: tissue.strain.along,
    ),
    Measure(
        "ett",
        "Ett",
        "Transverse strain",
        "In-plane Green-Lagrange strain at right angles to the wall's mid-line, in a long-axis view",
        THICKER,
        peaks=1,
        limit=0.6,
        digits=2,
        imaging=Imaging.LONG_AXIS,
        function=lambda tissue: tissue.strain.across,
    ),
    Measure(
        "e1",
        "E1",
        "Larger principal strain",
        "The larger principal in-plane Green-Lagrange strain",
        LONGER,
        peaks=1,
        limit=0.6,
        digits=2,
        imaging=_PLANE,
        function=lambda tissue: tissue.strain.principal(1),
    ),
    Measure(
        "e2",
        "E2",
        "Smaller principal strain",
        "The smaller principal in-plane Green-Lagrange strain",
        LONGER,
        peaks=-1,
        limit=0.3,
        digits=3,
        imaging=_PLANE,
        function=lambda tissue: tissue.strain.principal(-1),
    ),
    Measure(
        "rotation_deg",
        "Rotation",
        "Rotation (degrees)",
        "Turn about the moving centroid of the mid-wall",
        "positive is counter-clockwise seen from the apex, or as displayed where the view is unknown",
        peaks=0,
        limit=15.0,
        digits=1,
        imaging=Imaging.SHORT_AXIS,
        function=_rotation_deg,
        unit="degrees",
        mapped=False,
    ),
    Measure(
        "e_lines",
        "E lines",
        "Strain across the lines",
        "For lines in one direction: the Green-Lagrange strain of their spacing. It is radial where they "
        "run along the wall, and circumferential where they cross it",
        LONGER,
        peaks=0,
        limit=0.3,
        digits=3,
        imaging=Imaging.ONE_DIRECTION,
        function=_strain_across_lines,
    ),
    Measure(
        "displacement_mm",
        "Shift",
        "Displacement across the lines (mm)",
        "For lines in one direction: displacement at right angles to them",
        "positive is towards the angle in tag_angles_deg",
        peaks=0,
        limit=10.0,
        digits=2,
        imaging=Imaging.ONE_DIRECTION,
        function=_displacement_across_lines,
        unit="mm",
    ),
)
MEASURES = {measure.name: measure for measure in _MEASURES}


def measures_of(imaging: Imaging) -> list[Measure]:
    """The measures that such a view has. The first is the one that it is known by."""
    return [measure for measure in MEASURES.values() if measure.imaging & imaging]


def values_of(tissue: Kinematics, measures: list[Measure], definition: StrainDefinition) -> dict[str, Floats]:
    """These measures at each point of the tissue."""
    return expressed({measure.name: measure.function(tissue) for measure in measures}, definition)


def mapped_values(tissue: Kinematics, definition: StrainDefinition) -> dict[str, Floats]:
    """The same of those that are drawn point by point."""
    measures = measures_of(Imaging.of(tissue.wall, tissue.motion))
    return values_of(tissue, [measure for measure in measures if measure.mapped], definition)
