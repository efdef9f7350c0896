"""Imports point one way, and light commands stay light."""

import ast
import subprocess
import sys
from pathlib import Path

import huecut

DOWNWARDS = [
    *("__main__", "cli", "web", "__init__", "estimators", "api", "io", "evaluation", "regions"),
    *("color", "clustering", "labelling", "raster", "runtime", "errors"),
]


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for package, layer, *_ in (f"{name}.".split(".") for name in names):
            if package == "huecut" and layer != "__version__":
                yield layer if layer in DOWNWARDS else "__init__"


def test_imports_point_down():
    root = Path(huecut.__file__).parent
    upwards = [
        (str(path.relative_to(root)), layer)
        for path in root.rglob("*.py")
        for layer in imported_layers(path)
        if DOWNWARDS.index(layer) < DOWNWARDS.index(Path(path.relative_to(root).parts[0]).stem)
    ]
    assert upwards == []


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
