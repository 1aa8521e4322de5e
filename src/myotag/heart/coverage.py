"""What the views showed: where the fit can be believed, what it determines, and when it needs a look."""

from collections.abc import Sequence

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.reasons import Reason
from myotag.heart.basis import Basis
from myotag.heart.inputs import View
from myotag.heart.motion_fit import MotionFit
from myotag.heart.observing import Equations
from myotag.heart.shape import Shape
from myotag.heart.shape_fit import ShapeFit

# The table of confidence: its rows and columns, and the polar angle of its last row.
QUALITY_SHAPE, QUALITY_POLAR = (10, 16), 2.25
# A tag vouches for the wall within about this distance, in an adult's mm. With the doubt, which counts like
# that many equations of no weight, confidence falls to a half about 25 mm from a good slice.
VOUCHING_MM, DOUBT = 12.0, 2.0
# So many equations of full weight, at end-systole, show a direction of motion.
ENOUGH = 6.0
# Twist needs them before the first of these places, and beyond the second.
HALVES = (0.45, 0.55)
# A view is at odds with the fit if its contours or tags miss it, or it had to be shifted, by this much in an
# adult's mm. Good studies stay well below each. So large a share of the views may be.
MAX_CONTOUR_MISS_MM, MAX_TAG_MISS_MM, MAX_SHIFT_MM = 2.5, 1.5, 12.0
FAULTY_SHARE = 0.3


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


def measured(
    basis: Basis, shape: Shape, tags: Equations, motion: MotionFit, reference: int
) -> tuple[str, ...]:
    """Which kinds of motion the tags show; see `Heart.shows`."""
    points, (x, y, z) = tags.positions[reference, tags.samples], tags.directions
    say, places = motion.belief[motion.furthest], shape.places(basis, points)
    # Near the axis, a plane that misses it a little would seem to show turning.
    turning = (y * points[:, 0] - x * points[:, 1]) / np.maximum(
        np.hypot(*points[:, :2].T), basis.radii_mm[0] / 2
    )
    sideways = say * (np.abs(turning) > 0.5)
    amounts = {
        "circumference": say @ (np.abs(z) < 0.9),
        "length": say @ (np.abs(z) > 0.5),
        "sectors": sideways.sum(),
        "twist": min(sideways @ (places < HALVES[0]), sideways @ (places > HALVES[1])),
    }
    return tuple(name for name, amount in amounts.items() if amount >= ENOUGH)


def view_weights(tags: Equations, belief: Floats, count: int) -> Floats:
    """For each view, the mean weight that its equations kept."""
    kept, offered = (np.bincount(tags.groups, share, count)[:count] for share in (belief.mean(axis=0), None))
    return kept / np.maximum(offered, 1)


def doubts(
    views: Sequence[View], places: Floats, shape: ShapeFit, tags: Equations, motion: MotionFit, agreed: Floats
) -> tuple[Reason, ...]:
    """One poor view among good ones fades out. These are the faults of a study as a whole."""
    say = np.array([view.weight * bool(view.walls) for view in views]) * ~(np.abs(places - 0.5) > 0.5)
    tagged = np.sign(say) * np.bincount(tags.groups, tags.weights[motion.furthest], len(views))[: len(views)]
    tag_misses = motion.misses_mm[motion.furthest, : len(views)]
    if np.count_nonzero(say) < 2 or say @ (shape.misses_mm > MAX_CONTOUR_MISS_MM) > FAULTY_SHARE * say.sum():
        return (Reason("contours-disagree", "The views' contours do not lie on one smooth ventricle."),)
    if tagged @ ((tag_misses > MAX_TAG_MISS_MM) | (agreed < 0.5)) > FAULTY_SHARE * tagged.sum():
        return (Reason("tags-disagree", "The views' tags do not show one and the same beat."),)
    if say @ (np.linalg.norm(shape.shifts, axis=1) > MAX_SHIFT_MM) > FAULTY_SHARE * say.sum():
        sentence = (
            "The heart lies in very different places in the breath-holds, so they may be wrongly aligned."
        )
        return (Reason("far-apart", sentence),)
    return ()
