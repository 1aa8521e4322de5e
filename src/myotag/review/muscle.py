"""Whether contours that a person dragged still lie on the muscle."""

from collections.abc import Iterable, Sequence

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.reasons import Reason
from myotag.core.wall import Label, Wall
from myotag.correction import OFF_MUSCLE
from myotag.segmentation.evidence.maps import Evidence

# A drag may add this much to the wall that the model does not take for muscle: in an adult's mm, or as a
# share of a thinner wall. The model's own borders are seldom off by more than half of the first.
MAX_ADDED_MM, MAX_ADDED_SHARE = 4.5, 0.6
_ALONG, _DEPTHS = np.linspace(0, 2 * np.pi, 50)[1:-1], np.linspace(-0.9, 0.9, 10)


def off_muscle_reasons(
    evidence: Sequence[Evidence], drawn: Sequence[Wall], found: Sequence[Wall], frames: Iterable[int]
) -> tuple[Reason, ...]:
    """Hold the `drawn` walls of these frames against those that were `found`, if any. All are adult-sized."""
    for frame in frames:
        added, thickness = _other_tissue_mm(evidence[frame], drawn[frame])
        if found:
            added -= _other_tissue_mm(evidence[frame], found[frame])[0]
        if np.any(added > np.minimum(MAX_ADDED_MM, MAX_ADDED_SHARE * thickness)):
            sentence = (
                f"In frame {frame} the wall that was dragged takes in tissue that does not look like its "
                "muscle. Drag it back or, if it is right, accept it."
            )
            return (Reason(OFF_MUSCLE, sentence),)
    return ()


def _other_tissue_mm(evidence: Evidence, wall: Wall) -> tuple[Floats, Floats]:
    """At places along the wall: how much of its thickness is not muscle, and that thickness."""
    muscle = evidence.sample(evidence.shares[Label.MYOCARDIUM, None], wall.at(_ALONG, _DEPTHS))[0]
    thickness = np.linalg.norm(np.diff(wall.at(_ALONG, np.array([-1.0, 1.0])), axis=1)[:, 0], axis=1)
    return (1 - muscle.mean(axis=1)) * thickness, thickness
