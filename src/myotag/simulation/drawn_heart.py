"""Hearts drawn at random, at any level from the atria to beyond the tip."""

import numpy as np

from myotag.core.arrays import Floats, Images, Labels
from myotag.core.polygons import headings
from myotag.simulation.anatomy import HEART_REACH_MM, HEART_STEP_MM, Anatomy, Part, blurred
from myotag.simulation.canvas import (
    ANGLES,
    DIRECTIONS,
    Canvas,
    blob,
    log_uniform,
    ramp,
    sector,
    wobble,
)
from myotag.simulation.drawn_chest import draw_chest

# Levels, from the mitral valve (0) to the epicardial tip (1), at which the picture changes.
OUTFLOW_ENDS = 0.08
CAVITY_ENDS = 0.92
HEART_ENDS = 1.06


def draw_anatomy(subject: int, level: float, *, long_axis: bool = False, trabeculae: float = 1.0) -> Anatomy:
    """Draw one slice. The same `subject` (a seed) gives the same heart at every level.

    Below level 0 the slice holds atria, then an open ring up to `OUTFLOW_ENDS`, a closed ring up to
    `CAVITY_ENDS`, solid muscle, and nothing beyond `HEART_ENDS`. `trabeculae` scales their depth.
    """
    wall_rng, right_rng, rng, chest_rng = np.random.default_rng(subject).spawn(4)
    heart = Canvas.blank(HEART_REACH_MM, HEART_STEP_MM)
    inner, outer = _wall_radii(wall_rng, level, long_axis)
    epicardium = heart.polygon(outer[:, None] * DIRECTIONS)
    cavity = heart.polygon(inner[:, None] * DIRECTIONS) * (level < CAVITY_ENDS)
    right = _right_ventricle(heart, right_rng, outer, level, long_axis) * (1 - epicardium)
    right_wall = (heart.distance_from(right) < rng.uniform(1.2, 4.5)).astype(np.float32)
    muscle = np.maximum(epicardium, right_wall)

    # Epicardial fat fills the grooves and covers parts of the surface.
    cover_mm = rng.uniform(-2.5, 3.5) + 2.0 * heart.noise(rng, 25) + 2 * ramp(np.array(level), 0.7, 1.0)
    fat = (heart.distance_from(muscle) < cover_mm) | (blurred(muscle, rng.uniform(4, 14)) > 0.52)
    fat_share = rng.uniform(0.5, 1.0)
    heart.paint(fat.astype(np.float32), fat=fat_share, organ=1 - fat_share)
    heart.paint(muscle, muscle=1 + 0.04 * heart.noise(rng, 8))
    heart.paint(np.maximum(cavity, right), blood=1.0)
    _add_trabeculae(heart, rng, right, 1 - np.maximum(right, epicardium), depth_mm=rng.uniform(0, 10))
    _add_trabeculae(
        heart, rng, cavity, 1 - cavity, depth_mm=trabeculae * rng.uniform(0, 2 + 4 * max(level, 0))
    )
    _add_papillary_muscles(heart, rng, cavity, inner, level)

    parts = np.where(fat | (muscle > 0), Part.MOVES_WITH_HEART, Part.OUTSIDE).astype(np.uint8)
    parts[right > 0] = Part.RIGHT_VENTRICLE
    if 0 <= level < CAVITY_ENDS and not long_axis:
        parts[epicardium > 0] = Part.MYOCARDIUM
        parts[cavity > 0] = Part.CAVITY
    if level < OUTFLOW_ENDS or long_axis:
        _open_base(heart, rng, parts, inner, outer, level, long_axis)
    chest = draw_chest(chest_rng, (np.argwhere(parts)[::7, ::-1] - heart.size // 2) * heart.step_mm, level)
    if level > HEART_ENDS:
        parts[:] = Part.OUTSIDE
    closed_ring = OUTFLOW_ENDS <= level < CAVITY_ENDS and not long_axis
    return Anatomy(heart, chest, parts, inner, outer, level, closed_ring)


def _wall_radii(rng: np.random.Generator, level: float, long_axis: bool) -> tuple[Floats, Floats]:
    """Normal, dilated and hypertrophic walls, as a bullet that narrows towards the tip."""
    radius, thickness = [
        (rng.uniform(20, 30), rng.uniform(6, 11.5)),
        (rng.uniform(28, 40), rng.uniform(4.5, 9)),
        (rng.uniform(16, 27), rng.uniform(10, 18)),
    ][rng.choice(3, p=[0.55, 0.2, 0.25])]
    taper = np.sqrt(1 - np.clip(level / (CAVITY_ENDS + 0.01), 0, 0.985) ** rng.uniform(1.8, 3.2))
    outline = 1 + wobble(rng, 0, 0.07, 0.03, 0.012, 0.006) + level * wobble(rng, 0, 0.06, 0.04)
    outline -= rng.uniform(0, 0.14) * sector(np.pi, 1.0) * rng.integers(2)
    wall = thickness * (1 + wobble(rng, 0.1, 0.07, 0.05, 0.03)) * (1 - rng.uniform(0, 0.45) * level**2)
    wall *= 1 + sector(rng.normal(np.pi, 0.4), 1.8) * rng.uniform(0, 0.7) ** 2
    if rng.random() < 0.15:
        wall *= 1 - rng.uniform(0.2, 0.55) * sector(rng.uniform(0, 7), rng.uniform(1, 2.2))
    inner = radius * taper * outline
    if long_axis:
        length = rng.uniform(36, 50)
        inner = outline**0.5 / np.hypot(np.cos(ANGLES) / min(radius, length / 1.6), np.sin(ANGLES) / length)
    elif level < 0:
        wall = np.full_like(wall, rng.uniform(1.0, 2.5))
    elif level > CAVITY_ENDS:
        wall = wall * (1.3 - ramp(np.array(level), CAVITY_ENDS, HEART_ENDS))
    return inner, inner + np.maximum(wall, 3.5 if level >= 0 else 0)


def _right_ventricle(
    heart: Canvas, rng: np.random.Generator, outer: Floats, level: float, long_axis: bool
) -> Images:
    """A rounded triangle behind the septum, which shrinks faster than the left ventricle."""
    size = float(outer.mean())
    left = np.clip(1 - (max(level, 0) / rng.uniform(0.78, 1.1)) ** 2.5, 0, 1)
    depth = log_uniform(rng, 16, 42) * left
    towards = rng.normal(np.pi, 0.12)
    breadth = size * rng.uniform(0.85, 1.3) * (0.6 + 0.4 * left)
    outline = blob(
        rng,
        (0.35 * size + depth / 2) * headings(towards),
        (0.6 * size + depth / 2, breadth),
        towards + rng.normal(0, 0.25),
    )
    # The acute margin and the outflow tract make the corners.
    corners = sector(rng.normal(-0.7, 0.3), 0.3) * rng.uniform(0, 0.35)
    corners += sector(rng.normal(1.7, 0.2), 0.3) * rng.uniform(0, 0.4) * (1 - level)
    outline += (outline - outline.mean(axis=0)) * corners[:, None]
    if depth < 3 or (long_axis and rng.random() < 0.5):
        return np.zeros((heart.size, heart.size), np.float32)
    pool = heart.polygon(outline) * (1 - heart.polygon(outer[:, None] * DIRECTIONS))
    # Blood does not reach far into the wedges at the insertions.
    core = heart.distance_from(1 - pool) > 2.0
    return pool * (heart.distance_from(core.astype(np.float32)) < 3.0)


def _add_trabeculae(
    heart: Canvas, rng: np.random.Generator, pool: Images, wall: Images, *, depth_mm: float
) -> None:
    near_wall = 1 - ramp(heart.distance_from(wall), 0.0, depth_mm + 0.01)
    heart.paint(pool * near_wall * ramp(heart.noise(rng, 2.5), 0.0, 1.0), muscle=0.8, blood=0.2)


def _add_papillary_muscles(
    heart: Canvas, rng: np.random.Generator, cavity: Images, inner: Floats, level: float
) -> None:
    growth = np.clip(1.2 - abs(level - 0.5) / 0.28, 0, 1)
    for angle in (rng.normal(-0.6, 0.25), rng.normal(1.3, 0.25), rng.uniform(-1, 2)):
        size = rng.uniform(0.05, 0.22) * inner.mean() * growth
        reach = np.interp(angle, ANGLES, inner, period=2 * np.pi) - size * rng.uniform(0.6, 2.0)
        outline = blob(rng, reach * headings(angle), (size, size * rng.uniform(0.8, 1.5)), angle)
        heart.paint(heart.polygon(outline) * cavity, muscle=0.9, blood=0.1)


def _open_base(
    heart: Canvas,
    rng: np.random.Generator,
    parts: Labels,
    inner: Floats,
    outer: Floats,
    level: float,
    long_axis: bool,
) -> None:
    """Replace a stretch of wall by the outflow tract or an atrium, and add the great vessels."""
    angle = -np.pi / 2 if long_axis else rng.normal(4.0, 0.3)
    reach = np.interp(angle, ANGLES, (inner + outer) / 2, period=2 * np.pi)
    size = rng.uniform(16, 26) if long_axis else rng.uniform(10, 22)
    pools = [
        blob(
            rng,
            (reach + size * rng.uniform(0, 0.7 if long_axis else 0.3)) * headings(angle),
            (size * 1.2, size),
            angle,
        )
    ]
    for _ in range(3 if level < 0 else 0):
        pools.append(blob(rng, rng.uniform(25, 50) * headings(rng.uniform(2, 6)), (rng.uniform(9, 20),) * 2))
    for outline in pools:
        pool = heart.polygon(outline)
        lining = (heart.distance_from(pool) < rng.uniform(1, 3)) & (parts != Part.CAVITY)
        if level < 0 and not long_axis:
            heart.paint(lining.astype(np.float32), fat=0.4, muscle=0.5)
        else:
            heart.paint((lining & (parts == Part.OUTSIDE)).astype(np.float32), muscle=0.8)
        heart.paint(pool, blood=1.0)
        parts[lining & (parts == Part.OUTSIDE)] = Part.MOVES_WITH_HEART
        wall = (pool > 0) & (parts == Part.MYOCARDIUM)
        parts[wall] = Part.MOVES_WITH_HEART
