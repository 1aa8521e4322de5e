"""A simulated slice together with its truth."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import map_coordinates

from myotag.core.arrays import Floats, Images, Labels
from myotag.core.polygons import fill
from myotag.core.study import Plane, Slice
from myotag.core.wall import Wall
from myotag.simulation.borders import Borders, evenly_spaced
from myotag.simulation.deformation import Instant
from myotag.simulation.heart import Part
from myotag.simulation.protocol import Protocol, Tagging, View
from myotag.simulation.scanner import Scanner, TagPlanes
from myotag.simulation.scene import Scene
from myotag.simulation.subject import Subject, view_name

# A plane whose normal is further than 60 degrees from the long axis shows a U and not a ring.
LONG_AXIS_COSINE = 0.5


@dataclass(frozen=True, eq=False)
class Scan:
    """Images, and what really happened in them. Positions are in image mm.

    Attributes
    ----------
    cut
        The image's plane in the heart's frame, where the heart really lay during this breath-hold.
    shift_mm, pace
        How far the subject lay from the usual place, in patient mm, and the heart rate over the usual one.
    """

    slice: Slice
    subject: Subject
    protocol: Protocol
    view: View
    cut: Plane
    tissue_parts: Labels = field(repr=False)
    shift_mm: Floats
    pace: float

    @property
    def instants(self) -> list[Instant]:
        """The heart in each frame."""
        ages = self.protocol.ages_ms(self.subject.beat.cycle_ms / self.pace)
        return [self.subject.deformation.at(age * self.pace) for age in ages]

    @property
    def is_long_axis(self) -> bool:
        """Whether the wall is a U."""
        return bool(abs(self.cut.normal[2]) < LONG_AXIS_COSINE)

    @property
    def turn_deg(self) -> float:
        """Of a long-axis view, from 0 to 180: see `TURNS_DEG`."""
        return float(np.degrees(np.arctan2(-self.cut.normal[0], self.cut.normal[1])) % 180)

    @property
    def name(self) -> str:
        """The view: ``short-axis``, ``2ch``, ``3ch`` or ``4ch``."""
        return view_name(self.turn_deg) if self.is_long_axis else "short-axis"

    @property
    def level(self) -> float:
        """Where a short-axis slice crosses the long axis at end-diastole: 0 at the valve, 1 at the tip."""
        height = self.cut.origin @ self.cut.normal / self.cut.normal[2]
        return float(-height / self.subject.heart.ventricle.length_mm)

    @property
    def closed_ring(self) -> bool:
        """Whether every frame shows a whole ring of wall around a cavity."""
        return not self.is_long_axis and all(map(self._borders[0].is_ring, self.instants))

    @cached_property
    def parts(self) -> Labels:
        """The `Part` under each pixel, shape (frames, rows, columns). A U's cavity ends at its hinges."""
        parts = self.tissue_parts.copy()
        for frame, image in enumerate(parts if self.is_long_axis else ()):
            wall = self.contours(frame)
            inner, outer = wall.endocardium, wall.epicardium
            image[image == Part.CAVITY] = Part.LEFT_ATRIUM
            image[image == Part.MYOCARDIUM] = Part.OUTSIDE
            for part, outline in ((Part.MYOCARDIUM, np.r_[outer, inner[::-1]]), (Part.CAVITY, inner)):
                image[fill(outline / self.slice.spacing_mm, *image.shape)] = part
        return parts

    @property
    def labels(self) -> Labels:
        """Cavity and myocardium alone."""
        return np.where(self.parts > Part.MYOCARDIUM, 0, self.parts).astype(np.uint8)

    @property
    def reference_frame(self) -> int:
        """The first frame after tagging."""
        return self.protocol.reference_frame

    @property
    def end_systole(self) -> int:
        """The most contracted frame."""
        return int(np.argmax([instant.activation for instant in self.instants]))

    @cached_property
    def _borders(self) -> tuple[Borders, dict[int, Wall]]:
        return Borders(self.subject.heart.ventricle, self.cut), {}

    def contours(self, frame: int) -> Wall:
        """The wall's borders in the middle of the slice's thickness."""
        borders, walls = self._borders
        if frame not in walls:
            walls[frame] = (borders.open if self.is_long_axis else borders.ring)(self.instants[frame])
        return walls[frame]

    def insertion_point(self, frame: int) -> Floats | None:
        """The anterior end of the septum on a ring's epicardium, if there is a right ventricle."""
        wall = self.contours(frame)
        outwards = wall.epicardium - wall.center
        beside = wall.epicardium + 2 * outwards / np.linalg.norm(outwards, axis=1, keepdims=True)
        right = map_coordinates(self.parts[frame], (beside / self.slice.spacing_mm).T[::-1], order=0)
        x, y, _ = (outwards @ np.stack([self.cut.x_axis, self.cut.y_axis])).T
        angles = np.arctan2(y, x) % (2 * np.pi) * (right == Part.RIGHT_VENTRICLE)
        return wall.epicardium[np.argmax(angles)] if angles.any() else None

    def hinges(self, frame: int) -> Floats:
        """The two ends of a U's endocardium, shape (2, 2)."""
        return self.contours(frame).endocardium[[0, -1]]

    def apex(self, frame: int) -> Floats:
        """The point of a U's endocardium that is furthest from the middle of its hinges."""
        inner = self.contours(frame).endocardium
        return inner[np.argmax(np.linalg.norm(inner - self.hinges(frame).mean(axis=0), axis=1))]  # type: ignore[no-any-return]

    @property
    def foreshortening(self) -> float:
        """The share of the cavity's length that a U lacks in the reference frame."""
        frame = self.reference_frame
        tip = self.instants[frame].forward(self.subject.heart.ventricle.points(0, 0, -1))
        valve, apex = self.cut.to_patient(np.stack([self.hinges(frame).mean(axis=0), self.apex(frame)]))
        return max(0.0, float((apex[2] - tip[2]) / (valve[2] - tip[2])))

    def track(self, points_mm: Floats) -> Floats:
        """Follow points of the reference frame as the tags show them: shape (n, 2) to (frames, n, 2).

        Tags are planes, so what is seen in each frame is whichever tissue of the same two tag coordinates has
        come into the slice.
        """
        cut, tracks = self.cut, []
        start = self.instants[self.reference_frame].backward(cut.to_patient(points_mm))
        for instant in self.instants:
            for _ in range(6):
                here, beside = instant.forward(np.stack([start, start + 0.1 * cut.normal]))
                height, slope = (here - cut.origin) @ cut.normal, (beside - here) @ cut.normal / 0.1
                start = start - (height / np.maximum(slope, 0.3))[:, None] * cut.normal
            tracks.append(cut.to_image(instant.forward(start)))
        return np.stack(tracks)

    @cached_property
    def longitudinal_strain(self) -> Floats:
        """In each frame, the mean Green-Lagrange strain along a U's mid-wall, as the tags show it."""
        wall = self.contours(self.reference_frame)
        gaps = np.linalg.norm(
            wall.endocardium[:, None] - (outer := evenly_spaced(wall.epicardium, 800)), axis=2
        )
        return self._strain_along((wall.endocardium + outer[gaps.argmin(axis=1)]) / 2)

    @cached_property
    def circumferential_strain(self) -> Floats:
        """As `longitudinal_strain`, around a ring."""
        wall = self.contours(self.reference_frame)
        middle = (wall.endocardium + wall.epicardium) / 2
        return self._strain_along(np.r_[middle, middle[:1]])

    def _strain_along(self, line: Floats) -> Floats:
        squared = np.sum(np.diff(self.track(evenly_spaced(line, 81)), axis=1) ** 2, axis=2)
        return np.mean(squared / squared[self.reference_frame] - 1, axis=1) / 2  # type: ignore[no-any-return]

    @property
    def peak_ecc(self) -> float:
        """The most negative `circumferential_strain`."""
        return float(self.circumferential_strain.min())

    @property
    def peak_ell(self) -> float:
        """The most negative `longitudinal_strain`."""
        return float(self.longitudinal_strain.min())


