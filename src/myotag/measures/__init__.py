"""Numbers from contours and motion: strain, segments, twist and volumes."""

from myotag.measures.definitions import DEFINITIONS, Definition
from myotag.measures.orientation import lay_out_segments
from myotag.measures.segments import Level, SegmentLayout
from myotag.measures.strain import GLOBAL, LAYERS, MEASURES, SliceStrain, measure_strain
from myotag.measures.twist import Twist, measure_twist

__all__ = [
    "DEFINITIONS",
    "GLOBAL",
    "LAYERS",
    "MEASURES",
    "Definition",
    "Level",
    "SegmentLayout",
    "SliceStrain",
    "Twist",
    "lay_out_segments",
    "measure_strain",
    "measure_twist",
]
