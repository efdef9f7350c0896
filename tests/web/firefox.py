"""Just enough WebDriver BiDi to work a page in a stock Firefox, which Playwright cannot drive."""

import json
import os
import re
import shutil
import subprocess
import time
from base64 import b64decode
from contextlib import contextmanager
from itertools import count

import pytest
from websockets.sync.client import connect

from tests.web.serving import PATIENCE

ENTER = "\ue007"


class Tab:
    def __init__(self, socket, downloads):
        self._socket, self._ids, self.errors = socket, count(1), []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        behaviour = {"type": "allowed", "destinationFolder": str(downloads)}
        self._send("browser.setDownloadBehavior", downloadBehavior=behaviour)
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(PATIENCE)))["type"] == "event":
            if reply["params"]["level"] == "error":
                self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def _here(self, method, **params):
        return self._send(method, context=self._context, **params)

    def goto(self, url, width=1200, height=760):
        self._here("browsingContext.setViewport", viewport={"width": width, "height": height})
        self._here("browsingContext.navigate", url=url, wait="complete")

    def screenshot(self):
        return b64decode(self._here("browsingContext.captureScreenshot")["data"])

    def wait_for(self, expression):
        """The expression's value, once it is truthy."""
        script, deadline = f"JSON.stringify({expression}) ?? 'null'", time.monotonic() + PATIENCE
        target = {"context": self._context}
        while time.monotonic() < deadline:
            reply = self._send(
                "script.evaluate", expression=script, target=target, awaitPromise=False
            )
            if value := json.loads(reply["result"]["value"]):
                return value
            time.sleep(0.05)
        pytest.fail(f"never true: {expression}")

    def wait_for_text(self, text):
        self.wait_for(f"document.body.innerText.includes({json.dumps(text)})")

    def box(self, selector):
        node = f"document.querySelector({json.dumps(selector + ':not(:disabled)')})"
        return self.wait_for(f"{node}?.checkVisibility() && {node}.getBoundingClientRect()")

    def drag(self, *places):
        first, *rest = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in places)
        down, up = ({"type": f"pointer{way}", "button": 0} for way in ("Down", "Up"))
        self._act("pointer", [first, down, *rest, up])

    def click(self, selector):
        box = self.box(selector)
        self.drag((box["x"] + box["width"] / 2, box["y"] + box["height"] / 2))

    def type(self, keys):
        self._act(
            "key", [{"type": f"key{way}", "value": k} for k in keys for way in ("Down", "Up")]
        )

    def _act(self, device, actions):
        self._here(
            "input.performActions", actions=[{"type": device, "id": device, "actions": actions}]
        )


@contextmanager
def firefox(folder):
    """A tab of the Firefox on PATH, which downloads into `folder`. Without one, skip."""
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("these tests need Firefox on PATH (on Debian: apt install firefox-esr)")
    (profile := folder / "profile").mkdir()
    command = [path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    log = folder / "firefox.log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, stdout=output, stderr=output, env={**os.environ, "HOME": str(folder)}
        ) as process,
    ):
        try:
            deadline = time.monotonic() + PATIENCE
            while not (address := re.search(r"ws://127\.0\.0\.1:\d+(?=\s)", log.read_text())):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            with connect(
                f"{address[0]}/session",
                proxy=None,
                max_size=None,
                open_timeout=PATIENCE,
                ping_interval=None,
            ) as socket:
                yield (tab := Tab(socket, folder))
                assert not tab.errors
        finally:
            process.terminate()
