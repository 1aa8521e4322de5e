"""One wall's images, mesh and prior: what is needed to fit it to the tags."""

from collections.abc import Sequence

import numpy as np

from myotag.core.arrays import Floats, Images, Indices
from myotag.core.study import Slice
from myotag.motion.appearance import Channel
from myotag.motion.confidence import judge
from myotag.motion.elasticity import Elasticity
from myotag.motion.equations import FrameEquations
from myotag.motion.field import PROFILES, WallMotion
from myotag.motion.mesh import Mesh
from myotag.motion.pattern import PatternFit
from myotag.motion.search import Slips
from myotag.tags import TagPattern

# Folded tags begin to unfold within this many frames, before the wall has moved by a quarter of a tag.
UNFOLDING_FRAMES = 3


class Registration:
    """Lengths are an adult's. Lists of images and of fits have one entry for each channel."""

    def __init__(self, cine: Slice, tags: TagPattern, mesh: Mesh) -> None:
        self.reference, self.count = tags.reference_frame, len(cine.frames)
        self.mesh, self.elasticity, self._slips = mesh, Elasticity(mesh), Slips(mesh)
        sources = np.array(tags.sources)
        self.channels = [
            Channel(cine.tag_images[source], cine.spacing_mm, tags.wave_vectors[sources == source], mesh)
            for source in np.unique(sources)
        ]
        wave_vectors = np.concatenate([channel.wave_vectors for channel in self.channels])
        self.directions = wave_vectors / np.linalg.norm(wave_vectors, axis=1, keepdims=True)
        self._mm_per_radian, self._tag_mm = np.linalg.pinv(wave_vectors), tags.spacing_mm

    def read(self, frames: Sequence[int] | Indices, unknowns: Floats) -> list[Images]:
        """These frames with these motions undone."""
        local = self.mesh.local(unknowns)
        return [channel.read(np.array(frames), local) for channel in self.channels]

    def fit(self, images: list[Images]) -> list[PatternFit]:
        """The pattern that best explains images from `read`."""
        return [channel.pattern.fit(image) for channel, image in zip(self.channels, images, strict=True)]

    def early_frames(self) -> range:
        """Those from which `lay_tags` tells the pattern's phase."""
        return range(self.reference, self.count)[:UNFOLDING_FRAMES]

    def lay_tags(self, bend: Floats, early: list[Images]) -> None:
        """Set the pattern, given how far the tissue had moved between tagging and the reference frame."""
        for channel, images in zip(self.channels, early, strict=True):
            channel.lay_tags(self.mesh.points - self.mesh.displacement(bend), images)

    def agreement(self, images: list[Images], pattern_fits: list[PatternFit]) -> Images:
        """How well each of some images matches one frame's tags: their correlation, summed over channels."""
        scores = list(map(Channel.agreement, self.channels, images, pattern_fits))
        return sum(scores[1:], scores[0])

    def catch_up(self, images: list[Images], pattern_fits: list[PatternFit]) -> Floats:
        """For each image, the change of unknowns that puts the wall in step with one frame's tags."""
        slips = [
            self._slips.likeliest(*channel.pattern.phasors_along(image, pattern_fit))
            for channel, image, pattern_fit in zip(self.channels, images, pattern_fits, strict=True)
        ]
        change = np.zeros((len(images[0]), self.mesh.knots, PROFILES, 2))
        change[:, :, 0] = (self._mm_per_radian @ np.concatenate(slips, axis=1)).mT
        return change.reshape(len(change), -1)

    def equations(self, frame: int, unknowns: Floats) -> FrameEquations:
        """Those of a frame, with the wall in this place."""
        return FrameEquations(self.channels, self.elasticity, unknowns, self.read([frame], unknowns[None]))

    def motion(self, unknowns: Floats, bend: Floats, pattern_fits: list[PatternFit]) -> WallMotion:
        """The result, from the unknowns of all frames and the fits of the pattern there."""
        mesh, coefficients = self.mesh, unknowns - unknowns[self.reference]
        pairs = zip(self.channels, pattern_fits, strict=True)
        contrast = np.concatenate([channel.pattern.contrast(each) for channel, each in pairs], axis=1)
        quality, noise_mm, slip_chance = judge(
            contrast, coefficients, self.reference, self.elasticity, self._tag_mm
        )
        shape = (mesh.knots, PROFILES, 2)
        return WallMotion(
            self.reference,
            mesh.chart,
            mesh.profiles,
            coefficients.reshape(-1, *shape),
            quality,
            bend.reshape(shape),
            self.directions,
            noise_mm,
            slip_chance,
        )
