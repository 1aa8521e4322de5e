"""Contours that follow a person's hand: solved around a pinned point, then carried to the other frames."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from myotag.core.arrays import Floats, Mask
from myotag.core.errors import InputError
from myotag.core.polygons import nearest_on, radii_along
from myotag.core.wall import Wall
from myotag.correction import Pin
from myotag.motion import WallMotion
from myotag.mrf import Solver
from myotag.review.bending import closeness, directions, nearby, outwards, whole
from myotag.segmentation.energy import Energy, Guide
from myotag.segmentation.evidence.maps import Evidence
from myotag.segmentation.model import Model
from myotag.segmentation.search import FROM_GUESS, Schedule, search
from myotag.segmentation.shape.control_points import layout_of, wall_through
from myotag.segmentation.validity import is_valid

# Stiffness of the guide that holds a contour in its bent shape: beside a pin the hand outweighs the
# image, and far from one the image decides. Chosen on six simulated slices, with displaced contours
# and with a hand that wants one border 2.5 mm from where the image shows it.
NEAR_PIN = 10.0
FAR_FROM_PIN = 0.15
# A start that moves whole contours must fit the image this much better than the one that bends them locally.
WHOLE_MOVE_COST = 30.0
# Under a weaker prior, repeated solves slide a pin's neighbours up against it, where they cannot be dragged.
MIN_SPACING_WEIGHT = 0.4
AROUND_PINS = Schedule((1.8, 0.6), rounds=5, whole_moves=False)
# Points whose `closeness` is above this stand for one place on the contour.
SAME_PLACE = 0.6
# Smaller changes of a control point are not carried to other frames.
MIN_CARRIED_MM = 1.0


@dataclass(frozen=True, eq=False)
class Pinning:
    """What it takes to solve one slice again. In both methods the last of `pins` is the new one."""

    evidence: Sequence[Evidence]
    model: Model
    solver: Solver

    def around(self, contours: Sequence[Wall], pins: Sequence[Pin], to_mm: Floats) -> Wall:
        """The new pin's frame, with that point at `to_mm` and its other pins where they were."""
        frame, point = pins[-1].frame, pins[-1].point
        current, held = contours[frame], _held(contours[frame], pins, frame)
        # Places that were pinned on other frames have been put right, so they stay if they can.
        vetted = np.isin(range(len(held)), [pin.point for pin in pins]) & (
            closeness(current)[point] < SAME_PLACE
        )
        # The prior is left out of the choice, as it prefers any move that keeps contours round.
        fit = Energy(self.evidence[frame], self.model.prior, replace(self.model.weights, within=0, between=0))
        options = []
        for cost, bend in ((0.0, nearby), (WHOLE_MOVE_COST, whole)):
            starts = chain(bend(current, held | vetted, point, to_mm), bend(current, held, point, to_mm))
            if (start := next(filter(is_valid, starts), None)) is not None:
                solved = self._solve(frame, wall_through(start), pins, held, AROUND_PINS)
                options.append((fit.totals(solved.points[None])[0] + cost, solved))
        if not options:
            raise InputError(
                "The contours would cross there. Move the point less far, or release a pin near it."
            )
        return min(options, key=lambda option: option[0])[1]

    def carried(
        self, contours: Sequence[Wall], pins: Sequence[Pin], before: Wall, motion: WallMotion | None
    ) -> tuple[Wall, ...]:
        """All frames, after the new pin's frame has changed from `before`."""
        source = pins[-1].frame
        after = contours[source]
        move = after.points - before.points
        moved = np.linalg.norm(move, axis=1) > MIN_CARRIED_MM
        moved[pins[-1].point] = True
        shares = _shares_by_time(after, pins, len(contours))
        if motion is not None:
            shares *= _shares_by_tracks(contours, source, move, moved, motion)
        walls = list(contours)
        for frame in set(range(len(contours))) - {source}:
            still = ~moved | _held(after, pins, frame) | (shares[frame] < 0.05)
            step = move * (shares[frame] * ~still)[:, None]
            starts = (contours[frame].points + share * step for share in (1.0, 0.7, 0.4))
            if (start := next(filter(is_valid, starts), None)) is not None:
                walls[frame] = self._solve(frame, wall_through(start), pins, still, FROM_GUESS)
        return tuple(walls)

    def _solve(self, frame: int, start: Wall, pins: Sequence[Pin], still: Mask, schedule: Schedule) -> Wall:
        # Pins of all frames count, or the image would undo here what was carried from there.
        near = closeness(start)[[pin.point for pin in pins]].max(axis=0)
        # Each further pin on a contour says again that the image misled it.
        endocardial = layout_of(start.points).is_endocardial
        inner = np.count_nonzero(endocardial[[pin.point for pin in pins]])
        far = FAR_FROM_PIN * np.maximum(np.where(endocardial, inner, len(pins) - inner), 1) ** 2
        guide = Guide.towards(start, far + NEAR_PIN * near**2)
        weights = replace(self.model.weights, within=max(self.model.weights.within, MIN_SPACING_WEIGHT))
        energy = Energy(self.evidence[frame], self.model.prior, weights, guide)
        return search(energy, start, schedule, solver=self.solver, pinned=still)


def _held(wall: Wall, pins: Sequence[Pin], frame: int) -> Mask:
    return np.isin(range(len(wall.points)), [pin.point for pin in pins if pin.frame == frame])


def _shares_by_time(contours: Wall, pins: Sequence[Pin], count: int) -> Floats:
    """A change fades towards a frame that has its own pin at that place. Shape (frames, points)."""
    source, shares = pins[-1].frame, np.ones((count, len(contours.points)))
    near = closeness(contours)
    for pin in pins:
        if pin.frame != source:
            way = np.clip((np.arange(count) - source) / (pin.frame - source), 0, 1)
            shares = np.minimum(shares, 1 - way[:, None] * near[pin.point])
    return shares


def _shares_by_tracks(
    contours: Sequence[Wall], source: int, move: Floats, moved: Mask, motion: WallMotion
) -> Floats:
    """How much of the move brings each point to the corrected border's tissue. Shape (frames, points).

    So a frame that was right already stays.
    """
    tissue = motion.origins(contours[source].points, source)
    shares, endocardial = [], layout_of(move).is_endocardial
    for own, track in zip(contours, motion.positions(tissue), strict=True):
        border = wall_through(track)
        gap, left = (_inside_mm(points, border) for points in (own.points, own.points + move))
        gain = gap - left
        for contour in (endocardial, ~endocardial):
            # Borders drift through the tissue, by as much as the untouched points show.
            if np.count_nonzero(untouched := contour & ~moved) > 3:
                gap[contour] -= np.median(gap[untouched])
        shares.append((gap * gain + MIN_CARRIED_MM**2) / (gain**2 + MIN_CARRIED_MM**2))
    return np.clip(shares, 0, 1)


def _inside_mm(points: Floats, border: Wall) -> Floats:
    """How far each control point lies inside its border, along the spoke or, in a U, across the border."""
    if not border.closed:
        inner, outer = np.split(points, 2)
        nearest = np.r_[nearest_on(border.endocardium, inner), nearest_on(border.epicardium, outer)]
        return np.vecdot(nearest - points, outwards(border))
    center = border.center
    outward = directions(points, center)
    inner, outer = (radii_along(line, center, outward) for line in (border.endocardium, border.epicardium))
    return np.where(layout_of(points).is_endocardial, inner, outer) - np.linalg.norm(points - center, axis=1)
