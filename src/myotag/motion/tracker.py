"""Follow the wall through the cycle: lock on to the tags frame by frame, then fit all frames together."""

from collections.abc import Iterable
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from myotag._runtime.threads import one_blas_thread
from myotag.core.arrays import Floats, Images
from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.core.wall import Chart, Wall
from myotag.motion.appearance import Channel
from myotag.motion.elasticity import Elasticity
from myotag.motion.equations import add_equations, solve
from myotag.motion.field import PROFILES, WallMotion
from myotag.motion.joint import refine
from myotag.motion.mesh import Mesh
from myotag.motion.pattern import PatternFit
from myotag.motion.search import search_for, sidesteps
from myotag.tags import TagPattern

# Weight of the prior in a frame's Gauss-Newton step, and in the reference frame's, which is barely bent.
STIFFNESS = 5.0
REFERENCE_STIFFNESS = (200.0, 20.0, 20.0)
# Share of the predicted unevenness that is expected to remain, so that noise does not pile up.
MEMORY = 0.5
# Folded tags begin to unfold within this many frames, before the wall has moved by a quarter of a tag.
UNFOLDING_FRAMES = 3
# Confidence rises from 0 to 1 with the correlation of the image and each direction's tags.
COHERENCE = (0.1, 0.35)
# It also rises with the wall's length, in tags: over less than two, noise correlates as well as tags do.
LENGTH_IN_TAGS = (1.5, 2.5)


def why_untrackable(cine: Slice, tags: TagPattern | None) -> Reason | None:
    """Why a slice shows no motion, if it does not."""
    if tags is None:
        return Reason("untagged", "Untagged images give no strain.")
    if tags.reference_frame == len(cine.frames) - 1:
        return Reason("nothing-after-tags", "No frame follows the fresh tags, so there is no strain.")
    return None


@one_blas_thread()
def track(cine: Slice, tags: TagPattern, wall: Wall) -> WallMotion:
    """The motion of the wall that the contours outline, to a mm or two, on the reference frame.

    Lines in one direction measure only the motion across them: see `WallMotion.directions`.
    """
    to_adult = 1 / wall.scale
    tracker = _Tracker(cine.scaled(to_adult), tags.scaled(to_adult), wall.chart.scaled(to_adult))
    return tracker.run().scaled(wall.scale)


class _Candidate(NamedTuple):
    """A place for the wall in one frame, its images there, and how well they match some tags."""

    agreement: float
    unknowns: Floats
    images: list[Images]


def _best_first(candidates: Iterable[_Candidate]) -> list[_Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.agreement)


