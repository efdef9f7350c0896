"""Split colour images into colour classes, regions and objects.

| question | call | gives |
|---|---|---|
| Which pixels share a colour? | `cluster`, or `fit` for many images | colour classes |
| Which pixels are like these? | `teach` | the classes that you mean |
| What are the things in it? | `segment`, then `cutout` | connected regions |
| How many, and how large? | `Result.objects` | the objects of a class |

`run_batch` works through folders, `apply_to_file` through rasters too large for memory, and
`evaluate` scores against ground truth. `huecut.estimators` clusters any table of numbers.
Bad input raises `HuecutError`. The calls return further types, such as `Objects`, which you need
not import.

Examples
--------
Every example assumes the three imports that this one begins with.

>>> import numpy as np
>>> import huecut
>>> from huecut import *
>>> flag = np.full((2, 4, 3), 255, np.uint8)
>>> flag[:, 0] = 255, 0, 0
>>> huecut.cluster(flag).shares.tolist()
[0.75, 0.25]
"""

from importlib import import_module
from typing import TYPE_CHECKING

from huecut.errors import HuecutError

if TYPE_CHECKING:
    from huecut.api.cluster import cluster as cluster
    from huecut.api.cluster import fit as fit
    from huecut.api.cutout import cutout as cutout
    from huecut.api.evaluate import evaluate as evaluate
    from huecut.api.large import apply_to_file as apply_to_file
    from huecut.api.large import cluster_to_file as cluster_to_file
    from huecut.api.model import Model as Model
    from huecut.api.model import load_model as load_model
    from huecut.api.result import Result as Result
    from huecut.api.segment import segment as segment
    from huecut.api.teach import teach as teach
    from huecut.batch.run import run_batch as run_batch
    from huecut.clustering.kernel.ball import minimum_enclosing_ball as minimum_enclosing_ball
    from huecut.models.taught.checking import cross_validate as cross_validate
    from huecut.runtime.threads import limit_threads as limit_threads

__version__ = "0.1.0"

# Loaded on first use, so that `import huecut` and `huecut --help` do not wait for Numba.
_HOMES = {
    "Model": "api.model",
    "Result": "api.result",
    "apply_to_file": "api.large",
    "cluster": "api.cluster",
    "cluster_to_file": "api.large",
    "cross_validate": "models.taught.checking",
    "cutout": "api.cutout",
    "evaluate": "api.evaluate",
    "fit": "api.cluster",
    "limit_threads": "runtime.threads",
    "load_model": "api.model",
    "minimum_enclosing_ball": "clustering.kernel.ball",
    "run_batch": "batch.run",
    "segment": "api.segment",
    "teach": "api.teach",
}
__all__ = ["HuecutError", *_HOMES]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'huecut' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"huecut.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
