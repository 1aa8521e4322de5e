"""The true motion of a slice: a map from end-diastole to any time, and its exact inverse.

Along each spoke, squared radii map linearly, so the wall's in-plane area grows by a chosen factor while its
middle shortens. Spokes then slide and twist, and the whole heart shears and shifts.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d

from myotag.core.arrays import Floats
from myotag.simulation.anatomy import Anatomy, Part
from myotag.simulation.canvas import SPOKES, log_uniform, rotation, sector, wobble

# The layers of the wall turn against each other over about this distance.
SHEAR_WIDTH_MM = 10.0


@dataclass(frozen=True)
class Infarct:
    """A sector that contracts less: its middle and width in radians, and the share of function lost."""

    angle: float
    width: float = 1.4
    severity: float = 1.0
    from_level: float = -1.0
    post_systolic: float = 0.0


@dataclass(frozen=True)
class Delay:
    """A sector that contracts late: its middle and width in radians, and by how long."""

    angle: float = 0.0
    width: float = 2.2
    ms: float = 90.0


@dataclass(frozen=True)
class Beat:
    """How a slice moves. Amounts are those at end-systole; the defaults are a healthy mid-ventricle.

    Attributes
    ----------
    shortening
        Share of its length that the mid-wall circumference loses.
    area_growth
        Share by which the wall's in-plane area grows.
    rotation_deg
        Counter-clockwise seen from the apex.
    shear_deg
        How much further the inner wall turns than its middle.
    through_plane_mm
        How far the wall's borders drift outwards through the tissue, as more basal wall enters the slice.
    drag
        Share of the heart's turning and sliding that the tissue beside it follows.
    unevenness
        Scale of the regional variation, which `seed` draws.
    """

    shortening: float = 0.19
    area_growth: float = 0.2
    rotation_deg: float = 2.0
    shear_deg: float = 2.0
    shift_mm: tuple[float, float] = (1.5, 1.0)
    through_plane_mm: float = 0.0
    right_squeeze: float = 0.4
    drag: float = 0.0
    infarct: Infarct | None = None
    unevenness: float = 1.0
    systole_ms: float = 330.0
    cycle_ms: float = 900.0
    seed: int = 0
    long_shortening: float = 0.15
    twist_deg: float | None = None
    apex_lift_mm: float = 1.0
    volume_loss: float = 0.0
    delay: Delay | None = None

    @cached_property
    def _curve(self) -> PchipInterpolator:
        relaxation = min(190.0, 0.4 * (self.cycle_ms - self.systole_ms))
        times = [0, 0.12 * self.systole_ms, 0.55 * self.systole_ms, self.systole_ms]
        times += [self.systole_ms + 0.3 * relaxation, self.systole_ms + relaxation]
        times += [self.cycle_ms - 0.25 * (self.cycle_ms - self.systole_ms), self.cycle_ms]
        return PchipInterpolator(times, [0, 0.04, 0.66, 1, 0.88, 0.3, 0.2, 0])

    def activation(self, time_ms: float) -> float:
        """0 at end-diastole and 1 at end-systole."""
        return float(self._curve(time_ms % self.cycle_ms))

    def activations(self, times_ms: Floats) -> Floats:
        """As `activation`, for an array. A late sector rests until its time comes."""
        return self._curve(np.maximum(times_ms, 0) % self.cycle_ms)  # type: ignore[no-any-return]

    def after_systole(self, time_ms: float) -> float:
        """A bump that peaks at 1 as the rest of the wall relaxes, when weak muscle gets to shorten."""
        return float(np.exp(-(((time_ms % self.cycle_ms / self.systole_ms - 1.3) / 0.22) ** 2)))


def draw_beat(rng: np.random.Generator, level: float) -> Beat:
    """A random beat, healthy or failing. The same generator state gives the same subject at any level."""
    vigour = rng.uniform(0.15, 0.24) if rng.random() < 0.7 else rng.uniform(0.04, 0.15)
    systole = rng.uniform(270, 400)
    infarct = Infarct(rng.uniform(0, 2 * np.pi), rng.uniform(1.0, 2.2), rng.uniform(0.6, 1.15))
    return Beat(
        shortening=vigour * (0.9 + 0.3 * level),
        area_growth=rng.uniform(0.1, 0.32) * vigour / 0.2,
        rotation_deg=(rng.normal(-3.5, 1.5) + level * rng.uniform(8, 16)) * vigour / 0.2,
        shear_deg=rng.uniform(0, 4) * (2 * level - 0.5) * vigour / 0.2,
        shift_mm=(rng.normal(0, 2.2), rng.normal(0, 2.2)),
        through_plane_mm=rng.uniform(0, 1.2) * max(level, 0),
        right_squeeze=rng.uniform(0.15, 0.6),
        infarct=infarct if rng.random() < 0.25 else None,
        unevenness=rng.uniform(0.5, 1.5),
        systole_ms=systole,
        cycle_ms=systole * log_uniform(rng, 2.2, 3.1),
        seed=int(rng.integers(2**31)),
        drag=rng.random() ** 2,
    )


def around(values: Floats, angles: np.ndarray) -> np.ndarray:
    """Interpolate rows of values on the spokes, shape (rows, spokes), at any angles."""
    position = angles * (SPOKES / (2 * np.pi))
    index = np.floor(position)
    fraction, lower = position - index, index.astype(np.intp) % SPOKES
    values = values.astype(angles.dtype)
    return (
        values.take(lower, axis=-1) + (np.roll(values, -1, axis=-1) - values).take(lower, axis=-1) * fraction
    )


class Deformation:
    """A beat applied to an anatomy. Positions are in the anatomy's frame, as separate x and y arrays."""

    def __init__(self, anatomy: Anatomy, beat: Beat) -> None:
        self.beat = beat
        rng = np.random.default_rng(beat.seed)
        self._inner = smooth_around(anatomy.inner_mm, 3)
        self._middle = smooth_around((anatomy.inner_mm + anatomy.outer_mm) / 2, 3)
        self._function = 1 + beat.unevenness * wobble(rng, 0.12, 0.08, 0.04)
        if beat.infarct:
            self._function *= 1 - beat.infarct.severity * sector(beat.infarct.angle, beat.infarct.width)
        amount = beat.unevenness * beat.shortening / 0.2
        self._slide = amount * wobble(rng, 0.02, 0.008, 0.003)
        self._affine = amount * rng.normal(0, 0.012, 2)
        # The right ventricle's pool is squeezed between these radii, clear of the wall.
        self._pool_start = smooth_around(anatomy.outer_mm, 2) + beat.through_plane_mm + 2
        self._pool_end = np.maximum(
            smooth_around(anatomy.reach_mm(Part.RIGHT_VENTRICLE) - 2, 4), self._pool_start
        )

    def drift_mm(self, time_ms: float) -> float:
        """How far the wall's borders have moved outwards through the tissue."""
        return self.beat.through_plane_mm * self.beat.activation(time_ms)

    def forward(self, x: Floats, y: Floats, time_ms: float) -> tuple[Floats, Floats]:
        """Where tissue of the wall, or outside it, has moved."""
        phase = self.beat.activation(time_ms)
        start, squared = np.arctan2(y, x), x * x + y * y
        offset, growth, squeeze, low, high = around(self._radial(phase), start)
        squeezed = (growth - squeeze) * (np.clip(squared, low, high) - low)
        radius = np.sqrt(np.maximum(offset + growth * squared - squeezed, 0))
        angle = start
        for _ in range(12):
            angle = start - phase * around(self._slide, angle)
        angle = angle + self._twist(radius, phase)
        matrix, shift = self._whole_heart(phase)
        x, y = radius * np.cos(angle), radius * np.sin(angle)
        return matrix[0][0] * x + matrix[0][1] * y + shift[0], matrix[1][0] * x + matrix[1][1] * y + shift[1]

    def backward(self, x: np.ndarray, y: np.ndarray, time_ms: float) -> tuple[np.ndarray, np.ndarray]:
        """Where tissue was at end-diastole, as radius and angle."""
        phase = self.beat.activation(time_ms)
        matrix, shift = self._whole_heart(phase)
        (a, b), (c, d) = np.linalg.inv(matrix).tolist()
        x, y = x - shift[0], y - shift[1]
        x, y = a * x + b * y, c * x + d * y
        squared = x * x + y * y
        angle = np.arctan2(y, x) - self._twist(np.sqrt(squared), phase)
        angle = angle + phase * around(self._slide, angle)
        offset, growth, squeeze, low, high = around(self._radial(phase), angle)
        in_pool = np.clip((squared - offset - growth * low) / squeeze, 0, high - low)
        radius_squared = (squared - offset + (growth - squeeze) * in_pool) / growth
        # Ejected blood leaves a hole in the map at the centre, which is closed by stretching what is left.
        core = float(0.3 * self._smallest_cavity.min() ** 2)
        return np.sqrt(np.maximum(radius_squared, 0) * np.minimum(squared / core, 1)), angle

    @property
    def _smallest_cavity(self) -> Floats:
        return np.maximum(0.28 * self._inner, np.minimum(2.5, 0.7 * self._inner))

    def _radial(self, phase: float) -> Floats:
        """On each spoke: r² = offset + growth R², but with slope `squeeze` between `low` and `high`."""
        growth = 1 + self.beat.area_growth * self._function
        inner_squared = (self._middle * (1 - self.beat.shortening * self._function)) ** 2
        inner_squared -= growth * (self._middle**2 - self._inner**2)
        # A thick wall runs out of cavity: it then grows less, and after that shortens less.
        lacking = smooth_around(np.maximum(self._smallest_cavity**2 - inner_squared, 0), 4)
        given_up = np.minimum(lacking / (self._middle**2 - self._inner**2), 0.7 * np.maximum(growth - 1, 0))
        inner_end = np.sqrt(np.maximum(inner_squared + lacking, 0.5 * self._smallest_cavity**2))
        inner_now = self._inner + phase * (inner_end - self._inner)
        growth = 1 + phase * (growth - given_up - 1)
        squeeze = np.full(SPOKES, 1 - phase * self.beat.right_squeeze)
        offset = inner_now**2 - growth * self._inner**2
        return np.stack([offset, growth, squeeze, self._pool_start**2, self._pool_end**2])

    def _twist(self, radius: np.ndarray, phase: float) -> np.ndarray:
        middle = float(self._middle.mean()) * (1 - phase * self.beat.shortening)
        degrees = self.beat.rotation_deg + self.beat.shear_deg * np.tanh((middle - radius) / SHEAR_WIDTH_MM)
        # With y pointing down, counter-clockwise lowers the angle.
        return (degrees * (-phase * np.pi / 180)).astype(radius.dtype)

    def _whole_heart(self, phase: float) -> tuple[list[list[float]], list[float]]:
        stretch, skew = phase * self._affine
        matrix = [[float(1 + stretch), float(skew)], [float(skew), float(1 - stretch)]]
        # The heart swings out along one path and comes back along another.
        shift = rotation(0.6 * (1 - phase) * self.beat.unevenness) @ self.beat.shift_mm * phase
        return matrix, shift.tolist()


def smooth_around(values: Floats, sigma_spokes: float) -> Floats:
    """Gaussian smoothing of values on the spokes."""
    return gaussian_filter1d(values, sigma_spokes, mode="wrap")
