"""Images with geometry and timing: the only thing that image readers return.

Three coordinate frames are used throughout.

pixels
    ``(x, y)`` = (column, row), 0-based, with integers at pixel centres. Names end in ``_px``.
image mm
    Pixels times the spacing. Everything inside the library is in this frame.
patient mm
    DICOM's LPS frame: x to the patient's left, y to the back, z to the head.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from myotag.core.arrays import Floats, Images
from myotag.core.errors import InputError
from myotag.core.reasons import Reason

if TYPE_CHECKING:
    from pydicom import Dataset

# In patient mm, a typical heart's long axis. Hearts lie within about 25 degrees of it.
TOWARDS_BASE = np.array([-0.66, 0.6, 0.45]) / np.linalg.norm([-0.66, 0.6, 0.45])
# Between the slices of a stack that does not state it.
USUAL_STEP_MM = 10.0


@dataclass(frozen=True, eq=False)
class Plane:
    """Where a slice lies in the patient: the centre of pixel (0, 0), and unit vectors along x and y."""

    origin: Floats
    x_axis: Floats
    y_axis: Floats

    @cached_property
    def normal(self) -> Floats:
        """Unit vector that points away from someone who looks at the image with row 0 on top."""
        return np.cross(self.x_axis, self.y_axis)

    def to_patient(self, points_mm: Floats) -> Floats:
        """Image mm, shape (..., 2), to patient mm, shape (..., 3)."""
        return self.origin + points_mm @ np.stack([self.x_axis, self.y_axis])

    def to_image(self, points: Floats) -> Floats:
        """Patient mm, shape (..., 3), projected along the normal to image mm, shape (..., 2)."""
        return (points - self.origin) @ np.stack([self.x_axis, self.y_axis]).T

    def tag_normals(self, directions: Floats, tag_waves: Floats | None) -> Floats:
        """Vectors across tag planes, shape (..., 3), from those across their lines, shape (..., 2).

        Tissue's true origin, and the origin that tracking finds for it in the image, agree along these.
        `tag_waves` are the slice's; without them, tag planes stand at right angles to it.
        """
        axes = np.stack([self.x_axis, self.y_axis])
        return directions @ (axes if tag_waves is None else np.linalg.solve(tag_waves @ axes.T, tag_waves))


@dataclass(frozen=True, eq=False)
class Slice:
    """One slice through the cardiac cycle.

    Attributes
    ----------
    frames
        Magnitude images, shape (frames, rows, columns): what is segmented and shown.
    spacing_mm
        Pixel size along x and y.
    times_ms
        Trigger time of each frame, if known.
    plane
        Patient geometry, if known.
    thickness_mm
        Slice thickness, if known.
    series_number
        DICOM series number.
    tag_sources
        Set when the slice was acquired as several series: each direction of a line-tagged pair, or the
        difference of a complementary pair. Each has the shape of `frames`.
    warnings
        Sentences on what casts doubt on a result, such as a missing frame. Free of identity.
    dicom_frames
        For each frame, the header of its DICOM file and its index in that file.
    tag_waves
        Set when the slice was cut from a volume, so that its tag planes may lean: the wave vectors of the two
        sets that it shows, in radians per patient mm, shape (2, 3).
    """

    frames: Images
    spacing_mm: tuple[float, float]
    times_ms: Floats | None = None
    plane: Plane | None = None
    thickness_mm: float | None = None
    series_number: int | None = None
    tag_sources: tuple[Images, ...] = ()
    warnings: tuple[Reason, ...] = ()
    dicom_frames: tuple[tuple["Dataset", int], ...] = field(default=(), repr=False)
    tag_waves: Floats | None = None

    @cached_property
    def magnitudes(self) -> Images:
        """The frames with their darkest pixel at zero, as a scanner gives them and normalising may not."""
        floor = self.frames.min()
        return self.frames - floor if abs(floor) > 0.01 * (self.frames.max() - floor) else self.frames

    @cached_property
    def mean_magnitude(self) -> Images:
        """Over the frames."""
        return self.magnitudes.mean(axis=0)

    @property
    def tag_images(self) -> tuple[Images, ...]:
        """The sequences that carry the tags: what is tracked."""
        return self.tag_sources or (self.frames,)

    def scaled(self, factor: float) -> Self:
        """The same pixels, `factor` times as large, about the patient's origin."""
        return replace(
            self,
            spacing_mm=(self.spacing_mm[0] * factor, self.spacing_mm[1] * factor),
            plane=self.plane and replace(self.plane, origin=self.plane.origin * factor),
            thickness_mm=self.thickness_mm and self.thickness_mm * factor,
            tag_waves=None if self.tag_waves is None else self.tag_waves / factor,
        )

    def share_outside(self, points_mm: Floats) -> float:
        """Of points of shape (n, 2), the share that lie beyond the image's outermost pixels."""
        pixels = points_mm / self.spacing_mm
        return float(((pixels < 0) | (pixels + 1 > self.frames.shape[:0:-1])).any(axis=1).mean())

    def to_mm(self, points_px: ArrayLike, name: str) -> Floats:
        """A user's points in image mm, shape (n, 2). Any outside the image are refused under this `name`."""
        points = np.atleast_2d(np.asarray(points_px, np.float64))
        rows, columns = self.frames.shape[1:]
        if points.ndim != 2 or points.shape[1] != 2:
            raise InputError(f"{name} must be x and y in pixels, but the shape given is {points.shape}.")
        for x, y in points:
            if not (-0.5 <= x <= columns - 0.5 and -0.5 <= y <= rows - 0.5):
                raise InputError(
                    f"{name}, ({x:g}, {y:g}), is outside the image: x is the column, from 0 to "
                    f"{columns - 1}, and y the row, from 0 to {rows - 1}."
                )
        return points * self.spacing_mm


