"""From moving tissue to pixels: tagging, relaxation, flow, k-space truncation and noise."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple, Self

import cv2
import numpy as np
from scipy import fft

from myotag.core.arrays import Floats, Images
from myotag.core.polygons import headings
from myotag.core.study import Plane
from myotag.simulation.canvas import Tissue, ramp, smooth_noise
from myotag.simulation.protocol import Protocol, Tagging, View
from myotag.simulation.scene import DEPTHS, Scene, Snapshot, fine

FAT_T1_MS = 210.0
SIGNAL_OF_MUSCLE = 200.0


class TagPlanes(NamedTuple):
    """Sets of tag planes: unit vectors across them, shape (sets, 3), and their phases at the origin."""

    normals: Floats
    phases: Floats

    @classmethod
    def in_plane(cls, angle_deg: float, rng: np.random.Generator) -> Self:
        """Two sets at right angles, along an image's x, y and normal."""
        across = headings(np.radians([angle_deg, angle_deg + 90]))
        return cls(np.pad(across, ((0, 0), (0, 1))), rng.uniform(0, 2 * np.pi, 2))

    def seen_from(self, plane: Plane, spacing_mm: float) -> Self:
        """From the patient's frame to an image's x, y and normal."""
        axes = np.stack([plane.x_axis, plane.y_axis, plane.normal], axis=1)
        return type(self)(
            self.normals @ axes, self.phases + 2 * np.pi * self.normals @ plane.origin / spacing_mm
        )


