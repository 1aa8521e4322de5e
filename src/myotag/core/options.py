"""What a user asks of an analysis."""

from dataclasses import dataclass
from enum import StrEnum

from myotag.core.errors import InputError

Point = tuple[float, float]
# From a newborn mouse to beyond the most dilated ventricle.
HEART_SIZES_MM = (1.0, 250.0)
# A study's name is also its folder's in a cohort, and must fit in a printed page's margin.
MAX_NAME = 120


class Level(StrEnum):
    """Thirds of the ventricle's length."""

    BASAL = "basal"
    MID = "mid"
    APICAL = "apical"

    @staticmethod
    def named(name: str | None) -> "Level | None":
        """The level that a user asked for."""
        if name is not None and name not in list(Level):
            raise InputError(f"There is no level {name}. Give basal, mid or apical.")
        return None if name is None else Level(name)


class StrainDefinition(StrEnum):
    """How a change of length from L0 to L is given: as (L² - L0²) / 2 L0², or as (L - L0) / L0."""

    GREEN_LAGRANGE = "green-lagrange"
    ENGINEERING = "engineering"

    @staticmethod
    def named(name: str) -> "StrainDefinition":
        """The definition that a user asked for."""
        if name not in list(StrainDefinition):
            raise InputError(f"`strain` is green-lagrange or engineering, not {name!r}.")
        return StrainDefinition(name)


@dataclass(frozen=True)
class Options:
    """The options of an analysis. Points are (x, y) in pixels, as users read them off an image.

    Attributes
    ----------
    model
        "default", "paper", or "file" for any other.
    solver
        "trws" or "fastpd".
    center
        A point in the cavity, in place of searching for the ventricle.
    insertion, insertion_slice
        The anterior right-ventricular insertion point on the reference frame, and its slice; by default the
        middle one of those with a ventricle.
    base_first
        Whether the slices run from base to apex.
    seen_from_apex
        Whether the images, with row 0 on top, are the view from the apex.
    level
        The level of all slices, for a study too short to show the ventricle's length.
    reference_frame, end_systolic_frame
        The frame that strain counts from, and end-systole, in place of those found. They count from 0 on the
        first view; a view with another number of frames takes the nearest in time.
    heart_size
        The ventricle's outer diameter in short axis at end-diastole, in mm, in place of the one found.
    masks
        Whether the walls come from the user's masks.
    name
        What the report calls the study. It is never taken from a file's header.
    strain
        The definition of every strain in the result: "green-lagrange", or "engineering" for (L - L0) / L0.
    """

    model: str = "default"
    solver: str = "trws"
    center: Point | None = None
    insertion: Point | None = None
    insertion_slice: int | None = None
    base_first: bool | None = None
    seen_from_apex: bool | None = None
    level: Level | None = None
    heart_size: float | None = None
    masks: bool = False
    reference_frame: int | None = None
    end_systolic_frame: int | None = None
    name: str | None = None
    strain: StrainDefinition = StrainDefinition.GREEN_LAGRANGE

    def __post_init__(self) -> None:
        smallest, largest = HEART_SIZES_MM
        if self.heart_size is not None and not smallest <= self.heart_size <= largest:
            raise InputError(
                f"`heart_size` is the ventricle's outer diameter in mm, from {smallest:g} to {largest:g}."
            )
        if self.name is not None and not (0 < len(self.name.strip()) <= MAX_NAME and self.name.isprintable()):
            raise InputError(f"`name` must be one line of 1 to {MAX_NAME} characters.")
        if self.masks and self.center is not None:
            raise InputError("`masks` already say where the ventricle is. Leave out `center`.")
