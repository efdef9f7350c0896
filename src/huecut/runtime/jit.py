"""The one way to declare a Numba kernel."""

import logging
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numba.core import event

from huecut.runtime.cache import KernelCache


def _declare[F: Callable[..., Any]](function: F, **flags: Any) -> F:
    flags |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher = numba.njit(**flags)(function)
    dispatcher._cache = KernelCache(function)
    return cast(F, dispatcher)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile on first call, cache on disk, release the GIL, and keep IEEE arithmetic."""
    return _declare(function, fastmath=False)  # Left unsaid, it is inherited from the caller.


def fast_kernel[F: Callable[..., Any]](function: F) -> F:
    """A kernel whose sums may be reordered to vectorise them.

    A row's result may then depend on its place in the array, so never label points with one.
    """
    return _declare(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


def frozen(array: np.ndarray) -> np.ndarray:
    """A contiguous read-only view: users' writable and read-only arrays then share one compile."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view


class _CompileNotice(event.Listener):
    said = False

    def on_start(self, event: Any) -> None:
        if not self.said and str(event.data["dispatcher"].py_func.__module__).startswith("huecut."):
            self.said = True
            logging.getLogger("huecut").warning(
                "huecut is compiling for this machine; later runs start at once."
            )

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
