"""Settings for a process that is ours alone: the command, or a cohort's worker. The library makes none."""

import atexit
import gc
import os

# New objects between collections. The default of 700 spends a tenth of a second on imports that free nothing.
COLLECTION_THRESHOLD = 50_000


def tune_process() -> None:
    """Start and end sooner. Call it before NumPy is imported."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(COLLECTION_THRESHOLD)
    # Python would otherwise walk all the libraries' objects several times on its way out.
    atexit.register(gc.freeze)
