"""Real cines made worse by degrees, or repeated in ways that should not matter."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter

from myotag.core.arrays import Floats, Images
from myotag.core.study import Slice
from myotag.view_result import SliceResult

DEGREES = (0.25, 0.5, 0.75, 1.0)
# From a cine, its clean analysis, a degree from 0 to 1, and the source of any noise.
Spoiler = Callable[[Slice, SliceResult, float, np.random.Generator], Slice]


def _with_frames(cine: Slice, frames: Floats | Images) -> Slice:
    return replace(cine, frames=np.ascontiguousarray(frames, np.float32))


def _muscle(cine: Slice, view: SliceResult) -> Floats:
    """The wall's mean brightness in each frame, shape (frames, 1, 1)."""
    masks = (wall.labels(cine.frames.shape[1:], cine.spacing_mm) == 2 for wall in view.contours)
    return np.array([[[frame[mask].mean()]] for frame, mask in zip(cine.frames, masks, strict=True)])


def _blurred(cine: Slice, sigma_mm: float) -> Images:
    return gaussian_filter(cine.frames, (0, *(sigma_mm / np.array(cine.spacing_mm[::-1]))))


def noise(cine: Slice, view: SliceResult, degree: float, rng: np.random.Generator) -> Slice:
    """Rician, with a standard deviation of up to 0.6 of the wall's brightness."""
    real, imaginary = rng.standard_normal((2, *cine.frames.shape), np.float32) * 0.6 * degree
    muscle = _muscle(cine, view).mean()
    return _with_frames(cine, np.hypot(cine.frames + muscle * real, muscle * imaginary))


def blur(cine: Slice, view: SliceResult, degree: float, rng: np.random.Generator) -> Slice:
    """By up to 0.35 of the tags' spacing, under a little new noise."""
    return noise(_with_frames(cine, _blurred(cine, 0.35 * degree * view.tags.spacing_mm)), view, 0.05, rng)


def fading(cine: Slice, view: SliceResult, degree: float, rng: np.random.Generator) -> Slice:
    """The tags lose up to 95% more of their contrast by end-systole, under a little new noise."""
    ages = np.maximum(np.arange(len(cine.frames)) - view.reference_frame, 0)
    left = 0.05 ** (degree * ages / ages[view.systolic_frame])[:, None, None]
    faded = left * cine.frames + (1 - left) * _blurred(cine, 0.55 * view.tags.spacing_mm)
    return noise(_with_frames(cine, faded), view, 0.08, rng)


def every(cine: Slice, view: SliceResult, step: int, first: int = 0) -> Slice:
    """Every `step`th frame from `first`, counted from the reference frame, which stays."""
    reference = view.reference_frame
    kept = np.union1d([reference], np.arange(reference + first, len(cine.frames), step))
    return replace(
        cine, frames=cine.frames[kept], times_ms=None if cine.times_ms is None else cine.times_ms[kept]
    )


def dropped_frames(cine: Slice, view: SliceResult, degree: float, _: np.random.Generator) -> Slice:
    """Down to every fifth."""
    return every(cine, view, 1 + round(4 * degree))


def cropped(cine: Slice, view: SliceResult, margins_mm: Floats | float) -> Slice:
    """To the epicardium and these margins, which have shape (before and after, xy)."""
    outline = view.wall.epicardium
    corners = np.array([outline.min(axis=0), outline.max(axis=0)]) + np.array([[-1], [1]]) * margins_mm
    (left, top), (right, bottom) = np.maximum(corners / cine.spacing_mm, 0).round().astype(int)
    return replace(_with_frames(cine, cine.frames[:, top : bottom + 1, left : right + 1]), plane=None)


def crop(cine: Slice, view: SliceResult, degree: float, _: np.random.Generator) -> Slice:
    """To 6 mm around the wall, and then on one side up to 14 mm into it."""
    return cropped(cine, view, np.array([[6 - 20 * degree, 6], [6, 6]]))


def shading(cine: Slice, view: SliceResult, degree: float, rng: np.random.Generator) -> Slice:
    """One side of the heart gets up to 30 times the other's signal, under a little new noise."""
    places = np.moveaxis(np.indices(cine.frames.shape[1:])[::-1], 0, -1) * cine.spacing_mm - view.wall.center
    across = (places @ [1, 1j] * np.exp(2j * np.pi * rng.random())).real / view.wall.diameter_mm
    return noise(_with_frames(cine, cine.frames * 30 ** (degree * np.clip(across, -1, 0.5))), view, 0.08, rng)


def ghosts(cine: Slice, view: SliceResult, degree: float, rng: np.random.Generator) -> Slice:
    """A shifted copy of up to 0.6 of the signal, whose phase differs from frame to frame."""
    axis = int(rng.integers(2))
    shift = round(rng.uniform(0.3, 0.8) * view.wall.diameter_mm / cine.spacing_mm[axis])
    phases = np.exp(1j * np.cumsum(rng.normal(0, 1, (len(cine.frames), 1, 1)), axis=0))
    return _with_frames(
        cine, np.abs(cine.frames + 0.6 * degree * phases * np.roll(cine.frames, shift, 2 - axis))
    )


def turned(cine: Slice, quarters: int, *, mirrored: bool = False) -> Slice:
    """Without its geometry."""
    frames = np.rot90(cine.frames[..., :: -1 if mirrored else 1], quarters, (1, 2))
    spacing_mm = cine.spacing_mm[::-1] if quarters % 2 else cine.spacing_mm
    return replace(_with_frames(cine, frames), spacing_mm=spacing_mm, plane=None)


SPOILERS: tuple[Spoiler, ...] = (noise, blur, fading, dropped_frames, crop, shading, ghosts)
