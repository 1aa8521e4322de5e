import re
import signal
import subprocess
import sys

import httpx
import pytest

from myotag.core.errors import InputError
from myotag.review.server import listen
from tests.browsing import serving


@pytest.fixture
def client(session):
    with serving(session) as address, httpx.Client(base_url=address, trust_env=False) as client:
        client.headers["Origin"] = f"http://127.0.0.1:{client.base_url.port}"
        yield client


def test_requests_without_the_token_or_from_elsewhere_are_refused(client, session):
    root, exclude = client.headers["Origin"], {"url": "slices/0/verdict", "json": {"verdict": "excluded"}}
    refused = [
        *(client.get(root + path) for path in ("/", "/content", "/wröng/content", "/docs")),
        client.get("", headers={"Host": "elsewhere.invalid", "Origin": "http://elsewhere.invalid"}),
        client.post(**exclude, headers={"Origin": "http://elsewhere.invalid"}),
        client.post(**exclude, headers={"Origin": "null"}),
    ]
    del client.headers["Origin"]
    refused.append(client.post(**exclude))
    assert {response.status_code for response in refused} == {403}
    assert not session.can_undo
    assert client.get("").status_code == 200


def test_no_file_is_served_by_name(client):
    for path in ("summary.json", "result.npz", "images/..%2Fsummary.json", "images/3", "images/-1"):
        assert client.get(path).is_client_error


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("slices/7/reset", {}),
        ("slices/0/pin", {"pin": {"frame": -1, "point": 0}, "at": [50, 50]}),
        ("slices/0/pin", {"pin": {"frame": 0, "point": 40}, "at": [50, 50]}),
        ("slices/0/center", {"at": [50, 1e6]}),
        ("slices/0/release", {"frame": 0, "point": 0}),
        ("slices/0/verdict", {"verdict": "fine"}),
    ],
)
def test_impossible_edit_changes_nothing(client, session, path, body):
    assert client.post(path, json=body).status_code in (400, 422)
    assert not (session.directory / "corrections.json").exists()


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
            address, origin = re.search(r"((http://[^/]+)\S+)", process.stdout.readline()).groups()
            edit = {"json": {"verdict": "accepted"}, "headers": {"Origin": origin}}
            httpx.post(f"{address}slices/2/verdict", **edit, timeout=60, trust_env=False).raise_for_status()
        finally:
            process.send_signal(signal.SIGINT)
        assert "press Save" in process.stdout.read()
    assert process.returncode == 0
