"""Carry contours through the cycle: with the tissue, and through it as the heart moves through the slice.

Tagged tissue leaves the slice on one side of a sloping wall and enters on the other. With the motion undone,
that shows as a band of tags which slides across the wall during systole.
"""

import cv2
import numpy as np

from myotag._runtime.threads import one_blas_thread
from myotag.core.arrays import Floats
from myotag.core.polygons import headings, spokes
from myotag.core.ring import around
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.motion.field import WallMotion
from myotag.tags import TagPattern

SPOKES = 96
# The band is looked for this far to either side, in steps of 1 mm, on every third spoke.
REACH_MM = 6
STRIDE = 3
# Error of the contours, and drift at end-systole, that cost half of the band's contrast.
# Chosen on phantoms that drift by up to 3 mm either way.
OFFSET_SPREAD_MM = 8.0
DRIFT_SPREAD_MM = 30.0
# The band's position is averaged over this many spokes.
WINDOW = 9.0


@one_blas_thread()
def carry_wall(part: Slice, tags: TagPattern, motion: WallMotion, wall: Wall) -> list[Wall]:
    """The reference frame's contours in every frame. They keep to the wall, not to the tissue."""
    angles = motion.chart.locate(wall.points)[0]
    beat = _contraction(motion)
    drift_mm = around(_end_systolic_drift(part, tags, motion, beat), angles)
    steps = drift_mm[:, None] * headings(angles)
    carried = motion.positions(wall.points)
    carried += beat[:, None, None] * (motion.positions(wall.points + steps) - carried)
    return [wall.through(points) for points in carried]


def _smoothing(count: int, sigma: float) -> Floats:
    """The matrix of a Gaussian filter around a ring of spokes."""
    apart = (np.arange(count)[:, None] - np.arange(count) + count // 2) % count - count // 2
    weights = np.exp(-0.5 * (apart / sigma) ** 2)
    return weights / weights.sum(axis=1, keepdims=True)


def _contraction(motion: WallMotion) -> Floats:
    """From 0 at rest to 1 at end-systole, or less in a wall that shortens by under 5%."""
    middle = motion.positions(motion.chart.points(np.linspace(0, 2 * np.pi, 33), np.zeros(1))[:, 0])
    lengths = np.linalg.norm(np.diff(middle, axis=1), axis=-1).sum(axis=1)
    shortening = np.maximum(1 - lengths / lengths[motion.reference_frame], 0)
    return shortening / max(shortening.max(), 0.05)


def _end_systolic_drift(part: Slice, tags: TagPattern, motion: WallMotion, beat: Floats) -> Floats:
    """Outward drift in mm at even angles. The band lies at an offset plus the drift times the beat."""
    shifts = np.arange(-REACH_MM, REACH_MM + 1, dtype=np.float64)
    contrast = _band_contrast(part, tags, motion, shifts)
    offsets, drifts = np.mgrid[-3:4, -REACH_MM : REACH_MM + 0.1 : 0.5].reshape(2, -1)
    paths = np.clip(offsets + drifts * beat[:, None], -REACH_MM, REACH_MM)
    picks = np.maximum(1 - np.abs(paths[:, None] - shifts[:, None]), 0)
    scores = np.tensordot(contrast, picks, 2) / len(beat)
    scores -= ((offsets / OFFSET_SPREAD_MM) ** 2 + (drifts / DRIFT_SPREAD_MM) ** 2) / 2
    return _smoothing(len(scores), WINDOW / STRIDE) @ drifts[scores.argmax(axis=1)]


def _band_contrast(part: Slice, tags: TagPattern, motion: WallMotion, shifts: Floats) -> Floats:
    """Tag contrast in the wall when shifted outwards, near 1 unshifted, shape (angles, frames, shifts)."""
    ring = motion.chart
    reach = int(ring.half_mm.max()) + REACH_MM
    outwards = np.arange(-reach, reach + 1)
    middle = ring.points(np.linspace(0, 2 * np.pi, SPOKES, endpoint=False, dtype=np.float64), np.zeros(1))
    points = middle + spokes(SPOKES)[:, None] * outwards[:, None]
    pixels = motion.positions(points.reshape(-1, 2)).reshape(-1, *points.shape) / part.spacing_mm
    half_mm = ring.locate(middle[::STRIDE, 0])[2]
    bands = np.clip(half_mm[:, None, None] + 0.5 - np.abs(outwards[:, None] - shifts), 0, 1)
    detail = np.eye(SPOKES) - _smoothing(SPOKES, 3)
    window = _smoothing(SPOKES, WINDOW)[::STRIDE]

    in_step = np.zeros((len(pixels), len(window), len(outwards)))
    for source, vector in zip(tags.sources, tags.wave_vectors, strict=True):
        pairs = zip(part.tag_images[source], pixels.astype(np.float32), strict=True)
        images = [cv2.remap(frame, at[..., 0], at[..., 1], cv2.INTER_LINEAR) for frame, at in pairs]
        phasors = window @ (detail @ images * np.exp(-1j * points @ vector))
        phase = np.angle((phasors.sum(axis=0) * bands[..., REACH_MM]).sum(axis=1, keepdims=True))
        in_step += (phasors * np.exp(-1j * phase)).real
    contrast = in_step.swapaxes(0, 1) @ bands
    for axis in (0, 1):
        contrast /= np.abs(contrast[..., REACH_MM, None]).mean(axis=axis, keepdims=True) + 1e-30
    return contrast
