"""What the views showed: where the fit can be believed, what it determines, and when it needs a look."""

from collections.abc import Sequence

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.reasons import Reason
from myotag.heart.basis import Basis
from myotag.heart.inputs import View
from myotag.heart.observing import Equations
from myotag.heart.shape import Shape

# The table of confidence: its rows and columns, and the polar angle of its last row.
QUALITY_SHAPE, QUALITY_POLAR = (10, 16), 2.25
# A tag vouches for the wall within about this distance, in an adult's mm. With the doubt, which counts like
# that many equations of no weight, confidence falls to a half about 25 mm from a good slice.
VOUCHING_MM, DOUBT = 12.0, 2.0
# So many equations of full weight, in the mean over the frames, show a direction of motion.
ENOUGH = 6.0
# Twist needs them before the first of these places, and beyond the second.
TWIST_PLACES = (0.45, 0.55)
# Views disagree if the typical one's contours or tags miss the fit by this much, in an adult's mm. Good
# studies reach half of it.
MAX_CONTOUR_MISS_MM, MAX_TAG_MISS_MM = 2.5, 1.5
# Breath-holds that differ by this much are aligned, but perhaps wrongly.
MAX_SHIFT_MM = 12.0


def quality_table(basis: Basis, tags: Equations, belief: Floats, reference: int) -> Floats:
    """Confidence by frame, polar angle and angle around: how well the best tags nearby held."""
    rows, columns = QUALITY_SHAPE
    rays = basis.on_ellipsoid(
        np.arange(columns) * (2 * np.pi / columns), np.linspace(0, QUALITY_POLAR, rows)[:, None]
    )
    rays = rays.reshape(-1, 3)
    nodes, points = rays * (basis.surfaces.at(rays)[:, 0] @ basis.middle)[:, None], tags.positions[reference]
    squares = np.vecdot(points, points)[:, None] - 2 * points @ nodes.T + np.vecdot(nodes, nodes)
    near = np.exp(-squares / (2 * VOUCHING_MM**2))[tags.samples]
    # Weights are squares of confidence.
    return (belief**1.5 @ near / (belief @ near + DOUBT)).reshape(-1, rows, columns)


def measured(basis: Basis, shape: Shape, tags: Equations, belief: Floats, reference: int) -> tuple[str, ...]:
    """Which kinds of motion the tags show; see `Heart.shows`."""
    points, (x, y, z) = tags.positions[reference, tags.samples], tags.directions
    say, places = belief[reference + 1 :].mean(axis=0), shape.places(basis, points)
    # Near the axis, a plane that misses it a little would seem to show turning.
    turning = (y * points[:, 0] - x * points[:, 1]) / np.maximum(
        np.hypot(*points[:, :2].T), basis.radii_mm[0] / 2
    )
    sideways = say * (np.abs(turning) > 0.5)
    amounts = {
        "circumference": say @ (np.abs(z) < 0.9),
        "length": say @ (np.abs(z) > 0.5),
        "sectors": sideways.sum(),
        "twist": min(sideways @ (places < TWIST_PLACES[0]), sideways @ (places > TWIST_PLACES[1])),
    }
    return tuple(name for name, amount in amounts.items() if amount >= ENOUGH)


def view_weights(tags: Equations, belief: Floats, count: int) -> Floats:
    """For each view, the mean weight that its equations kept."""
    kept, offered = (np.bincount(tags.groups, each, count)[:count] for each in (belief.mean(axis=0), None))
    return kept / np.maximum(offered, 1)


def doubts(
    views: Sequence[View], places: Floats, contour_misses: Floats, tag_misses: Floats, shifts: Floats
) -> tuple[Reason, ...]:
    """One poor view fades out. These are the faults of a study as a whole. Misses and shifts are by view."""
    inside = [
        index
        for index, view in enumerate(views)
        if view.walls and view.weight and not abs(places[index] - 0.5) > 0.5
    ]
    reasons = []
    if len(inside) < 2 or np.median(contour_misses[inside]) > MAX_CONTOUR_MISS_MM:
        reasons.append(Reason("contours-disagree", "The views' contours do not lie on one smooth ventricle."))
    elif np.median(tag_misses[inside]) > MAX_TAG_MISS_MM:
        reasons.append(Reason("tags-disagree", "The views' tags do not show one and the same beat."))
    if inside and np.linalg.norm(shifts[inside], axis=1).max() > MAX_SHIFT_MM:
        sentence = (
            "The heart lies in very different places in the breath-holds, so they may be wrongly aligned."
        )
        reasons.append(Reason("far-apart", sentence))
    return tuple(reasons)
