"""Follow the wall through the cycle: lock on to the tags frame by frame, then fit all frames together."""

from functools import reduce
from itertools import pairwise

import numpy as np

from myotag._runtime.threads import one_blas_thread
from myotag.core.arrays import Floats, Images
from myotag.core.errors import InputError
from myotag.core.ring import Ring, around
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.motion.appearance import Channel
from myotag.motion.elasticity import Elasticity
from myotag.motion.equations import add_equations, solve_banded
from myotag.motion.field import PROFILES, WallMotion
from myotag.motion.joint import refine
from myotag.motion.mesh import Mesh
from myotag.motion.pattern import Look
from myotag.tags import TagPattern

# Weight of the prior in a frame's Gauss-Newton step, and in the reference frame's, which is barely bent.
STIFFNESS = 5.0
REFERENCE_STIFFNESS = (200.0, 20.0, 20.0)
# Share of the predicted unevenness that is expected to remain, so that noise does not pile up.
MEMORY = 0.5
# Predictions, as multiples of the last frame's displacement and velocity: at rest, moving on, relaxing.
PREDICTIONS = np.array([[1.0, 0.0], [1.0, 1.0], [0.6, 0.0]])
# Confidence rises from 0 to 1 with the correlation of the image and each direction's tags.
COHERENCE = (0.1, 0.35)


def why_untrackable(part: Slice, tags: TagPattern | None) -> str | None:
    """A sentence on why a slice shows no motion in both directions, if it does not."""
    if tags is None:
        return "Untagged images give no strain."
    if len(tags.wave_vectors) < 2:
        return "Tag lines in one direction give no strain. Add the series with the other direction."
    if tags.reference_frame == len(part.frames) - 1:
        return "No frame follows the fresh tags, so there is no strain."
    return None


@one_blas_thread()
def track(part: Slice, tags: TagPattern, wall: Wall) -> WallMotion:
    """The motion of the wall that the contours outline, to a mm or two, on the reference frame."""
    if len(tags.wave_vectors) < 2:
        raise InputError("Tag lines in one direction show half the motion. Add the series with the other.")
    if not isinstance(wall.chart, Ring):
        raise InputError("`wall` must be closed.")
    to_adult = 1 / wall.scale
    tracker = _Tracker(part.scaled(to_adult), tags.scaled(to_adult), wall.chart.scaled(to_adult))
    return tracker.run().scaled(wall.scale)


