"""Arrays with named axes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Labelled:
    """An array, the name of each axis in order, and the labels along it; None for an axis that is counted.

    >>> curves = Labelled(np.array([[0.0, -0.1], [0.0, 0.3]]), {"measure": ("ecc", "err"), "frame": None})
    >>> curves.at(measure="err").values
    array([0. , 0.3])
    """

    values: np.ndarray
    axes: Mapping[str, tuple[str, ...] | None]

    def labels(self, axis: str) -> tuple[str, ...]:
        """The labels along an axis."""
        return self.axes[axis] or ()

    def at(self, **places: str | int) -> Self:
        """What lies at these labels or counts. Their axes are dropped."""
        index: dict[str, int | slice] = dict.fromkeys(self.axes, slice(None))
        for axis, place in places.items():
            index[axis] = self.labels(axis).index(place) if isinstance(place, str) else place
        left = {axis: labels for axis, labels in self.axes.items() if axis not in places}
        return type(self)(self.values[*index.values(), ...], left)

    def along(self, axis: str, labels: Sequence[str]) -> Self:
        """The same array with just these labels along an axis. Those that it lacks are NaN."""
        number, own = list(self.axes).index(axis), self.labels(axis)
        padded = np.insert(self.values, len(own), np.nan, axis=number)
        places = [own.index(label) if label in own else len(own) for label in labels]
        return type(self)(padded.take(places, axis=number), {**self.axes, axis: tuple(labels)})

    def ordered(self, *axes: str) -> np.ndarray:
        """The values, with the axes in this order."""
        return self.values.transpose([list(self.axes).index(axis) for axis in axes])

    def __float__(self) -> float:
        return float(self.values)
