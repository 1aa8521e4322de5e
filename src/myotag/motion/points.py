"""Follow any points, given on any frame, with or without a wall."""

import warnings
from dataclasses import replace

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.motion.field import WallMotion
from myotag.motion.lattice import Lattice
from myotag.motion.patches import Patches
from myotag.motion.tracker import track
from myotag.tags import TagPattern

# Lengths in mm are an adult's, and scale with the heart.
# The side of the lattice's cells, which keeps a healthy wall within about 0.01 mm of its own motion.
CELL_MM = 1.25
# The lattice reaches this far beyond the wall and the points, or further if those have yet to be taken back.
MARGIN_MM, TRAVEL_MM = 4.0, 10.0
# Tissue this near the wall moves with it: the contours may be off by as much.
WALL_REACH_MM = 2.0
# Between these distances outside the wall, tissue comes to follow its own tags, to within the third length.
FREE_MM, YIELD_MM = (3.0, 8.0), 1.5
# Confidence is gone once a point has been moved this far from where its tags put it.
MAX_COMPROMISE_MM = 2.0
# Points outline a wall if they circle their centre at so many tag spacings, with no wider gap or scatter.
RING_RADII = (0.7, 15.0)
MAX_GAP_DEG = 65.0
MAX_SCATTER = 0.3
MIN_HALF_WALL_MM = 4.0
# With no wall to tell the heart's size, a ring's radius or else the tags' spacing does. These are an adult's
# least, typical and greatest.
ADULT_RADII_MM, ADULT_TAGS_MM = (8.0, 25.0, 45.0), (2.8, 7.0, 16.0)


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
    for a wall. Tissue outside it is followed in small patches, which suits solid tissue but is much less
    accurate in a heart wall.

    All tracks belong to one motion of the plane, which is continuous and never folds. Where that has to
    depart from the tags, as where the heart slides along the liver or its cavity closes, confidence falls.

    Lines in one direction show nothing of the motion along them, so points then move only across the lines:
    read ``positions @ direction``, and take the other component as unknown, not as zero. A warning says so.
    """
    start = tags.reference_frame if frame is None else frame
    if motion is None and wall is None and _form_a_ring(points, tags.spacing_mm):
        wall = _wall_through(points)
        if start != tags.reference_frame:
            wall = _wall_through(track(cine, tags, wall).origins(points, start))
    if motion is None and wall is not None:
        motion = track(cine, tags, wall)
    lattice, moves, sure = _plane_motion(cine, tags, motion, points, start)
    origins = points if start == tags.reference_frame else lattice.origins(moves[start], points)
    tracks, confidence = lattice.at(moves, origins), lattice.at(sure, origins)
    positions = points + (tracks - tracks[start])
    if len(tags.wave_vectors) == 1:
        positions = points + (positions - points) @ np.linalg.pinv(tags.wave_vectors) @ tags.wave_vectors
        warnings.warn(
            f"Tag lines in one direction show only the motion at {round(tags.angles_deg[0]) % 180} degrees "
            "from x towards y. The points do not move along the lines, where their motion is unknown.",
            stacklevel=2,
        )
    # A track is no surer than the frame on which its point was placed.
    return positions, np.minimum(confidence, confidence[start])


def _plane_motion(
    cine: Slice, tags: TagPattern, motion: WallMotion | None, points: Floats, frame: int
) -> tuple[Lattice, Floats, Floats]:
    """A lattice over the wall and this frame's points, and its nodes' moves and confidence in each frame."""
    scale = motion.chart.scale if motion else _scale(tags.spacing_mm, ADULT_TAGS_MM)
    outline = [motion.chart.points(motion.chart.stations(32), np.ones(1))[:, 0]] if motion else []
    covered = np.concatenate([points, *outline])
    margin_mm = scale * (MARGIN_MM + TRAVEL_MM * (frame != tags.reference_frame))
    lattice = Lattice(covered.min(axis=0) - margin_mm, covered.max(axis=0) + margin_mm, CELL_MM * scale)
    nodes, patches = lattice.nodes, Patches(cine, tags, scale)
    origins = motion.origins(points, frame) if motion and frame != motion.reference_frame else points

    def outside_mm(places: Floats) -> Floats:
        """In an adult's mm, and 0 in the cavity, whose blood cannot be followed."""
        if motion is None:
            return np.full(len(places), np.inf)
        return motion.chart.distance_mm(places) / scale * (motion.chart.locate(places)[1] > 0)

    centers = patches.around(points[outside_mm(origins) > WALL_REACH_MM])
    moves, confidence, weights = patches.blended(centers[outside_mm(centers) > FREE_MM[0]], nodes)
    freedom = np.interp(outside_mm(nodes), FREE_MM, (0, 1))
    sources: list[tuple[Floats, Floats]] = [(moves, confidence * freedom)]
    held = np.zeros(len(nodes), bool)
    if motion is not None:
        own, held = motion.positions(nodes) - nodes, motion.chart.distance_mm(nodes) < WALL_REACH_MM * scale
        sources.append((own, motion.confidence(nodes)))
        moves = np.where(held[:, None], own, moves)
    moves = lattice.filled(moves, weights * freedom * (CELL_MM / YIELD_MM) ** 2, held)
    moves = np.array(list(map(lattice.untangled, moves)))
    kept = [
        sure * (1 - np.linalg.norm(moves - wanted, axis=-1) / (MAX_COMPROMISE_MM * scale))
        for wanted, sure in sources
    ]
    return lattice, moves, np.maximum(np.max(kept, axis=0), 0)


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
