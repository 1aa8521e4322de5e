"""General-purpose trackers and plain HARP, to measure myotag against.

A tracker takes a clip and points on its first frame, and returns their positions, shape (frames, points, 2),
in pixels.
"""

import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from scipy import fft, ndimage

from myotag.core.arrays import Floats, Images
from myotag.core.study import Slice
from myotag.tags import TagPattern

CROP_MARGIN_MM = 20.0


@dataclass(frozen=True, eq=False)
class Clip:
    """Frames around the wall, from the reference on, and the tags' wave vectors in radians per pixel."""

    frames: Images
    waves: Floats


Tracker = Callable[[Clip, Floats], Floats]


def run_peer(tracker: Tracker, part: Slice, tags: TagPattern, points_mm: Floats, last_frame: int) -> Floats:
    """Positions in mm from the reference frame to `last_frame`."""
    low = np.maximum((points_mm.min(axis=0) - CROP_MARGIN_MM) / part.spacing_mm, 0).astype(int)
    high = ((points_mm.max(axis=0) + CROP_MARGIN_MM) / part.spacing_mm).astype(int)
    frames = part.frames[tags.reference_frame : last_frame + 1, low[1] : high[1], low[0] : high[0]]
    clip = Clip(frames.astype(np.float32), tags.wave_vectors * part.spacing_mm)
    return (tracker(clip, points_mm / part.spacing_mm - low) + low) * part.spacing_mm


def sample(image: np.ndarray, points_px: Floats) -> np.ndarray:
    return ndimage.map_coordinates(image, points_px.T[::-1], order=1, mode="nearest")


def prepared(frames: Images, contrast_px: float) -> Images:
    """Scaled to 0-1; with a window, each also has its local mean and contrast evened out against fading."""
    if not contrast_px:
        return np.clip(frames / np.percentile(frames, 99.5), 0, 1).astype(np.float32)
    window = (0, contrast_px, contrast_px)
    detail = frames - ndimage.gaussian_filter(frames, window)
    spread = np.sqrt(ndimage.gaussian_filter(detail**2, window))
    floor = 0.5 * spread.mean(axis=(1, 2), keepdims=True)
    return np.clip(0.5 + 0.3 * detail / (spread + floor), 0, 1).astype(np.float32)


