"""Imports point one way, and light commands stay light."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import huecut

DOWNWARDS = [
    *("__main__", "cli", "web", "napari", "__init__", "estimators", "batch", "api", "pipeline"),
    *("models", "io", "evaluation", "regions", "measure", "features", "color", "clustering"),
    *("connectivity", "labelling", "stage", "raster", "runtime", "errors"),
]
ROOT = Path(huecut.__file__).parent
MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}


def imports_of(module):
    """Of our own modules, wherever the statement stands."""
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from MODULES.keys() & {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module in MODULES:
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                if name != "huecut.__version__":
                    yield name if name in MODULES else node.module


def depth(module):
    return DOWNWARDS.index(f"{module}.__init__".split(".")[1])


def test_imports_point_down():
    pairs = [(module, other) for module in MODULES for other in imports_of(module)]
    assert len(pairs) > 300
    assert [pair for pair in pairs if depth(pair[1]) < depth(pair[0])] == []


def test_no_import_runs_in_a_circle():
    order = TopologicalSorter({module: set(imports_of(module)) for module in MODULES})
    assert set(order.static_order()) == set(MODULES)


def test_warm_calls_load_no_slow_library():
    code = (
        "import sys, huecut; assert 'numpy' not in sys.modules;"
        "import numpy as np; image = np.random.default_rng(0).integers(0, 99, (90, 90, 3), 'u1');"
        "huecut.cluster(image); huecut.segment(image);"
        "print({'scipy.linalg', 'sklearn', 'skimage', 'tifffile', 'dask'} & set(sys.modules))"
    )
    for _ in "compiling", "warm":
        loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (loaded.stdout, loaded.stderr) == ("set()\n", "")
