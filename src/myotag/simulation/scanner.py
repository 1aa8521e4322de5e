"""From moving tissue to pixels: tagging, relaxation, flow, k-space truncation and noise."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import fft

from myotag.core.arrays import Images, Labels
from myotag.core.polygons import headings
from myotag.simulation.anatomy import Anatomy, Part
from myotag.simulation.beat import Deformation, around, smooth_around
from myotag.simulation.canvas import Tissue, smooth_noise
from myotag.simulation.protocol import Protocol, Tagging, View

# Each pixel is 2 x 2 samples, each at another depth in the slice, which gives partial volume for free.
DEPTHS = np.array([[-0.75, 0.25], [0.75, -0.25]], np.float32)
FAT_T1_MS = 210.0
SIGNAL_OF_MUSCLE = 200.0


class Scanner:
    """Images one beating slice. What stays the same from frame to frame is drawn once."""

    def __init__(
        self,
        anatomy: Anatomy,
        deformation: Deformation,
        protocol: Protocol,
        view: View,
        rng: np.random.Generator,
    ) -> None:
        self.anatomy, self.deformation, self.protocol, self.view, self.rng = (
            anatomy,
            deformation,
            protocol,
            view,
            rng,
        )
        rows, columns = view.shape
        self._fine_shape = (2 * rows, 2 * columns)
        pixels = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1) * view.spacing_mm
        self._x, self._y = np.moveaxis((pixels - view.center_mm) @ view.axes, -1, 0).astype(np.float32)
        radius, angle = np.hypot(self._x, self._y) + np.float32(1e-3), np.arctan2(self._y, self._x)
        self._outward = (self._x / radius, self._y / radius)
        surface = anatomy.reach_mm(*list(Part)[1:])
        beyond = np.maximum(radius - around(smooth_around(surface, 4), angle), 0)
        self._pull = (
            rng.uniform(0.3, 1.0) * np.exp(-((beyond / rng.uniform(8, 22)) ** 2)) * anatomy.parts.any()
        )
        self._depth = np.tile(DEPTHS, view.shape)
        slope = headings(rng.uniform(0, 7)) * protocol.shading / 100
        coil = float(slope[0]) * self._x + float(slope[1]) * self._y + protocol.shading / 5 * self._noise(70)
        self._coil = self._fine(np.exp(np.clip(coil, -1.5, 1.2)))
        self._swirl = [self._fine(self._noise(14) * rng.uniform(0.01, 0.05)) for _ in range(2)]
        self._washout = self._fine(protocol.washout_ms * np.exp(0.4 * self._noise(22)))
        self._eddies = [self._fine(self._noise(rng.uniform(10, 30))) for _ in range(3)]
        self._turbulence = rng.uniform(0.02, 0.12)
        self._organ = (rng.uniform(0.8, 1.35), rng.uniform(0.55, 1.0))
        self._tag_phases = rng.uniform(0, 2 * np.pi, 2).tolist()
        self._inflow_gain = 0.3 * rng.random() ** 2
        phases = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        self._pattern_mean = float(self._patterns(np.meshgrid(np.cos(phases), np.cos(phases)))[0].mean())
        self._filter = self._k_space_filter(rng.uniform(0, 0.6))

    def acquire(self, time_ms: float) -> tuple[list[Images], Labels]:
        """One frame of each series that the tagging needs, and the `Part` under each pixel."""
        drift = self.deformation.drift_mm(time_ms)
        radius, angle = self.deformation.backward(self._x, self._y, time_ms)
        cosine, sine = np.cos(angle), np.sin(angle)
        anatomy, seen = self.anatomy, np.maximum(radius - drift, 0)
        parts = anatomy.heart.sample(anatomy.parts, seen * cosine, seen * sine)

        # The surroundings follow the heart's surface in and out, but mostly let it turn.
        beat, (out_x, out_y) = self.deformation.beat, self._outward
        back_x, back_y = radius * cosine - self._x, radius * sine - self._y
        pulled = (1 - beat.drag) * (back_x * out_x + back_y * out_y)
        chest_x = self._fine(self._x + self._pull * (pulled * out_x + beat.drag * back_x))
        chest_y = self._fine(self._y + self._pull * (pulled * out_y + beat.drag * back_y))
        x, y = self._fine(radius * cosine), self._fine(radius * sine)
        per_mm = 1 / np.sqrt(x * x + y * y + 1)
        scale = np.maximum(1 + (self._depth * self.protocol.slice_blur_mm - drift) * per_mm, 0)
        seen_x, seen_y = x * scale, y * scale
        in_heart = anatomy.heart.sample(anatomy.parts, seen_x, seen_y)
        density = anatomy.chest.sample(anatomy.chest.density, chest_x, chest_y)
        density = cv2.copyTo(anatomy.heart.sample(anatomy.heart.density, seen_x, seen_y), in_heart, density)
        scale = 1 + self._depth * (self.protocol.dephasing_mm * beat.activation(time_ms)) * per_mm
        x, y = cv2.copyTo(x * scale, in_heart, chest_x), cv2.copyTo(y * scale, in_heart, chest_y)

        age = time_ms % beat.cycle_ms if time_ms < 0 else time_ms
        untagged, tagged = self._magnetisation(density, age)
        flowing = (density[..., Tissue.BLOOD] > 0.85) * np.float32(min(age, 150.0))
        x, y = x + flowing * self._swirl[0], y + flowing * self._swirl[1]
        return [self._reconstruct(signal) for signal in self._series(untagged, tagged, x, y)], parts

    def _magnetisation(self, density: Images, age_ms: float) -> tuple[Images, Images]:
        """Signal that has relaxed and so is untagged, and signal that still carries the pattern."""
        protocol = self.protocol
        organ_signal, organ_t1 = self._organ
        left = np.exp(-age_ms / np.array([protocol.fading_ms, organ_t1 * protocol.fading_ms, FAT_T1_MS]))
        signal = np.array([1.0, organ_signal, protocol.fat])
        weights = np.pad([signal * (1 - left) * protocol.recovery, signal * left], ((0, 0), (0, 1)))
        still = density @ weights.T.astype(np.float32)
        # Stirring averages the tags in blood, and inflow brings blood that was never tagged.
        blood = density[..., Tissue.BLOOD]
        coherent = np.exp(-age_ms / self._washout)
        inflow = self._inflow_gain * float(1 - np.exp(-age_ms / 350))
        relaxed = float((1 - left[0]) * protocol.recovery)
        stirred = protocol.blood * (relaxed + float(left[0]) * self._pattern_mean + inflow)
        strengths = (self._turbulence * np.cos(age_ms / np.array([90, 55, 140]) + [0, 2, 4])).tolist()
        eddies = 1 + sum(weight * field for weight, field in zip(strengths, self._eddies, strict=True))
        untagged = still[..., 0] + blood * (relaxed * coherent + stirred * eddies * (1 - coherent))
        return untagged, still[..., 1] + blood * coherent * float(left[0])

    def _series(self, untagged: Images, tagged: Images, x: Images, y: Images) -> list[Images]:
        protocol = self.protocol
        waves = []
        for turn, phase in zip((0, 90), self._tag_phases, strict=True):
            across = headings(np.radians(protocol.tag_angle_deg + turn)) @ self.view.axes
            along_x, along_y = (across * 2 * np.pi / protocol.tag_spacing_mm).tolist()
            waves.append(np.cos(along_x * x + along_y * y + phase))
        if protocol.tagging == Tagging.CSPAMM_MAGNITUDE:
            return [1.5 * tagged * pattern for pattern in self._patterns(waves)]
        return [untagged + tagged * pattern for pattern in self._patterns(waves)]

    def _patterns(self, waves: Sequence[Images]) -> Sequence[Images]:
        """Each series' magnetisation just after tagging, from the two directions' cosines."""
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
            return [lines[0] * lines[1]]
        return lines if tagging == Tagging.LINE_PAIR else lines[:1]

    def _reconstruct(self, signal: Images) -> Images:
        rows, columns = self.view.shape
        spectrum = fft.rfft2(signal * self._coil)[:, : columns // 2 + 1]
        spectrum = np.concatenate([spectrum[: (rows + 1) // 2], spectrum[-(rows // 2) :]]) * self._filter
        image = fft.irfft2(spectrum, self.view.shape)
        if self.protocol.ghosting:
            axis = int(self.protocol.resolution[0] < self.protocol.resolution[1])
            image += (
                self.protocol.ghosting * self.rng.normal() * np.roll(image, self.rng.integers(rows), axis)
            )
        window = np.abs(self._filter)
        noise = fft.rfft2(self.rng.standard_normal((2, rows, columns), dtype=np.float32)) * window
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

    def _noise(self, scale_mm: float) -> Images:
        return smooth_noise(self.rng, self.view.shape, scale_mm / self.view.spacing_mm[0])

    def _fine(self, image: Images) -> Images:
        return cv2.resize(image, self._fine_shape[::-1], interpolation=cv2.INTER_LINEAR)