def scan_plane(
    subject: Subject,
    plane: Plane,
    protocol: Protocol,
    view: View,
    rng: np.random.Generator,
    *,
    shift_mm: ArrayLike = (0.0, 0.0, 0.0),
    pace: float = 1.0,
    tags: TagPlanes | None = None,
    noise: np.random.Generator | None = None,
) -> Scan:
    """Image a subject in one breath-hold. `rng` draws the noise, the flow and the coil.

    `view` turns `plane` and places its origin in the image. During this breath-hold the subject lies
    `shift_mm` from the usual place, in patient mm, and the heart beats `pace` times as fast as usual. The
    slices of a volume share `tags`, which are in the patient's frame, and `rng`; each has its own `noise`.
    """
    x_axis, y_axis = view.axes @ np.stack([plane.x_axis, plane.y_axis])
    stated = Plane(plane.origin - view.center_mm @ np.stack([x_axis, y_axis]), x_axis, y_axis)
    real = Plane(stated.origin - np.asarray(shift_mm), x_axis, y_axis)
    scene = Scene(subject, real, view, protocol.thickness_mm, rng)
    tags = (
        tags.seen_from(stated, protocol.tag_spacing_mm)
        if tags
        else TagPlanes.in_plane(protocol.tag_angle_deg, rng)
    )
    scanner = Scanner(protocol, view, tags, scene, rng)
    acquired, parts = [], []
    for age in protocol.ages_ms(subject.beat.cycle_ms / pace):
        snapshot = scene.snapshot(subject.deformation.at(age * pace))
        acquired.append(scanner.acquire(snapshot, age, noise or rng))
        parts.append(snapshot.parts)
    series = tuple(np.stack(frames) for frames in zip(*acquired, strict=True))
    sources: tuple[Images, ...]
    if protocol.tagging == Tagging.CSPAMM:
        frames, sources = series[0], (series[0] - series[1],)
    elif len(series) == 2:
        frames, sources = np.sqrt(series[0] * series[1]), series
    else:
        frames, sources = series[0], ()
    times = protocol.times_ms - min(protocol.times_ms[0], 0)
    images = Slice(frames, view.spacing_mm, times, stated, protocol.thickness_mm, tag_sources=sources)
    cut = Plane(subject.to_heart(real.origin), x_axis @ subject.axes, y_axis @ subject.axes)
    return Scan(
        images,
        subject,
        protocol,
        view,
        cut,
        np.stack(parts),
        np.asarray(shift_mm, np.float64),
        pace,
    )
