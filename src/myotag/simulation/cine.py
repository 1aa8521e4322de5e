"""Anatomy taken from an untagged, bright-blood cine image and its labels."""

from dataclasses import dataclass

import cv2
import numpy as np

from myotag.core.arrays import Floats, Images, Labels, Mask
from myotag.core.errors import InputError
from myotag.core.polygons import radii_along, spokes
from myotag.core.wall import Label, Wall
from myotag.segmentation.shape.tracing import trace_contours
from myotag.simulation.canvas import Canvas, ramp
from myotag.simulation.heart import Part

SPOKES = 120
DIRECTIONS = spokes(SPOKES)
HEART_REACH_MM = 96.0
HEART_STEP_MM = 0.6
CHEST_REACH_MM = 190.0
CHEST_STEP_MM = 1.25


@dataclass(frozen=True, eq=False)
class CineSlice:
    """An end-diastolic cine image, and what is known about it.

    Attributes
    ----------
    contours
        The wall, with a point on each spoke. A slice without a closed ring borrows a neighbour's, and
        is not `closed`.
    muscle, blood
        Typical brightness of each.
    right_ventricle
        Its mask. Without one it is taken to be the bright pool that lies along most of the wall.
    """

    image: Images
    spacing_mm: tuple[float, float]
    contours: Wall
    muscle: float
    blood: float
    level: float
    right_ventricle: Mask | None = None
    closed: bool = True


@dataclass(frozen=True, eq=False)
class Section:
    """A slice's tissues about the middle of its cavity, along the image's axes.

    Attributes
    ----------
    heart, chest
        What beats, and what surrounds it and goes on under it.
    parts, beating
        For each pixel of `heart`: its `Part`, and 1 if it moves with the heart.
    radii_mm
        Of endocardium and epicardium, on each spoke.
    """

    heart: Canvas
    chest: Canvas
    parts: Labels
    beating: Images
    radii_mm: tuple[Floats, Floats]
    closed: bool


def cine_slices(
    images: Images, labels: Labels, spacing_mm: tuple[float, float], right_ventricle: Mask | None = None
) -> list[CineSlice]:
    """Prepare a stack of shape (slices, rows, columns), ordered from base to apex."""
    traced = [trace_contours(mask, spacing_mm, inner=SPOKES, outer=SPOKES) for mask in labels]
    rings = {index: contours for index, contours in enumerate(traced) if contours is not None}
    if not rings:
        raise InputError("The labels show no closed ring of myocardium around a cavity to simulate from.")
    slices = []
    for index, image in enumerate(images):
        nearest = min(rings, key=lambda ring: abs(ring - index))
        muscle = float(np.median(images[nearest][labels[nearest] == Label.MYOCARDIUM])) + 1e-6
        blood = float(np.percentile(images[nearest][labels[nearest] == Label.CAVITY], 75))
        slices.append(
            CineSlice(
                image,
                spacing_mm,
                rings[nearest],
                muscle,
                max(blood, 1.5 * muscle),
                level=0.08 + 0.84 * (index - min(rings) + 0.5) / (max(rings) - min(rings) + 1),
                right_ventricle=None if right_ventricle is None else right_ventricle[index],
                closed=index in rings,
            )
        )
    return slices


