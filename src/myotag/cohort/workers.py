"""Running jobs in other processes, so that a crash costs one study."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec

from joblib import cpu_count

from myotag._runtime.process import tune_process
from myotag.cohort.job import Job
from myotag.core.errors import InputError

# Jobs that wait at a Dask scheduler: enough for any cluster, few enough to keep memory flat.
CLUSTER_QUEUE = 4000
CONNECT_TIMEOUT_S = 15
# For a worker that has lost its parent to remove its temporary files.
CLEAN_UP_S = 2
DIED = "The process that was analyzing it died, perhaps for lack of memory. Run again to retry."

Submit = Callable[[Job], Future[str | None]]


class _Worker:
    """A pool of one process, because a pool that loses a process fails all its jobs."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pool: Executor | None = None

    def submit(self, job: Job) -> Future[str | None]:
        while True:
            self._pool = self._pool or ProcessPoolExecutor(
                1, multiprocessing.get_context("spawn"), _start_worker, (self._threads,)
            )
            try:
                return self._pool.submit(_run, job)
            except BrokenExecutor:
                self.close()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        self._pool = None


def _start_worker(threads: int) -> None:
    tune_process()
    os.environ["OMP_NUM_THREADS"] = str(threads)
    import cv2

    cv2.setNumThreads(1)
    # Ctrl-C is the parent's to handle. If the parent is killed, its workers must not linger.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _run(job: Job) -> str | None:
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
def slots(jobs: int, workers: int | None, scheduler: str | None) -> Iterator[list[Submit]]:
    """Places for one job each: local processes, by default one for each core, or a Dask scheduler's queue."""
    with ExitStack() as stack:
        if scheduler is None:
            # Cores that too few jobs would leave idle work on their slices.
            cores = workers or cpu_count()
            count = max(1, min(cores, jobs))
            local = [_Worker(cores // count) for _ in range(count)]
            for worker in local:
                stack.callback(worker.close)
            yield [worker.submit for worker in local]
            return
        if not find_spec("distributed"):
            raise InputError('`scheduler` needs Dask. In the source folder, run: pip install ".[cluster]"')
        from distributed import Client

        try:
            client = stack.enter_context(Client(scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False))
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {scheduler}. Check its address.") from error
        executor = client.get_executor(pure=False)
        yield [lambda job: executor.submit(Job.run, job)] * CLUSTER_QUEUE


def outcomes(jobs: Iterable[Job], free: list[Submit]) -> Iterator[tuple[Job, str | None]]:
    """Each job as it ends, with why it failed, if it did."""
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
            yield job, DIED if future.cancelled() or future.exception() else future.result()
