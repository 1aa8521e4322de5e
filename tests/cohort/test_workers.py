import os
import socket
import threading
from dataclasses import dataclass
from pathlib import Path

import pytest

from myotag import InputError
from myotag.cohort.cluster import LOST, on_cluster
from myotag.cohort.workers import DIED, on_cores
from tests.cohort.clusters import local_cluster, wait_for


@dataclass(frozen=True)
class Acting:
    """A job that notes that it ran, and then kills its process (once), raises, waits, or succeeds."""

    note: Path
    act: str = "succeed"

    def run(self):
        first = not self.note.exists()
        self.note.touch()
        if self.act == "kill" and first:
            os._exit(1)
        if self.act == "raise":
            raise KeyError("DOE^JANE")
        if self.act == "wait":
            wait_for(lambda: False)


def check_that_each_fault_costs_its_own_study(run, folder):
    jobs = [Acting(folder / act, act) for act in ("kill", "raise", "succeed")]
    failures = {job.act: failure for job, failure in run(jobs)}
    assert failures["kill"] == DIED
    assert failures["succeed"] is None
    assert "KeyError" in failures["raise"]
    assert "DOE" not in failures["raise"]


def test_on_cores_a_death_and_an_exception_are_told_apart(tmp_path):
    with on_cores(1, 3) as run:
        check_that_each_fault_costs_its_own_study(run, tmp_path)


def test_on_a_cluster_a_study_kills_one_worker_and_faults_of_the_cluster_stop_the_batch(
    tmp_path, monkeypatch
):
    with local_cluster(tmp_path, workers=2) as (address, (scheduler, *workers)):
        with on_cluster(address, tmp_path / "out") as run:
            check_that_each_fault_costs_its_own_study(run, tmp_path)
        assert [worker.poll() for worker in workers].count(None) == 1
        assert not list((tmp_path / "out").iterdir())

        # A relative path is another folder to the workers, as one that is not shared would be.
        monkeypatch.chdir(tmp_path / "out")
        with pytest.raises(InputError, match="output folder"), on_cluster(address, Path("unshared")) as run:
            list(run([Acting(tmp_path / "unseen")]))

        waiting = Acting(tmp_path / "waiting", "wait")
        threading.Thread(
            target=lambda: (wait_for(waiting.note.exists), scheduler.kill()), daemon=True
        ).start()
        with pytest.raises(InputError, match=LOST), on_cluster(address, tmp_path / "out") as run:
            list(run([waiting]))


def test_a_worker_without_this_myotag_stops_the_batch(tmp_path):
    (tmp_path / "myotag.py").write_text("import absent_library")
    with local_cluster(tmp_path, workers=1) as (address, _), on_cluster(address, tmp_path / "out") as run:
        with pytest.raises(InputError, match="absent_library"):
            list(run([Acting(tmp_path / "note")]))
        (tmp_path / "myotag.py").write_text(
            "__version__ = '0.0.7'  # Of another length, or stale bytecode would be read."
        )
        with pytest.raises(InputError, match=r"0\.0\.7"):
            list(run([Acting(tmp_path / "note")]))


def test_a_port_that_accepts_and_says_nothing_is_given_up(tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("myotag.cohort.cluster.CONNECT_TIMEOUT_S", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(InputError, match="Cannot connect"):
        on_cluster(f"tcp://127.0.0.1:{silent.getsockname()[1]}", tmp_path).__enter__()
