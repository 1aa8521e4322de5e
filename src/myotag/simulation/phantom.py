"""A simulated slice together with its truth."""

from dataclasses import dataclass

import numpy as np

from myotag.core.arrays import Floats, Images, Labels
from myotag.core.polygons import headings
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.simulation.anatomy import Anatomy, Part
from myotag.simulation.beat import Beat, Deformation
from myotag.simulation.canvas import DIRECTIONS
from myotag.simulation.protocol import Protocol, Tagging, View
from myotag.simulation.scanner import Scanner


@dataclass(frozen=True, eq=False)
class Phantom:
    """Images, and what really happened in them. Positions are in image mm.

    `parts` has shape (frames, rows, columns): 1 cavity, 2 myocardium, 3 right-ventricular pool, else 0.
    """

    slice: Slice
    parts: Labels
    anatomy: Anatomy
    deformation: Deformation
    protocol: Protocol
    view: View

    @property
    def labels(self) -> Labels:
        """Cavity and myocardium alone."""
        return np.where(self.parts == Part.RIGHT_VENTRICLE, 0, self.parts).astype(np.uint8)

    @property
    def reference_frame(self) -> int:
        """The first frame after tagging."""
        return int(np.argmax(self.protocol.times_ms >= 0))

    @property
    def end_systole(self) -> int:
        """The most contracted frame."""
        return int(np.argmax([self.deformation.beat.activation(time) for time in self.protocol.times_ms]))

    def contours(self, frame: int) -> Wall:
        """The wall's borders in a frame, with 120 points each."""
        drift = self.deformation.drift_mm(self.protocol.times_ms[frame])
        radii = (self.anatomy.inner_mm, self.anatomy.outer_mm)
        lines = [self._moved((radius + drift)[:, None] * DIRECTIONS, frame) for radius in radii]
        inner, outer = (np.ascontiguousarray(line[:: -1 if self.view.mirrored else 1]) for line in lines)
        return Wall(inner, outer)

    def insertion_point(self, frame: int) -> Floats | None:
        """The anterior end of the septum on the epicardium, if there is a right ventricle."""
        angle = self.anatomy.insertion_angle
        if angle is None:
            return None
        radius = self.anatomy.outer_mm[np.argmax(DIRECTIONS @ headings(angle))]
        return self._moved(radius * headings(angle)[None], frame)[0]

    def track(self, points_mm: Floats) -> Floats:
        """Follow wall tissue from the reference frame: shape (points, 2) to (frames, points, 2)."""
        x, y = ((points_mm - self.view.center_mm) @ self.view.axes).T
        radius, angle = self.deformation.backward(x, y, self.protocol.times_ms[self.reference_frame])
        tissue = radius[:, None] * headings(angle)
        return np.stack([self._moved(tissue, frame) for frame in range(self.protocol.frames)])

    def _moved(self, tissue: Floats, frame: int) -> Floats:
        moved = self.deformation.forward(tissue[:, 0], tissue[:, 1], self.protocol.times_ms[frame])
        return np.stack(moved, axis=1) @ self.view.axes.T + self.view.center_mm


def simulate_slice(
    anatomy: Anatomy, beat: Beat, protocol: Protocol, view: View, rng: np.random.Generator
) -> Phantom:
    """Image a beating anatomy. `rng` draws the noise, the flow and the coil."""
    deformation = Deformation(anatomy, beat)
    scanner = Scanner(anatomy, deformation, protocol, view, rng)
    acquired = [scanner.acquire(float(time)) for time in protocol.times_ms]
    series = tuple(np.stack(frames) for frames in zip(*(images for images, _ in acquired), strict=True))
    parts = np.stack([parts for _, parts in acquired])
    parts[parts == Part.MOVES_WITH_HEART] = Part.OUTSIDE
    sources: tuple[Images, ...]
    if protocol.tagging == Tagging.CSPAMM:
        frames, sources = series[0], (series[0] - series[1],)
    elif len(series) == 2:
        frames, sources = np.sqrt(series[0] * series[1]), series
    else:
        frames, sources = series[0], ()
    times = protocol.times_ms - min(protocol.times_ms[0], 0)
    part = Slice(frames, view.spacing_mm, times_ms=times, thickness_mm=8.0, tag_sources=sources)
    return Phantom(part, parts, anatomy, deformation, protocol, view)