class _Tracker:
    """Lists of images and of fits have one entry for each channel."""

    def __init__(self, cine: Slice, tags: TagPattern, chart: Chart) -> None:
        self.reference, self.count = tags.reference_frame, len(cine.frames)
        self.mesh = mesh = Mesh(chart, tags.spacing_mm)
        self.elasticity, self.search = Elasticity(mesh), search_for(chart)
        sources = np.array(tags.sources)
        self.channels = [
            Channel(cine.tag_images[source], cine.spacing_mm, tags.wave_vectors[sources == source], mesh)
            for source in np.unique(sources)
        ]
        wave_vectors = np.concatenate([channel.wave_vectors for channel in self.channels])
        self._directions = wave_vectors / np.linalg.norm(wave_vectors, axis=1, keepdims=True)
        self._length_in_tags = chart.length_mm / tags.spacing_mm
        self._mm_per_radian = np.linalg.pinv(wave_vectors)
        self._sidesteps = [*sidesteps(mesh, *self._directions)] if len(wave_vectors) == 1 else []

    def run(self) -> WallMotion:
        unknowns: Floats = np.zeros((self.count, self.mesh.size))
        fresh, bend = self._lay_tags()
        # Frames before the reference end the previous cycle, whose tags were laid in the same place.
        for order in (range(self.reference, self.count), range(self.reference, -1, -1)):
            pattern_fits, velocity = fresh, np.zeros(self.mesh.size)
            for last, frame in pairwise(order):
                guesses = self.search.predictions @ [unknowns[last], velocity]
                unknowns[frame] = self._follow(frame, guesses, pattern_fits)
                for steps in self._sidesteps:
                    unknowns[frame] = self._ranked(frame, unknowns[frame] + steps, fresh)[0].unknowns
                pattern_fits = self._fit(self._read([frame], unknowns[frame, None]))
                velocity = unknowns[frame] - unknowns[last]
        unknowns = refine(unknowns, self.reference, self.channels, self.elasticity)
        coefficients = (unknowns - unknowns[self.reference]).reshape(self.count, -1, PROFILES, 2)
        mesh, quality = self.mesh, self._quality(unknowns)
        bend = bend.reshape(coefficients.shape[1:])
        return WallMotion(
            self.reference, mesh.chart, mesh.profiles, coefficients, quality, bend, self._directions
        )

    def _read(self, frames: list[int], unknowns: Floats) -> list[Images]:
        local = self.mesh.local(unknowns)
        return [channel.read(np.array(frames), local) for channel in self.channels]

    def _fit(self, images: list[Images]) -> list[PatternFit]:
        return [channel.fit(image) for channel, image in zip(self.channels, images, strict=True)]

    def _lay_tags(self) -> tuple[list[PatternFit], Floats]:
        """Fit the pattern to the reference frame, where it has already bent a little."""
        frames = list(range(self.reference, self.count))[:UNFOLDING_FRAMES]
        early = self._read(frames, np.zeros((len(frames), self.mesh.size)))
        fresh = [images[:1] for images in early]

        def lay(tagged_at: Floats) -> None:
            for channel, images in zip(self.channels, early, strict=True):
                channel.lay_tags(tagged_at, images)

        lay(self.mesh.points)
        bend = self._catch_up(fresh, self._fit(fresh))
        for stiffness in REFERENCE_STIFFNESS:
            images = self._read([self.reference], bend[None])
            bend = self._step(bend, images, self._fit(images), stiffness, memory=0.0)
        lay(self.mesh.points - self.mesh.displacement(bend))
        return self._fit(fresh), bend

    def _follow(self, frame: int, guesses: Floats, pattern_fits: list[PatternFit]) -> Floats:
        """Fit one frame, from the guess that ends up most like the last frame's tags."""
        candidates = self._ranked(frame, guesses, pattern_fits)
        moved = [
            candidate.unknowns + self._catch_up(candidate.images, pattern_fits)
            for candidate in candidates[: self.search.pursued]
        ]
        candidates = _best_first(candidates + self._ranked(frame, np.array(moved), pattern_fits))
        if self.search.fitted > 1:
            fits = [
                self._step(candidate.unknowns, candidate.images, pattern_fits, STIFFNESS, MEMORY)
                for candidate in candidates[: self.search.fitted]
            ]
            candidates = self._ranked(frame, np.array(fits), pattern_fits)
        return self._step(candidates[0].unknowns, candidates[0].images, pattern_fits, STIFFNESS, MEMORY)

    def _ranked(self, frame: int, guesses: Floats, pattern_fits: list[PatternFit]) -> list[_Candidate]:
        images = self._read([frame] * len(guesses), guesses)
        scores = reduce(np.add, map(Channel.agreement, self.channels, images, pattern_fits))
        return _best_first(
            _Candidate(score, guesses[index], [image[index : index + 1] for image in images])
            for index, score in enumerate(scores)
        )

    def _catch_up(self, images: list[Images], pattern_fits: list[PatternFit]) -> Floats:
        """The change of coefficients that puts the wall back in step with the tags of one frame."""
        slips = list(map(Channel.slippage, self.channels, (image[0] for image in images), pattern_fits))
        change = np.zeros((self.mesh.knots, PROFILES, 2))
        change[:, 0] = (self._mm_per_radian @ np.concatenate(slips)).T
        return change.ravel()

    def _step(
        self,
        unknowns: Floats,
        images: list[Images],
        pattern_fits: list[PatternFit],
        stiffness: float,
        memory: float,
    ) -> Floats:
        """One Gauss-Newton step in one frame."""
        local = self.mesh.local(unknowns[None])
        (rows,), (residuals,) = self.elasticity.linearise(local)
        matrix, gradient = self.mesh.inertia[None].copy(), np.zeros((1, self.mesh.size))
        add_equations(rows, (1 - memory) * residuals, self.mesh.slots, stiffness, matrix[0], gradient[0])
        for channel, image, pattern_fit in zip(self.channels, images, pattern_fits, strict=True):
            channel.add_equations(image, pattern_fit, local, matrix, gradient)
        return unknowns - solve(matrix[0], gradient[0])

    def _quality(self, unknowns: Floats) -> Floats:
        images = self._read(list(range(self.count)), unknowns)
        coherence = np.concatenate(list(map(Channel.coherence, self.channels, images))).swapaxes(0, 1)
        plausible = self.elasticity.plausibility(self.mesh.local(unknowns))
        quality = self.mesh.at_stations(np.interp(coherence, COHERENCE, (0, 1)))
        quality *= self.mesh.at_stations(plausible)[:, None]
        quality *= np.interp(self._length_in_tags, LENGTH_IN_TAGS, (0, 1))
        # Every position is measured from the reference frame, so it is no surer than that frame.
        return np.minimum(quality, quality[self.reference])