def cine_section(
    cine: CineSlice, rng: np.random.Generator, *, thicken_mm: float = 0.0, clear_mm: float = 0.0
) -> Section:
    """Turn brightness into tissues.

    `thicken_mm` grows the wall into the cavity, and `clear_mm` keeps trabeculae that far from it.
    """
    center, spacing_mm = cine.contours.center, cine.spacing_mm
    inner = radii_along(cine.contours.endocardium, center, DIRECTIONS)
    outer = radii_along(cine.contours.epicardium, center, DIRECTIONS)
    inner = np.maximum(inner - thicken_mm, 0.5 * inner)

    def resampled(source: np.ndarray, canvas: Canvas) -> Images:
        scale = canvas.step_mm / np.array(spacing_mm)
        matrix = np.c_[np.diag(scale), center / spacing_mm - scale * (canvas.size // 2)]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(source.astype(np.float32), matrix, (canvas.size,) * 2, flags=flags)

    heart, chest = Canvas.blank(HEART_REACH_MM, HEART_STEP_MM), Canvas.blank(CHEST_REACH_MM, CHEST_STEP_MM)
    air = min(float(np.percentile(resampled(cine.image, heart)[60:-60, 60:-60], 6)), 0.7 * cine.muscle)
    tissue = air + rng.uniform(0.7, 1.3) * (cine.muscle - air)
    for canvas in (chest, heart):
        picture = resampled(cine.image, canvas)
        solid = 0.06 + 0.94 * ramp(picture, 0.6 * air + 0.4 * tissue, tissue)
        bright = ramp(picture, 1.2 * cine.muscle, cine.blood)
        fluid = ramp(canvas.noise(rng, 45), 0.8, 1.4)
        canvas.paint(
            np.ones_like(picture),
            muscle=0.4 * solid * (1 - bright),
            organ=0.6 * solid * (1 - bright),
            fat=bright * (1 - fluid),
            blood=bright * fluid,
        )

    epicardium, cavity = (heart.polygon(radii[:, None] * DIRECTIONS) for radii in (outer, inner))
    epicardium, cavity = cine.closed * epicardium, cine.closed * cavity
    pooled = ramp(picture, cine.muscle, 0.25 * cine.muscle + 0.75 * cine.blood)
    if cine.right_ventricle is None:
        right = _bright_pool_beside(heart, epicardium, pooled)
    else:
        right = (resampled(cine.right_ventricle, heart) > 0.5).astype(np.float32)
    right *= 1 - epicardium
    muscle = np.maximum(epicardium, heart.distance_from(right) < rng.uniform(1.5, 4))
    heart.paint(muscle, muscle=1 + 0.04 * heart.noise(rng, 8))
    # Dark pixels in a pool are papillary muscles and trabeculae, except for the blurred rim of the wall.
    pools = np.maximum(cavity, right)
    strands = (
        0.9 * ramp(1 - pooled, 0.3, 1.0) * ramp(heart.distance_from(1 - pools), clear_mm, clear_mm + 2.0)
    )
    heart.paint(pools, blood=1 - strands, muscle=strands)

    moving = heart.distance_from(_blurred(muscle, 8) + muscle) <= rng.uniform(0, 3)
    parts = np.zeros(moving.shape, np.uint8)
    for part, region in ((Part.RIGHT_VENTRICLE, right), (Part.MYOCARDIUM, epicardium), (Part.CAVITY, cavity)):
        parts[region > 0] = part
    _close_over(chest, heart, moving.astype(np.uint8))
    return Section(heart, chest, parts, moving.astype(np.float32), (inner, outer), cine.closed)


def _bright_pool_beside(heart: Canvas, epicardium: Images, pooled: Images) -> Images:
    away = heart.distance_from(epicardium)
    bright = ((_blurred(pooled, 2) > 0.5) & (away > 0) & (away < 42)).astype(np.float32)
    # Thin necks join the pool to fat, so only what is 8 mm wide counts.
    count, pools = cv2.connectedComponents((heart.distance_from(1 - bright) > 4).astype(np.uint8))
    contact = np.bincount(pools[away < 7], minlength=count)
    contact[0] = 0
    if contact.max() == 0:
        return np.zeros_like(pooled)
    pool = (heart.distance_from((pools == contact.argmax()).astype(np.float32)) < 5.5).astype(np.float32)
    return ((_blurred(np.maximum(pool, epicardium), 3) > 0.5) & (heart.distance_from(pool) < 3)).astype(
        np.float32
    )


def _close_over(chest: Canvas, heart: Canvas, beating: Labels) -> None:
    """Continue the surroundings under the heart, where they show when it contracts."""
    axis = ((np.arange(chest.size) - chest.size // 2) * chest.step_mm).astype(np.float32)
    hidden = cv2.dilate(heart.sample(beating, *np.meshgrid(axis, axis)), np.ones((3, 3), np.uint8)) > 0
    _, nearest = cv2.distanceTransformWithLabels(
        hidden.astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    chest.density[hidden] = chest.density[~hidden][nearest[hidden] - 1]


def _blurred(image: Images, sigma_px: float) -> Images:
    return cv2.GaussianBlur(image, (0, 0), sigma_px)
