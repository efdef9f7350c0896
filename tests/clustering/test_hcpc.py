import numpy as np
import pytest
from skimage import data
from sklearn.metrics import adjusted_rand_score

import huecut
from huecut.clustering.projective.hcpc import (
    apply_weight_threshold,
    reassign_trivial,
    set_trivial_aside,
)
from huecut.clustering.projective.signatures import SignatureList, best_matches, merge_similar
from tests.reference import hcpc as reference


def columns(*signatures):
    return np.array(signatures).T


def listed(weights):
    return SignatureList(columns(*weights), np.array(list(weights.values()), float))


def as_dict(signatures):
    return dict(zip(map(tuple, signatures.signatures.T.tolist()), signatures.weights, strict=True))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([1, 2, 3], [1, 2, 3], 1),
        ([1, 2, 3], [1, 2, 1], 2 / 4),
        ([1, 2, 3], [2, 3, 1], 0),
        ([1] * 10, [1] * 8 + [2, 2], 8 / 12),
        ([1, 0, 2], [1, 0, 0], 1 / 2),  # 0 is no region, so it is neither common nor distinct.
        ([0, 0, 0], [0, 0, 0], 0),
    ],
)
def test_equation_6(first, second, expected):
    assert best_matches(columns(first), columns(second))[1].tolist() == [expected]


def test_equation_12_takes_the_largest_distance_and_only_breaks_ties():
    centroids = np.zeros((2, 5, 2))  # Region 1 of both planes is at the origin.
    centroids[:, 2] = [[3, 4], [4, 3]]  # 5 and 5 away
    centroids[:, 3] = [[0, 6], [0, 1]]  # 6 and 1: less in sum, more at most
    centroids[:, 4] = 99
    for order in (1, -1):
        candidates = [[2, 2], [3, 3]][::order]
        match = best_matches(columns([1, 1]), columns(*candidates), centroids)[0][0]
        assert candidates[match] == [2, 2]
    assert best_matches(columns([1, 1]), columns([2, 2], [1, 4]), centroids)[0].tolist() == [1]


def test_a_signature_merges_into_a_heavier_one_only_above_the_threshold():
    signatures = listed({(1, 1, 2): 5, (1, 1, 1): 9, (2, 2, 2): 12})
    assert as_dict(merge_similar(signatures, 0.49)) == {(1, 1, 1): 14, (2, 2, 2): 12}
    assert as_dict(merge_similar(signatures, 0.5)) == as_dict(signatures)


def test_trivial_signatures_count_towards_their_best_match():
    rest, trivial = set_trivial_aside(listed({(1, 1): 3, (2, 2): 3, (2, 3): 1}))
    assert as_dict(trivial) == {(2, 3): 1}
    assert as_dict(reassign_trivial(rest, trivial, np.zeros((2, 4, 2)))) == {(2, 2): 4, (1, 1): 3}


def test_signatures_are_not_trivial_when_they_hold_half_the_weight():
    rest, trivial = set_trivial_aside(listed({(1,): 2, (2,): 1, (3,): 1}))
    assert (len(rest.weights), len(trivial.weights)) == (3, 0)


@pytest.mark.parametrize(
    ("relative", "absolute", "kept"), [(0.1, None, 2), (0.09, None, 3), (0.9, 9, 3), (0, 500, 1)]
)
def test_weight_thresholds(relative, absolute, kept):
    candidates = listed({(1,): 100, (2,): 11, (3,): 10, (4,): 2})
    assert len(apply_weight_threshold(candidates, relative, absolute).weights) == kept


@pytest.mark.parametrize(
    ("photo", "options"),
    [
        (data.astronaut, {}),
        (data.coffee, {}),
        (data.chelsea, {"bins": 14, "similarity": 0.4}),
        (data.rocket, {"absolute_weight": 200}),
        (data.coffee, {"subspace_dim": 3, "relative_weight": 0.05}),
    ],
)
def test_photos_get_the_labels_of_the_per_pixel_reference(photo, options):
    image = photo()[::4, ::4]
    expected = reference.hcpc(reference.hsvvv(image), **options)
    labels = huecut.cluster(image, method="hcpc", **options).labels
    assert expected.max() > 1
    assert adjusted_rand_score(expected, labels.ravel()) > 0.99
