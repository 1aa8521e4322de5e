"""Running jobs on a Dask cluster."""

import logging
import multiprocessing
import pickle
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from multiprocessing.pool import ThreadPool
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from myotag.cohort.job import Job, stopped_by
from myotag.cohort.workers import DIED, Outcomes, Runner, as_they_end
from myotag.core.errors import InputError
from myotag.version import __version__

# Jobs that wait at the scheduler: enough for any cluster, few enough to keep memory flat.
QUEUE = 4000
CONNECT_TIMEOUT_S = 15
LOST = "The Dask scheduler has gone, or has cancelled the work. Run again to resume."

log = logging.getLogger(__name__)


@contextmanager
def on_cluster(scheduler: str, output: Path) -> Iterator[Runner]:
    """Run jobs on a scheduler's workers, which must see `output`. Dask's configuration sets up TLS."""
    if not find_spec("distributed"):
        raise InputError('`scheduler` needs Dask. In the source folder, run: pip install ".[cluster]"')
    from distributed import Client

    # A worker that cannot unpickle a task never answers. This function travels by value, because it is
    # local, and the job as bytes, so that a missing myotag comes back as the task's error.
    def unpack_and_run(call: bytes, version: str) -> str | None:
        import myotag

        if myotag.__version__ != version:
            raise ImportError(f"it has myotag {myotag.__version__}")
        return pickle.loads(call)()

    def submit(attempts: str, job: Job) -> Future[str | None]:
        if client.status != "running":
            raise InputError(LOST)
        call = pickle.dumps(partial(_run_once, job, Path(attempts, uuid4().hex)))
        return executor.submit(unpack_and_run, call, __version__)

    def run(jobs: Sequence[Job]) -> Outcomes:
        if jobs and not client.nthreads():
            log.warning("The Dask scheduler has no workers yet. Waiting for them.")
        output.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".attempts-", dir=output, ignore_cleanup_errors=True) as attempts:
            for job, future in as_they_end(jobs, [partial(submit, attempts)] * QUEUE):
                yield job, _failure(future)

    try:
        # Dask's own limit leaves out the handshake, which never ends if only the scheduler speaks TLS.
        with ThreadPool(1) as thread:
            options = {"timeout": CONNECT_TIMEOUT_S, "set_as_default": False}
            client = thread.apply_async(Client, [scheduler], options).get(2 * CONNECT_TIMEOUT_S)
    except (OSError, RuntimeError, TypeError, ValueError, multiprocessing.TimeoutError) as error:
        raise InputError(
            f"Cannot connect to a Dask scheduler at {scheduler}. Check its address. Under TLS it starts "
            "with tls://, and needs the certificate in Dask's configuration."
        ) from error
    with client:
        executor = client.get_executor(pure=False)
        yield run


def _run_once(job: Job, mark: Path) -> str | None:
    """Dask gives a dead worker's task to the next, which it would kill too, but for the mark that it left."""
    try:
        mark.touch(exist_ok=False)
    except FileExistsError:
        return DIED
    except OSError as error:
        raise InputError(
            "A Dask worker cannot write to the output folder. All workers must see it at the same path."
        ) from error
    try:
        return job.run()
    finally:
        mark.unlink(missing_ok=True)


def _failure(future: Future[str | None]) -> str | None:
    """Why a study failed. A fault of the cluster would fail every study, so it stops the batch."""
    from distributed import KilledWorker

    if future.cancelled():
        raise InputError(LOST)
    match future.exception():
        case None:
            return future.result()
        case KilledWorker():
            return DIED
        case InputError() as error:
            raise error
        case ImportError() as error:
            raise InputError(
                f"A Dask worker cannot import myotag {__version__} ({error}). Install it on every worker."
            ) from error
        case error:
            return stopped_by(error)
