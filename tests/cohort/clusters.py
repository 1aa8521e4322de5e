"""A Dask cluster on this machine, under TLS as the manual sets it up."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

CERTIFICATE = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=myotag -keyout key.pem -out cert.pem"
OPTIONS = (
    "--protocol tls --host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0 --scheduler-file at.json"
)


def wait_for(condition):
    for _ in range(12_000):
        if condition():
            return
        time.sleep(0.01)
    raise TimeoutError


@contextmanager
def local_cluster(folder, workers):
    """The address and the processes, the scheduler's first. They import from `folder` before all else."""
    pytest.importorskip("distributed")
    import dask

    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed, so there is no certificate for TLS")
    subprocess.run(["openssl", *CERTIFICATE.split()], cwd=folder, capture_output=True, check=True)
    settings = {"distributed.comm.tls.ca_file": str(folder / "cert.pem")} | {
        f"distributed.comm.tls.{role}.{part}": str(folder / f"{part}.pem")
        for role in ("scheduler", "worker", "client")
        for part in ("cert", "key")
    }
    paths = [str(folder), str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    environment |= {"DASK_" + name.upper().replace(".", "__"): value for name, value in settings.items()}
    with ExitStack() as stack:
        processes = []
        for role in ("scheduler --port 0", *["worker --nthreads 1 --no-nanny"] * workers):
            command = [sys.executable, "-m", "dask", *role.split(), *OPTIONS.split()]
            processes.append(stack.enter_context(subprocess.Popen(command, cwd=folder, env=environment)))
            stack.callback(processes[-1].kill)
        file = folder / "at.json"
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        stack.enter_context(dask.config.set(settings))
        yield json.loads(file.read_text())["address"], processes
