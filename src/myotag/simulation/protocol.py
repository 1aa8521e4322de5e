"""Scanner settings and tissue properties of a simulated acquisition."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from myotag.core.arrays import Floats
from myotag.simulation.canvas import log_uniform, rotation


class Tagging(StrEnum):
    """Tag patterns."""

    GRID = "grid"
    LINES = "lines"
    LINE_PAIR = "line-pair"
    CSPAMM = "cspamm"
    CSPAMM_MAGNITUDE = "cspamm-magnitude"
    NONE = "none"


@dataclass(frozen=True)
class View:
    """The pixel grid, and how the anatomy lies on it.

    `shape` is (rows, columns), and `offset_mm` the cavity's position from the middle of the image.
    """

    shape: tuple[int, int] = (176, 176)
    spacing_mm: tuple[float, float] = (1.4, 1.4)
    offset_mm: tuple[float, float] = (0.0, 0.0)
    angle_deg: float = 0.0
    mirrored: bool = False

    @property
    def center_mm(self) -> Floats:
        """The anatomy's origin in image mm."""
        return (np.array(self.shape[::-1]) - 1) / 2 * self.spacing_mm + self.offset_mm

    @property
    def axes(self) -> Floats:
        """Columns are the anatomy's x and y, as directions in the image."""
        return rotation(np.radians(self.angle_deg)) * [-1 if self.mirrored else 1, 1]


@dataclass(frozen=True)
class Protocol:
    """A SPAMM gradient-echo acquisition. The defaults resemble a 1.5 T clinical scan.

    Attributes
    ----------
    tag_order
        Sharpness of the lines, as from binomial tagging pulses: near 2 is a sinusoid, more is thinner.
    tag_flip_deg
        Total flip angle of the tagging pulses; above 90 the lines start inverted.
    frames_before_tags
        Frames acquired at the end of the cycle, before the tags are laid again, and stored first.
    fading_ms
        Apparent T1 of myocardium under the imaging pulses.
    recovery
        Steady-state signal as a share of the signal just after tagging.
    washout_ms
        How fast flow erases the tags in blood.
    stasis_ms, stasis_mm
        How much longer they last in the slow blood at the apex, and how far that reaches from the tip.
    blood, fat
        Signal relative to muscle. Negative fat is out of phase with water, which darkens its borders.
    dark_blood
        Share of the blood's signal that is suppressed.
    resolution
        Share of k-space that is acquired along x and y.
    snr
        Untagged muscle over the noise.
    shading
        Coil sensitivity: its logarithm changes by about this over 100 mm.
    """

    tagging: Tagging = Tagging.GRID
    tag_spacing_mm: float = 7.0
    tag_angle_deg: float = 45.0
    tag_order: float = 4.0
    tag_flip_deg: float = 100.0
    frames: int = 20
    first_frame_ms: float = 20.0
    frame_ms: float = 38.0
    frames_before_tags: int = 0
    fading_ms: float = 480.0
    recovery: float = 0.85
    washout_ms: float = 35.0
    blood: float = 1.05
    fat: float = 1.2
    resolution: tuple[float, float] = (0.8, 1.0)
    snr: float = 22.0
    shading: float = 0.35
    ghosting: float = 0.0
    thickness_mm: float = 8.0
    stasis_ms: float = 0.0
    stasis_mm: float = 25.0
    dark_blood: float = 0.0

    @property
    def times_ms(self) -> Floats:
        """Time of each frame since tagging; negative before it."""
        return self.first_frame_ms + self.frame_ms * (np.arange(self.frames) - self.frames_before_tags)

    def ages_ms(self, cycle_ms: float) -> list[float]:
        """How old the tags are in each frame. Frames before tagging show those of the last beat."""
        return [time if time >= 0 else time % cycle_ms for time in self.times_ms.tolist()]

    @property
    def reference_frame(self) -> int:
        """The first frame after tagging."""
        return int(np.argmax(self.times_ms >= 0))


def draw_protocol(rng: np.random.Generator, cycle_ms: float) -> Protocol:
    """Random settings for grid tags, across field strengths and vendors."""
    frames = int(rng.integers(12, 31))
    frame_ms = cycle_ms * rng.uniform(0.65, 1.0) / frames
    phase_encoded = rng.uniform(0.6, 1.0)
    return Protocol(
        tag_spacing_mm=rng.uniform(5.5, 8.5) if rng.random() < 0.85 else rng.uniform(5, 11),
        tag_angle_deg=float(rng.choice([45, 45, 0, rng.uniform(0, 90)])),
        tag_order=log_uniform(rng, 1.5, 8),
        tag_flip_deg=rng.uniform(80, 125),
        frames=frames,
        first_frame_ms=min(rng.uniform(5, 45), 0.95 * frame_ms)
        if rng.random() < 0.8
        else rng.uniform(40, 90),
        frame_ms=frame_ms,
        fading_ms=log_uniform(rng, 280, 950),
        recovery=rng.uniform(0.55, 1.0),
        washout_ms=log_uniform(rng, 12, 60) * rng.uniform(1, 1.9),
        blood=rng.uniform(0.85, 1.3),
        fat=log_uniform(rng, 0.75, 1.8) * (-1 if rng.random() < 0.35 else 1),
        resolution=(phase_encoded, 1.0) if rng.random() < 0.5 else (1.0, phase_encoded),
        snr=log_uniform(rng, 12, 50),
        shading=rng.uniform(0, 0.7),
        ghosting=0.1 * rng.random() ** 3,
        thickness_mm=rng.uniform(5, 9),
        stasis_ms=rng.uniform(120, 500) * (rng.random() < 0.55),
        stasis_mm=rng.uniform(18, 40),
    )
