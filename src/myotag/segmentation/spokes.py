"""The wall as seen along spokes from the cavity, and a first guess at it."""

import numpy as np

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats, Images
from myotag.core.polygons import radii_along, spokes
from myotag.core.wall import Wall
from myotag.segmentation.evidence.maps import Evidence
from myotag.segmentation.evidence.window import STEP_MM
from myotag.segmentation.shape.control_points import ENDOCARDIAL_POINTS, POINTS, wall_through
from myotag.segmentation.validity import MIN_RADIUS_MM, MIN_WALL_MM, is_valid

# A multiple of both 16 and 24, so that the control points lie on spokes.
SPOKES = 48
DIRECTIONS = spokes(SPOKES)
CONTROL_SPOKES = np.r_[0:SPOKES:3, 0:SPOKES:2]
# The control points of each border lie this much further out than a circle of their polygon's area.
CORNER_GROWTH = np.sinc(2 / np.array([[ENDOCARDIAL_POINTS], [POINTS - ENDOCARDIAL_POINTS]])) ** -0.5
RADII_MM = np.arange(0.5, 58, 1.0)
FIVE_NEIGHBOURS = (np.arange(SPOKES)[:, None] + np.arange(-2, 3)) % SPOKES
# Pools further than about this from the point at hand do not draw its centre.
CAVITY_REACH_MM = 40.0


def cavity_center(evidence: Evidence, near_mm: Floats) -> Floats:
    """The middle of the likely cavity around a point; of the wall, where there is hardly a cavity."""
    window = evidence.window
    corner_mm = window.origin_mm - window.upright(near_mm)
    return window.to_image((_cavity_offset(evidence.shares, corner_mm) - corner_mm) / STEP_MM)


@kernel(fastmath=FAST)
def _cavity_offset(shares: Images, corner_mm: Floats) -> Floats:
    size = shares.shape[1]
    offsets, nearness = np.empty((2, size)), np.empty((2, size))
    for axis in range(2):
        for pixel in range(size):
            offsets[axis, pixel] = corner_mm[axis] + STEP_MM * pixel
            nearness[axis, pixel] = np.exp(-((offsets[axis, pixel] / CAVITY_REACH_MM) ** 4))
    mass = x = y = 0.0
    for row in range(size):
        for column in range(size):
            weight = shares[1, row, column] ** 2 + 0.02 * shares[2, row, column] ** 2
            weight *= nearness[0, column] * nearness[1, row]
            mass, x, y = mass + weight, x + weight * offsets[0, column], y + weight * offsets[1, row]
    return np.array((x / (mass + 0.1), y / (mass + 0.1)))


@kernel
def fan(center_mm: Floats) -> Floats:
    """The points at `RADII_MM` on each spoke, shape (SPOKES, radii, 2)."""
    points = np.empty((SPOKES, len(RADII_MM), 2))
    for spoke in range(SPOKES):
        for sample in range(len(RADII_MM)):
            for axis in range(2):
                points[spoke, sample, axis] = center_mm[axis] + RADII_MM[sample] * DIRECTIONS[spoke, axis]
    return points


@kernel
def cheapest_borders(profiles: Images) -> Floats:
    """On each spoke, the endocardium and the epicardium beyond it that minimise the regional term.

    `profiles` holds the two log-ratios along the spokes, shape (2, spokes, samples). The result, shape
    (2, spokes), is in samples.
    """
    borders = np.empty(profiles.shape[:2])
    for spoke in range(profiles.shape[1]):
        cavity = heart = 0.0
        least_cavity = least = np.inf
        candidate = inner = outer = 0
        for sample in range(1, profiles.shape[2] - 1):
            cavity += profiles[0, spoke, sample - 1]
            heart += profiles[1, spoke, sample]
            if cavity < least_cavity:
                least_cavity, candidate = cavity, sample - 1
            if least_cavity + heart < least:
                least, inner, outer = least_cavity + heart, candidate, sample
        for contour, last in enumerate((inner, outer)):
            before, after = profiles[contour, spoke, last], profiles[contour, spoke, last + 1]
            borders[contour, spoke] = last + min(max(-before / max(after - before, 1e-6), 0.0), 0.999)
    return borders


def first_guess(evidence: Evidence, center_mm: Floats) -> Wall:
    """Valid contours from each spoke's own evidence."""
    radii = RADII_MM[0] + cheapest_borders(evidence.sample(evidence.log_ratios, fan(center_mm)))
    return valid_contours(center_mm, CORNER_GROWTH * np.sort(radii.take(FIVE_NEIGHBOURS, axis=1))[..., 2])


def valid_contours(center_mm: Floats, radii_mm: Floats) -> Wall:
    """Control points from radii of shape (2, SPOKES), made rounder until they are simple and nested."""
    for kept in (1.0, 0.6, 0.3, 0.0):
        if is_valid(points := _control_points(center_mm, radii_mm, kept)):
            break
    return wall_through(points)


@kernel
def _control_points(center_mm: Floats, radii_mm: Floats, kept: float) -> Floats:
    """The share `kept` of each radius's departure from a circle remains."""
    radii, means = np.empty((2, SPOKES)), np.zeros(2)
    for spoke in range(SPOKES):
        radii[0, spoke] = max(radii_mm[0, spoke], 2 * MIN_RADIUS_MM)
        radii[1, spoke] = max(radii_mm[1, spoke], radii[0, spoke] + 2 * MIN_WALL_MM)
        means[0], means[1] = means[0] + radii[0, spoke] / SPOKES, means[1] + radii[1, spoke] / SPOKES
    points = np.empty((POINTS, 2))
    for point in range(POINTS):
        contour, spoke = int(point >= ENDOCARDIAL_POINTS), CONTROL_SPOKES[point]
        radius = kept * radii[contour, spoke] + (1 - kept) * means[contour]
        for axis in range(2):
            points[point, axis] = center_mm[axis] + radius * DIRECTIONS[spoke, axis]
    return points


def spoke_radii(contours: Wall, center_mm: Floats) -> Floats:
    """Endocardial and epicardial radius on each spoke, shape (2, SPOKES)."""
    return np.array(
        [radii_along(line, center_mm, DIRECTIONS) for line in (contours.endocardium, contours.epicardium)]
    )
