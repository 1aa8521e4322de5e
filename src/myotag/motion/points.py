"""Follow any points, given on any frame, with or without a wall."""

import warnings
from dataclasses import replace

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.polygons import spokes
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.motion.field import WallMotion
from myotag.motion.tracker import track
from myotag.tags import TagPattern

# Lengths in mm are an adult's, and scale with the heart.
# Points this near the wall move with it: the contours may be off by as much.
WALL_REACH_MM = 3.0
# Points outline a wall if they circle their centre at so many tag spacings, with no wider gap or scatter.
RING_RADII = (0.7, 15.0)
MAX_GAP_DEG = 65.0
MAX_SCATTER = 0.3
MIN_HALF_WALL_MM = 4.0
# With no wall to tell the heart's size, a ring's radius or else the tags' spacing does. These are an adult's
# least, typical and greatest.
ADULT_RADII_MM, ADULT_TAGS_MM = (8.0, 25.0, 45.0), (2.8, 7.0, 16.0)
# Elsewhere a disc is tracked, as a ring with a small hole. Lengths are in tag spacings.
PATCH_RADII = (0.25, 1.3)
PATCH_REACH = 0.8
# Finer tags count as this, so that a patch holds enough pixels.
LEAST_TAG_MM = 6.0
# A patch moves its points affinely, and has no confidence once its own tissue departs this far from that.
MAX_WARP_MM = 2.0


def track_points(
    cine: Slice,
    tags: TagPattern,
    points: Floats,
    *,
    frame: int | None = None,
    wall: Wall | None = None,
    motion: WallMotion | None = None,
) -> tuple[Floats, Floats]:
    """Positions, shape (frames, n, 2), and confidence, shape (frames, n), of points in image mm.

    The points lie on `frame`, by default the reference frame; `wall` always lies on the reference frame.
    Give its `motion` instead if it has been tracked already. With neither, points that form a ring stand in
    for a wall. The rest are followed in small patches, which suits solid tissue but is much less accurate
    in a heart wall.

    Lines in one direction show nothing of the motion along them, so points then move only across the lines:
    read ``positions @ direction``, and take the other component as unknown, not as zero. A warning says so.
    """
    start = tags.reference_frame if frame is None else frame
    positions = np.empty((len(cine.frames), *points.shape))
    confidence = np.empty(positions.shape[:2])
    waiting = np.ones(len(points), bool)

    if motion is None and wall is None and _form_a_ring(points, tags.spacing_mm):
        wall = _wall_through(points)
        if start != tags.reference_frame:
            wall = _wall_through(track(cine, tags, wall).origins(points, start))
    if motion is None and wall is not None:
        motion = track(cine, tags, wall)
    scale = motion.chart.scale if motion else _scale(tags.spacing_mm, ADULT_TAGS_MM)
    if motion is not None:
        origins = motion.origins(points, start)
        tracks = motion.positions(origins)
        misses = points - tracks[start]
        positions[:], confidence[:] = tracks + misses, motion.confidence(origins)
        away_mm = motion.chart.distance_mm(origins) + np.linalg.norm(misses, axis=1)
        waiting = away_mm > WALL_REACH_MM * scale
    tag_mm = max(tags.spacing_mm, LEAST_TAG_MM * scale)
    while waiting.any():
        near = waiting & (np.linalg.norm(points - points[waiting][0], axis=1) < PATCH_REACH * tag_mm)
        positions[:, near], confidence[:, near] = _in_a_patch(cine, tags, points[near], start, tag_mm, scale)
        waiting &= ~near
    if len(tags.wave_vectors) == 1:
        positions = points + (positions - points) @ np.linalg.pinv(tags.wave_vectors) @ tags.wave_vectors
        warnings.warn(
            f"Tag lines in one direction show only the motion at {round(tags.angles_deg[0]) % 180} degrees "
            "from x towards y. The points do not move along the lines, where their motion is unknown.",
            stacklevel=2,
        )
    # A track is no surer than the frame on which its point was placed.
    return positions, np.minimum(confidence, confidence[start])


def _in_a_patch(
    cine: Slice, tags: TagPattern, points: Floats, frame: int, tag_mm: float, scale: float
) -> tuple[Floats, Floats]:
    """Positions of a few neighbouring points, and the confidence that they share, shape (frames, 1)."""
    center = points.mean(axis=0)
    inner_mm, outer_mm = tag_mm * np.array(PATCH_RADII)
    disc = Wall.from_radii(center, np.full(16, inner_mm), np.full(24, outer_mm))
    motion = track(cine, tags, replace(disc, scale=scale))
    seeds = center + PATCH_REACH * tag_mm * spokes(16)
    rim = motion.positions(seeds)
    affine = np.linalg.pinv(np.c_[rim[frame], np.ones(len(seeds))]) @ rim
    positions, fitted = (np.c_[places, np.ones(len(places))] @ affine for places in (points, rim[frame]))
    warp_mm = np.linalg.norm(fitted - rim, axis=-1).max(axis=1)
    evenness = np.maximum(1 - warp_mm / (MAX_WARP_MM * scale), 0)
    return positions, np.minimum(motion.confidence(seeds).mean(axis=1), evenness)[:, None]


def _scale(length_mm: float, adult_mm: tuple[float, float, float]) -> float:
    least, typical, greatest = adult_mm
    return 1.0 if least <= length_mm <= greatest else float(length_mm / typical)


def _polar(points: Floats) -> tuple[Floats, Floats, Floats]:
    center = (points.min(axis=0) + points.max(axis=0)) / 2
    x, y = (points - center).T
    return center, np.arctan2(y, x), np.hypot(x, y)


def _form_a_ring(points: Floats, tag_mm: float) -> bool:
    if len(points) < 6:
        return False
    _, angles, radii = _polar(points)
    gaps = np.diff(np.sort(angles), append=angles.min() + 2 * np.pi)
    sized = RING_RADII[0] * tag_mm < radii.min() and radii.max() < RING_RADII[1] * tag_mm
    return bool(sized and gaps.max() < np.radians(MAX_GAP_DEG) and radii.std() < MAX_SCATTER * radii.mean())


def _wall_through(points: Floats) -> Wall:
    """A wall of even thickness about the oval that best fits the points."""
    center, angles, radii = _polar(points)
    scale = _scale(radii.mean(), ADULT_RADII_MM)

    def waves(at: np.ndarray) -> Floats:
        return np.stack([np.ones_like(at), np.cos(at), np.sin(at), np.cos(2 * at), np.sin(2 * at)], axis=1)

    fit = np.linalg.lstsq(waves(angles), radii)[0]
    # Points spread evenly over a wall lie 1 / sqrt(3) of its half thickness from the middle.
    half_mm = max(np.sqrt(3) * np.std(radii - waves(angles) @ fit), MIN_HALF_WALL_MM * scale)
    middle = waves(np.arange(32) * (np.pi / 16)) @ fit
    return replace(
        Wall.from_radii(center, np.maximum(middle - half_mm, scale), middle + half_mm), scale=scale
    )
