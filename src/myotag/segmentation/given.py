"""Walls from the user's masks, carried with the tissue to the frames that have none."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from myotag.core.arrays import Floats, Labels
from myotag.core.polygons import area, headings
from myotag.core.reasons import Reason
from myotag.core.ring import around
from myotag.core.study import Slice, Study
from myotag.core.wall import Label, Wall
from myotag.motion import WallMotion, carry_wall, track
from myotag.segmentation import quality
from myotag.segmentation.evidence.maps import Evidence
from myotag.segmentation.locate import wall_network
from myotag.segmentation.model import Model
from myotag.segmentation.observing import observe
from myotag.segmentation.pooling import shows_all_motion, taken_back
from myotag.segmentation.shape.tracing import trace_ring
from myotag.segmentation.size import ADULT_DIAMETER_MM, misfit, scale_of_protocol
from myotag.segmentation.spokes import cavity_center, first_guess, spoke_radii, valid_contours
from myotag.segmentation.support import Support, septum_ends, support
from myotag.segmentation.validity import is_valid
from myotag.segmentation.walls import Segmentation
from myotag.tags import TagPattern

NO_MASK = Reason("no-mask", "The masks show no wall around a cavity in this slice.")
OPEN_MASK = Reason("part-open", "The mask's wall does not close around the cavity.")
NOT_CARRIED = Reason("not-carried", "The mask cannot be carried to the other frames, so they repeat it.")
MISPLACED = Reason(
    "mask-misplaced",
    "The mask lies on the wall of another frame, or beside it. Check which frame it was drawn on.",
)
# Rounds of tracking a wall and taking the mask back along its motion.
ROUNDS = 2
# The estimate of a border's drift is about as noisy as the drift is large, so this share of it is believed.
DRIFT_SHARE = 0.6
# A mask is misplaced if it has less overlap than the first with a wall that the network sees with the second.
MIN_OVERLAP, CLEARLY_SEEN = 0.6, 0.85
# Or if it overlaps another frame's wall by the first, and by the second more than its own. In 16 real and
# simulated views, masks in their place gained 0.11 at most, and systolic ones on the reference frame 0.18.
GOOD_OVERLAP, MAX_GAIN = 0.8, 0.15


def scale_of_masks(
    study: Study, tags: Sequence[TagPattern | None], labels: Sequence[Labels], heart_size_mm: float | None
) -> float:
    """The scale of the heart that the masks show."""
    if heart_size_mm is not None:
        return heart_size_mm / ADULT_DIAMETER_MM
    scale = scale_of_protocol(study, tags)
    areas = [
        np.count_nonzero(masks, axis=(1, 2)).max() * np.prod(cine.spacing_mm)
        for cine, masks in zip(study.slices or study.long_axis, labels, strict=False)
    ]
    return scale * misfit([2 * np.sqrt(size / np.pi) / scale for size in areas if size])


def walls_of_masks(
    cine: Slice, tags: TagPattern | None, labels: Sequence[Labels], index: int, model: Model
) -> Segmentation:
    """One slice's walls. `labels` holds the masks of all slices, and `index` says which this is."""
    traced = {frame: trace_ring(mask, cine.spacing_mm) for frame, mask in enumerate(labels[index])}
    rings = {frame: ring for frame, ring in traced.items() if ring}
    if not rings:
        return Segmentation(reasons=(NO_MASK,))
    drawn = {frame: _control_points(wall) for frame, (wall, _) in rings.items()}
    reference, count = tags.reference_frame if tags else 0, len(cine.frames)
    nearest = [min(drawn, key=lambda own: abs(own - frame)) for frame in range(count)]
    evidence = observe(cine, tags, wall_network(model), drawn[nearest[reference]].center)
    walls, motion, reasons = [drawn[frame] for frame in nearest], None, []
    if len(drawn) < count:
        if tags and shows_all_motion(cine, tags):
            walls, motion = _carried(cine, tags, drawn, nearest, evidence[reference])
        else:
            reasons.append(NOT_CARRIED)
    shares = np.array([rings[frame][1] for frame in nearest])
    if shares.max() < 1 - quality.OPEN_SHARE:
        reasons.append(OPEN_MASK)
    if _misplaced(evidence, drawn) or fits_another_frame(evidence, drawn, nearest[reference], support):
        reasons.append(MISPLACED)
    shares = _closed_shares(shares, labels, index, evidence, walls, list(drawn))
    return Segmentation(
        tuple(walls),
        tuple(reasons),
        shares,
        septum_ends(evidence, walls, reference),
        drawn=tuple(drawn),
        motion=motion,
    )


def _control_points(wall: Wall) -> Wall:
    """Valid control points that enclose the same areas, which points on the borders would not."""
    center = wall.center
    radii = spoke_radii(wall, center)
    corners = valid_contours(center, radii)
    borders = ((wall.endocardium, corners.endocardium), (wall.epicardium, corners.epicardium))
    growth = np.sqrt([[area(border) / area(polygon)] for border, polygon in borders])
    return valid_contours(center, radii * growth)