class Scanner:
    """Images one beating slice. What stays the same from frame to frame is drawn once."""

    def __init__(
        self, protocol: Protocol, view: View, tags: TagPlanes, scene: Scene, rng: np.random.Generator
    ) -> None:
        self.protocol, self.view, self._tags = protocol, view, tags
        y, x = np.indices(view.shape, np.float32)
        x, y = (
            x * view.spacing_mm[0] - float(view.center_mm[0]),
            y * view.spacing_mm[1] - float(view.center_mm[1]),
        )
        slope = headings(rng.uniform(0, 7)) * protocol.shading / 100
        coil = float(slope[0]) * x + float(slope[1]) * y + protocol.shading / 5 * self._noise(rng, 70)
        # Coils lie on the skin, so the middle of the body is the darkest.
        coil += rng.uniform(0, 0.7) * protocol.shading * (x * x + y * y) / 100**2
        self._coil = fine(np.exp(np.clip(coil, -1.5, 1.2)))
        # Blood runs at another speed at each depth, which first erases the tags that lie across its way.
        stream = (
            fine(1 + 0.5 * self._noise(rng, 25))
            * (0.5 + 2 * np.tile(DEPTHS, view.shape))
            * rng.uniform(0, 0.09)
        )
        stasis_ms = protocol.stasis_ms * ramp(scene.above_tip_mm, protocol.stasis_mm, 5) ** 1.5
        speed = fine(100 / (100 + stasis_ms))
        self._swirl = [
            speed * (fine(self._noise(rng, 14) * rng.uniform(0.01, 0.05)) + stream * float(along))
            for along in scene.long_axis
        ]
        self._washout = fine((protocol.washout_ms + stasis_ms) * np.exp(0.4 * self._noise(rng, 22)))
        self._eddies = [fine(self._noise(rng, rng.uniform(10, 30))) for _ in range(3)]
        self._turbulence = rng.uniform(0.02, 0.12)
        self._organ = (rng.uniform(0.8, 1.35), rng.uniform(0.55, 1.0))
        self._inflow_gain = 0.3 * rng.random() ** 2
        phases = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        self._pattern_mean = float(
            self._patterns(np.meshgrid(*[np.cos(phases)] * len(tags.phases)))[0].mean()
        )
        self._filter = self._k_space_filter(rng.uniform(0, 0.6))

    def acquire(self, snapshot: Snapshot, age_ms: float, rng: np.random.Generator) -> list[Images]:
        """One frame of each series that the tagging needs, this long after the tags were laid."""
        untagged, tagged = self._magnetisation(snapshot.density, age_ms)
        flowing = (snapshot.density[..., Tissue.BLOOD] > 0.75) * np.float32(min(age_ms, 150.0))
        origins = [snapshot.origins[..., axis] + flowing * swirl for axis, swirl in enumerate(self._swirl)]
        return [self._reconstruct(signal, rng) for signal in self._series(untagged, tagged, origins)]

    def _magnetisation(self, density: Images, age_ms: float) -> tuple[Images, Images]:
        """Signal that has relaxed and so is untagged, and signal that still carries the pattern."""
        protocol = self.protocol
        organ_signal, organ_t1 = self._organ
        left = np.exp(-age_ms / np.array([protocol.fading_ms, organ_t1 * protocol.fading_ms, FAT_T1_MS]))
        signal = np.array([1.0, organ_signal, protocol.fat])
        weights = np.pad([signal * (1 - left) * protocol.recovery, signal * left], ((0, 0), (0, 1)))
        still = density @ weights.T.astype(np.float32)
        # Stirring averages the tags in blood, and inflow brings blood that was never tagged.
        blood = density[..., Tissue.BLOOD] * (1 - protocol.dark_blood)
        coherent = np.exp(-age_ms / self._washout)
        inflow = self._inflow_gain * float(1 - np.exp(-age_ms / 350))
        relaxed = float((1 - left[0]) * protocol.recovery)
        stirred = protocol.blood * (relaxed + float(left[0]) * self._pattern_mean + inflow)
        strengths = (self._turbulence * np.cos(age_ms / np.array([90, 55, 140]) + [0, 2, 4])).tolist()
        eddies = 1 + sum(weight * field for weight, field in zip(strengths, self._eddies, strict=True))
        untagged = still[..., 0] + blood * (relaxed * coherent + stirred * eddies * (1 - coherent))
        return untagged, still[..., 1] + blood * coherent * float(left[0])

    def _series(self, untagged: Images, tagged: Images, origins: Sequence[Images]) -> list[Images]:
        protocol = self.protocol
        waves = []
        for normal, phase in zip(*self._tags, strict=True):
            rates = (normal * 2 * np.pi / protocol.tag_spacing_mm).tolist()
            waves.append(np.cos(sum(map(np.multiply, rates, origins)) + float(phase)))
        if protocol.tagging == Tagging.CSPAMM_MAGNITUDE:
            return [1.5 * tagged * pattern for pattern in self._patterns(waves)]
        return [untagged + tagged * pattern for pattern in self._patterns(waves)]

    def _patterns(self, waves: Sequence[Images]) -> Sequence[Images]:
        """Each series' magnetisation just after tagging, from each direction's cosine."""
        tagging = self.protocol.tagging
        if tagging == Tagging.CSPAMM:
            return [0.5 + sign * (waves[0] + waves[1]) / 4 for sign in (1, -1)]
        if tagging == Tagging.CSPAMM_MAGNITUDE:
            return waves
        if tagging == Tagging.NONE:
            return [np.ones_like(waves[0])]
        flip, sharpness = float(np.radians(self.protocol.tag_flip_deg)), 0.5 * self.protocol.tag_order
        lines = [np.cos(flip * cv2.pow(np.maximum(0.5 + 0.5 * wave, 1e-6), sharpness)) for wave in waves]
        if tagging == Tagging.GRID:
            return [prod(lines[1:], start=lines[0])]
        return lines if tagging == Tagging.LINE_PAIR else lines[:1]

    def _reconstruct(self, signal: Images, rng: np.random.Generator) -> Images:
        rows, columns = self.view.shape
        spectrum = fft.rfft2(signal * self._coil)[:, : columns // 2 + 1]
        spectrum = np.concatenate([spectrum[: (rows + 1) // 2], spectrum[-(rows // 2) :]]) * self._filter
        image = fft.irfft2(spectrum, self.view.shape)
        if self.protocol.ghosting:
            axis = int(self.protocol.resolution[0] < self.protocol.resolution[1])
            image += self.protocol.ghosting * rng.normal() * np.roll(image, rng.integers(rows), axis)
        window = np.abs(self._filter)
        noise = fft.rfft2(rng.standard_normal((2, rows, columns), dtype=np.float32)) * window
        real, imaginary = fft.irfft2(noise, self.view.shape) / float(
            self.protocol.snr * np.sqrt(np.mean(window**2))
        )
        return SIGNAL_OF_MUSCLE * np.hypot(image + real, imaginary)

    def _k_space_filter(self, apodisation: float) -> np.ndarray:
        rows, columns = self.view.shape
        along_x, along_y = fft.rfftfreq(columns), fft.fftfreq(rows)[:, None]
        window = np.ones((rows, len(along_x)))
        for frequency, share in zip((along_x, along_y), self.protocol.resolution, strict=True):
            reach = np.abs(frequency) / (share / 2)
            window = window * (reach < 1) * (1 - apodisation * reach**2)
        # The first of a pixel's samples lies a quarter of a pixel before its centre.
        return (window * np.exp(0.5j * np.pi * (along_x + along_y)) / 4).astype(np.complex64)

    def _noise(self, rng: np.random.Generator, scale_mm: float) -> Images:
        return smooth_noise(rng, self.view.shape, scale_mm / self.view.spacing_mm[0])
