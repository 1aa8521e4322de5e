"""How work is shared among cores. Each piece runs on one thread, so no result depends on their number."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from myotag._runtime.progress import Item, Progress, silent

Returned = TypeVar("Returned")

# About a fifth of an analysis holds the interpreter, so further threads would mostly wait for it.
MAX_THREADS = 4

_this_thread = threading.local()
_lock, _blas_limit, _blas_users = threading.Lock(), ExitStack(), 0


def thread_count() -> int:
    """One for each core that this process may use, or OMP_NUM_THREADS, as cluster schedulers set it."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(int(asked) if asked.isdecimal() else cores, MAX_THREADS))


def in_parallel(
    function: Callable[[Item], Returned], items: Sequence[Item], progress: Progress = silent, label: str = ""
) -> list[Returned]:
    """The function of each item, in order. Inside a call that already uses the cores, it is a plain loop."""
    threads = 1 if hasattr(_this_thread, "is_worker") else min(thread_count(), len(items))
    with one_blas_thread():
        if threads <= 1:
            return [function(item) for item in progress(items, label)]
        pool = ThreadPoolExecutor(threads, "myotag", setattr, (_this_thread, "is_worker", True))
        try:
            return [
                future.result() for future in progress([pool.submit(function, item) for item in items], label)
            ]
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Our matrices are small: more BLAS threads only slow them, and would change the order of sums.

    The limit is the process's, so it is lifted when the last thread leaves.
    """
    global _blas_users
    with _lock:
        if not _blas_users:
            _blas_limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()


@cache
def _controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 (loads the BLAS that kernels call, which is not NumPy's)

    return ThreadpoolController()
