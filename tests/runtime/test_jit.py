import os
import pkgutil
import subprocess
import sys
from importlib import import_module

from numba import njit
from numba.core.dispatcher import Dispatcher

import huecut

KERNEL = """
from typing import NamedTuple
from huecut.runtime.jit import kernel
class Pair(NamedTuple):
    a: int
    b: int
@kernel
def total(pair):
    return pair.a + pair.b
def run():
    print(total(Pair(2, 3)))
"""


def run_kernel(folder, **environment):
    code = "import example; example.run()"
    environment = {**os.environ, "NUMBA_CACHE_DIR": "", **environment}
    done = subprocess.run(
        [sys.executable, "-B", "-c", code],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.stdout == "5\n", done.stderr


def test_kernels_call_only_kernels_of_their_own_file():
    """Numba's cache would not notice a change in any other."""
    kernels = 0
    for found in pkgutil.walk_packages(huecut.__path__, "huecut."):
        if found.name.endswith("__main__"):
            continue
        names = vars(import_module(found.name))
        for caller in names.values():
            if isinstance(caller, Dispatcher) and caller.py_func.__module__ == found.name:
                kernels += 1
                for callee in map(names.get, caller.py_func.__code__.co_names):
                    if isinstance(callee, Dispatcher):
                        assert callee.py_func.__module__ == found.name, caller
    assert kernels > 50


def test_other_peoples_kernels_still_compile():
    import_module("huecut.runtime.jit")
    names = {}
    exec("def twice(x): return 2 * x", names)  # Its __module__ is None.
    assert njit(names["twice"])(4) == 8


def test_a_cache_from_an_earlier_release_is_replaced(tmp_path):
    (tmp_path / "example.py").write_text(KERNEL)
    run_kernel(tmp_path)
    assert list(tmp_path.rglob("*.nbi"))
    (tmp_path / "example.py").write_text(KERNEL.replace("Pair", "Couple"))
    run_kernel(tmp_path)


def test_kernels_run_where_nothing_is_writable(tmp_path):
    """Files stand where the folders would be made, which stops even root."""
    (tmp_path / "example.py").write_text(KERNEL)
    (tmp_path / "__pycache__").touch()
    home = str(tmp_path / "example.py")
    run_kernel(tmp_path, HOME=home, XDG_CACHE_HOME=home)
    assert not list(tmp_path.rglob("*.nbi"))
