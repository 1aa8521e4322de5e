"""The first run's wait: explaining it, and sharing it with a second core."""

import atexit
import subprocess
import sys
from functools import cache


@cache
def announce_compiling() -> None:
    """If Numba has to compile, say so once, and let a spare core compile what this process needs last."""
    from numba.core import event

    class Notice(event.Listener):
        def on_start(self, _: object) -> None:
            _begin()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Notice())


@cache
def _begin() -> None:
    from myotag._runtime.threads import thread_count

    print("Compiling for this machine. Later runs start at once.", file=sys.stderr)
    if thread_count() > 1:
        # Numba compiles under one lock, so it takes a process. If that fails, this one only waits longer.
        command = [sys.executable, "-P", "-c", f"from {__name__} import rehearse; rehearse()"]
        helper = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        atexit.register(helper.wait)
        atexit.register(helper.kill)


def rehearse() -> None:
    """Cache the kernels that an analysis meets after the tracker's, by running them on blanks.

    The last come first, so that the two processes meet in the middle and do not compile the same.
    """
    import numpy as np

    from myotag.checks.patches import Patches
    from myotag.core.study import Slice
    from myotag.mrf import PairwiseModel, trws
    from myotag.segmentation.energy import Guide
    from myotag.segmentation.evidence.maps import Evidence
    from myotag.segmentation.evidence.window import Window
    from myotag.segmentation.model import load_model
    from myotag.segmentation.search import FROM_GUESS, search
    from myotag.segmentation.shape.control_points import POINTS, RING, circles
    from myotag.segmentation.validity import is_valid

    center = np.zeros(2)
    wall, window = circles(center, 20, 30), Window.around(center)
    blanks = np.zeros((3, *window.shape), np.float32)
    wall.labels(window.shape, (1.0, 1.0))
    Patches.of(Slice(blanks, (1.0, 1.0)), None)
    is_valid(wall.points)
    labels = FROM_GUESS.labels
    tables = np.zeros((len(RING.pairs), labels, labels), np.float32)
    trws(PairwiseModel(np.zeros((POINTS, labels), np.float32), RING.pairs, tables))
    search(load_model().energy(Evidence(window, blanks), Guide.towards(wall, 1.0)), wall, FROM_GUESS)
