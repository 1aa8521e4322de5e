"""A simulated study of three slices and three long-axis views, made once."""

from functools import cache

import myotag
from myotag.simulation import Beat, Build, Protocol, View, draw_subject, scan_subject


@cache
def clinical():
    subject = draw_subject(3, build=Build.NORMAL, beat=Beat())
    protocol, view = Protocol(frames=12, frame_ms=50.0), View((112, 112), (1.5, 1.5))
    return scan_subject(subject, slices=3, long_axis=3, protocol=protocol, view=view)


@cache
def clinical_result():
    return myotag.analyze(clinical().study)
