"""A simulated ventricle taken out of its chest.

Physical and numerical phantoms show a wall in air, in a flat grey or in still tags. A network that has seen
only chests takes the chest for a sign of the ventricle, and refuses them.
"""

import cv2
import numpy as np

from myotag.core.arrays import Images
from myotag.simulation.heart import Part
from myotag.simulation.scan import Scan
from myotag.tags import find_tags


def in_plain_surroundings(scan: Scan, rng: np.random.Generator) -> tuple[Images, np.ndarray]:
    """The frames with all but the wall, and some of the blood, painted over; and which `Part` values stay."""
    frames, parts = scan.slice.magnitudes, scan.parts
    wall = parts == Part.MYOCARDIUM
    lines, ages = _tag_lines(scan, wall[scan.reference_frame], rng), scan.protocol.times_ms[:, None, None]
    ages = np.where(ages < 0, scan.subject.beat.cycle_ms, ages)
    fading = np.exp(-ages / scan.protocol.fading_ms)
    muscle = np.array([image[mask].mean() for image, mask in zip(frames, wall, strict=True)])[:, None, None]
    muscle = muscle / (1 - fading * lines.mean())

    level = rng.choice([0, rng.uniform(0.15, 0.7), rng.uniform(0.6, 1.25)], p=[0.25, 0.35, 0.4])
    outside = level * (1 - fading * lines * (rng.random() < 0.75))
    y, x = np.indices(frames.shape[1:]) / frames.shape[1] - rng.normal(0.5, 0.05, (2, 1, 1))
    outside = outside * (np.hypot(x, y) < rng.uniform(0.35, 0.9))
    pools = np.array([Part.CAVITY, Part.LEFT_ATRIUM, Part.RIGHT_VENTRICLE])[rng.random(3) < [1, 0.5, 0.25]]
    blood = rng.choice([0, rng.uniform(0.1, 1.6)], p=[0.15, 0.85])
    blood = blood * (1 - lines * np.exp(-ages / rng.uniform(5, 80)))
    painted = muscle * np.where(np.isin(parts, pools), blood, outside)
    real, imaginary = rng.standard_normal((2, *frames.shape), np.float32) * muscle.mean() / scan.protocol.snr
    painted = np.hypot(painted + real, imaginary)

    kept = wall | np.isin(parts, pools) if rng.random() < 0.3 else wall
    shares = np.stack([cv2.GaussianBlur(each.astype(np.float32), (3, 3), 0.5) for each in kept])
    return (shares * frames + (1 - shares) * painted).astype(np.float32), pools


def _tag_lines(scan: Scan, wall: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """How much signal fresh tags take from still tissue, in step with those of the wall."""
    tags, left = find_tags(scan.slice), np.ones(wall.shape)
    image, sharpness = scan.slice.magnitudes[scan.reference_frame][wall], rng.uniform(1, 3)
    places = np.moveaxis(np.indices(wall.shape)[::-1], 0, -1) * scan.slice.spacing_mm
    for vector in tags.wave_vectors if tags else ():
        phases = places @ vector
        offset = np.angle((image - image.mean()) @ np.exp(-1j * phases[wall]))
        left *= 1 - (0.5 - 0.5 * np.cos(phases + offset)) ** sharpness
    return 1 - left
