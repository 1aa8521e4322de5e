"""One wall's images, mesh and prior, and the steps that fit it to the tags in a single frame."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from myotag.core.arrays import Floats, Images, Indices
from myotag.core.study import Slice
from myotag.motion.appearance import Channel
from myotag.motion.elasticity import Elasticity
from myotag.motion.equations import add_equations, solve
from myotag.motion.field import PROFILES, WallMotion
from myotag.motion.mesh import Mesh
from myotag.motion.pattern import PatternFit
from myotag.tags import TagPattern

# Weight of the prior in a frame's Gauss-Newton step.
STIFFNESS = 5.0
# Share of the predicted unevenness that is expected to remain, so that noise does not pile up.
MEMORY = 0.5
# Folded tags begin to unfold within this many frames, before the wall has moved by a quarter of a tag.
UNFOLDING_FRAMES = 3
# Confidence rises from 0 to 1 with the correlation of the image and each direction's tags.
COHERENCE = (0.1, 0.35)
# It also rises with the wall's length, in tags: over less than two, noise correlates as well as tags do.
LENGTH_IN_TAGS = (1.5, 2.5)


class Candidate(NamedTuple):
    """A place for the wall in one frame, its images there, and how well they match some tags."""

    agreement: float
    unknowns: Floats
    images: list[Images]


def best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    """In order of agreement."""
    return sorted(candidates, key=lambda candidate: -candidate.agreement)


class Registration:
    """Lengths are an adult's. Lists of images and of fits have one entry for each channel."""

    def __init__(self, cine: Slice, tags: TagPattern, mesh: Mesh) -> None:
        self.reference, self.count = tags.reference_frame, len(cine.frames)
        self.mesh, self.elasticity = mesh, Elasticity(mesh)
        sources = np.array(tags.sources)
        self.channels = [
            Channel(cine.tag_images[source], cine.spacing_mm, tags.wave_vectors[sources == source], mesh)
            for source in np.unique(sources)
        ]
        self.wave_vectors = np.concatenate([channel.wave_vectors for channel in self.channels])
        self.directions = self.wave_vectors / np.linalg.norm(self.wave_vectors, axis=1, keepdims=True)
        self._mm_per_radian = np.linalg.pinv(self.wave_vectors)
        self._length_in_tags = mesh.chart.length_mm / tags.spacing_mm

    def read(self, frames: Sequence[int] | Indices, unknowns: Floats) -> list[Images]:
        """These frames with these motions undone."""
        local = self.mesh.local(unknowns)
        return [channel.read(np.array(frames), local) for channel in self.channels]

    def fit(self, images: list[Images]) -> list[PatternFit]:
        """The pattern that best explains images from `read`."""
        return [channel.fit(image) for channel, image in zip(self.channels, images, strict=True)]

    def early_frames(self) -> range:
        """Those from which `lay_tags` tells the pattern's phase."""
        return range(self.reference, self.count)[:UNFOLDING_FRAMES]

    def lay_tags(self, bend: Floats, early: list[Images]) -> None:
        """Set the pattern, given how far the tissue had moved between tagging and the reference frame."""
        for channel, images in zip(self.channels, early, strict=True):
            channel.lay_tags(self.mesh.points - self.mesh.displacement(bend), images)

    def ranked(self, frame: int, guesses: Floats, pattern_fits: list[PatternFit]) -> list[Candidate]:
        """Places for the wall, by how well the frame then matches another's tags."""
        images = self.read([frame] * len(guesses), guesses)
        scores = reduce(np.add, map(Channel.agreement, self.channels, images, pattern_fits))
        return best_first(
            Candidate(score, guesses[index], [image[index : index + 1] for image in images])
            for index, score in enumerate(scores)
        )

    def catch_up(self, images: list[Images], pattern_fits: list[PatternFit]) -> Floats:
        """The change of coefficients that puts the wall back in step with the tags of one frame."""
        slips = list(map(Channel.slippage, self.channels, (image[0] for image in images), pattern_fits))
        change = np.zeros((self.mesh.knots, PROFILES, 2))
        change[:, 0] = (self._mm_per_radian @ np.concatenate(slips)).T
        return change.ravel()

    def equations(
        self,
        unknowns: Floats,
        images: list[Images],
        pattern_fits: list[PatternFit],
        stiffness: float = STIFFNESS,
        memory: float = MEMORY,
    ) -> tuple[Images, Floats]:
        """The Gauss-Newton matrix and gradient of one frame. With no images, they are the prior's."""
        local = self.mesh.local(unknowns[None])
        (rows,), (residuals,) = self.elasticity.linearise(local)
        matrix, gradient = self.mesh.inertia[None].copy(), np.zeros((1, self.mesh.size))
        add_equations(rows, (1 - memory) * residuals, self.mesh.slots, stiffness, matrix[0], gradient[0])
        for channel, image, pattern_fit in zip(self.channels, images, pattern_fits, strict=False):
            channel.add_equations(image, pattern_fit, local, matrix, gradient)
        return matrix[0], gradient[0]

    def step(
        self,
        unknowns: Floats,
        images: list[Images],
        pattern_fits: list[PatternFit],
        stiffness: float = STIFFNESS,
        memory: float = MEMORY,
    ) -> Floats:
        """One Gauss-Newton step in one frame."""
        return unknowns - solve(*self.equations(unknowns, images, pattern_fits, stiffness, memory))

    def motion(self, unknowns: Floats, bend: Floats) -> WallMotion:
        """The result, from the unknowns of all frames."""
        coefficients = (unknowns - unknowns[self.reference]).reshape(self.count, -1, PROFILES, 2)
        mesh, quality = self.mesh, self._quality(unknowns)
        bend = bend.reshape(coefficients.shape[1:])
        return WallMotion(
            self.reference, mesh.chart, mesh.profiles, coefficients, quality, bend, self.directions
        )

    def _quality(self, unknowns: Floats) -> Floats:
        images = self.read(range(self.count), unknowns)
        coherence = np.concatenate(list(map(Channel.coherence, self.channels, images))).swapaxes(0, 1)
        plausible = self.elasticity.plausibility(self.mesh.local(unknowns))
        quality = self.mesh.at_stations(np.interp(coherence, COHERENCE, (0, 1)))
        quality *= self.mesh.at_stations(plausible)[:, None]
        quality *= np.interp(self._length_in_tags, LENGTH_IN_TAGS, (0, 1))
        # Every position is measured from the reference frame, so it is no surer than that frame.
        return np.minimum(quality, quality[self.reference])
