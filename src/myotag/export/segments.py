"""The table of the 17 segments."""

from collections.abc import Iterator, Mapping

import numpy as np

from myotag.core.estimate import Estimate
from myotag.heart import AHA_SEGMENTS
from myotag.heart.stand_ins import pooled
from myotag.result import Result

ENDINGS = ("", "_error", "_trusted")
_STRAINS = ("ecc", "ell", "err")
_RATES = ("systolic_rate", "early_diastolic_rate", "late_diastolic_rate")
# Each column's summary, measure and layer.
_SUMMARIES = {
    **{
        f"{summary}_{name}": (summary, name, "mid")
        for summary in ("peak", "end_systolic")
        for name in _STRAINS
    },
    **{f"{name}_{rate}_per_s": (rate, name, "mid") for name in _STRAINS for rate in _RATES},
    **{f"{name}_time_to_peak_ms": ("time_to_peak_ms", name, "mid") for name in _STRAINS},
    "post_systolic_index": ("post_systolic_index", "ecc", "mid"),
    "wall_thickening": ("peak", "thickening", "wall"),
}
_VALUES = (*_SUMMARIES, "wall_thickness_mm")
SEGMENT_COLUMNS = (
    *("aha_segment", "segment", "level", "strain_definition"),
    *(name + ending for name in _VALUES for ending in ENDINGS),
)
# A segment's thickness is this many times as unsure as the mean of all, on simulated hearts.
THICKNESS_WIDENING = 1.6
_UNKNOWN = Estimate(None, None, False)


def estimate_cells(name: str, estimate: Mapping[str, object]) -> dict[str, object]:
    """The three columns of one value."""
    trusted = None if estimate["value"] is None else str(estimate["trusted"]).lower()
    return {name: estimate["value"], f"{name}_error": estimate["error"], f"{name}_trusted": trusted}


def segment_rows(result: Result) -> Iterator[dict[str, object]]:
    """The cells of `SEGMENT_COLUMNS`. Without a fitted heart, views fill the segments that they name."""
    strain = result.heart_strain
    names = strain.curves.labels("segment")[1:] if strain else AHA_SEGMENTS
    for number, segment in enumerate(names, 1):
        row: dict[str, object] = {
            "aha_segment": number if names == AHA_SEGMENTS else None,
            "segment": segment,
            "level": segment.split()[0],
            "strain_definition": result.options.strain,
        }
        for name, estimate in _estimates(result, segment).items():
            row |= estimate_cells(name, vars(estimate))
        yield row


def _estimates(result: Result, segment: str) -> dict[str, Estimate]:
    strain = result.heart_strain
    sources = (
        [strain]
        if strain
        else [view for view in result.views if view.strain and segment in view.strain.segments]
    )
    estimates = {
        name: pooled([source.estimate(summary, measure, segment, layer) for source in sources] or [_UNKNOWN])
        for name, (summary, measure, layer) in _SUMMARIES.items()
    }
    if not strain:
        return estimates | {"wall_thickness_mm": _UNKNOWN}
    whole = strain.measures["wall_thickness_mm"]
    thickness_mm = float(strain.thickness_mm.at(segment=segment))
    error = THICKNESS_WIDENING * (whole.error or np.nan)
    return estimates | {"wall_thickness_mm": Estimate(thickness_mm, error, whole.trusted, whole.reason)}