class _Tracker:
    """Lists of images and of looks have one entry for each channel."""

    def __init__(self, part: Slice, tags: TagPattern, ring: Ring) -> None:
        self.reference, self.count = tags.reference_frame, len(part.frames)
        self.mesh = mesh = Mesh(ring, tags.spacing_mm)
        self.elasticity = Elasticity(mesh)
        sources = np.array(tags.sources)
        self.channels = [
            Channel(part.tag_images[source], part.spacing_mm, tags.wave_vectors[sources == source], mesh)
            for source in np.unique(sources)
        ]
        self._mm_per_radian = np.linalg.inv(np.concatenate([each.wave_vectors for each in self.channels]))

    def run(self) -> WallMotion:
        unknowns: Floats = np.zeros((self.count, self.mesh.size))
        fresh, bend = self._lay_tags()
        # Frames before the reference end the previous cycle, whose tags were laid in the same place.
        for order in (range(self.reference, self.count), range(self.reference, -1, -1)):
            looks, velocity = fresh, np.zeros(self.mesh.size)
            for last, frame in pairwise(order):
                start, images = self._predict(frame, PREDICTIONS @ [unknowns[last], velocity], looks)
                unknowns[frame] = self._step(start, images, looks, STIFFNESS, MEMORY)
                looks = self._fit(self._read([frame], unknowns[frame, None]))
                velocity = unknowns[frame] - unknowns[last]
        unknowns = refine(unknowns, self.reference, self.channels, self.elasticity)
        coefficients = (unknowns - unknowns[self.reference]).reshape(self.count, -1, PROFILES, 2)
        mesh, quality = self.mesh, self._quality(unknowns)
        bend = bend.reshape(coefficients.shape[1:])
        return WallMotion(self.reference, mesh.ring, mesh.profiles, coefficients, quality, bend)

    def _read(self, frames: list[int], unknowns: Floats) -> list[Images]:
        local = self.mesh.local(unknowns)
        return [channel.read(np.array(frames), local) for channel in self.channels]

    def _fit(self, images: list[Images]) -> list[Look]:
        return [channel.fit(image) for channel, image in zip(self.channels, images, strict=True)]

    def _lay_tags(self) -> tuple[list[Look], Floats]:
        """Fit the pattern to the reference frame, where it has already bent a little."""
        fresh = self._read([self.reference], np.zeros((1, self.mesh.size)))

        def lay(tagged_at: Floats) -> None:
            for channel, image in zip(self.channels, fresh, strict=True):
                channel.lay_tags(tagged_at, image[0])

        lay(self.mesh.points)
        bend = self._catch_up(fresh)
        for stiffness in REFERENCE_STIFFNESS:
            images = self._read([self.reference], bend[None])
            bend = self._step(bend, images, self._fit(images), stiffness, memory=0.0)
        lay(self.mesh.points - self.mesh.displacement(bend))
        return self._fit(fresh), bend

    def _predict(self, frame: int, guesses: Floats, looks: list[Look]) -> tuple[Floats, list[Images]]:
        """The guess whose tags best match the last frame's, moved after them if they have run ahead."""

        def best(guesses: Floats) -> tuple[float, Floats, list[Images]]:
            images = self._read([frame] * len(guesses), guesses)
            scores = reduce(np.add, map(Channel.agreement, self.channels, images, looks))
            index = scores.argmax()
            return scores[index], guesses[index], [image[index : index + 1] for image in images]

        score, guess, images = best(guesses)
        moved_score, moved, moved_images = best(guess[None] + self._catch_up(images))
        return (moved, moved_images) if moved_score > score else (guess, images)

    def _catch_up(self, images: list[Images]) -> Floats:
        """The change of coefficients that puts the wall back in step with the tags of one frame."""
        slips = [channel.slippage(image[0]) for channel, image in zip(self.channels, images, strict=True)]
        change = np.zeros((self.mesh.knots, PROFILES, 2))
        change[:, 0] = (self._mm_per_radian @ np.concatenate(slips)).T
        return change.ravel()

    def _step(
        self, unknowns: Floats, images: list[Images], looks: list[Look], stiffness: float, memory: float
    ) -> Floats:
        """One Gauss-Newton step in one frame."""
        local = self.mesh.local(unknowns[None])
        (rows,), (residuals,) = self.elasticity.linearise(local)
        matrix, gradient = self.mesh.inertia[None].copy(), np.zeros((1, self.mesh.size))
        add_equations(rows, (1 - memory) * residuals, self.mesh.slots, stiffness, matrix[0], gradient[0])
        for channel, image, look in zip(self.channels, images, looks, strict=True):
            channel.add_equations(image, look, local, matrix, gradient)
        return unknowns - gradient[0] if solve_banded(matrix[0], gradient[0]) else unknowns

    def _quality(self, unknowns: Floats) -> Floats:
        images = self._read(list(range(self.count)), unknowns)
        coherence = np.min(list(map(Channel.coherence, self.channels, images)), axis=0)
        plausible = self.elasticity.plausibility(self.mesh.local(unknowns))
        # Both are measured between the even angles at which a Motion stores them.
        first = self.mesh.angles[0]
        quality = around(np.interp(coherence, COHERENCE, (0, 1)), self.mesh.angles - 2 * first)
        quality *= around(plausible, self.mesh.angles - first - np.pi / self.mesh.knots)
        # Every position is measured from the reference frame, so it is no surer than that frame.
        return np.minimum(quality, quality[self.reference])
