"""Debian's Firefox over WebDriver BiDi. Playwright drives only a build of its own."""

import json
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from tests.running import until


class Firefox:
    def __init__(self, socket):
        self._socket, self._ids, self.faults = socket, count(1), []
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._context = self._call("browsingContext.create", type="tab")["context"]
        self.call("browsingContext.setViewport", viewport={"width": 1366, "height": 768})

    def _call(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(120)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.faults.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def call(self, method, **params):
        return self._call(method, context=self._context, **params)

    def evaluate(self, expression):
        script = f"JSON.stringify(({expression}) ?? null)"
        found = self._call(
            "script.evaluate", expression=script, target={"context": self._context}, awaitPromise=False
        )
        assert found["type"] == "success", found
        return json.loads(found["result"]["value"])

    def wait_for(self, expression):
        return until(lambda: self.evaluate(expression), every_s=0.2)

    def click(self, selector):
        box = self.wait_for(f"document.querySelector({selector!r})?.getBoundingClientRect()")
        move = {"x": round(box["x"] + box["width"] / 2), "y": round(box["y"] + box["height"] / 2)}
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [{"type": "pointerMove", **move}, *presses])

    def press(self, key):
        self._perform("key", [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")])

    def _perform(self, kind, actions):
        self.call("input.performActions", actions=[{"type": kind, "id": kind, "actions": actions}])


@contextmanager
def firefox(executable, profile):
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);\n')  # it stays on loopback
    command = [executable, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            listing = profile / "WebDriverBiDiServer.json"
            port = json.loads(until(lambda: listing.exists() and listing.read_text(), 120, 0.2))["ws_port"]
            with connect(
                f"ws://127.0.0.1:{port}/session", max_size=None, proxy=None, open_timeout=60
            ) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
