"""A run that is stopped leaves whole files, and --resume ends where an unbroken run would."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

import pytest

from huecut.batch.folder import OutputFolder
from tests.cli.running import contents, huecut, put_many, refusal, succeed

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

# The command, held after its fifth image so that the signal is sure to find it at work.
HELD = """
import pathlib, time
from huecut.cli import main, terminal
def report(self, record):
    if record["file"] == "004.png" and "labels" in record:
        pathlib.Path("held").touch()
        time.sleep(120)
terminal.Display.report = report
main()
"""


def assert_whole_then_resumable(command):
    unbroken = contents("unbroken")
    for name, data in contents("out").items() if Path("out").exists() else ():
        if name.endswith(".png") and not name.startswith("."):
            assert data == unbroken[name]
    succeed(*command, "-o", "out", "--resume")
    assert contents("out") == unbroken


@pytest.mark.parametrize(
    ("stop", "flags"), [(signal.SIGKILL, []), (signal.SIGKILL, ["--shared"]), (signal.SIGINT, [])]
)
def test_kill_and_ctrl_c(stop, flags):
    put_many("in", 60)
    command = ["cluster", "in", "--jobs", "2", *flags]
    succeed(*command, "-o", "unbroken")
    arguments = [sys.executable, "-c", HELD, *command, "-o", "out"]
    with subprocess.Popen(
        arguments, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as run:
        try:
            while not Path("held").exists():
                assert run.poll() is None
                time.sleep(0.02)
            assert "another run" in refusal(*command, "-o", "out", "--resume")
        finally:
            # A terminal's Ctrl-C reaches the workers too; a kill only the parent.
            (os.killpg if stop == signal.SIGINT else os.kill)(run.pid, stop)
        message = run.communicate(timeout=60)[1]  # The pipe closes only once no worker is left.
    if stop == signal.SIGINT:
        assert run.returncode == 130
        assert "--resume" in message
        assert "Traceback" not in message
        assert not list(Path("out").glob(".*"))
    assert len(list(Path("out").glob("*.labels.png"))) == 5
    assert not Path("out/summary.csv").exists()
    assert_whole_then_resumable(command)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_disk_that_fills_at_any_write(monkeypatch, jobs):
    put_many("in", 3)
    command = ["cluster", "in", "--shared", "--jobs", jobs]
    succeed(*command, "-o", "unbroken")
    real_open = Path.open
    for room in count():
        writes = count()

        def open_until_full(path, mode="r", *arguments, room=room, writes=writes, **options):
            file = real_open(path, mode, *arguments, **options)
            if mode[0] in "wa" and next(writes) >= room:
                file.close()
                raise OSError(errno.ENOSPC, "No space left on device")
            return file

        with monkeypatch.context() as patch:
            patch.setattr(Path, "open", open_until_full)
            ran = huecut(*command, "-o", "out")
        if ran.status == 0:
            break
        [line] = ran.err.splitlines()
        assert "No space left" in line
        assert not list(Path("out").glob(".*"))
        assert_whole_then_resumable(command)
        Path("out").rename(f"out{room}")
    assert room > 8


def test_a_record_that_half_fits_is_taken_back(tmp_path):
    import resource

    folder = OutputFolder(tmp_path, tmp_path, [], {})
    folder.begin(None)
    folder.add({"file": "a"})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            folder.add({"file": "b"})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert json.loads(Path("results.jsonl").read_text())["file"] == "a"


def test_a_closed_stdout_does_not_stop_the_batch():
    put_many("in", 6)
    command = [sys.executable, "-m", "huecut", "cluster", "in", "-o", "out", "--shared"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        run.stdout.close()
    assert run.returncode == 0
    assert len(Path("out/percent.csv").read_text().splitlines()) == 7
