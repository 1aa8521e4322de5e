"""The tag pattern, read from the images' spectrum: spacing, angles and the frame with fresh tags."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import cv2
import numpy as np

from myotag.core.arrays import Floats, Images
from myotag.core.spectra import fourier_transform, power_spectrum, summit_between
from myotag.core.study import Slice

# Tags are sought in pixels, so that they are found in a heart of any size. The usual ones end at the second
# length; only interpolated images have longer ones.
SPACINGS_PX = (2.0, 11.5, 28.0)
# A peak's prominence is its power over the median at that spatial frequency; see also `_isolation`.
MIN_PROMINENCE = 10.0
MIN_ISOLATION = 2.0
# The product of the two that says that there are tags at all. Untagged cine images stay below it.
MIN_EVIDENCE = 100.0
# The weaker direction of a grid, as a share of the stronger one's power: phase encoding can halve it twice.
MIN_SECOND_DIRECTION = 0.06
# Tags are fresh once their contrast is this share of the way from the sequence's lowest to its highest,
# or, where they hardly fade, the second share of the highest.
FRESH_SHARE = 0.65
ALWAYS_FRESH = 0.88
# Inverted tags fold over in a magnitude image, leaving an overtone of 2/3 the contrast that they unfold to.
OVERTONE_WEIGHT = 1.5
# The fresh frame's spectrum is searched in so many steps to either side of a peak, each this share of a bin.
ZOOM_STEPS, ZOOM_STEP = 4, 0.33


@dataclass(frozen=True, eq=False)
class TagPattern:
    """Undeformed tags.

    Attributes
    ----------
    wave_vectors
        Radians per mm, shape (directions, 2): one row for lines, two for a grid or a pair of line series.
    sources
        For each direction, which of the slice's `tag_images` carries it.
    reference_frame
        The frame from which motion is measured: the first with fresh tags, unless a person chose another.
    fresh_frame
        The first with fresh tags, if the reference frame was chosen.
    """

    wave_vectors: Floats
    sources: tuple[int, ...]
    reference_frame: int
    fresh_frame: int | None = None

    def from_frame(self, frame: int) -> Self:
        """These tags, with motion to be measured from this frame."""
        return replace(self, reference_frame=frame, fresh_frame=self.fresh.reference_frame)

    @property
    def fresh(self) -> Self:
        """These tags as they were found, with the first frame in which they are fresh as the reference."""
        if self.fresh_frame is None:
            return self
        return replace(self, reference_frame=self.fresh_frame, fresh_frame=None)

    def scaled(self, factor: float) -> Self:
        """These tags in an image whose pixels are `factor` times as large."""
        return replace(self, wave_vectors=self.wave_vectors / factor)

    @property
    def spacing_mm(self) -> float:
        """Distance between tag lines, averaged over the directions."""
        return float(np.mean(2 * np.pi / np.linalg.norm(self.wave_vectors, axis=1)))

    @property
    def angles_deg(self) -> Floats:
        """Direction across each family of lines, from x towards y, in [0, 180)."""
        return np.degrees(np.arctan2(self.wave_vectors[:, 1], self.wave_vectors[:, 0])) % 180


def find_tags(cine: Slice) -> TagPattern | None:
    """Measure the tag pattern of a slice, or return None if it is untagged."""
    found = _known_wave_vectors(cine) or [
        _wave_vectors(frames, cine.spacing_mm)[: 2 // len(cine.tag_images)] for frames in cine.tag_images
    ]
    if not any(found):
        return None
    tagged = [index for index, vectors in enumerate(found) if vectors]
    sources = tuple(source for source in tagged for _ in found[source])
    images = [cine.tag_images[source] for source in tagged]
    vectors = [np.array(found[source]) * cine.spacing_mm for source in tagged]
    contrast = np.sum(list(map(_contrast, images, vectors)), axis=0)
    fresh = _first_fresh(contrast)
    if cine.tag_waves is None or cine.plane is None:
        # Where a tight crop shows little but the heart, the spectrum of several frames is that of tags that
        # have turned. They are measured again in the fresh frame, and in the one before, which may be it.
        sharpened = {}
        for frame in {max(fresh - 1, 0), fresh}:
            own = [each[frame : frame + 1] for each in images]
            sharpened[frame] = list(map(_sharpened, own, vectors))
            contrast[frame] = np.sum(list(map(_contrast, own, sharpened[frame])))
        fresh = int(np.clip(_first_fresh(contrast), min(sharpened), fresh))
        vectors = sharpened[fresh]
    return TagPattern(np.concatenate(vectors) / cine.spacing_mm, sources, fresh)


def _first_fresh(contrast: Floats) -> int:
    low, high = contrast.min(), contrast.max()
    return int(np.argmax(contrast >= min(ALWAYS_FRESH * high, low + FRESH_SHARE * (high - low))))


def _known_wave_vectors(cine: Slice) -> list[list[Floats]]:
    """For each of its tag images, those of a slice that was cut from a volume, where they were measured."""
    if cine.tag_waves is None or cine.plane is None:
        return []
    in_plane = cine.plane.to_image(cine.plane.origin + cine.tag_waves)
    return [list(vectors) for vectors in np.split(in_plane, len(cine.tag_images))]


def _contrast(frames: Images, radians_per_px: Floats) -> Floats:
    """Each frame's amplitude at these frequencies and their overtones, over its brightness."""
    weights = np.repeat([1, OVERTONE_WEIGHT], len(radians_per_px))
    along_x, along_y = np.concatenate([radians_per_px, 2 * radians_per_px]).T
    amplitudes = np.abs(np.diagonal(fourier_transform(frames, along_x, along_y), axis1=1, axis2=2)) @ weights
    return amplitudes / np.array([cv2.norm(frame, cv2.NORM_L1) + 1e-30 for frame in frames])


