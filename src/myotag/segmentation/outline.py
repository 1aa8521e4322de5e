"""One slice, from a sighting of the ventricle to its contours."""

from dataclasses import dataclass, replace

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.motion import WallMotion, track, why_untrackable
from myotag.mrf import Solver
from myotag.segmentation import quality
from myotag.segmentation.evidence.sources import Network
from myotag.segmentation.locate import Sighting
from myotag.segmentation.model import Model
from myotag.segmentation.observing import observe
from myotag.segmentation.published import with_mixtures
from myotag.segmentation.sequence import along_tracks, guesses, refined
from myotag.segmentation.spokes import spoke_radii
from myotag.segmentation.support import septum_ends, support
from myotag.tags import TagPattern

# Motion is tracked again when the final wall is this far, on average, from the one that was tracked.
# Up to here the tracker's error grows by about a tenth.
MAX_WALL_CHANGE_MM = 1.5


@dataclass(frozen=True, eq=False)
class Outline:
    """Contours for each frame, and what was learned on the way.

    Attributes
    ----------
    closed_shares
        For each frame, the share of the ring that has wall.
    septum_ends
        Where the right ventricle meets the wall on the reference frame, shape (2, 2), in any order.
    motion
        The motion of this wall, if it was tracked in finding it.
    """

    contours: tuple[Wall, ...]
    reasons: tuple[str, ...]
    closed_shares: Floats | None = None
    septum_ends: Floats | None = None
    motion: WallMotion | None = None


def outline(
    part: Slice, tags: TagPattern | None, sighting: Sighting, model: Model, solver: Solver
) -> Outline:
    """Segment every frame: with mixtures one by one, as published; with a network, as a sequence."""
    if isinstance(model.source, Network):
        found = _with_network(part, tags, sighting.center_mm, model, solver)
    else:
        contours, reasons = with_mixtures(part, tags, sighting, model, solver)
        found = Outline(tuple(contours), tuple(reasons))
    return replace(found, reasons=(*found.reasons, *quality.input_reasons(part, tags, sighting)))


def _with_network(
    part: Slice, tags: TagPattern | None, center: Floats, model: Model, solver: Solver
) -> Outline:
    evidence = observe(part, tags, model.source, center)
    reference = tags.reference_frame if tags else 0
    own, sureness = guesses(evidence, center)
    motion = None
    if tags and not why_untrackable(part, tags):
        # The reference frame's blood is still tagged, so a frame just after it may show the wall better.
        early = slice(reference, reference + 1 + round(0.1 * len(own)))
        wall = own[reference + int(np.argmax(sureness[early] > sureness[early].max() - 0.015))]
        for _ in range(2):
            motion = track(part, tags, wall)
            contours = along_tracks(evidence, model, solver, own, sureness, motion, wall)
            change = np.abs(spoke_radii(contours[reference], wall.center) - spoke_radii(wall, wall.center))
            wall = contours[reference]
            if change.mean() < MAX_WALL_CHANGE_MM:
                break
    else:
        contours = refined(evidence, model, solver, own)
    resting = slice(reference, reference + 1 + round(0.15 * len(contours)))
    supports = [support(*pair) for pair in zip(evidence, contours, strict=True)]
    return Outline(
        tuple(contours),
        tuple(quality.network_reasons(supports) + quality.shape_reasons(part, contours, center)),
        quality.closed_shares(supports),
        septum_ends(evidence[resting], contours[resting]),
        motion,
    )
