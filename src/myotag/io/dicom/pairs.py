"""Make one slice of the cines at one position: complementary pairs, line-tagged pairs, or the last repeat."""

from dataclasses import replace

import numpy as np

from myotag.core.arrays import Floats, Images, Indices
from myotag.core.study import Slice
from myotag.io.dicom.cines import Cine
from myotag.io.dicom.grouping import clustered

# Line tags closer in direction than 45 degrees do not span the plane.
_SAME_DIRECTION = np.cos(np.pi / 4)
# Tags are laid in the scanner's frame, so a repeat has a coherence near +1 and a complement near -1.
_OPPOSITE = -0.5
# Radius of the band about a tag peak, as a share of its frequency.
_BAND = 0.25


def combine(cines: list[Cine]) -> tuple[Slice, dict[Cine, str]]:
    """The slice, and the part that each cine used plays in it."""
    if len(cines) == 1:
        return cines[0].slice, {cines[0]: ""}
    # A repeat is made because the first attempt was poor, unless the repeat itself was cut short.
    longest = max(len(cine.frames) for cine in cines)
    best_first = sorted(
        cines, key=lambda cine: (len(cine.frames) >= 0.75 * longest, cine.acquired), reverse=True
    )
    groups = clustered(best_first, lambda a, b: not _crossed(a, b))[:2]
    directions = sorted((_with_complement(group) for group in groups), key=lambda used: used[0].acquired)
    used = [cine for direction in directions for cine in direction]
    if len(used) == 1:
        return used[0].slice, {used[0]: ""}

    base = used[0].slice
    matches = {cine: _matching_frames(base, cine.slice) for cine in used}
    shared = np.flatnonzero(np.min(list(matches.values()), axis=0) >= 0)
    if len(shared) < len(base.frames) / 2:
        warning = "The other series of this slice's pair has different trigger times, and was left out."
        return replace(base, warnings=(*base.warnings, warning)), {used[0]: ""}
    images = [
        [_on_grid(base, cine.slice)[matches[cine][shared]] for cine in direction] for direction in directions
    ]
    warnings = [warning for cine in used for warning in cine.slice.warnings]
    if len(shared) < len(base.frames):
        warnings.append(
            f"{len(base.frames) - len(shared)} frames without a partner in the pair were left out."
        )
    combined = replace(
        base,
        # The geometric mean of two sets of lines is a grid as bright as either.
        frames=images[0][0] if len(images) == 1 else np.sqrt(np.abs(images[0][0] * images[1][0])),
        tag_sources=tuple(pair[0] - pair[1] if len(pair) == 2 else pair[0] for pair in images),
        times_ms=None if base.times_ms is None else base.times_ms[shared],
        warnings=tuple(dict.fromkeys(warnings)),
        dicom_frames=tuple(base.dicom_frames[index] for index in shared),
    )
    return combined, {
        cine: "one of a complementary pair" if len(direction) == 2 else "one of a line-tagged pair"
        for direction in directions
        for cine in direction
    }


def _line_direction(cine: Cine) -> Floats | None:
    """Unit wave vector of line tags, in the patient if possible, as a pair may swap rows and columns."""
    if cine.tags is None or len(cine.tags.wave_vectors) != 1:
        return None
    wave = cine.tags.wave_vectors[0] / np.linalg.norm(cine.tags.wave_vectors[0])
    return wave if cine.plane is None else cine.plane.to_patient(wave) - cine.plane.origin


def _crossed(first: Cine, second: Cine) -> bool:
    a, b = _line_direction(first), _line_direction(second)
    return a is not None and b is not None and bool(abs(a @ b) < _SAME_DIRECTION)


def _with_complement(cines: list[Cine]) -> list[Cine]:
    """The first cine and, if there is one, its complement, in order of acquisition."""
    partner = next((other for other in cines[1:] if _complementary(cines[0], other)), None)
    return cines[:1] if partner is None else sorted([cines[0], partner], key=lambda cine: cine.acquired)


def _complementary(first: Cine, second: Cine) -> bool:
    """Whether the tags of one are the other's inverted, judged by coherence about each tag peak."""
    if first.tags is None or second.tags is None:
        return False
    base = first.slice
    matches = _matching_frames(base, second.slice)
    a = np.fft.fft2(base.frames[matches >= 0])
    b = np.fft.fft2(_on_grid(base, second.slice)[matches[matches >= 0]])
    cross, power = (a * b.conj()).real.sum(axis=0), (abs(a) * abs(b)).sum(axis=0)
    kx = 2 * np.pi * np.fft.fftfreq(a.shape[2], base.spacing_mm[0])
    ky = 2 * np.pi * np.fft.fftfreq(a.shape[1], base.spacing_mm[1])[:, None]
    waves = first.tags.wave_vectors
    # Magnitude images of fully inverted tags show them at double frequency; the two differ at half of that.
    for wave in (*waves, *(waves / 2)):
        band = np.hypot(kx - wave[0], ky - wave[1]) < _BAND * np.linalg.norm(wave)
        if cross[band].sum() < _OPPOSITE * power[band].sum():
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
