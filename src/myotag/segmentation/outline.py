"""One slice, from a detection of the ventricle to its contours."""

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.motion import track
from myotag.mrf import Solver
from myotag.segmentation import quality
from myotag.segmentation.evidence.sources import Network
from myotag.segmentation.locate import Detection
from myotag.segmentation.model import Model
from myotag.segmentation.observing import observe
from myotag.segmentation.pooling import shows_all_motion
from myotag.segmentation.published import with_mixtures
from myotag.segmentation.sequence import along_tracks, first_wall, guesses, guided, refined
from myotag.segmentation.spokes import spoke_radii
from myotag.segmentation.support import septum_ends, support
from myotag.segmentation.walls import Segmentation
from myotag.tags import TagPattern

# Motion is tracked again when the final wall is this far, on average, from the one that was tracked.
# Up to here the tracker's error grows by about a tenth.
MAX_WALL_CHANGE_MM = 1.5
OFF_AXIS = Reason(
    "off-axis", "This ring is not in line with the other slices', so it may not be the left ventricle."
)


def outline_ring(
    cine: Slice, tags: TagPattern | None, detection: Detection, model: Model, solver: Solver
) -> Segmentation:
    """Segment every frame: with mixtures one by one, as published; with a network, as a sequence."""
    if isinstance(model.source, Network):
        segmentation = _with_network(cine, tags, detection.center_mm, model, solver)
    else:
        segmentation = with_mixtures(cine, tags, detection, model, solver)
    return segmentation.doubted(OFF_AXIS) if detection.off_axis else segmentation


def _with_network(
    cine: Slice, tags: TagPattern | None, center: Floats, model: Model, solver: Solver
) -> Segmentation:
    evidence = observe(cine, tags, model.source, center)
    reference = tags.reference_frame if tags else 0
    own, expected_dice = guesses(evidence, center)
    motion = None
    if tags and shows_all_motion(cine, tags):
        wall = first_wall(own, expected_dice, reference)
        for _ in range(2):
            motion = track(cine, tags, wall)
            pooled, strengths = along_tracks(evidence, expected_dice, motion, wall)
            change = np.abs(spoke_radii(pooled[reference], wall.center) - spoke_radii(wall, wall.center))
            wall = pooled[reference]
            if change.mean() < MAX_WALL_CHANGE_MM:
                break
        contours = guided(evidence, model, solver, own, pooled, strengths)
    else:
        contours = refined(evidence, model, solver, own)
    supports = [support(*pair) for pair in zip(evidence, contours, strict=True)]
    return Segmentation(
        tuple(contours),
        tuple(quality.network_reasons(supports) + quality.shape_reasons(cine, contours, center)),
        quality.closed_shares(supports),
        septum_ends(evidence, contours, reference),
        motion=motion,
        expected_dice=np.array([frame_support.expected_dice for frame_support in supports]),
    )
