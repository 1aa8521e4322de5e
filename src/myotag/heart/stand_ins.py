"""A study's row where no heart was fitted: single views stand in for it, with wider intervals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import hypot

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.estimate import Estimate
from myotag.core.options import Level
from myotag.core.polygons import area
from myotag.core.reasons import Reason
from myotag.core.wall import Wall
from myotag.heart.akinesis import with_akinesis
from myotag.heart.catalogue import HEART_MEASURES, HeartMeasure
from myotag.heart.errors import judged
from myotag.heart.readings import Readings
from myotag.measures.engineering import slopes
from myotag.measures.strain import SliceStrain
from myotag.measures.summaries import SUMMARIES
from myotag.uncertainty.estimates import HALF_WIDTH, NOT_FOLLOWED, WIDE

ONE_PLANE = Reason(
    "one-plane", "A single plane stands in for the heart, which leaves it too uncertain. Add more views."
)
# The standard deviation of one plane's value about the whole heart's: a constant, and a share of the value.
# Times count in systoles, so rates are per systole. They were chosen on 15 simulated hearts, and for the
# plane's radial strain, which can be far too low, on a real one. The first name that fits a measure's counts.
DEVIATIONS = {
    "gcs_(basal|mid|apical)": (0.015, 0.06),
    "g.s_time_to_peak_ms": (0.04, 0),
    "grs_.*_per_s": (0.4, 0),
    "grs.*": (0.2, 0),
    "gcs.*": (0.015, 0.13),
    "gls.*": (0.006, 0.07),
    "cure|post_systolic_index": (0.012, 0),
    "time_to_peak_sd_ms": (0.06, 0),
    "septal_to_lateral_delay_ms": (0.1, 0),
    "wall_thickness_mm": (0, 0.15),
    "wall_thickening": (0.12, 0),
    ".*": (0, 0.3),
}


@dataclass(frozen=True, eq=False)
class StandIn:
    """A view with strain. `walls` has each frame's, and `fault` is why the view should be reviewed."""

    strain: SliceStrain
    walls: Sequence[Wall]
    fault: Reason | None

    @cached_property
    def shows(self) -> set[str]:
        """See `LACKING`."""
        names, phases = self.strain.segments, self._readings.phases
        known: dict[str, bool] = {
            **dict.fromkeys(("circumference", "sectors", "wall"), "ecc" in self.strain.measures),
            **{level: any(name.startswith(level) for name in names) for level in Level},
            "length": "ell" in self.strain.measures,
            "times": phases.timed,
            "atrial": phases.atrial,
            "walls": any(name.endswith("anteroseptal") for name in names),
        }
        return {need for need, holds in known.items() if holds}

    def estimate(self, measure: HeartMeasure) -> Estimate:
        """Its value, with an interval for the whole heart's."""
        value = np.nan if (lacking := measure.lacking(self.shows)) else measure.function(self._readings)
        if np.isnan(value):
            return Estimate(None, None, False, lacking or self.fault or NOT_FOLLOWED)
        strain = self.strain
        own_error = np.nan_to_num(measure.among(strain.errors, otherwise=0)) if strain.errors else 0.0
        # Limits are for Green-Lagrange strain.
        slope = measure.among(slopes(strain.summaries, strain.definition), otherwise=1)
        systole_ms = strain.times_ms[strain.end_systolic_frame]
        constant, share = next(own for names, own in DEVIATIONS.items() if re.fullmatch(names, measure.name))
        constant *= {"ms": systole_ms, "per second": 1000 / max(systole_ms, 1)}.get(measure.unit, 1)
        spread = hypot(own_error / HALF_WIDTH / slope, constant, share * value / slope)
        estimate = judged(measure.name, value / slope, spread, 0, systole_ms, self.fault)
        estimate = replace(estimate, value=float(value), error=estimate.error and slope * estimate.error)
        estimate = with_akinesis(measure.name, estimate, strain.summaries)
        # Only the fit knows that the wall keeps its volume, which is most of what shows its thickening.
        unsure = estimate.reason is WIDE or (estimate.trusted and measure.rests_on_prior)
        return replace(estimate, trusted=False, reason=ONE_PLANE) if unsure else estimate

    @cached_property
    def _readings(self) -> Readings:
        strain = self.strain
        curves = strain.curves.at(layer="mid")
        thickness_mm = np.array([_thickness_mm(wall) for wall in self.walls])
        at_rest = thickness_mm[strain.reference_frame]
        return Readings(
            strain.phases,
            curves,
            strain.summaries.along("summary", SUMMARIES).at(layer="mid"),
            strain.usable,
            np.ones(len(strain.segments)),
            curves.at(measure=0).ordered("frame", "segment")[:, 1:, None],
            at_rest,
            thickness_mm / at_rest - 1,
        )


def stand_in_measures(views: Sequence[StandIn], unfitted: Reason) -> dict[str, Estimate]:
    """For each of `HEART_MEASURES`, what these views give together. `unfitted` is why there is no heart."""
    return {
        name: pooled([view.estimate(measure) for view in views] or [Estimate(None, None, False, unfitted)])
        for name, measure in HEART_MEASURES.items()
    }


def pooled(estimates: Sequence[Estimate]) -> Estimate:
    """The mean of the best of these. Views share their errors, so it is no surer than each of them."""

    if len(estimates) == 1:
        return estimates[0]

    def rank(estimate: Estimate) -> tuple[bool, bool, bool]:
        return estimate.value is not None, estimate.reason in (None, ONE_PLANE), estimate.trusted

    best = [estimate for estimate in estimates if rank(estimate) == max(map(rank, estimates))]
    value, error = np.array([(estimate.value, estimate.error) for estimate in best], np.float64).mean(axis=0)
    return replace(best[0], value=_known(value), error=_known(error))


def _known(number: float) -> float | None:
    return None if np.isnan(number) else float(number)


def _thickness_mm(wall: Wall) -> float:
    """A ring's area over its mean length."""
    borders = (wall.endocardium, wall.epicardium)
    return 2 * (area(borders[1]) - area(borders[0])) / sum(map(_perimeter_mm, borders))


def _perimeter_mm(polygon: Floats) -> float:
    return float(np.linalg.norm(polygon - np.roll(polygon, 1, axis=0), axis=1).sum())
