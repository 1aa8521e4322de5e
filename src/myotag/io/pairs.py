"""One slice from several acquisitions of it: line tags in two directions, complementary tags, or both."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from myotag.core.arrays import Floats, Images, Indices, Mask
from myotag.core.reasons import Reason
from myotag.core.study import Plane, Slice
from myotag.io import limits
from myotag.io.grouping import clustered

if TYPE_CHECKING:
    from myotag.tags import TagPattern

Acquisition = tuple[Slice, "TagPattern | None"]

_PARALLEL = np.cos(np.radians(10))
# Well under an adult's thinnest slices.
_SAME_LEVEL_MM = 1.0
# Line tags closer in direction than 45 degrees do not span the plane.
_SAME_DIRECTION = np.cos(np.pi / 4)
# Tags are laid in the scanner's frame, so a repeat has a coherence near +1 and a complement near -1.
_OPPOSITE = -0.5
# Radius of the band about a tag peak, as a share of its frequency.
_BAND = 0.25
# Of the first one's power in that band. Leakage from other tags, which can be coherent too, stays below it.
_MIN_SHARED_POWER = 0.05


def parallel_planes(first: Plane, second: Plane) -> bool:
    """Within 10 degrees."""
    return bool(abs(first.normal @ second.normal) > _PARALLEL)


def same_plane(
    first: Plane, second: Plane, shape: Sequence[int], spacing_mm: tuple[float, float] | None
) -> bool:
    """Judged at the middle of the second's image, of this shape, where a slight tilt matters least."""
    middle = second.to_patient(np.multiply(shape[::-1], spacing_mm or 0) / 2)
    apart = abs(float((middle - first.origin) @ first.normal))
    return parallel_planes(first, second) and apart < _SAME_LEVEL_MM * limits.fineness(spacing_mm)


def arranged(acquisitions: Sequence[Acquisition]) -> tuple[tuple[int, ...], ...]:
    """For each tag direction, the index of its first acquisition, and of its complement if it has one."""
    directions = clustered(
        range(len(acquisitions)), lambda a, b: not crossed(acquisitions[a], acquisitions[b])
    )
    return tuple(
        (first, *[other for other in others if _complementary(acquisitions[first], acquisitions[other])][:1])
        for first, *others in directions[:2]
    )


def merged(directions: Sequence[Sequence[Slice]]) -> Slice | None:
    """One slice, on the first one's pixels, or None if most of its frames have no partner at their time.

    Each direction is one acquisition, or a complementary pair.
    """
    used = [cine for direction in directions for cine in direction]
    base = used[0]
    matches = {cine: _matching_frames(base, cine) for cine in used}
    shared = np.flatnonzero(np.min(list(matches.values()), axis=0) >= 0)
    if len(shared) < len(base.frames) / 2:
        return None
    images = [[_on_grid(base, cine)[matches[cine][shared]] for cine in direction] for direction in directions]
    warnings = [warning for cine in used for warning in cine.warnings]
    if lost := len(base.frames) - len(shared):
        warnings.append(
            Reason("unpaired-frames", f"{lost} frames without a partner in the pair were left out.")
        )
    return replace(
        base,
        # The geometric mean of two sets of lines is a grid as bright as either.
        frames=images[0][0] if len(images) == 1 else np.sqrt(np.abs(images[0][0] * images[1][0])),
        tag_sources=tuple(pair[0] - pair[1] if len(pair) == 2 else pair[0] for pair in images),
        times_ms=None if base.times_ms is None else base.times_ms[shared],
        warnings=tuple(dict.fromkeys(warnings)),
        dicom_frames=tuple(frame for index, frame in enumerate(base.dicom_frames) if index in shared),
    )


def crossed(first: Acquisition, second: Acquisition) -> bool:
    """Whether both have line tags, in directions that span the plane."""
    a, b = _line_direction(*first), _line_direction(*second)
    return a is not None and b is not None and bool(abs(a @ b) < _SAME_DIRECTION)


def _line_direction(cine: Slice, tags: "TagPattern | None") -> Floats | None:
    """Unit wave vector of line tags, in the patient if possible, as a pair may swap rows and columns."""
    if tags is None or len(tags.wave_vectors) != 1:
        return None
    wave = tags.wave_vectors[0] / np.linalg.norm(tags.wave_vectors[0])
    return wave if cine.plane is None else cine.plane.to_patient(wave) - cine.plane.origin


def _complementary(first: Acquisition, second: Acquisition) -> bool:
    """Whether the tags of one are the other's inverted, judged by coherence about each tag peak."""
    (base, tags), (other, other_tags) = first, second
    if tags is None or other_tags is None:
        return False
    matches = _matching_frames(base, other)
    a = np.fft.fft2(base.frames[matches >= 0])
    b = np.fft.fft2(_on_grid(base, other)[matches[matches >= 0]])
    cross, power = (a * b.conj()).real.sum(axis=0), (abs(a) * abs(b)).sum(axis=0)
    kx = 2 * np.pi * np.fft.fftfreq(a.shape[2], base.spacing_mm[0])
    ky = 2 * np.pi * np.fft.fftfreq(a.shape[1], base.spacing_mm[1])[:, None]

    def about(wave: Floats) -> Mask:
        return np.hypot(kx - wave[0], ky - wave[1]) < _BAND * np.linalg.norm(wave)

    for wave in tags.wave_vectors:
        least = _MIN_SHARED_POWER * (abs(a[:, about(wave)]) ** 2).sum()
        # Magnitude images of fully inverted tags show them at double frequency; the two differ at half that.
        for band in (about(wave), about(wave / 2)):
            if power[band].sum() > least and cross[band].sum() < _OPPOSITE * power[band].sum():
                return True
    return False


def _matching_frames(base: Slice, other: Slice) -> Indices:
    """For each frame of `base`, the frame of `other` at the same time, or -1."""
    if base.times_ms is None or other.times_ms is None or len(base.frames) == 1:
        indices = np.arange(len(base.frames))
        return np.where(indices < len(other.frames), indices, -1)
    apart = np.abs(base.times_ms[:, None] - other.times_ms)
    return np.where(apart.min(axis=1) <= np.median(np.diff(base.times_ms)) / 2, apart.argmin(axis=1), -1)


def _on_grid(base: Slice, other: Slice) -> Images:
    """The frames of `other` at the pixels of `base`."""
    corners = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])
    points = corners * base.spacing_mm
    if base.plane is not None and other.plane is not None:
        points = other.plane.to_image(base.plane.to_patient(points))
    origin, along_x, along_y = points / other.spacing_mm
    matrix = np.stack([along_x - origin, along_y - origin, origin], axis=1)
    if other.frames.shape[1:] == base.frames.shape[1:] and np.allclose(
        matrix, np.eye(2, 3), atol=[1e-4, 1e-4, 0.02]
    ):
        return other.frames

    import cv2

    flags = cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP
    size = base.frames.shape[:0:-1]
    return np.array([cv2.warpAffine(frame, matrix, size, flags=flags) for frame in other.frames], np.float32)
