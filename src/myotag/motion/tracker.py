"""Follow the wall through the cycle: lock on to the tags frame by frame, then fit all frames together."""

import numpy as np

from myotag._runtime.threads import one_blas_thread
from myotag.core.arrays import Floats, Images
from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.motion.appearance import Channel
from myotag.motion.equations import FrameEquations
from myotag.motion.field import WallMotion
from myotag.motion.joint import Joint
from myotag.motion.mesh import Mesh
from myotag.motion.rebasing import rebased
from myotag.motion.registration import Registration
from myotag.motion.search import Candidates, search_for, sidesteps
from myotag.tags import TagPattern

# Weight of the prior in each Gauss-Newton step of the reference frame, which is barely bent.
REFERENCE_STIFFNESS = (200.0, 20.0)
# A wall of another frame is taken back to the fresh tags this often. One of end-systole needs two rounds.
ROUNDS = 2
# A guess is in step if it shows this share of the last frame's tags all along the wall. At 0.6, arches slip.
IN_STEP = 0.75
# Where a stretch's tags change by more than this factor, that frame and the next get up to so many more
# steps, while those move the wall this far. Giving them to every frame fitted the noise of faded ones.
ALIKE, MORE_STEPS, SETTLED_MM = 0.6, 2, 0.4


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
        bend, at_rest = self._find_bend(), np.zeros(self.mesh.size)
        fresh = self.equations(self.reference, at_rest)
        # One step reaches half as far in tags that were inverted, whose spacing is halved and then is not.
        folded = any(channel.pattern.folded.any() for channel in self.channels)
        joint = Joint(self.count, self.elasticity)
        joint.add(self.reference, fresh)
        # Frames before the reference end the previous cycle, whose tags were laid in the same place.
        for frames in (range(self.reference + 1, self.count), reversed(range(self.reference))):
            last, velocity, changed = fresh, at_rest, False
            for frame in frames:
                unknowns = self._follow(frame, last, velocity)
                for steps in self._sidesteps:
                    images = self.read([frame] * len(steps), unknowns + steps)
                    unknowns = unknowns + steps[self.agreement(images, fresh.fits).argmax()]
                own = self.equations(frame, unknowns)
                unsettled, changed = changed, self._differ(own, last)
                if unsettled or changed or folded:
                    own = self._settled(frame, own)
                last, velocity = own, own.unknowns - last.unknowns
                joint.add(frame, own)
        return self.motion(joint.solved(self.reference), bend, joint.fits())

    def _find_bend(self) -> Floats:
        """Fit the pattern to the reference frame, where it has already bent a little."""
        frames = self.early_frames()
        early = self.read(frames, np.zeros((len(frames), self.mesh.size)))
        fresh = [images[:1] for images in early]
        self.lay_tags(np.zeros(self.mesh.size), early)
        (bend,) = self.catch_up(fresh, self.fit(fresh))
        for stiffness in REFERENCE_STIFFNESS:
            bend = self.equations(self.reference, bend).solved(stiffness, memory=0.0)
        self.lay_tags(bend, early)
        return bend

    def _follow(self, frame: int, last: FrameEquations, velocity: Floats) -> Floats:
        """Fit one frame, from the guess that ends up most like the last frame's tags.

        The search widens only while some stretch of the wall is out of step with those.
        """
        guesses = self._search.predictions @ [last.unknowns, velocity]
        images = self.read([frame], guesses[:1])
        if self._in_step(images, last):
            return last.fitted(guesses[:1], images)[0]
        found = self._candidates(frame, guesses, last).best(self._search.pursued)
        moved = found.unknowns + self.catch_up(found.images, last.fits)
        found = found.joined(self._candidates(frame, moved, last)).best(self._search.fitted)
        if self._search.fitted > 1 and not self._in_step(found.best(1).images, last):
            found = self._candidates(frame, last.fitted(found.unknowns, found.images), last)
        best = found.best(1)
        return last.fitted(best.unknowns, best.images)[0]

    def _differ(self, one: FrameEquations, other: FrameEquations) -> bool:
        """Whether some stretch of wall shows its tags in only one of two frames."""
        return any(
            min(channel.least_match(first.tags, second), channel.least_match(second.tags, first)) < ALIKE
            for channel, first, second in zip(self.channels, one.fits, other.fits, strict=True)
        )

    def _settled(self, frame: int, equations: FrameEquations) -> FrameEquations:
        """After steps towards the frame's own tags, some of which the last frame may not have shown."""
        for _ in range(MORE_STEPS):
            unknowns = equations.solved()
            if self.mesh.furthest_mm(unknowns - equations.unknowns[None])[0] < SETTLED_MM:
                break
            equations = self.equations(frame, unknowns)
        return equations

    def _in_step(self, images: list[Images], last: FrameEquations) -> bool:
        """Lines in one direction show too little for a guess to be taken on their word."""
        match = min(map(Channel.least_match, self.channels, images, last.fits))
        return match > IN_STEP and len(self.directions) > 1

    def _candidates(self, frame: int, guesses: Floats, last: FrameEquations) -> Candidates:
        images = self.read([frame] * len(guesses), guesses)
        return Candidates(self.agreement(images, last.fits), guesses, images)
