"""One record for each image of an examination. Pixels stay on disk until asked for."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from myotag.core.arrays import Images
from myotag.core.study import Plane
from myotag.io.files import reading
from myotag.io.volume import as_images

if TYPE_CHECKING:
    from pydicom import Dataset

_OTHER_ENCODING = re.compile(r"(?<![A-Z])(?:CINE|FAST|F)?(DENSE|SENC)(?![A-Z])")
# By the words of DICOM's ImageType.
_COMPONENTS = {
    "P": "phase",
    "PHASE": "phase",
    "PHASE MAP": "phase",
    "VELOCITY MAP": "phase",
    "R": "real",
    "REAL": "real",
    "I": "imaginary",
    "IMAGINARY": "imaginary",
}


def without_numbers(name: str) -> str:
    """What is left of a name that may count frames or phases.

    >>> without_numbers("fl2d1r7#12") == without_numbers("fl2d1r7#3")
    True
    """
    return re.sub(r"[\W\d_]+", "", name)


def component_of(image_type: Iterable[str]) -> str:
    """Magnitude, phase, real or imaginary."""
    return next((_COMPONENTS[word] for word in image_type if word in _COMPONENTS), "magnitude")


@dataclass(frozen=True)
class Series:
    """What the frames of one series share. UIDs are left out: some anonymisers give each file its own.

    `identity.identified` sets the last three. Without `exam_proven`, two examinations may share an `exam`.
    """

    number: int | None
    description: str
    sequence: str = ""
    patient: int = 0
    exam: str = ""
    exam_proven: bool = False

    @property
    def name(self) -> str:
        """How messages refer to it."""
        return "the unnumbered series" if self.number is None else f"series {self.number}"

    @property
    def protocol(self) -> tuple[str, str]:
        """Its names, without any counter in them."""
        return without_numbers(self.description), without_numbers(self.sequence)

    @property
    def other_encoding(self) -> str | None:
        """DENSE or SENC, if the header names one."""
        match = _OTHER_ENCODING.search(f"{self.description} {self.sequence}".upper())
        return match[1] if match else None


@dataclass(frozen=True)
class Identity:
    """Whose image a file says that it is, and of which examination. `exam_time` is HHMMSS."""

    patient_id: str = ""
    patient_name: str = ""
    exam_uid: str = ""
    exam_date: str = ""
    exam_time: str = ""


@dataclass(frozen=True, eq=False)
class Frame:
    """One image: number `index` of its file, a file in the format `kind`.

    Attributes
    ----------
    read
        Gives its values, bright where the signal is strong.
    component
        Magnitude, phase, real or imaginary.
    derivation
        0 for the scanner's own image, and higher the more signs there are that it was made from another.
    frame_time_ms
        The step between frames, where that is stated in place of `time_ms`.
    stack, level, dimensions
        StackID, the number of its slice in that stack, and DimensionIndexValues.
    location
        SliceLocation, which tells slices apart where there is no `plane`.
    expected_frames
        How many frames its cine is said to have, or 0.
    """

    path: Path
    kind: str
    index: int
    read: Callable[[], NDArray]
    series: Series
    identity: Identity
    shape: tuple[int, int]
    spacing_mm: tuple[float, float] | None
    thickness_mm: float | None
    plane: Plane | None
    time_ms: float | None
    temporal_index: float | None
    series_uid: str
    acquisition: float | None
    component: str
    echo: float | None
    derivation: int = 0
    frame_time_ms: float | None = None
    instance: float | None = None
    beat_ms: float | None = None
    stack: str = ""
    level: float | None = None
    dimensions: tuple[int, ...] = ()
    location: float | None = None
    expected_frames: int = 0
    frame_of_reference: str = ""
    is_2d: bool = False
    header: "Dataset | None" = None

    @property
    def order(self) -> tuple[int, float, int]:
        """Sorts frames as they were numbered."""
        return self.series.number or 0, self.instance or 0, self.index


def read_pixels(frames: Sequence[Frame]) -> Images:
    """Shape (frames, rows, columns)."""
    images = np.empty((len(frames), *frames[0].shape), np.float32)
    for image, frame in zip(images, frames, strict=True):
        with reading(frame.path, frame.kind):
            image[:] = frame.read()
    return as_images(frames[0].series.name, images)
