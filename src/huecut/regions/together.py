"""Two jobs at once."""

from collections.abc import Callable
from typing import Any, TypeVar

from huecut.runtime.threads import parallel_map

First = TypeVar("First")
Second = TypeVar("Second")


def both(first: Callable[[], First], second: Callable[[], Second]) -> tuple[First, Second]:
    """The results of the two calls, made on two threads where there are two."""
    results: list[Any] = parallel_map(lambda job: job(), (first, second))
    return results[0], results[1]
