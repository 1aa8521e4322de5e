"""A number, with how far it can be relied on."""

from dataclasses import dataclass

from myotag.core.reasons import Reason


@dataclass(frozen=True)
class Estimate:
    """A value and the half-width of its 95% interval. `reason` says why it is missing or untrusted."""

    value: float | None
    error: float | None
    trusted: bool
    reason: Reason | None = None
