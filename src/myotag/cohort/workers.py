"""Running jobs in other processes, so that a crash costs one study."""

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import partial

from myotag._runtime.process import tune_process
from myotag.cohort.job import Job, stopped_by

# For a worker that has lost its parent to remove its temporary files.
CLEAN_UP_S = 2
DIED = "The process that was analyzing it died, as in a crash or for lack of memory. Run again to retry."

Submit = Callable[[Job], Future[str | None]]
# Each job as it ends, with why it failed, if it did.
Outcomes = Iterator[tuple[Job, str | None]]
Runner = Callable[[Sequence[Job]], Outcomes]


class _Worker:
    """A pool of one process, because a pool that loses a process fails all its jobs."""

    def __init__(self) -> None:
        self._pool: Executor | None = None

    def start(self) -> Executor:
        if not self._pool:
            self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), tune_process)
            self._pool.submit(_get_ready)
        return self._pool

    def submit(self, job: Job, threads: int) -> Future[str | None]:
        try:
            return self.start().submit(_run, job, threads)
        except BrokenExecutor:
            self.close()
            return self.submit(job, threads)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        self._pool = None


def _get_ready() -> None:
    # Ctrl-C is the parent's to handle. If the parent is killed, its workers must not linger.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    import cv2

    import myotag.analysis
    import myotag.saving  # noqa: F401

    cv2.setNumThreads(1)
    gc.freeze()


def _run(job: Job, threads: int) -> str | None:
    os.environ["OMP_NUM_THREADS"] = str(threads)
    try:
        return job.run()
    except SystemExit:
        # The job has cleaned up after a signal to stop. The pool would carry on with the next.
        os._exit(1)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)
        time.sleep(CLEAN_UP_S)
        os._exit(1)


@contextmanager
def on_cores(cores: int | None, studies: int) -> Iterator[Runner]:
    """Run up to `studies` jobs in local processes, by default on all cores.

    The cores that the caller leaves idle start their workers at once, so that all import at the same time.
    """
    from joblib import cpu_count

    cores = cores or cpu_count()
    workers = [_Worker() for _ in range(min(cores, studies))]

    def run(jobs: Sequence[Job]) -> Outcomes:
        busy = workers[: len(jobs)]
        # Cores that too few jobs would leave idle work on their slices.
        free: list[Submit] = [partial(worker.submit, threads=cores // len(busy)) for worker in busy]
        for job, future in as_they_end(jobs, free):
            if error := future.exception():
                yield job, DIED if isinstance(error, BrokenExecutor) else stopped_by(error)
            else:
                yield job, future.result()

    with ExitStack() as stack:
        for worker in workers:
            stack.callback(worker.close)
        for worker in workers[: cpu_count() - 1]:
            worker.start()
        yield run


def as_they_end(jobs: Iterable[Job], free: list[Submit]) -> Iterator[tuple[Job, Future[str | None]]]:
    """Each job with its finished future. Each of `free` is given one job at a time."""
    waiting = iter(jobs)
    running: dict[Future[str | None], tuple[Job, Submit]] = {}
    while True:
        while free and (job := next(waiting, None)):
            submit = free.pop()
            running[submit(job)] = (job, submit)
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            job, submit = running.pop(future)
            free.append(submit)
            yield job, future
