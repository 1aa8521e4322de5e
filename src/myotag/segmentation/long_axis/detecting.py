"""Finding a long-axis ventricle in the full field of view.

A locator proposes poses, as do short-axis walls where there are some. The wall network looks at each,
upright, says whether it shows such a ventricle, and corrects the pose.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit, logit

from myotag.core.arrays import Floats
from myotag.core.polygons import spokes
from myotag.core.study import TOWARDS_BASE, Slice
from myotag.segmentation.evidence.network_inputs import SYSTOLE
from myotag.segmentation.evidence.sources import Network
from myotag.segmentation.locate import located_peaks
from myotag.segmentation.long_axis.borders import first_guess
from myotag.segmentation.long_axis.crossing import ShortAxis, pose_from_rings
from myotag.segmentation.long_axis.observing import observe
from myotag.segmentation.long_axis.pose import USUAL_LENGTH_MM, Pose
from myotag.segmentation.long_axis.support import support
from myotag.segmentation.model import BUNDLED, Model, long_axis_model
from myotag.tags import TagPattern

# The locator's confidence below which a place is not looked at.
MIN_PROPOSAL = 0.02
# Below the first confidence there is no ventricle; above the second, no other place is looked at.
MIN_CONFIDENCE = 0.4
SURE = 0.8
# A pose is looked at again, where the network put the wall, until base and apex move by less than this.
SETTLED_MM = 5.0
MAX_LOOKS = 3
# The network's log-odds at which a view is as likely as not to be long-axis. Real slices of the atria and of
# the chest wall, which simulation does not cover, reach 5.5; real tagged long-axis views give 8.7 or more.
EVEN_LOG_ODDS = 6.0
# Unless geometry puts the base within 45 degrees of its usual direction, which no short-axis plane can.
USUAL_BASE_COSINE = 0.7


@dataclass(frozen=True, eq=False)
class Detection(Pose):
    """A long-axis ventricle near the reference frame.

    `confidence` is the mean probability of myocardium along its wall, as for a ring, times the probability
    that the view is long-axis.
    """

    confidence: float


def detect_long_axis(
    cine: Slice,
    tags: TagPattern | None,
    short_axis: ShortAxis = (),
    *,
    model: Model | None = None,
    near_mm: Floats | None = None,
) -> Detection | None:
    """The most convincing long-axis ventricle in a view, if there is one.

    `short_axis` holds the study's outlined slices, and `near_mm` is a point in the cavity, if one is known.
    """
    model, best = long_axis_model(model), None
    expected = pose_from_rings(cine, short_axis)
    for pose in [*([expected] if expected else []), *_propose(cine, tags, near_mm)]:
        # The locator is surer of the axis than of which end is the apex.
        for start in (pose, Pose(pose.apex_mm, pose.base_mm)):
            detection = _settle(cine, tags, model, start, expected)
            if detection.confidence > (best.confidence if best else MIN_CONFIDENCE):
                best = detection
            if detection.confidence > SURE:
                return best
    return best


def _settle(
    cine: Slice, tags: TagPattern | None, model: Model, pose: Pose, expected: Pose | None
) -> Detection:
    first = tags.reference_frame if tags else 0
    shares = (SYSTOLE / 5, SYSTOLE)
    frames = sorted({first + round(share * (len(cine.frames) - 1 - first)) for share in shares})
    for _ in range(MAX_LOOKS):
        seen = observe(cine, model, pose, frames)
        walls = [first_guess(*each, pose) for each in zip(seen.evidence, seen.ends_mm, strict=True)]
        wall_share = max(support(*each).wall.mean() for each in zip(seen.evidence, walls, strict=True))
        before, pose = pose, Pose.of(walls[0])
        moved = np.linalg.norm([pose.base_mm - before.base_mm, pose.apex_mm - before.apex_mm], axis=1)
        if moved.max() < SETTLED_MM or wall_share < MIN_CONFIDENCE:
            break
    is_long_axis = seen.is_long_axis.mean()
    if expected and pose.lies_on(expected):
        is_long_axis = 1.0
    elif not _lies_as_usual(cine, pose):
        is_long_axis = expit(2 * (logit(is_long_axis) - EVEN_LOG_ODDS))
    return Detection(pose.base_mm, pose.apex_mm, float(wall_share * is_long_axis))


def _lies_as_usual(cine: Slice, pose: Pose) -> bool:
    plane = cine.plane
    return bool(plane and (plane.to_patient(-pose.along) - plane.origin) @ TOWARDS_BASE > USUAL_BASE_COSINE)


def _propose(cine: Slice, tags: TagPattern | None, near_mm: Floats | None) -> list[Pose]:
    poses = []
    for center, heat, way in located_peaks(_locator(), cine, tags):
        # Where the locator cannot tell the apex's end, it gives a short way.
        length = np.hypot(*way) + 1e-9
        half = way / length * np.clip(length, 0.8, 1.5) * USUAL_LENGTH_MM / 2
        if heat > MIN_PROPOSAL and (near_mm is None or np.hypot(*(center - near_mm)) < np.hypot(*half)):
            poses.append(Pose(center - half, center + half))
    if near_mm is not None:
        halves = spokes(8)[:4] * USUAL_LENGTH_MM / 2
        poses += [Pose(near_mm - half, near_mm + half) for half in halves]
    return poses


@cache
def _locator() -> Network:
    return Network((BUNDLED / "long-axis-locator.onnx").read_bytes())
