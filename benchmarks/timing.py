"""Timing a function, and the command as a whole process."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from statistics import median_high
from unittest.mock import patch

import cv2
import psutil
from threadpoolctl import threadpool_limits

RUNS = 3
# Work that takes longer than this is run once: neither noise nor a first run's loading shows in it.
LONG_S = 8.0


def median_run(run: Callable[[], tuple[float, ...]]) -> tuple[float, ...]:
    """The median of some runs, each of which gives its seconds first."""
    first = run()
    return first if first[0] > LONG_S else median_high([first, *(run() for _ in range(RUNS - 1))])


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    def run() -> tuple[float]:
        start = clock()
        work()
        return (clock() - start,)

    return median_run(run)[0]


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Hold myotag and the libraries to this many threads."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(count)
    with patch.dict(os.environ, OMP_NUM_THREADS=str(count)), threadpool_limits(count):
        yield
    cv2.setNumThreads(before)


def run_command(*arguments: object, **variables: str) -> tuple[float, float, int]:
    """Wall seconds, peak MB of the process and its children together, and the exit status."""
    command = [sys.executable, "-m", "myotag", *map(str, arguments)]
    # An installed package has its byte code.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | variables
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=environment)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children())))
            process.wait(0.02)
    return time.perf_counter() - start, peak / 1e6, process.returncode
