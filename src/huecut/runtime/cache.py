"""Compiled kernels on disk. Whatever is wrong with an entry, its kernel is compiled again.

Numba's own cache keeps an index beside numbered files, which two first runs, or a failed write, can
set at odds; and it watches only a kernel's own file. Here an entry is one file, named after its
signature, whose checksum also covers every source file that the kernel could have drawn on.
"""

import os
import pickle
import re
import sys
from contextlib import suppress
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_IMPORT = re.compile(rb"^(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE)
_DIGEST_BYTES = 32


@cache
def _source_digest(name: str) -> bytes:
    """Of a module's source, and of all that it imports at its top level from its own package."""
    source = Path(str(sys.modules[name].__file__)).read_bytes()
    digest, package = sha256(source), name.partition(".")[0]
    for parent, members, plain in _IMPORT.findall(source):
        if (parent := (parent or plain).decode()).partition(".")[0] == package:
            modules = {parent, *(f"{parent}.{x}" for x in re.findall(r"\w+", members.decode()))}
            for module in sorted(modules & sys.modules.keys() - {package}):
                if not name.startswith(f"{module}."):
                    digest.update(_source_digest(module))
    return digest.digest()


class KernelCache(NullCache):
    def __init__(self, function: Any) -> None:
        self._function = function
        self._stem = f"{function.__module__.rpartition('.')[2]}.{function.__qualname__}"
        tools = numba.__version__, sys.modules["numpy"].__version__, os.getenv("NUMBA_BOUNDSCHECK")
        self._stamp = _source_digest(function.__module__) + repr(tools).encode()

    @cached_property
    def _impl(self) -> Any:
        """Finding a folder takes a trial write, which most kernels of a short run never need."""
        with suppress(RuntimeError):  # Nowhere is writable: compile in each process instead.
            return CompileResultCacheImpl(self._function)
        return None

    def _entry(self, signature: Any, codegen: Any) -> Path:
        key = repr((signature, codegen.magic_tuple(), sys.implementation.cache_tag))
        folder = self._impl.locator.get_cache_path()
        return Path(folder, f"{self._stem}.{sha256(key.encode()).hexdigest()[:16]}.nbc")

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own first loads its whole compiler, and SciPy with it. Cached code needs only the
        # allocator, and every command starts a third sooner.
        rtsys.initialize(context)
        if self._impl is None:
            return None
        with suppress(OSError, AttributeError, ImportError):  # The last two: a type has gone.
            stored = self._entry(signature, context.codegen()).read_bytes()
            digest, code = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
            if digest == sha256(self._stamp + code).digest():
                compiled_for, parts = pickle.loads(code)
                if compiled_for == signature:
                    return self._impl.rebuild(context, parts)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._impl is None or not self._impl.check_cachable(compiled):
            return
        code = dumps((signature, self._impl.reduce(compiled)))
        entry = self._entry(signature, compiled.codegen)
        partial = entry.with_suffix(f".{os.urandom(8).hex()}.tmp")
        with suppress(OSError):  # A full disk costs only another compile.
            try:
                partial.write_bytes(sha256(self._stamp + code).digest() + code)
                partial.replace(entry)
            finally:
                partial.unlink(missing_ok=True)