@dataclass(frozen=True, eq=False)
class Study:
    """The cines of one heart.

    Attributes
    ----------
    slices
        Short-axis slices, in order along the stack. They may differ in size and in number of frames. A lone
        cine is here too until an analysis has seen what it shows.
    slice_step_mm
        Distance between neighbouring slices, for a stack that has one but no patient geometry.
    affine
        The voxel-to-world matrix of a NIfTI input, which the labels are given back.
    files
        What was read, so that it is never overwritten.
    long_axis
        Long-axis views.
    heart_size_mm
        The ventricle's rough outer diameter, where reslicing a volume has measured it.
    """

    slices: tuple[Slice, ...]
    slice_step_mm: float | None = None
    affine: Floats | None = None
    files: tuple[Path, ...] = ()
    long_axis: tuple[Slice, ...] = ()
    heart_size_mm: float | None = None

    @property
    def views(self) -> tuple[Slice, ...]:
        """The slices, then the long-axis views. One index counts through both."""
        return self.slices + self.long_axis

    def scaled(self, factor: float) -> Self:
        """The same pixels and slices, `factor` times as large."""
        slices, long_axis = (
            tuple(cine.scaled(factor) for cine in cines) for cines in (self.slices, self.long_axis)
        )
        return replace(
            self,
            slices=slices,
            long_axis=long_axis,
            slice_step_mm=self.slice_step_mm and self.slice_step_mm * factor,
            heart_size_mm=self.heart_size_mm and self.heart_size_mm * factor,
        )

    def slice_at(self, index: int) -> Slice:
        """The one of `views` that a user asked for."""
        if not 0 <= index < len(self.views):
            raise InputError(f"There is no slice {index}: they run from 0 to {len(self.views) - 1}.")
        return self.views[index]

    def name_of(self, index: int) -> str:
        """What outputs call one of `views`."""
        return f"slice {index}" if index < len(self.slices) else f"long axis {index - len(self.slices)}"

    @property
    def positions_mm(self) -> Floats | None:
        """Each slice's distance from the first along the stack, signed, or None if unknown."""
        planes = [cine.plane for cine in self.slices if cine.plane is not None]
        if planes and len(planes) == len(self.slices):
            return np.array([(plane.origin - planes[0].origin) @ planes[0].normal for plane in planes])
        if self.slice_step_mm is not None:
            return self.slice_step_mm * np.arange(len(self.slices), dtype=np.float64)
        return None
