"""Numbers from contours and motion: strain, segments, twist and volumes."""

from myotag.core.options import Level
from myotag.measures.catalogue import MEASURES, Measure
from myotag.measures.definitions import DEFINITIONS, Definition
from myotag.measures.long_axis import ArchLayout, lay_out_arch
from myotag.measures.orientation import lay_out_segments
from myotag.measures.segments import SegmentLayout
from myotag.measures.strain import GLOBAL, LAYERS, SliceStrain, measure_strain
from myotag.measures.twist import Twist, measure_twist
from myotag.measures.volumes import Volumes

__all__ = [
    "DEFINITIONS",
    "GLOBAL",
    "LAYERS",
    "MEASURES",
    "ArchLayout",
    "Definition",
    "Level",
    "Measure",
    "SegmentLayout",
    "SliceStrain",
    "Twist",
    "Volumes",
    "lay_out_arch",
    "lay_out_segments",
    "measure_strain",
    "measure_twist",
]
