"""Long-axis views: recognising one, outlining its U-shaped wall, and naming it."""

from myotag.segmentation.long_axis.borders import trace_open_wall, trace_open_walls
from myotag.segmentation.long_axis.detecting import Detection, detect_long_axis
from myotag.segmentation.long_axis.naming import LongAxisView
from myotag.segmentation.long_axis.observing import observe_long_axis
from myotag.segmentation.long_axis.outlining import LongAxisOutline, outline_long_axis
from myotag.segmentation.model import long_axis_model

__all__ = [
    "Detection",
    "LongAxisOutline",
    "LongAxisView",
    "detect_long_axis",
    "long_axis_model",
    "observe_long_axis",
    "outline_long_axis",
    "trace_open_wall",
    "trace_open_walls",
]
