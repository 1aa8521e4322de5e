"""Dense tracking of tagged tissue."""

from myotag.core.motion import Motion
from myotag.motion.anchors import Anchor, anchored
from myotag.motion.drift import carry_wall
from myotag.motion.field import WallMotion
from myotag.motion.lines import strain_across_lines
from myotag.motion.points import track_points
from myotag.motion.tracker import track, why_untrackable

__all__ = [
    "Anchor",
    "Motion",
    "WallMotion",
    "anchored",
    "carry_wall",
    "strain_across_lines",
    "track",
    "track_points",
    "why_untrackable",
]
