"""Firefox under WebDriver BiDi. Playwright drives only a Firefox of its own making."""

import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count

FIREFOX = os.environ.get("MYOTAG_FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
# It looks up no host, uses no proxy, asks for no experiments, and starts no process ahead of need.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "app.shield.optoutstudies.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
}


class Tab:
    """The first tab. `faults` has what its pages logged."""

    def __init__(self, socket):
        self._socket, self._numbers, self.faults = socket, count(), []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.getTree")["contexts"][0]["context"]

    def goto(self, path):
        self._send("browsingContext.navigate", context=self._context, url=path.as_uri(), wait="complete")

    def evaluate(self, function):
        """What a JavaScript function returns, by way of JSON."""
        script = f"JSON.stringify(({function})() ?? null)"
        target = {"context": self._context}
        answer = self._send("script.evaluate", expression=script, target=target, awaitPromise=False)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def pdf(self):
        """In base 64, on US Letter."""
        return self._send("browsingContext.print", context=self._context)["data"]

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._numbers), "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(timeout=300)))["type"] == "event":
            self.faults.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]


@contextmanager
def firefox(profile):
    """A tab in a Firefox that keeps all its files in the new folder `profile`."""
    from websockets.sync.client import connect

    profile.mkdir()
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [FIREFOX, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    environment = os.environ | {"HOME": str(profile)}
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, env=environment
    ) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            with connect(f"{address}/session", max_size=None, proxy=None, open_timeout=120) as socket:
                yield (tab := Tab(socket))
                assert not tab.faults
        finally:
            process.kill()
