from itertools import permutations

import numpy as np
import pytest
from scipy.stats import binomtest

from huecut.web.rating.measures import compare
from huecut.web.rating.statistics import agreement, sign_test
from huecut.web.rating.study import Vote


@pytest.mark.parametrize("wins, losses", [(0, 1), (5, 0), (7, 7), (3, 9), (181, 33), (900, 1000)])
def test_sign_test_is_scipys(wins, losses):
    assert sign_test(wins, losses) == pytest.approx(binomtest(wins, wins + losses).pvalue, rel=1e-9)


def test_nothing_but_ties_is_no_evidence():
    assert sign_test(0, 0) == 1


@pytest.mark.parametrize("seed", range(10))
def test_alpha_is_that_of_the_coincidence_matrix(seed):
    rng = np.random.default_rng(seed)
    items = [rng.choice(3, rng.integers(0, 6), p=rng.dirichlet([0.4] * 3)) for _ in range(25)]
    coincidences = np.zeros((3, 3))
    for answers in items:
        for a, b in permutations(answers, 2):
            coincidences[a, b] += 1 / (len(answers) - 1)
    n, margins, differ = coincidences.sum(), coincidences.sum(0), ~np.eye(3, dtype=bool)
    alpha = 1 - (n - 1) * coincidences[differ].sum() / np.outer(margins, margins)[differ].sum()
    assert agreement(map(list, items)) == pytest.approx((coincidences.trace() / n, alpha))


def test_agreement_at_its_edges():
    assert agreement(["aa", "bbb"]) == (1, 1)
    assert agreement(["a", "b"]) == (None, None)
    assert agreement(["aa", "aa"]) == (1, None)


def vote(image, winner, a_ok, b_ok, flipped=False):
    better = {"a": "left", "b": "right"} if not flipped else {"a": "right", "b": "left"}
    order = slice(None, None, -1 if flipped else 1)
    sides, acceptable = ("a", "b")[order], (a_ok, b_ok)[order]
    return Vote("", image, "", *sides, better.get(winner, "comparable"), *acceptable, "")


def test_scripted_votes_give_the_papers_table_1a_whichever_side_was_shown():
    winners = ["a"] * 181 + ["b"] * 33 + [None] * 86
    acceptable = [(1, 0)] * 88 + [(0, 1)] * 16 + [(1, 1)] * 169 + [(0, 0)] * 27
    votes = [vote(i, winners[i], *acceptable[i], flipped=i % 3 == 0) for i in range(300)]
    (pair,) = compare("ab", votes)
    assert pair.relative.counts == (181, 33, 86)
    assert pair.absolute.counts == (88, 16, 169, 27)
    assert pair.absolute.p_value == pytest.approx(binomtest(88, 104).pvalue)


def test_an_image_counts_once_however_many_rate_it():
    votes = [vote(1, "a", 1, 0), vote(1, "a", 1, 1, flipped=True), vote(1, "b", 0, 0)]
    votes += [vote(2, "a", 1, 1), vote(2, "b", 0, 1)]
    ab, ac, _ = compare("abc", votes)
    assert (ab.n_images, ab.n_votes, ac.n_votes) == (2, 5, 0)
    assert ab.relative.counts == (1, 0, 1)
    assert ab.absolute.counts == (1, 1, 0, 0)
