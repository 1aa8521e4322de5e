"""Faults of a cine that leave its contours and tracks looking right."""

from myotag.checks.order import NOT_ONE_CINE, sequence_reasons
from myotag.checks.timing import motion_reasons

__all__ = ["NOT_ONE_CINE", "motion_reasons", "sequence_reasons"]
