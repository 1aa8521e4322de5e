"""Many studies at once, on this machine's cores or on a Dask cluster."""

from myotag.cohort.roster import cohort_of, is_cohort, members
from myotag.cohort.running import batch, refresh

__all__ = ["batch", "cohort_of", "is_cohort", "members", "refresh"]
