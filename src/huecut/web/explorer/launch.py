"""The explorer from start to finish: its scratch folder and its warm-up."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from fastapi import FastAPI

import huecut
from huecut.batch.inputs import Input
from huecut.io.read.options import ReadOptions
from huecut.web.explorer.app import explorer_app
from huecut.web.explorer.library import Library


@contextmanager
def explorer(inputs: Sequence[Input], reading: ReadOptions, max_upload: int) -> Iterator[FastAPI]:
    """The app. Uploads live in a private folder that goes when the block ends."""
    with TemporaryDirectory(prefix="huecut-", ignore_cleanup_errors=True) as scratch:
        threading.Thread(target=_load_kernels, daemon=True).start()
        yield explorer_app(Library(inputs, reading, Path(scratch)), max_upload)


def _load_kernels() -> None:
    """While the browser starts, so that the first photo does not wait for them."""
    huecut.cluster(np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8))
