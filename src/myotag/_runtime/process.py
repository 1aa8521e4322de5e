"""Settings for a process that is ours alone: the command, or a cohort's worker. The library makes none."""

import atexit
import gc
import os
import signal
import sys

# New objects between collections: more than the imports make, among which a collection finds nothing to free.
COLLECTION_THRESHOLD = 250_000


def tune_process() -> None:
    """Start and end sooner, and clean up when told to stop. Call it before NumPy is imported."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(COLLECTION_THRESHOLD)
    # Python would otherwise walk all the libraries' objects several times on its way out.
    atexit.register(gc.freeze)
    # By default these end the process on the spot, and unzipped scans would stay in the temporary folder.
    for stop in signal.Signals:
        if stop.name in ("SIGTERM", "SIGHUP") and signal.getsignal(stop) == signal.SIG_DFL:
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
