"""The paper's Table 1 from votes: Measures 1 and 2 for each pair of methods.

Both count images. Raters of one image are not independent evidence, so each image first gets
one verdict, and the sign test runs on those.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from statistics import multimode
from typing import NamedTuple

from huecut.web.rating.statistics import Agreement, agreement, sign_test
from huecut.web.rating.study import Vote

COMPARABLE = "comparable"  # stands for the winner in votes.csv, so no method may have this name


class Measure(NamedTuple):
    """Numbers of images: for the first method, for the second, then the kinds of tie."""

    counts: tuple[int, ...]
    agreement: Agreement

    @property
    def p_value(self) -> float:
        return sign_test(*self.counts[:2])


class Comparison(NamedTuple):
    first: str
    second: str
    n_images: int
    n_votes: int
    relative: Measure  # first wins, second wins, comparable
    absolute: Measure  # only first acceptable, only second, both, neither


def compare(methods: Iterable[str], votes: Sequence[Vote]) -> list[Comparison]:
    return [_compare_pair(first, second, votes) for first, second in combinations(methods, 2)]


def _compare_pair(first: str, second: str, votes: Sequence[Vote]) -> Comparison:
    by_image = defaultdict(list)
    for vote in votes:
        if {vote.left_method, vote.right_method} == {first, second}:
            by_image[vote.image_id].append(vote)
    images = list(by_image.values())
    return Comparison(
        first,
        second,
        len(images),
        sum(map(len, images)),
        measure_1(first, second, images),
        measure_2(first, second, images),
    )


def winner(vote: Vote) -> str | None:
    return {"left": vote.left_method, "right": vote.right_method}.get(vote.better)


def measure_1(first: str, second: str, images: Sequence[Sequence[Vote]]) -> Measure:
    """An image's verdict is its commonest answer; with no clear one, it is comparable."""
    answers = [[winner(vote) for vote in votes] for votes in images]
    verdicts = Counter(modes[0] if len(modes) == 1 else None for modes in map(multimode, answers))
    return Measure((verdicts[first], verdicts[second], verdicts[None]), agreement(answers))


def measure_2(first: str, second: str, images: Sequence[Sequence[Vote]]) -> Measure:
    """A result is acceptable if more than half of its raters say so."""

    def answers(method: str) -> list[list[bool]]:
        return [
            [v.left_acceptable if v.left_method == method else v.right_acceptable for v in votes]
            for votes in images
        ]

    firsts, seconds = answers(first), answers(second)
    verdicts = Counter(
        (2 * sum(a) > len(a), 2 * sum(b) > len(b)) for a, b in zip(firsts, seconds, strict=True)
    )
    order = ((True, False), (False, True), (True, True), (False, False))
    return Measure(tuple(verdicts[verdict] for verdict in order), agreement(firsts + seconds))
