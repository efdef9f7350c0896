import os
import subprocess
import sys
from importlib import import_module

import pytest
from numba import njit

CALLER = """
from typing import NamedTuple
from example.callee import add
from huecut.runtime.jit import kernel
class Pair(NamedTuple):
    a: int
    b: int
@kernel
def total(pair):
    return add(pair.a, pair.b)
def run(a=2):
    print(total(Pair(a, 3)), "loaded" if total.stats.cache_hits else "compiled")
"""
CALLEE = """
from example.constants import EXTRA
from huecut.runtime.jit import kernel
@kernel
def add(a, b):
    return a + b + EXTRA
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100));"


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "example"
    folder.mkdir()
    files = {"__init__": "", "caller": CALLER, "callee": CALLEE, "constants": "EXTRA = 0"}
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text)
    return folder


def start(package, before="", argument="", **environment):
    code = f"{before}from example.caller import run; run({argument})"
    environment = {**os.environ, "NUMBA_CACHE_DIR": "", **environment}
    command = [sys.executable, "-B", "-c", code]
    return subprocess.Popen(
        command, cwd=package.parent, env=environment, stdout=subprocess.PIPE, text=True
    )


def run(package, *arguments, **environment):
    return start(package, *arguments, **environment).communicate()[0].strip()


def test_a_second_process_loads_what_the_first_compiled(package):
    """We lean on Numba's private cache classes: this fails if a new Numba stops using ours."""
    assert [run(package), run(package)] == ["5 compiled", "5 loaded"]
    assert not list(package.rglob("*.nbi"))


def test_a_change_in_any_imported_file_is_noticed(package):
    run(package)
    (package / "constants.py").write_text("EXTRA = 1")
    assert run(package) == "6 compiled"
    (package / "caller.py").write_text(CALLER.replace("Pair", "Couple"))
    assert run(package) == "6 compiled"


def test_a_full_disk_neither_fails_nor_revives_old_code(package):
    run(package)
    (package / "callee.py").write_text(CALLEE.replace("a + b", "a * b"))
    assert [run(package, FULL_DISK), run(package)] == ["6 compiled"] * 2
    assert not list(package.rglob("*.tmp"))


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-99] + bytes(99)])
def test_a_damaged_entry_is_compiled_again(package, damage):
    run(package)
    for entry in package.rglob("*.nbc"):
        entry.write_bytes(damage(entry.read_bytes()))
    assert [run(package), run(package)] == ["5 compiled", "5 loaded"]


def test_first_runs_at_once_keep_their_entries_apart(package):
    for process in [start(package, "", argument) for argument in ("2", "2.5")]:
        process.communicate()
    assert [run(package, "", "2"), run(package, "", "2.5")] == ["5 loaded", "5.5 loaded"]


def test_other_peoples_kernels_still_compile():
    import_module("huecut.runtime.jit")
    names = {}
    exec("def twice(x): return 2 * x", names)  # Its __module__ is None.
    assert njit(names["twice"])(4) == 8


def test_kernels_run_where_nothing_is_writable(package):
    """Files stand where the folders would be made, which stops even root."""
    (package / "__pycache__").touch()
    home = str(package / "caller.py")
    assert run(package, HOME=home, XDG_CACHE_HOME=home) == "5 compiled"
