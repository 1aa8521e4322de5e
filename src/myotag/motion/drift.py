"""Carry contours through the cycle: with the tissue, and through it as the heart moves through the slice.

Tagged tissue leaves the slice on one side of a sloping wall and enters on the other. With the motion undone,
that shows as a band of tags which slides across the wall during systole.
"""

import cv2
import numpy as np

from myotag._runtime.threads import one_blas_thread
from myotag.core.arrays import Floats
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.motion.field import WallMotion
from myotag.motion.mesh import averaging
from myotag.tags import TagPattern

STATIONS = 96
# The band is looked for this far to either side, in steps of 1 mm, on every third station.
REACH_MM = 6
STRIDE = 3
# Error of the contours, and drift at end-systole, that cost half of the band's contrast.
# Chosen on phantoms that drift by up to 3 mm either way.
OFFSET_SPREAD_MM = 8.0
DRIFT_SPREAD_MM = 30.0
# The band's position is averaged over this many stations.
WINDOW = 9.0


@one_blas_thread()
def carry_wall(cine: Slice, tags: TagPattern, motion: WallMotion, wall: Wall) -> list[Wall]:
    """The reference frame's contours in every frame. They keep to the wall, not to the tissue."""
    chart, beat, to_adult = motion.chart, _contraction(motion), 1 / motion.chart.scale
    drifts = _end_systolic_drift(cine.scaled(to_adult), tags.scaled(to_adult), motion.scaled(to_adult), beat)
    along = chart.locate(wall.points)[0]
    steps = chart.scale * chart.interpolate(drifts, along)[:, None] * chart.normals(along)
    carried = motion.positions(wall.points)
    carried += beat[:, None, None] * (motion.positions(wall.points + steps) - carried)
    return [wall.through(points) for points in carried]


def _contraction(motion: WallMotion) -> Floats:
    """From 0 at rest to 1 at end-systole, or less in a wall that shortens by under 5%."""
    middle = motion.positions(motion.chart.points(np.linspace(0, 2 * np.pi, 33), np.zeros(1))[:, 0])
    lengths = np.linalg.norm(np.diff(middle, axis=1), axis=-1).sum(axis=1)
    shortening = np.maximum(1 - lengths / lengths[motion.reference_frame], 0)
    return shortening / max(shortening.max(), 0.05)


def _end_systolic_drift(cine: Slice, tags: TagPattern, motion: WallMotion, beat: Floats) -> Floats:
    """Outward drift in mm at even stations. The band lies at an offset plus the drift times the beat."""
    shifts = np.arange(-REACH_MM, REACH_MM + 1, dtype=np.float64)
    contrast = _band_contrast(cine, tags, motion, shifts)
    offsets, drifts = np.mgrid[-3:4, -REACH_MM : REACH_MM + 0.1 : 0.5].reshape(2, -1)
    paths = np.clip(offsets + drifts * beat[:, None], -REACH_MM, REACH_MM)
    picks = np.maximum(1 - np.abs(paths[:, None] - shifts[:, None]), 0)
    scores = np.tensordot(contrast, picks, 2) / len(beat)
    scores -= ((offsets / OFFSET_SPREAD_MM) ** 2 + (drifts / DRIFT_SPREAD_MM) ** 2) / 2
    return averaging(len(scores), WINDOW / STRIDE, closed=motion.chart.closed) @ drifts[scores.argmax(axis=1)]


def _band_contrast(cine: Slice, tags: TagPattern, motion: WallMotion, shifts: Floats) -> Floats:
    """Tag contrast in the wall when shifted outwards, near 1 unshifted, shape (along, frames, shifts)."""
    chart, along = motion.chart, motion.chart.stations(STATIONS)
    reach = int(chart.half_mm.max()) + REACH_MM
    outwards = np.arange(-reach, reach + 1)
    points = chart.points(along, np.zeros(1)) + chart.normals(along)[:, None] * outwards[:, None]
    pixels = motion.positions(points.reshape(-1, 2)).reshape(-1, *points.shape) / cine.spacing_mm
    half_mm = chart.interpolate(chart.half_mm, along[::STRIDE])
    bands = np.clip(half_mm[:, None, None] + 0.5 - np.abs(outwards[:, None] - shifts), 0, 1)
    detail = np.eye(STATIONS) - averaging(STATIONS, 3, closed=chart.closed)
    window = averaging(STATIONS, WINDOW, closed=chart.closed)[::STRIDE]

    in_step = np.zeros((len(pixels), len(window), len(outwards)))
    for source, vector in zip(tags.sources, tags.wave_vectors, strict=True):
        pairs = zip(cine.tag_images[source], pixels.astype(np.float32), strict=True)
        images = [cv2.remap(frame, at[..., 0], at[..., 1], cv2.INTER_LINEAR) for frame, at in pairs]
        phasors = window @ (detail @ images * np.exp(-1j * points @ vector))
        phase = np.angle((phasors.sum(axis=0) * bands[..., REACH_MM]).sum(axis=1, keepdims=True))
        in_step += (phasors * np.exp(-1j * phase)).real
    contrast = in_step.swapaxes(0, 1) @ bands
    for axis in (0, 1):
        contrast /= np.abs(contrast[..., REACH_MM, None]).mean(axis=axis, keepdims=True) + 1e-30
    return contrast
