"""The errors of one view's strain."""

import numpy as np

from myotag.core.labelled import Labelled
from myotag.measures.strain import SliceStrain
from myotag.uncertainty.estimates import MAX_ERROR, MAX_ERRORS
from myotag.uncertainty.summaries import summary_errors

# The standard deviation of a well tracked slice's peak Ecc on phantoms, and of a segment's.
USUAL, USUAL_OF_SEGMENT = 0.006, 0.015


def strain_errors(strain: SliceStrain) -> Labelled:
    """Half-widths of 95% intervals, with the axes of the strain's `summaries`."""
    end = strain.end_systolic_frame
    units = np.array([MAX_ERRORS.get(name, MAX_ERROR) / MAX_ERROR for name in strain.measures])
    usual = np.r_[USUAL, np.full(len(strain.segments) - 1, USUAL_OF_SEGMENT)]
    by_segment = usual / np.maximum(strain.confidence.at(frame=end).values, 0.1)
    return summary_errors(strain.summaries, (units[:, None] * by_segment)[..., None], strain.times_ms, end)
