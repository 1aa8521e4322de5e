"""Follow the wall through the cycle: lock on to the tags frame by frame, then fit all frames together."""

from itertools import pairwise

import numpy as np

from myotag._runtime.threads import one_blas_thread
from myotag.core.arrays import Floats
from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.motion.field import WallMotion
from myotag.motion.joint import refine
from myotag.motion.mesh import Mesh
from myotag.motion.pattern import PatternFit
from myotag.motion.rebasing import rebased
from myotag.motion.registration import Registration, best_first
from myotag.motion.search import search_for, sidesteps
from myotag.tags import TagPattern

# Weight of the prior in each Gauss-Newton step of the reference frame, which is barely bent.
REFERENCE_STIFFNESS = (200.0, 20.0, 20.0)
# A wall of another frame is taken back to the fresh tags this often. One of end-systole needs two rounds.
ROUNDS = 2


def why_untrackable(cine: Slice, tags: TagPattern | None) -> Reason | None:
    """Why a slice shows no motion, if it does not."""
    if tags is None:
        return Reason("untagged", "Untagged images give no strain.")
    if tags.fresh.reference_frame == len(cine.frames) - 1:
        return Reason("nothing-after-tags", "No frame follows the fresh tags, so there is no strain.")
    return None


@one_blas_thread()
def track(cine: Slice, tags: TagPattern, wall: Wall) -> WallMotion:
    """The motion of the wall that the contours outline, to a mm or two, on the tags' reference frame.

    Lines in one direction measure only the motion across them: see `WallMotion.directions`.
    """
    to_adult = 1 / wall.scale
    cine, tags, chart = cine.scaled(to_adult), tags.scaled(to_adult), wall.chart.scaled(to_adult)
    motion = _Tracker(cine, tags.fresh, Mesh(chart, tags.spacing_mm)).run()
    if tags.reference_frame != motion.reference_frame:
        adult = wall.scaled(to_adult)
        for _ in range(ROUNDS):
            earlier = adult.through(motion.origins(adult.points, tags.reference_frame))
            motion = _Tracker(cine, tags.fresh, Mesh(earlier.chart, tags.spacing_mm)).run()
        motion = rebased(motion, tags.reference_frame, Mesh(chart, tags.spacing_mm))
    return motion.scaled(wall.scale)


class _Tracker(Registration):
    def __init__(self, cine: Slice, tags: TagPattern, mesh: Mesh) -> None:
        super().__init__(cine, tags, mesh)
        self._search = search_for(mesh.chart)
        self._sidesteps = [*sidesteps(mesh, *self.directions)] if len(self.directions) == 1 else []

    def run(self) -> WallMotion:
        unknowns: Floats = np.zeros((self.count, self.mesh.size))
        fresh, bend = self._find_bend()
        # Frames before the reference end the previous cycle, whose tags were laid in the same place.
        for order in (range(self.reference, self.count), range(self.reference, -1, -1)):
            pattern_fits, velocity = fresh, np.zeros(self.mesh.size)
            for last, frame in pairwise(order):
                guesses = self._search.predictions @ [unknowns[last], velocity]
                unknowns[frame] = self._follow(frame, guesses, pattern_fits)
                for steps in self._sidesteps:
                    unknowns[frame] = self.ranked(frame, unknowns[frame] + steps, fresh)[0].unknowns
                pattern_fits = self.fit(self.read([frame], unknowns[frame, None]))
                velocity = unknowns[frame] - unknowns[last]
        return self.motion(refine(unknowns, self), bend)

    def _find_bend(self) -> tuple[list[PatternFit], Floats]:
        """Fit the pattern to the reference frame, where it has already bent a little."""
        frames = self.early_frames()
        early = self.read(frames, np.zeros((len(frames), self.mesh.size)))
        fresh = [images[:1] for images in early]
        self.lay_tags(np.zeros(self.mesh.size), early)
        bend = self.catch_up(fresh, self.fit(fresh))
        for stiffness in REFERENCE_STIFFNESS:
            images = self.read([self.reference], bend[None])
            bend = self.step(bend, images, self.fit(images), stiffness, memory=0.0)
        self.lay_tags(bend, early)
        return self.fit(fresh), bend

    def _follow(self, frame: int, guesses: Floats, pattern_fits: list[PatternFit]) -> Floats:
        """Fit one frame, from the guess that ends up most like the last frame's tags."""
        candidates = self.ranked(frame, guesses, pattern_fits)
        moved = [
            candidate.unknowns + self.catch_up(candidate.images, pattern_fits)
            for candidate in candidates[: self._search.pursued]
        ]
        candidates = best_first(candidates + self.ranked(frame, np.array(moved), pattern_fits))
        if self._search.fitted > 1:
            fits = [
                self.step(candidate.unknowns, candidate.images, pattern_fits)
                for candidate in candidates[: self._search.fitted]
            ]
            candidates = self.ranked(frame, np.array(fits), pattern_fits)
        return self.step(candidates[0].unknowns, candidates[0].images, pattern_fits)