def _sharpened(frame: Images, radians_per_px: Floats) -> Floats:
    """The frequencies near these at which one frame, shape (1, rows, columns), has most contrast."""
    count, steps = len(radians_per_px), 2 * np.pi * ZOOM_STEP / np.array(frame.shape[:0:-1])
    offsets = np.arange(-ZOOM_STEPS, ZOOM_STEPS + 1)
    trials = radians_per_px[:, None] + offsets[:, None] * steps
    along_x, along_y = np.concatenate([trials, 2 * trials]).reshape(-1, 2).T
    blocks = np.abs(fourier_transform(frame - frame.mean(), along_x, along_y)).reshape(
        2 * (2 * count, len(offsets))
    )
    fundamentals, overtones = np.split(np.einsum("dydx->dyx", blocks), 2)
    sharpened = []
    for vector, power in zip(radians_per_px, fundamentals**2 + overtones**2 + 1e-30, strict=True):
        down, right = np.add(np.unravel_index(power[1:-1, 1:-1].argmax(), (len(power) - 2,) * 2), 1)
        near = np.stack([power[down, right - 1 : right + 2], power[down - 1 : down + 2, right]], axis=1)
        sharpened.append(vector + steps * (offsets[[right, down]] + summit_between(*np.log(near))))
    return np.array(sharpened)


@lru_cache(maxsize=4)
def _frequency_grid(
    shape: tuple[int, int], aspect: tuple[float, float]
) -> tuple[Floats, Floats, list[np.ndarray]]:
    """Wave numbers along x and y of a half spectrum, and the flat indices of rings that may hold tags."""
    along_x = 2 * np.pi * np.fft.rfftfreq(shape[1], aspect[0])
    along_y = 2 * np.pi * np.fft.fftfreq(shape[0], aspect[1])
    radius = np.hypot(along_x, along_y[:, None]).ravel()
    edges = 2 * np.pi / np.geomspace(SPACINGS_PX[-1], SPACINGS_PX[0], 19)
    ring = np.digitize(radius, edges)
    rings = [np.flatnonzero(ring == index) for index in range(1, len(edges))]
    return along_x, along_y, [members for members in rings if len(members) > 8]