def _carried(
    cine: Slice, tags: TagPattern, drawn: dict[int, Wall], nearest: Sequence[int], evidence: Evidence
) -> tuple[list[Wall], WallMotion]:
    """A wall for each frame, and the motion of the reference frame's."""
    reference, source = tags.reference_frame, nearest[tags.reference_frame]
    if source == reference:
        wall, motion = drawn[source], track(cine, tags, drawn[source])
    else:
        # Tracking starts from a wall on the reference frame, where the mask's own may lie on blood.
        starts = (drawn[source], first_guess(evidence, cavity_center(evidence, drawn[source].center)))
        trials = [_taken_back(cine, tags, drawn[source], source, start) for start in starts]
        wall, motion = max(
            trials, key=lambda trial: trial[1].quality[[reference, source]].mean() + trial[1].quality.mean()
        )
    carried = carry_wall(cine, tags, motion, wall)
    # Each frame is bent by as much as the drawn frames on either side differ from the carried wall.
    known = {reference: wall} | drawn
    gaps = {
        frame: _radii(own, carried[frame]) - _radii(carried[frame], carried[frame])
        for frame, own in known.items()
    }
    bends = between_frames(gaps, len(carried))
    walls = [_bent(moved, bend) for moved, bend in zip(carried, bends, strict=True)]
    return [known.get(frame, bent) for frame, bent in enumerate(walls)], motion


def between_frames(known: Mapping[int, Floats], count: int) -> Floats:
    """Arrays for all frames, linear between those that are known and constant beyond them."""
    frames = sorted(known)
    weights = [np.interp(range(count), frames, unit) for unit in np.eye(len(frames))]
    return np.tensordot(np.transpose(weights), [known[frame] for frame in frames], 1)


def _taken_back(
    cine: Slice, tags: TagPattern, mask: Wall, frame: int, start: Wall
) -> tuple[Wall, WallMotion]:
    """The reference frame's wall that moves on to a mask in another frame."""
    motion = track(cine, tags, start)
    for _ in range(ROUNDS):
        wall = taken_back(motion, {frame: mask})
        motion = track(cine, tags, wall)
    # Borders drift through the tissue as the heart moves through the plane.
    drift_mm = _radii(carry_wall(cine, tags, motion, wall)[frame], mask) - _radii(
        wall.through(motion.positions(wall.points)[frame]), mask
    )
    undrifted = _bent(mask, -DRIFT_SHARE * drift_mm)
    wall = _control_points(undrifted.through(motion.origins(undrifted.points, frame)))
    return wall, motion


def _radii(wall: Wall, about: Wall) -> Floats:
    return spoke_radii(wall, about.center)


def _bent(wall: Wall, outwards_mm: Floats) -> Wall:
    """The wall with its borders moved along the spokes, by amounts of shape (2, SPOKES)."""
    center = wall.center
    angles = np.angle((wall.points - center) @ [1, 1j])
    parts = np.split(angles, [len(wall.endocardium)])
    moves = np.concatenate([around(by, at) for by, at in zip(outwards_mm, parts, strict=True)])
    bent = wall.through(wall.points + moves[:, None] * headings(angles))
    return bent if is_valid(bent.points) else _control_points(bent)


def _misplaced(evidence: Sequence[Evidence], drawn: dict[int, Wall]) -> bool:
    def is_off(frame: int) -> bool:
        seen = first_guess(evidence[frame], cavity_center(evidence[frame], drawn[frame].center))
        clear = support(evidence[frame], seen).expected_dice > CLEARLY_SEEN
        return clear and support(evidence[frame], drawn[frame]).expected_dice < MIN_OVERLAP

    return sum(map(is_off, drawn)) > len(drawn) / 2


def fits_another_frame(
    evidence: Sequence[Evidence],
    drawn: Mapping[int, Wall],
    frame: int,
    support_of: Callable[[Evidence, Wall], Support],
) -> bool:
    """Whether the mask on `frame` belongs on another. Masks of all frames need no frame to be named."""
    if len(drawn) == len(evidence):
        return False
    overlaps = [support_of(seen, drawn[frame]).expected_dice for seen in evidence]
    return max(overlaps) > max(GOOD_OVERLAP, overlaps[frame] + MAX_GAIN)


def _closed_shares(
    shares: Floats,
    labels: Sequence[Labels],
    index: int,
    evidence: Sequence[Evidence],
    walls: Sequence[Wall],
    drawn: list[int],
) -> Floats:
    """How much of the ring has wall in each frame. In systole the ventricle leaves the most basal slices.

    The masks show that on the frames that they cover. On the others the network does, if it agrees with them.
    """
    seen = quality.closed_shares(list(map(support, evidence, walls)))
    if np.all(seen[drawn] >= shares[drawn] - quality.OPEN_SHARE):
        shares = np.where(np.isin(range(len(shares)), drawn), shares, np.minimum(shares, seen))
    labelled = [set(np.flatnonzero((masks == Label.MYOCARDIUM).any(axis=(1, 2)))) for masks in labels]
    for frame in set(range(len(shares))) - set(drawn):
        slices = [other for other, frames in enumerate(labelled) if frame in frames]
        if len(slices) > sum(map(bool, labelled)) / 2 and not slices[0] < index < slices[-1]:
            shares[frame] = 0
    return shares