def chained(flow: Callable[[Images, Images], np.ndarray], contrast_px: float, zoom: int = 1) -> Tracker:
    """Add up frame-to-frame flows, each of shape (2, rows, columns) with x first."""

    def tracker(clip: Clip, points_px: Floats) -> Floats:
        frames = [
            cv2.resize(frame, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
            for frame in prepared(clip.frames, contrast_px)
        ]
        track = [(points_px + 0.5) * zoom - 0.5]
        for before, after in pairwise(frames):
            track.append(
                track[-1] + np.stack([sample(part, track[-1]) for part in flow(before, after)], axis=1)
            )
        return (np.array(track) + 0.5) / zoom - 0.5

    return tracker


def dis(patch: int, zoom: int, smoothness: float, contrast_px: float) -> Tracker:
    """OpenCV's dense inverse search."""
    search = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(0)
    search.setCoarsestScale(zoom // 2)
    search.setPatchSize(patch)
    search.setPatchStride(2)
    search.setVariationalRefinementAlpha(smoothness)

    def flow(*pair: Images) -> np.ndarray:
        return np.moveaxis(
            search.calc(*(np.uint8(255 * np.clip(image, 0, 1)) for image in pair), None), -1, 0
        )

    return chained(flow, contrast_px, zoom)


def tvl1(attachment: float, zoom: int, contrast_px: float) -> Tracker:
    """scikit-image's TV-L1."""
    from skimage.registration import optical_flow_tvl1

    return chained(lambda *pair: optical_flow_tvl1(*pair, attachment=attachment)[::-1], contrast_px, zoom)


def ilk(radius: int, zoom: int, contrast_px: float) -> Tracker:
    """scikit-image's iterative Lucas-Kanade."""
    from skimage.registration import optical_flow_ilk

    return chained(
        lambda *pair: optical_flow_ilk(*pair, radius=radius, gaussian=True)[::-1], contrast_px, zoom
    )


def b_splines(knot_px: float, iterations: int, contrast_px: float) -> Tracker:
    """SimpleITK's free-form deformation, by mean squares."""
    import SimpleITK as sitk

    def flow(*pair: Images) -> np.ndarray:
        fixed, moving = map(sitk.GetImageFromArray, pair)
        transform = sitk.BSplineTransformInitializer(
            fixed, [round(side / knot_px) for side in fixed.GetSize()]
        )
        method = sitk.ImageRegistrationMethod()
        method.SetNumberOfThreads(1)
        method.SetMetricAsMeanSquares()
        method.SetInterpolator(sitk.sitkLinear)
        method.SetOptimizerAsLBFGSB(gradientConvergenceTolerance=1e-9, numberOfIterations=iterations)
        method.SetInitialTransform(transform, inPlace=True)
        method.Execute(fixed, moving)
        field = sitk.TransformToDisplacementField(transform, sitk.sitkVectorFloat64, fixed.GetSize())
        return np.moveaxis(sitk.GetArrayFromImage(field), -1, 0)

    return chained(flow, contrast_px)


def harp(bandwidth: float) -> Tracker:
    """Harmonic phase tracking (Osman et al., MRM 1999). `bandwidth` is a share of the tag frequency."""

    def tracker(clip: Clip, points_px: Floats) -> Floats:
        rows, columns = clip.frames.shape[1:]
        frequencies = 2 * np.pi * np.stack(np.meshgrid(fft.fftfreq(columns), fft.fftfreq(rows)), axis=-1)
        pixels = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1)
        spectra = fft.fft2(clip.frames - clip.frames.mean(axis=(1, 2), keepdims=True))
        harmonics = []
        for wave in clip.waves:
            away = np.linalg.norm(frequencies - wave, axis=-1) / np.linalg.norm(wave)
            band = np.exp(-0.5 * (np.maximum(away - bandwidth, 0) / 0.1) ** 2)
            harmonics.append(fft.ifft2(spectra * band) * np.exp(-1j * pixels @ wave))

        def phasors(frame: int, at: Floats) -> np.ndarray:
            return np.stack([sample(images[frame], at) for images in harmonics], axis=1) * np.exp(
                1j * at @ clip.waves.T
            )

        track, wanted = [points_px], phasors(0, points_px).conj()
        for frame in range(1, len(clip.frames)):
            at = track[-1]
            for _ in range(12):
                at = at - 0.6 * np.angle(phasors(frame, at) * wanted) @ np.linalg.inv(clip.waves).T
            track.append(at)
        return np.array(track)

    return tracker


# Each one's best of 4 to 15 settings, by end-systolic error on 8 tuning phantoms over Sunnybrook anatomy.
PEERS = {
    "OpenCV DIS": (dis, {"patch": 8, "zoom": 2, "smoothness": 12, "contrast_px": 3}),
    "scikit-image TV-L1": (tvl1, {"attachment": 15, "zoom": 2, "contrast_px": 3}),
    "scikit-image ILK": (ilk, {"radius": 8, "zoom": 2, "contrast_px": 3}),
    "SimpleITK B-splines": (b_splines, {"knot_px": 7, "iterations": 30, "contrast_px": 3}),
    "HARP": (harp, {"bandwidth": 0.4}),
}
FLOW_PEERS = ("OpenCV DIS", "scikit-image TV-L1", "scikit-image ILK")
LONG_AXIS_PEERS = ("OpenCV DIS", "scikit-image TV-L1", "HARP")


@dataclass(frozen=True)
class Peers:
    """Runs the peers, or recalls what they gave for the very same input."""

    cache: Path | None

    def run(
        self, name: str, part: Slice, tags: TagPattern, points: Floats, last_frame: int
    ) -> tuple[Floats, float]:
        """Tracks from the reference frame on, and CPU ms for each frame."""
        make, settings = PEERS[name]
        inputs = repr((name, settings, last_frame, points.round(3).tolist())).encode() + part.frames.tobytes()
        file = self.cache and self.cache / f"{hashlib.sha256(inputs).hexdigest()[:24]}.npz"
        if file and file.exists():
            with np.load(file) as stored:
                return stored["tracks"], float(stored["ms"])
        start = time.process_time()
        tracks = run_peer(make(**settings), part, tags, points, last_frame)
        ms = 1e3 * (time.process_time() - start) / (len(tracks) - 1)
        if file:
            np.savez(file, tracks=tracks, ms=ms)
        return tracks, ms
