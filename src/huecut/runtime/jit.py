"""The one way to declare a Numba kernel.

Numba's cache watches only a kernel's own file. So a kernel calls only kernels of the same file,
and takes other files' constants as arguments; tests/runtime/test_jit.py enforces the first.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


class _DiskCache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own first loads its whole compiler, and SciPy with it. Cached code needs only the
        # allocator, and every command starts a third sooner.
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except AttributeError, ImportError:  # An earlier release cached a type that has gone.
            self.flush()
            return None


def _declare[Function: Callable[..., Any]](function: Function, **flags: Any) -> Function:
    flags |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher = numba.njit(**flags)(function)
    with suppress(RuntimeError):  # Nowhere is writable: compile in each process instead.
        dispatcher._cache = _DiskCache(function)
    return cast(Function, dispatcher)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call, cache on disk, release the GIL, and keep IEEE arithmetic."""
    return _declare(function, fastmath=False)  # Left unsaid, it is inherited from the caller.


def fast_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel whose sums may be reordered to vectorise them.

    A row's result may then depend on its place in the array, so never label points with one.
    """
    return _declare(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


def frozen(array: np.ndarray) -> np.ndarray:
    """A contiguous read-only view: users' writable and read-only arrays then share one compile."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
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
