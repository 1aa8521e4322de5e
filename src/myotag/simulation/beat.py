"""How strongly, and when, each part of a heart contracts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.interpolate import PchipInterpolator

from myotag.core.arrays import Floats
from myotag.simulation.canvas import log_uniform
from myotag.simulation.ventricle import Build

# A healthy heart's shortening along its axis, and its twist, for each unit of shortening around it.
USUAL_LONG_SHORTENING = 0.8
USUAL_TWIST_DEG = 80.0


@dataclass(frozen=True)
class Infarct:
    """A sector that contracts less. Angles are in radians, from the lateral towards the inferior wall.

    Attributes
    ----------
    severity
        The share of function lost; above 1 the sector bulges.
    from_level
        It reaches from this level to the tip.
    post_systolic
        Its shortening after systole, as a share of a healthy wall's peak.
    """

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
    """How a heart moves. Amounts are those at end-systole; the defaults are healthy.

    Attributes
    ----------
    shortening
        Share of its length that the mid-wall circumference loses, half-way along the ventricle.
    long_shortening, twist_deg
        Share of its length that the ventricle loses, and how much further the tip turns than the valve.
        Without them they are in the usual proportion to `shortening`.
    rotation_deg
        Half-way along the ventricle, counter-clockwise seen from the apex.
    shear_deg
        How much further the inner wall turns than its middle.
    shift_mm, through_plane_mm
        How far the whole heart moves towards the lateral and the inferior wall, and towards the apex.
    right_squeeze
        Share of its cross-section that the right ventricle loses.
    drag
        Share of the heart's turning and sliding that the tissue beside it follows.
    volume_loss
        Share of its volume that the wall loses, as blood is pressed out of it.
    unevenness
        Scale of the regional variation, which `seed` draws.
    """

    shortening: float = 0.19
    long_shortening: float | None = None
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
    twist_deg: float | None = None
    volume_loss: float = 0.0
    delay: Delay | None = None

    @property
    def along_and_twist(self) -> tuple[float, float]:
        """`long_shortening` and `twist_deg`, given or not."""
        return (
            USUAL_LONG_SHORTENING * self.shortening if self.long_shortening is None else self.long_shortening,
            USUAL_TWIST_DEG * self.shortening if self.twist_deg is None else self.twist_deg,
        )

    def with_shortening(self, shortening: float) -> Self:
        """A stronger or weaker beat: all that deforms the left ventricle changes in proportion."""
        share, (along, twist) = shortening / self.shortening, self.along_and_twist
        return replace(
            self,
            shortening=shortening,
            long_shortening=share * along,
            twist_deg=share * twist,
            shear_deg=share * self.shear_deg,
            volume_loss=share * self.volume_loss,
        )

    @cached_property
    def _curve(self) -> PchipInterpolator:
        relaxation = min(190.0, 0.4 * (self.cycle_ms - self.systole_ms))
        times = [0, 0.12 * self.systole_ms, 0.55 * self.systole_ms, self.systole_ms]
        times += [self.systole_ms + 0.3 * relaxation, self.systole_ms + relaxation]
        times += [self.cycle_ms - 0.25 * (self.cycle_ms - self.systole_ms), self.cycle_ms]
        # The next beat's first knot brings the wall to rest at end-diastole.
        return PchipInterpolator(
            [*times, self.cycle_ms + times[1]], [0, 0.04, 0.66, 1, 0.88, 0.3, 0.2, 0, 0.04]
        )

    def activation(self, time_ms: float) -> float:
        """0 at end-diastole and 1 at end-systole."""
        return float(self._curve(time_ms % self.cycle_ms))

    def activations(self, times_ms: Floats) -> Floats:
        """As `activation`, for an array. A late sector rests until its time comes."""
        return self._curve(np.maximum(times_ms, 0) % self.cycle_ms)  # type: ignore[no-any-return]

    def after_systole(self, time_ms: float) -> float:
        """A bump that peaks at 1 as the rest of the wall relaxes, when weak muscle gets to shorten."""
        return float(np.exp(-(((time_ms % self.cycle_ms / self.systole_ms - 1.3) / 0.22) ** 2)))


def draw_heartbeat(rng: np.random.Generator, build: Build = Build.NORMAL, *, healthy: bool = False) -> Beat:
    """A random beat that suits a build. Unless `healthy`, some are weak, scarred or late in one sector."""
    around, along = rng.multivariate_normal([0.2, 0.16], [[0.022**2, 0.00022], [0.00022, 0.021**2]])
    ill = not healthy
    vigour = 1.0
    if ill and (build == Build.DILATED or rng.random() < 0.12):
        vigour = rng.uniform(0.25, 0.75)
    elif ill and build == Build.HYPERTROPHIC:
        around, along = around * rng.uniform(0.7, 0.95), along * rng.uniform(0.5, 0.9)
    infarct = Infarct(
        angle=rng.uniform(0, 2 * np.pi),
        width=rng.uniform(1.0, 2.2),
        severity=rng.uniform(0.6, 1.1),
        from_level=rng.uniform(-0.4, 0.45),
        post_systolic=max(rng.uniform(-0.3, 0.5), 0),
    )
    delay = Delay(rng.normal(0.3, 0.6), rng.uniform(1.6, 3.0), rng.uniform(40, 130))
    systole = rng.uniform(280, 390)
    return Beat(
        shortening=float(around * vigour),
        long_shortening=float(along * vigour),
        rotation_deg=rng.normal(2.5, 1.8) * vigour,
        twist_deg=rng.normal(14, 3) * vigour,
        shear_deg=rng.uniform(0, 3.5) * vigour,
        shift_mm=(rng.normal(0, 1.6), rng.normal(0, 1.6)),
        through_plane_mm=-rng.uniform(-0.5, 2.5) * vigour,
        volume_loss=rng.uniform(0, 0.05) * vigour,
        right_squeeze=rng.uniform(0.15, 0.45),
        drag=rng.random() ** 2,
        infarct=infarct if ill and rng.random() < 0.2 else None,
        delay=delay if ill and rng.random() < (0.4 if build == Build.DILATED else 0.06) else None,
        unevenness=rng.uniform(0.5, 1.4),
        systole_ms=systole,
        cycle_ms=systole * log_uniform(rng, 2.2, 3.1),
        seed=int(rng.integers(2**31)),
    )


def control_beat(seed: int, build: Build = Build.NORMAL) -> Beat:
    """A random beat with the default timing, and no infarct or late sector. Only its build weakens it."""
    beat = draw_heartbeat(
        np.random.default_rng([seed, 8]), build, healthy=build in (Build.NORMAL, Build.THIN)
    )
    return replace(beat, infarct=None, delay=None, systole_ms=Beat.systole_ms, cycle_ms=Beat.cycle_ms)