def _wave_vectors(frames: Images, spacing_mm: tuple[float, float]) -> list[Floats]:
    """The fundamental of each tag direction, strongest first."""
    pixel_mm = float(np.sqrt(spacing_mm[0] * spacing_mm[1]))
    aspect = (round(spacing_mm[0] / pixel_mm, 9), round(spacing_mm[1] / pixel_mm, 9))
    return [vector / pixel_mm for vector in _radians_per_pixel(frames, aspect)]


def _radians_per_pixel(frames: Images, aspect: tuple[float, float]) -> list[Floats]:
    """`aspect` is the pixels' sides over their geometric mean."""
    # Early frames have the strongest tags; the mean finds them in still tissue wherever they start.
    mean = np.tensordot(np.full(len(frames), 1 / len(frames), np.float32), frames, 1)
    power = power_spectrum([*frames[:3], mean])
    along_x, along_y, rings = _frequency_grid((len(power), 2 * power.shape[1] - 2), aspect)
    summit = (power == cv2.dilate(power, np.ones((5, 5), np.uint8))).ravel()
    prominence = np.zeros(power.size, np.float32)
    for members in rings:
        ring = power.ravel()[members]
        prominence[members] = ring / np.sort(ring)[len(ring) // 2]
    peaks = np.flatnonzero(summit & (prominence > MIN_PROMINENCE))
    peaks = peaks[np.argsort(-power.ravel()[peaks])[:40]]
    row, column = np.unravel_index(peaks, power.shape)
    isolation = _isolation(power, row, column)
    evident = (isolation > MIN_ISOLATION) & (isolation * prominence[peaks] > MIN_EVIDENCE)
    # Anatomy is strongest at long wavelengths, so there every peak must be evident.
    usual = np.hypot(along_x[column], along_y[row]) > 2 * np.pi / SPACINGS_PX[1]
    isolated = np.where(usual, isolation > MIN_ISOLATION, evident)
    if not evident.any():
        return []
    row, column = row[isolated], column[isolated]
    strength = power[row, column]
    vectors = np.stack([along_x[column], along_y[row]], axis=1)
    vectors += _sub_bin_offsets(power, row, column) * [along_x[1], along_y[1]]

    # Fully inverted tags fold over in a magnitude image, so an overtone can be the strongest peak.
    size = np.linalg.norm(vectors, axis=1)
    strong = np.flatnonzero(strength > 0.3 * strength[0])
    first = strong[size[strong] < 1.1 * size[strong].min()][0]
    across = np.abs(vectors @ vectors[first]) < 0.5 * size * size[first]
    alike = np.abs(np.log(size / size[first])) < np.log(1.35)
    second = np.flatnonzero(across & alike & (strength > MIN_SECOND_DIRECTION * strength[first]))
    return [vectors[index] for index in (first, *second[:1])]


def _isolation(power: Images, row: np.ndarray, column: np.ndarray) -> Floats:
    """Each peak's power over that on the way to it. An edge leaves a streak that only falls outwards."""
    smooth = cv2.blur(power, (3, 3))
    signed_row = (row + len(power) // 2) % len(power) - len(power) // 2
    on_the_way = np.array([[0.55], [0.62], [0.69], [0.76]])
    inner = smooth[np.rint(on_the_way * signed_row).astype(int), np.rint(on_the_way * column).astype(int)]
    return smooth[row, column] / np.median(inner, axis=0)


def _sub_bin_offsets(power: Images, row: np.ndarray, column: np.ndarray) -> Floats:
    """Where between bins each peak lies, along x and y, from a parabola through its log power."""

    def log_power(down: np.ndarray, right: np.ndarray) -> Floats:
        # The missing half of a real image's spectrum is the point reflection of the stored one.
        down = np.where(right < 0, -down, down) % power.shape[0]
        return np.log(power[down, np.minimum(np.abs(right), power.shape[1] - 1)]).astype(np.float64)

    offsets = [
        summit_between(*(log_power(row + step * down, column + step * right) for step in (-1, 0, 1)))
        for down, right in ((0, 1), (1, 0))
    ]
    return np.stack(offsets, axis=1)
