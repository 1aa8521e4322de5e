import errno
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

import httpx
import pytest

import myotag
from myotag.core.errors import InputError, with_flags
from myotag.review.server import listen
from myotag.review.studies import Studies
from tests.browsing import serving

NOBODY = 65534
EXCLUDE = {"kind": "exclude", "slice": 0}


class Page:
    """A tab without a browser."""

    def __init__(self, address, name="a"):
        self.http = httpx.Client(base_url=f"{address}0/", trust_env=False, timeout=60, params={"tab": name})
        self.http.headers["Origin"] = f"http://127.0.0.1:{self.http.base_url.port}"
        self.numbers = count(1)
        self.look()

    def look(self):
        self.shown = self.http.get("content").json()
        return self.shown

    def step(self, action):
        return {"number": next(self.numbers), "shown": self.shown["revision"], "action": action}

    def send(self, **action):
        (outcome,) = self.http.post("steps", json=[self.step(action)]).json()["outcomes"]
        return outcome


@contextmanager
def opened(directory):
    with serving(directory) as address:
        page = Page(address)
        with closing(page.http):
            yield page


@pytest.fixture
def tab(session):
    with opened(session.directory) as page:
        yield page


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_requests_without_the_token_or_from_elsewhere_are_refused(tab, session):
    client, root, exclude = (
        tab.http,
        tab.http.headers["Origin"],
        {"url": "steps", "json": [tab.step(EXCLUDE)]},
    )
    refused = [
        *(client.get(root + path) for path in ("/", "/0/content", "/wröng/0/content", "/docs")),
        client.get("", headers={"Host": "elsewhere.invalid", "Origin": "http://elsewhere.invalid"}),
        client.post(**exclude, headers={"Origin": "http://elsewhere.invalid"}),
        client.post(**exclude, headers={"Origin": "null"}),
    ]
    del client.headers["Origin"]
    refused.append(client.post(**exclude))
    assert {response.status_code for response in refused} == {403}
    assert not session.unsaved
    assert client.get("").status_code == 200


def test_no_file_is_served_by_name(tab):
    for path in (
        "summary.json",
        "result.npz",
        "images/..%2Fsummary.json",
        "images/3",
        "images/-1",
        "../1/content",
    ):
        assert tab.http.get(path).is_client_error


def test_impossible_edits_change_nothing(tab, session):
    for action in (
        {"kind": "reset", "slice": 7},
        {"kind": "pin", "slice": 0, "pin": {"frame": -1, "point": 0}, "at": [50, 50]},
        {"kind": "pin", "slice": 0, "pin": {"frame": 0, "point": 40}, "at": [50, 50]},
        {"kind": "center", "slice": 0, "at": [50, 1e6]},
        {"kind": "release", "slice": 0, "pin": {"frame": 0, "point": 0}},
    ):
        assert tab.send(**action)["error"]
    assert tab.http.post("steps", json=[tab.step({"kind": "fine", "slice": 0})]).status_code == 422
    assert not (session.directory / "corrections.json").exists()


def test_steps_that_arrive_twice_or_out_of_order_are_done_once_and_in_order(tab, session):
    first, second = tab.step({"kind": "accept", "slice": 0}), tab.step(EXCLUDE)
    for steps in ([first, second], [first], [second]):
        tab.http.post("steps", json=steps).raise_for_status()
    assert (session.settle()[0].accepted, session.settle()[0].excluded) == (True, True)


def test_a_second_server_follows_the_first_and_neither_overwrites_the_other(tab, session):
    with opened(session.directory) as other:
        tab.send(kind="level", slice=0, level="mid")
        assert other.send(kind="accept", slice=0)["error"]
        assert "error" not in other.send(kind="accept", slice=2)
        assert other.look()["unsaved"]
        other.send(kind="save")
        assert (tab.look()["unsaved"], tab.shown["summary"]) == (False, other.look()["summary"])
        assert "error" not in tab.send(kind="undo")
        assert other.look()["unsaved"]
    assert list(session.settle()) == [2]


def test_a_full_disk_loses_neither_outputs_nor_edits_and_says_so(tab, session, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    tab.send(**EXCLUDE)
    before = contents(session.directory)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        errors = [tab.send(kind="save")["error"], tab.send(kind="exclude", slice=1)["error"]]
    assert all(os.strerror(errno.ENOSPC) in error and " -o" not in error for error in errors)
    assert contents(session.directory) == before
    assert [entry["status"] for entry in tab.look()["summary"]["slices"]][:2] == ["no-ventricle", "ok"]
    assert tab.shown["unsaved"]
    assert "error" not in tab.send(kind="save")
    assert list(myotag.load_result(session.directory).corrections) == [0]


@contextmanager
def read_only(folder):
    """Modes do not bind root, so it acts as nobody meanwhile."""
    user = os.geteuid()
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o555)
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o755)


@pytest.mark.skipif(os.name != "posix", reason="Windows has no read-only folders")
def test_a_read_only_folder_is_named_at_the_start_and_at_save(session):
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(session.directory, Path(scratch), dirs_exist_ok=True)
        with opened(folder) as tab:
            tab.send(**EXCLUDE)
            before = contents(folder)
            with read_only(folder):
                errors = [tab.send(kind="save")["error"], tab.send(kind="undo")["error"]]
                with pytest.raises(InputError) as refusal:
                    Studies(folder)
            errors.append(with_flags(str(refusal.value)))
            assert all(os.strerror(errno.EACCES) in error and " -o" not in error for error in errors)
            assert contents(folder) == before
            assert (tab.look()["unsaved"], tab.shown["can_undo"]) == (True, True)
            assert "error" not in tab.send(kind="save")


def test_a_table_that_a_spreadsheet_saved_stops_no_review_and_is_kept(session):
    table = session.directory / "strain.csv"
    table.write_bytes(own := table.read_bytes().replace(b",", b";"))
    with opened(session.directory) as tab:
        tab.send(**EXCLUDE)
        assert tab.send(kind="save")["can_keep"]
        assert table.read_bytes() == own
        assert "kept-1" in tab.send(kind="save", keep=True)["notice"]
    assert (session.directory / "kept-1" / "strain.csv").read_bytes() == own != table.read_bytes()
    assert json.loads((session.directory / "summary.json").read_bytes())["slices"][0]["review"]["excluded"]


def test_each_run_has_its_own_token_on_loopback_and_a_busy_port_is_named():
    (first, token, _), (second, other, _) = listen(), listen()
    with first, second:
        host, port = first.getsockname()
        assert (host, token == other) == ("127.0.0.1", False)
        with pytest.raises(InputError, match=f"port {port}"):
            listen(port)


def test_command_serves_until_interrupted_and_warns_of_unsaved_edits(session):
    command = [sys.executable, "-m", "myotag", "review", session.directory, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            tab = Page(re.search(r"http://\S+", process.stdout.readline())[0])
            with closing(tab.http):
                at = tab.shown["slices"][2]["contours"][0][16]
                tab.send(kind="pin", slice=2, pin={"frame": 0, "point": 16}, at=at)
        finally:
            process.send_signal(signal.SIGINT)
        assert "press Save" in process.stdout.read()
    assert process.returncode == 0
    assert not json.loads((session.directory / "corrections.json").read_bytes())["slices"]["2"][
        "uncarried_mm"
    ]
