"""What surrounds a drawn heart: chest wall, lung, liver, stomach and bowel."""

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.polygons import headings
from myotag.simulation.anatomy import CHEST_REACH_MM, CHEST_STEP_MM
from myotag.simulation.canvas import Canvas, blob, ramp


def draw_chest(rng: np.random.Generator, heart_mm: Floats, level: float) -> Canvas:
    """Draw organs that touch, or nearly touch, a heart that covers the given points."""
    chest = Canvas.blank(CHEST_REACH_MM, CHEST_STEP_MM)
    apical = float(np.clip(level, 0, 1.2))

    def beside_heart(angle: float, radii: tuple[float, float], gap_mm: float) -> Floats:
        edge = (heart_mm @ headings(angle)).max()
        sideways = rng.normal(0, 0.15 * radii[1]) * headings(angle + np.pi / 2)
        return blob(rng, (edge + gap_mm + radii[0]) * headings(angle) + sideways, radii, angle)

    everywhere = np.ones((chest.size, chest.size), np.float32)
    vessels = ramp(chest.noise(rng, rng.uniform(2.5, 5)), 1.3, 2.6) * ramp(chest.noise(rng, 40), -0.5, 1)
    chest.paint(
        everywhere, organ=rng.uniform(0.02, 0.14), blood=vessels * rng.uniform(0.2, 1) * (1.3 - apical)
    )

    # Mediastinal and pericardial fat take the place of lung beside parts of the heart.
    for _ in range(rng.integers(0, 4)):
        outline = beside_heart(rng.uniform(0, 7), (rng.uniform(10, 28), rng.uniform(15, 45)), -18)
        share = ramp(chest.noise(rng, 14), -1.5, 0.5)
        chest.paint(chest.polygon(outline), fat=share, organ=0.8 * (1 - share))

    # The apex is often wedged between chest wall and diaphragm, with little lung beside it.
    if rng.random() < 0.65 * apical:
        outline = beside_heart(
            rng.normal(2.3, 0.7), (rng.uniform(45, 80), rng.uniform(45, 90)), -rng.uniform(20, 75)
        )
        share = ramp(chest.noise(rng, 20) + rng.normal(), -0.5, 1.0)
        chest.paint(chest.polygon(outline), fat=share, organ=0.5 * (1 - share), muscle=0.5 * (1 - share))

    below = rng.normal(np.pi / 2, 0.3)
    gap = rng.uniform(-12, 6) + 20 * rng.random() ** 4
    abdomen = chest.polygon(beside_heart(below, (rng.uniform(70, 110), rng.uniform(70, 150)), gap))
    bowel = chest.noise(rng, rng.uniform(9, 22)) + 0.3 * chest.noise(rng, 4)
    chest.paint(
        abdomen,
        fat=ramp(bowel, 0.0, 0.6),
        organ=0.9 * ramp(bowel, 0.6, 0.0) * ramp(bowel, -1.9, -1.3),
    )
    liver = beside_heart(below + rng.uniform(0.1, 0.8), (rng.uniform(35, 70), rng.uniform(45, 90)), gap)
    veins = ramp(chest.noise(rng, 6), 1.9, 2.5)
    chest.paint(chest.polygon(liver), organ=(1 + 0.04 * chest.noise(rng, 6)) * (1 - veins), blood=1.2 * veins)
    if rng.random() < 0.75:
        size = (rng.uniform(14, 40), rng.uniform(18, 45))
        stomach = chest.polygon(beside_heart(below - rng.uniform(0.2, 1.5), size, gap + rng.uniform(4, 14)))
        inside = chest.distance_from(1 - stomach) + 1.5 * chest.noise(rng, 7) > rng.uniform(2, 9)
        chest.paint((chest.distance_from(stomach) < rng.uniform(0, 4)).astype(np.float32), fat=1.0)
        chest.paint(stomach, organ=0.5, muscle=0.5)
        contents = rng.uniform(0.5, 1.4) * ramp(
            chest.noise(rng, rng.uniform(4, 30)), -2.0, rng.uniform(-1.5, 1)
        )
        stirred = rng.random()
        chest.paint(stomach * inside, blood=contents * stirred, muscle=contents * (1 - stirred))
    if rng.random() < 0.7 - apical:
        size_mm = rng.uniform(8, 15)
        aorta = chest.polygon(beside_heart(rng.normal(0.3, 0.7), (size_mm, size_mm), rng.uniform(0, 30)))
        chest.paint((chest.distance_from(aorta) < rng.uniform(1.5, 5)).astype(np.float32), organ=0.6, fat=0.3)
        chest.paint(aorta, blood=1.2)

    # The rib cage closes in on the heart towards the apex.
    front = rng.normal(3.9, 0.45)
    radii = (rng.uniform(85, 130) - 45 * apical, rng.uniform(110, 170) - 30 * apical)
    cage = beside_heart(front, radii, rng.uniform(-3, 5) + 14 * rng.random() ** 3 - 2 * radii[0])
    cage += headings(front) * max(0, (heart_mm @ headings(front)).max() - (cage @ headings(front)).max())
    depth = chest.distance_from(chest.polygon(cage))
    muscle_mm = rng.uniform(8, 26) + 3 * chest.noise(rng, 50)
    marbling = ramp(chest.noise(rng, 7), 0.6, 1.6) * rng.random()
    ribs = 1 - ramp(chest.noise(rng, 11), 0.9, 1.5) * (depth < 12) * rng.uniform(0.2, 0.9)
    chest.paint(ramp(depth, 0, 2), muscle=0.9 * (1 - marbling) * ribs, fat=marbling * ribs)
    chest.paint(ramp(depth - muscle_mm, 0, 2), fat=1 + 0.08 * chest.noise(rng, 6))
    chest.paint(ramp(depth - muscle_mm - rng.uniform(3, 25), 0, 2))
    return chest
