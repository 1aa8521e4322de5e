"""Undo a slip by a tag, given where one point of the wall is in one frame.

The stretch of wall around the point forgets its tracks, takes the shape that the prior gives it between the
point and the rest of the wall, and locks on to the tags there. That is carried from frame to frame, for as
long as it explains the images better than the first tracks did.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from myotag.core.arrays import Floats, Indices, Mask
from myotag.core.study import Slice
from myotag.motion.equations import factorise, solve
from myotag.motion.field import PROFILES, WallMotion
from myotag.motion.mesh import Mesh
from myotag.motion.registration import Registration
from myotag.tags import TagPattern

# A person drops a node within this share of the tags' spacing from the place that they mean.
SNAP_TAGS = 0.3
# Stretches that may have slipped, as shares of the wall before and after the point.
STRETCHES = ((0.15, 0.15), (0.25, 0.25), (0.15, 0.35), (0.35, 0.15), (0.4, 0.4))
# Weight of the prior in comparing two fits: about that of an end-systolic frame in the joint fit.
STIFFNESS = 2.0
# Other tags get this benefit of the doubt, as a share of the first fit's cost. Any worse are not meant.
BENEFIT = 0.1
# A path costs the square of the wall's longest step between each two frames, over this.
PACE_MM = 0.35
# A fit that has come this near to the first tracks has rejoined them.
REJOINED_MM = 0.5
# Per mm²: far more than the prior pulls.
HOLD = 1e3


class Relocking(Registration):
    """`unknowns` start as those of a motion, and `relock` changes them."""

    def __init__(self, cine: Slice, tags: TagPattern, motion: WallMotion) -> None:
        mesh = Mesh(motion.chart, tags.spacing_mm, cells=motion.cells, profiles=motion.profiles)
        super().__init__(cine, tags, mesh)
        self.unknowns = motion.coefficients.reshape(self.count, -1).copy()
        self._snap_mm = SNAP_TAGS * tags.spacing_mm
        early = self.early_frames()
        self.lay_tags(motion.bend.ravel(), self.read(early, self.unknowns[early]))

    def relock(self, point: Floats, frame: int, position: Floats) -> bool:
        """Whether the wall has been moved on to other tags, which put the point near this position."""
        (rows,), before, move = self.mesh.design(point[None]), self.unknowns.copy(), position - point
        miss = move - rows @ before[frame]
        if np.linalg.norm(miss) < self._snap_mm:
            return False
        (along,) = self.mesh.chart.locate(point[None])[0]
        stretches = [self._stretch(along, *shares) for shares in STRETCHES]
        starts = [self._forgotten(before[frame], free, rows, move) for free in stretches]
        starts.append(self._shifted(frame, before[frame], rows, move))
        fits = [self._locked(frame, start, 3) for start in starts]
        fits = [fit for fit in fits if np.linalg.norm(move - rows @ fit) < self._snap_mm]
        costs = self._costs([frame] * (1 + len(fits)), np.array([before[frame], *fits]))
        costs[0] += BENEFIT * abs(costs[0])
        if not (best := costs.argmin()):
            return False
        self.unknowns[frame] = self._locked(frame, fits[best - 1], 2)
        moved = np.linalg.norm((self.unknowns[frame] - before[frame]).reshape(-1, PROFILES, 2)[:, 0], axis=1)
        free = np.repeat(moved > REJOINED_MM, 2 * PROFILES) | stretches[0]
        for end in (self.reference, self.count - 1 if frame > self.reference else 0):
            self._carry(np.linspace(frame, end, abs(end - frame) + 1).round().astype(np.intp), before, free)
        return True

    def _stretch(self, along: float, before: float, after: float) -> Mask:
        """Which unknowns move the wall between these shares of its length from a place."""
        shares = (self.mesh.knots_along - along) / (2 * np.pi)
        if self.mesh.chart.closed:
            shares = (shares + 0.5) % 1 - 0.5
        return np.repeat((-before < shares) & (shares < after), 2 * PROFILES)

    def _forgotten(self, unknowns: Floats, free: Mask, rows: Floats, move: Floats) -> Floats:
        """The wall with its free part shaped by the prior alone, such that `rows` @ it is `move`."""
        for _ in range(2):
            prior, residuals = self.elasticity.linearise(self.mesh.local(unknowns[None])[0])
            matrix = (self.mesh.inertia + HOLD * (np.diag(~free) + rows.T @ rows)).astype(np.float32)
            self.mesh.add_normal_matrix(prior, STIFFNESS, matrix)
            gradient = STIFFNESS * self.mesh.pull(prior, residuals) + HOLD * (rows @ unknowns - move) @ rows
            unknowns = unknowns - solve(factorise(matrix), gradient)
        return unknowns

    def _shifted(self, frame: int, unknowns: Floats, rows: Floats, move: Floats) -> Floats:
        """The whole wall moved, and put in step with the tags, whose spacing differs from place to place."""
        for _ in range(2):
            shift = np.outer(np.eye(PROFILES)[0], move - rows @ unknowns).ravel()
            unknowns = unknowns + np.tile(shift, self.mesh.knots)
            unknowns = self._forgotten(unknowns, np.ones(self.mesh.size, bool), rows, move)
            images = self.read([frame], unknowns[None])
            unknowns = unknowns + self.catch_up(images, self.fit(images))[0]
        return unknowns

    def _locked(self, frame: int, unknowns: Floats, steps: int) -> Floats:
        """The wall fitted to the tags that are nearest."""
        for _ in range(steps):
            unknowns = self.equations(frame, unknowns).solved()
        return unknowns

    def _costs(self, frames: Sequence[int] | Indices, unknowns: Floats) -> Floats:
        """Twice the negative log posterior of each frame's unknowns, but for a constant."""
        residuals = self.elasticity.residuals(self.mesh.local(unknowns))
        costs = STIFFNESS * np.square(residuals).sum(axis=(1, 2), dtype=np.float64)
        for channel, images in zip(self.channels, self.read(frames, unknowns), strict=True):
            costs += channel.costs(images)
        return costs

    def _carry(self, frames: Indices, before: Floats, free: Mask) -> None:
        """Take the change in the first of these frames on to the others, as far as is best."""
        if len(frames) == 1:
            return
        path = [self.unknowns[frames[0]]]
        for last, frame in pairwise(frames):
            if frame == self.reference or self.mesh.furthest_mm(path[-1] - before[[last]])[0] < REJOINED_MM:
                break
            # The rest of the wall shows how far the beat has gone on.
            rest, was = self.mesh.middle(~free * before[[frame, last]])
            pace = np.clip((np.vdot(rest, was) + 1) / (np.vdot(was, was) + 1), 0, 1.3)
            starts = np.where(free, pace * path[-1], before[frame]), before[frame] + path[-1] - before[last]
            fits = np.array([self._locked(frame, start, 1) for start in starts])
            path.append(self._locked(frame, fits[self._costs([frame] * len(fits), fits).argmin()], 1))
        changed, old = frames[: len(path)], before[frames]
        losses = self._costs(changed, np.array(path)) - self._costs(changed, before[changed])
        options = [np.concatenate([path[:count], old[count:]]) for count in range(1, len(path) + 1)]
        steps = [np.sum(self.mesh.furthest_mm(np.diff(option, axis=0)) ** 2) for option in options]
        self.unknowns[frames] = options[np.argmin(np.cumsum(losses) + np.array(steps) / PACE_MM**2)]
