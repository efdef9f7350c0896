"""The sign test, and agreement between raters."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided chance of so uneven a split if either outcome is equally likely."""
    n = wins + losses
    return min(1.0, 2 * sum(math.comb(n, k) for k in range(min(wins, losses) + 1)) / 2**n)


class Agreement(NamedTuple):
    """None where undefined: no item has two answers or, for alpha, all answers are the same."""

    observed: float | None  # how often two answers on one item are equal
    alpha: float | None  # Krippendorff's, nominal: 1 is perfect and 0 is chance


def agreement(items: Iterable[Sequence[Hashable]]) -> Agreement:
    """Of each item's answers. Unlike Fleiss' kappa, alpha allows raters who stopped early."""
    totals: Counter[Hashable] = Counter()
    equal = 0.0
    for answers in items:
        if len(answers) > 1:
            totals.update(answers)
            equal += _ordered_pairs(Counter(answers).values()) / (len(answers) - 1)
    if not (n := totals.total()):
        return Agreement(None, None)
    observed = equal / n
    by_chance = _ordered_pairs(totals.values()) / (n * (n - 1))
    return Agreement(observed, (observed - by_chance) / (1 - by_chance) if by_chance < 1 else None)


def _ordered_pairs(counts: Iterable[int]) -> int:
    return sum(count * (count - 1) for count in counts)
