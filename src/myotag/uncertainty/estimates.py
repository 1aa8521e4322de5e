"""Which peaks, times and rates can be used: each is judged by its own interval."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.estimate import Estimate
from myotag.core.labelled import Labelled
from myotag.core.options import StrainDefinition
from myotag.core.reasons import Reason
from myotag.measures.engineering import slopes
from myotag.measures.strain import GLOBAL

# The half-width of a 95% interval, in standard deviations.
HALF_WIDTH = 1.96
# The widest half-width at which a view's mean strain along the wall is trusted. It is about the standard
# deviation among healthy people, and a third of the way from there to a failing heart.
MAX_ERROR = 0.03
# For other measures, in their own units: the same share of their usual size or, for radial strain, a half.
MAX_ERRORS = {
    "err": 0.15,
    "ett": 0.15,
    "e1": 0.15,
    "thickening": 0.12,
    "rotation_deg": 2.0,
    "displacement_mm": 1.0,
}
# A segment may be this many times as unsure as the whole.
SEGMENT_ALLOWANCE = 2.0
# A time may be off by this share of systole, and a rate by this share of itself.
MAX_TIME_SHARE, MAX_RATE_SHARE = 0.25, 0.4
# An index that runs from 0 to 1 may be off by this much.
MAX_INDEX_ERROR = 0.1

NOT_FOLLOWED = Reason(
    "not-followed", "The tags were not followed for long enough. A review can put the grid back on them."
)
WIDE = Reason("wide-error", "The images leave it too uncertain to tell a normal heart from a weak one.")


def fault_among(reasons: Iterable[Reason]) -> Reason | None:
    """The first that concerns all numbers. One wide interval says nothing of the others."""
    return next((reason for reason in reasons if reason.code != WIDE.code), None)


@dataclass(frozen=True, eq=False)
class Estimates:
    """Values and their errors, by summary, measure, segment and layer.

    Attributes
    ----------
    errors
        Half-widths of 95% intervals. A result of release 0.1 has none.
    systole_ms
        From the trigger to end-systole.
    fault
        A doubt that concerns them all, and that no interval covers.
    definition
        Of the strains. The limits are for Green-Lagrange strain, and are converted as the errors are.
    """

    values: Labelled
    errors: Labelled | None
    systole_ms: float
    fault: Reason | None = None
    definition: StrainDefinition = StrainDefinition.GREEN_LAGRANGE

    @cached_property
    def trusted(self) -> Labelled:
        """Whether each value is known, and narrow enough to use."""
        usable = np.isfinite(self.values.values) & (self.fault is None)
        if self.errors:
            usable &= self.errors.values <= self._allowed() * slopes(self.values, self.definition).values
        return replace(self.values, values=usable)

    def at(self, summary: str, measure: str, segment: str, layer: str) -> Estimate:
        """One of them."""
        place = {"summary": summary, "measure": measure, "segment": segment, "layer": layer}
        known = measure in self.values.labels("measure") and summary in self.values.labels("summary")
        if not known or np.isnan(value := float(self.values.at(**place))):
            return Estimate(None, None, False, self.fault or NOT_FOLLOWED)
        error = float(self.errors.at(**place)) if self.errors else None
        trusted = bool(self.trusted.at(**place).values)
        return Estimate(value, error, trusted, None if trusted else self.fault or WIDE)

    def _allowed(self) -> Floats:
        values = self.values
        strain = np.array([MAX_ERRORS.get(name, MAX_ERROR) for name in values.labels("measure")])
        strain = strain[:, None, None]
        allowed = np.empty(values.values.shape)
        for index, summary in enumerate(values.labels("summary")):
            if summary.endswith("_ms"):
                allowed[index] = MAX_TIME_SHARE * self.systole_ms
            elif summary.endswith("_rate"):
                allowed[index] = MAX_RATE_SHARE * np.abs(values.values[index])
                allowed[index] += strain / (max(self.systole_ms, 1.0) / 1000)
            elif summary.endswith("_index"):
                allowed[index] = MAX_INDEX_ERROR
            else:
                allowed[index] = strain
        whole = np.array(values.labels("segment")) == GLOBAL
        return allowed * np.where(whole, 1, SEGMENT_ALLOWANCE)[:, None]
