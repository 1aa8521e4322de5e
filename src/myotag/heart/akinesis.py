"""A segment that hardly shortens has no time of peak, so it leaves the measures of timing in doubt."""

from dataclasses import replace

import numpy as np

from myotag.core.estimate import Estimate
from myotag.core.labelled import Labelled
from myotag.core.reasons import Reason
from myotag.heart.readings import LATERAL_WALL, SEPTUM, lies_in

# Under this share of the median segment's shortening, a peak is mostly noise. In simulated hearts without an
# infarct the weakest segment has over half.
AKINETIC_SHARE = 0.25
# The regions whose segments each measure compares, or none for all.
_COMPARES = {"time_to_peak_sd_ms": (), "septal_to_lateral_delay_ms": (SEPTUM, LATERAL_WALL)}


def with_akinesis(name: str, estimate: Estimate, peaks: Labelled) -> Estimate:
    """A measure's estimate, untrusted if it rests on such a segment. `peaks` has all the summaries."""
    if name not in _COMPARES or not estimate.trusted:
        return estimate
    ecc = peaks.at(summary="peak", measure="ecc", layer="mid")
    names, shortening = ecc.labels("segment")[1:17], -ecc.values[1:17]
    still = [
        names[index]
        for index in np.flatnonzero(shortening < AKINETIC_SHARE * np.nanmedian(shortening))
        if not _COMPARES[name] or any(lies_in(region, names[index]) for region in _COMPARES[name])
    ]
    if not still:
        return estimate
    sentence = f"These segments hardly shorten, so their time of peak means little: {', '.join(still)}."
    return replace(estimate, trusted=False, reason=Reason("akinetic", sentence))
