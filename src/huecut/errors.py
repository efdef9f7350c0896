"""The error that users see, and the checks of options that raise it."""

import math
from collections.abc import Collection
from importlib import import_module
from numbers import Integral, Real
from types import ModuleType


class HuecutError(ValueError):
    """Base of every error about input. Its message is one line that names the cause."""


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise HuecutError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


def check_integer(name: str, value: object, low: int, high: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        bounds = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        raise HuecutError(f"{name} must be a whole number {bounds}, not {value!r}")
    return int(value)


def check_number(
    name: str, value: object, low: float, high: float = math.inf, *, above: bool = False
) -> float:
    """A finite number from `low` to `high`; with `above`, `low` itself is refused."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and low <= number <= high) or (above and number == low):
        bounds = f"above {low:g}" if above else f"of at least {low:g}"
        bounds += "" if high == math.inf else f" and at most {high:g}"
        raise HuecutError(f"{name} must be a number {bounds}, not {value!r}")
    return number


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise HuecutError(
            f'this needs the {extra!r} extra: in huecut\'s folder, run pip install ".[{extra}]"'
        ) from error
