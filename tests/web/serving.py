"""The real command as a server on loopback, and a real browser to drive it."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from tempfile import TemporaryDirectory
from typing import NamedTuple

import httpx
import pytest

from huecut.cli import main

PATIENCE = 90  # seconds; a first run compiles, perhaps on a busy machine
QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


class Server(NamedTuple):
    link: str
    process: subprocess.Popen


@contextmanager
def running(*arguments, port=0, state=None):
    """`huecut ARGUMENTS` until the block ends. Its state folder is `state`, or a new one."""
    command = [sys.executable, "-m", "huecut", *map(str, arguments), "--no-browser"]
    with (
        TemporaryDirectory() as scratch,
        subprocess.Popen(
            [*command, "--port", str(port)],
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"HUECUT_STATE_DIR": str(state or scratch)},
        ) as process,
    ):
        try:
            link = process.stdout.readline().strip()
            assert link.startswith("http://"), "the server did not start"
            yield Server(link, process)
        finally:
            process.terminate()


def connect(link):
    return httpx.Client(base_url=link, trust_env=False, timeout=PATIENCE)


def huecut(*arguments):
    """Run a command in this process and return its exit status."""
    with pytest.raises(SystemExit) as stopped:
        main(list(map(str, arguments)))
    return stopped.value.code


def touch(page, phase, *places):
    """Real touch input: `phase` is Start, Move or End, and `places` are the fingers still down."""
    points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(places)]
    _devtools(page).send(
        "Input.dispatchTouchEvent", {"type": f"touch{phase}", "touchPoints": points}
    )


def pen(page, *places):
    """Draw through `places` with a pen."""
    phases = ["mousePressed", *["mouseMoved"] * (len(places) - 1), "mouseReleased"]
    for phase, (x, y) in zip(phases, [*places, places[-1]], strict=True):
        event = {"type": phase, "x": x, "y": y, "button": "left", "clickCount": 1, "force": 0.5}
        event |= {"buttons": int(phase != "mouseReleased"), "pointerType": "pen"}
        _devtools(page).send("Input.dispatchMouseEvent", event)


@cache
def _devtools(page):
    return page.context.new_cdp_session(page)


@contextmanager
def chromium():
    """The Chromium on PATH. Without one, skip, or fail if HUECUT_REQUIRE_BROWSER=1."""
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    if not (path := next(filter(None, found), None)):
        give_up = pytest.fail if os.environ.get("HUECUT_REQUIRE_BROWSER") == "1" else pytest.skip
        give_up("browser tests need chromium on PATH (on Debian: apt install chromium)")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)
